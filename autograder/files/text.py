"""Bytes to text, for every file that a person saved."""

import re
from collections.abc import Sequence

from autograder.errors import AutograderError

ENCODINGS = ("utf_8", "utf_16", "cp949", "cp1252")
_UNICODE = ("utf_8", "utf_8_sig", "utf_16")
_WORD = re.compile(rb"[@-\xff]+")


def decode(data: bytes, encodings: Sequence[str] = ENCODINGS) -> tuple[str, str]:
    """Return the text, without a byte-order mark, and the encoding that it was in.

    It may be Unicode, or in one of `encodings`. chardet decides. It is shown only the words that
    are not ASCII, or one Korean name in an English class list would be outvoted.
    """
    if data.isascii():  # saves every command a slow import
        return data.decode("ascii"), "utf_8"
    import chardet

    words = b" ".join(word for word in _WORD.findall(data) if not word.isascii())
    try:
        found = chardet.detect(
            words,
            max_bytes=len(words),
            include_encodings=[*_UNICODE, *encodings],
            no_match_encoding="utf_8",
            compat_names=False,
        )
        encoding = found["encoding"] or "utf_8"
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except ValueError:
        raise AutograderError(
            f"it is not text in any of these encodings: {', '.join(encodings)}"
        ) from None
