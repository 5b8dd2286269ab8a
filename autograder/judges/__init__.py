"""Judges: the trusted processes that grade in parallel, on this machine or on a cluster."""
