"""Naming the mistake behind a failed question."""
