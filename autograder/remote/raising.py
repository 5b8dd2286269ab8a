"""Exceptions as data."""

from collections.abc import Mapping

from autograder.remote.messages import Raised, TraceLine

_MAX_TEXT = 1000
_MAX_FRAMES = 6


def class_names(kind: type) -> list[str]:
    return [base.__name__ for base in kind.__mro__[:12]]


def describe_error(error: BaseException, sources: Mapping[str, str]) -> Raised:
    """The exception, with only those lines of its traceback that are in `sources`."""
    places = []
    entry = error.__traceback__
    while entry:
        code = entry.tb_frame.f_code
        if code.co_filename in sources:
            places.append((code, entry.tb_lineno or 1))
        entry = entry.tb_next
    frames = []
    for code, line in places[-_MAX_FRAMES:]:
        text = "".join(sources[code.co_filename].split("\n")[line - 1 : line])
        frames.append(TraceLine(code.co_filename, line, code.co_name, text.strip()[:200]))
    try:
        message = str(error)[:_MAX_TEXT].encode("utf-8", "replace").decode("utf-8")
    except BaseException:
        message = ""
    return Raised(class_names(type(error)), message, frames)
