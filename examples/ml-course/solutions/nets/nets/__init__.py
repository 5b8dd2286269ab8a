"""A small neural network in numpy. No function changes its arguments."""
