"""Tells a sandbox to run our server, without importing the server or numpy in the caller."""

from autograder.sandbox.setup import Serve


def load_server() -> Serve:
    from autograder.remote.server import serve

    return serve
