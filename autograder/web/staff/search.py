"""Finding a student by part of a name or an id, however either is spelt."""

import re
from functools import lru_cache
from unicodedata import category, normalize

MAX_QUERY = 200  # characters

# The letters that Unicode does not split into a plain letter and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
_APOSTROPHES = re.compile("['`´‘’‛′＇ʹʻʼʽʾʿ]")
_SEPARATORS = re.compile(r"[\s,;.\-‐‑–—·・]+")


@lru_cache(maxsize=50_000)
def plain(text: str) -> str:
    """The text for matching: lower case, no accents or apostrophes, and single spaces."""
    letters = normalize("NFKD", _APOSTROPHES.sub("", text)).casefold()
    bare = "".join(letter for letter in letters if category(letter) not in ("Mn", "Cf"))
    return _SEPARATORS.sub(" ", normalize("NFC", bare).translate(_PLAIN_LETTERS)).strip()


def matches(query: str, *names: str) -> bool:
    """Whether each word of the query, in any order, is part of one of these names."""
    joined = [plain(name).replace(" ", "") for name in names]  # so `deluca` finds `De Luca`
    return all(any(word in name for name in joined) for word in plain(query[:MAX_QUERY]).split())
