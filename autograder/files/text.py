"""Bytes to text, for every file that a person saved."""

import codecs
import re
from collections.abc import Sequence
from typing import Any

from autograder.errors import AutograderError

# In order of preference. Left to guess freely, charset-normalizer reads short Korean files as Big5.
ENCODINGS = ("utf_8", "utf_16", "cp949", "cp1252")

# A Latin accent read as CP949 gives one syllable stuck to a Latin word; Korean gives words.
_WORD = r"[^\0-\x7f]{2}|(?<![A-Za-z])[^\0-\x7f](?![A-Za-z])"


def decode(data: bytes, encodings: Sequence[str] = ENCODINGS) -> tuple[str, str]:
    """Return the text, without a byte-order mark, and the encoding that it was in."""
    if data.isascii():  # saves every command a 30 ms import
        return data.decode("ascii"), "utf_8"
    from charset_normalizer import from_bytes

    order = [codecs.lookup(name).name for name in (*ENCODINGS[:2], *encodings)]

    def rank(match: Any) -> tuple[bool, int]:
        """The library's own ranking samples the file, and misses a lone Korean name or comment."""
        place = min(order.index(codecs.lookup(name).name) for name in match.could_be_from_charset)
        return place > 1 and match.multi_byte_usage > 0 and not re.search(_WORD, str(match)), place

    matches = from_bytes(data, cp_isolation=order, threshold=1e9, preemptive_behaviour=False)
    if not matches:
        raise AutograderError(f"it is not text in any of these encodings: {', '.join(encodings)}")
    best = min(matches, key=rank)
    return str(best).removeprefix("\ufeff"), best.encoding
