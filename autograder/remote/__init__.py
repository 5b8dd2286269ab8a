"""Calling a module that lives in another process. Both ends of the call are here."""
