"""The tables behind marking as a team."""
