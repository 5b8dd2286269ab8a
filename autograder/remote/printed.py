"""Inside the sandbox: what the student's code prints."""

import io
from typing import IO

MAX_PRINTED = 4000  # characters kept for each call; the rest is dropped
MAX_READ_BY_A_TEST = 2**20


class Printed(io.TextIOBase):
    """Stands in for standard output or error, and keeps only the start."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.text = ""
        self.limit = MAX_PRINTED

    def write(self, text: str) -> int:
        if len(self.text) < self.limit:
            self.text += text[: self.limit - len(self.text)]
        return len(text)

    def fileno(self) -> int:
        return 1

    @property
    def buffer(self) -> IO[bytes]:
        return open(1, "wb", buffering=0, closefd=False)

    def close(self) -> None:
        pass

    def reconfigure(self, **_: object) -> None:
        pass

    def take(self) -> str:
        text, self.text = self.text, ""
        return text and text.encode("utf-8", "replace").decode("utf-8")
