"""Trying the sandbox's promises on this machine."""
