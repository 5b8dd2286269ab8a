"""Confined processes and their limits. It knows nothing of what they run."""
