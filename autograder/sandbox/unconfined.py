"""A process for trusted code, on any operating system: no fork, and no confinement."""

import os
import pickle
import sys

from autograder.errors import AutograderError
from autograder.sandbox.setup import get_ready, settle


def main() -> None:
    """Read the judge's greeting, get ready, and serve on standard input and output."""
    incoming, outgoing = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    null = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(null, stream)
    try:
        serve = get_ready(pickle.load(incoming))
    except AutograderError as error:
        outgoing.write(f"!{error}".encode())
        outgoing.close()
        sys.exit(1)
    settle()
    # On Windows a virtual environment's python.exe is only a launcher, with another id.
    outgoing.write(b"." + os.getpid().to_bytes(8))
    outgoing.flush()
    try:
        serve(incoming, outgoing)
    finally:
        os._exit(1)
