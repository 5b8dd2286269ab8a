"""Grading an imported assignment, whose tests are notebook cells and doctests."""
