"""Numbers and untrusted text, as every report shows them."""

import re
from functools import lru_cache

# Control codes, and the marks that reverse the direction of text.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MAX_WIDTH = 1000


@lru_cache(1024)
def number(value: float | None, places: int = 2) -> str:
    """3, 2.5 or 0.67, never 3.0 or 1e+06; nothing for no score."""
    if value is None:
        return ""
    return f"{value:z.{places}f}".rstrip("0").rstrip(".")


def plural(count: int, noun: str) -> str:
    """`1 student`, `2,000 students`."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def visible(text: str) -> str:
    """Spell out the characters that a terminal would obey instead of showing."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def clip(text: str, lines: int = 40) -> str:
    """A block to show. Its middle is what gets cut, as an error's last line matters most."""
    rows = text.strip("\n").rstrip().split("\n")
    extra = len(rows) - lines
    if extra > 1:
        rows[lines // 2 : lines // 2 + extra] = [f"... {extra:,} lines left out ..."]
    rows = [row if len(row) <= _MAX_WIDTH else f"{row[:_MAX_WIDTH]} ..." for row in rows]
    return visible("\n".join(rows))
