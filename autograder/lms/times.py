"""Times as LMSs spell them, in any language. One that could be read in two ways is not read."""

import re
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

_ISO = re.compile(
    r"(?P<time>\d{4}-\d\d-\d\d[ T]\d\d:\d\d(?::[\d.]+)?) ?"
    r"(?:(?P<offset>Z|[-+][\d:]+)|(?P<zone>[A-Za-z][\w/+-]*))?"
)
# Blackboard's, Moodle's and Brightspace's own. They spare most classes the import of dateparser.
_FORMATS = ("%Y-%m-%d-%H-%M-%S", "%A, %d %B %Y, %I:%M %p", "%b %d, %Y %I:%M %p")
_CLOCKS = (  # other ways to write 9:07
    re.compile(r"(?<=\d{4} )(\d\d?)(\d\d)(?!\d)"),  # Brightspace: 907
    re.compile(r"(?<![\d.])(\d\d?)(?:\.| ?h ?)(\d\d)(?![\d.])"),
)
_DAY_OR_MONTH_FIRST = re.compile(r"(?<![\d./-])\d\d?[./-] ?\d\d?[./-] ?\d{2,4}(?![\d:])")
_MAX_LENGTH = 100
_YEARS = range(2000, 2200)  # another calendar's year would put a time centuries out


class TimeReader:
    """Reads the times of one download, which are all in one language."""

    def __init__(self) -> None:
        self._known: dict[str, datetime | None] = {}
        self._language: str | None = None

    def read(self, text: str) -> datetime | None:
        """The time, with a zone only if the text names one."""
        if text not in self._known:
            time = self._parse(" ".join(text.split())) if len(text) <= _MAX_LENGTH else None
            self._known[text] = time if time and time.year in _YEARS else None
        return self._known[text]

    def find(self, sentence: str) -> datetime | None:
        """The time within a sentence, such as `Extension granted until: Friday, 1 January...`."""
        words = re.sub(r"：|:(?!\d)", " ", sentence).split()
        numbered = [place for place, word in enumerate(words) if re.search(r"\d", word)]
        if not numbered:
            return None
        # A weekday or a month may come before the numbers, and `PM` after them.
        for after in (2, 1, 0):
            for before in (1, 0):
                start, end = max(0, numbered[0] - before), numbered[-1] + 1 + after
                if time := self.read(" ".join(words[start:end])):
                    return time
        return None

    def _parse(self, text: str) -> datetime | None:
        if iso := _ISO.fullmatch(text):
            return _from_iso(iso)
        if ":" not in text:
            for clock in _CLOCKS:
                text = clock.sub(r"\1:\2", text)
        for spelling in _FORMATS:
            with suppress(ValueError):
                return datetime.strptime(text, spelling)
        if not re.search(r"\d:\d\d", text) or _DAY_OR_MONTH_FIRST.search(text):
            return None
        return self._in_any_language(text)

    def _in_any_language(self, text: str) -> datetime | None:
        from dateparser.date import DateDataParser

        settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
        # Keep to one language: `listopada` is November in Polish, and October in Croatian.
        choices = [[self._language], None] if self._language else [None]
        for locales in choices:
            found = DateDataParser(locales=locales, settings=settings).get_date_data(text)
            if found.date_obj:
                self._language = self._language or found.locale
                # A word that it takes for a zone is no zone: these LMSs show none.
                return found.date_obj.replace(tzinfo=None)
        return None


def _from_iso(iso: re.Match[str]) -> datetime | None:
    try:
        time = datetime.fromisoformat(iso["time"] + (iso["offset"] or ""))
        return time.replace(tzinfo=ZoneInfo(iso["zone"])) if iso["zone"] else time
    except (ValueError, KeyError, OSError):
        return None
