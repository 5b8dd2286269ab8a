"""Exceptions as data, and back again."""

import dis
import sysconfig
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from types import TracebackType
from typing import Any

from autograder.remote.messages import Raised, TraceLine
from autograder.remote.names import is_installed, lineage_of, loaded_class, name_of

_MAX_TEXT = 1000
_MAX_FRAMES = 6
_MAX_LINEAGE = 12
_BUILT_IN_ATTRIBUTES = ("errno", "strerror", "filename", "code")
# Raised in a test, these would end a loop silently or need arguments that did not travel.
_NEVER_REAL = (StopIteration, StopAsyncIteration, BaseExceptionGroup, SyntaxError)


def describe_error(error: BaseException, sources: Mapping[str, str]) -> Raised:
    """The exception, with only those lines of its traceback that are in `sources`."""
    entries = []
    entry = error.__traceback__
    while entry:
        entries.append(entry)
        entry = entry.tb_next
    own = [entry for entry in entries if entry.tb_frame.f_code.co_filename in sources]
    frames = [_trace_line(entry, sources) for entry in own[-_MAX_FRAMES:]]
    try:
        text = str(error)[:_MAX_TEXT].encode("utf-8", "replace").decode("utf-8")
    except BaseException:
        text = ""
    deliberate = not entries or _is_own_raise(entries[-1])
    return Raised(lineage_of(type(error)), text, frames, deliberate)


def _trace_line(entry: TracebackType, sources: Mapping[str, str]) -> TraceLine:
    code, line = entry.tb_frame.f_code, entry.tb_lineno or 1
    text = "".join(sources[code.co_filename].split("\n")[line - 1 : line])
    return TraceLine(code.co_filename, line, code.co_name, text.strip()[:200])


def _is_own_raise(entry: TracebackType) -> bool:
    code = entry.tb_frame.f_code
    if is_installed(code.co_filename) or code.co_filename.startswith(_standard_library()):
        return False
    return dis.opname[code.co_code[entry.tb_lasti]] == "RAISE_VARARGS"


@lru_cache(maxsize=1)
def _standard_library() -> str:
    return sysconfig.get_path("stdlib")


def details_of(error: BaseException) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The exception's arguments and its public attributes."""
    attributes = {name: value for name, value in vars(error).items() if not name.startswith("_")}
    if isinstance(error, OSError | SystemExit):
        for name in _BUILT_IN_ATTRIBUTES:
            if getattr(error, name, None) is not None:
                attributes[name] = getattr(error, name)
    return error.args, attributes


class ExceptionClasses:
    """Finds this side's class for one that the other side names, or makes one like it."""

    def __init__(self) -> None:
        self._sent: dict[str, type] = {}  # a class defined inside a test has no other way home

    def send(self, kind: type) -> list[str]:
        lineage = lineage_of(kind)
        if "<locals>" in lineage[0] or loaded_class(lineage[0]) is None:
            self._sent[lineage[0]] = kind
        return lineage

    def find(self, lineage: list[str]) -> type[BaseException]:
        classes: list[type] = [Exception]
        for name in reversed(lineage[:_MAX_LINEAGE]):
            found = self._sent.get(name) or loaded_class(name)
            if found in (BaseException, Exception):
                continue
            if found is None or not _may_be_raised(found):
                found = _lookalike(name, tuple(classes))
            classes.insert(0, found)
        return classes[0]

    def rebuild(self, raised: Raised, details: Any = None) -> BaseException:
        """An exception like the one described. No constructor runs on what was sent."""
        kind = self.find(raised.lineage)
        text = raised.text[:_MAX_TEXT]
        if kind.__str__.__qualname__.partition(".")[0] in ("BaseException", "KeyError", "OSError"):
            error = _filled(kind, text, details)
            with suppress(Exception):
                if str(error) == text:
                    return error
        return _with_text(_filled(_worded(kind), text, details), text)


def _may_be_raised(kind: type) -> bool:
    if kind is SystemExit:
        return True
    return issubclass(kind, Exception) and not issubclass(kind, _NEVER_REAL)


@lru_cache(maxsize=256)
def _lookalike(name: str, bases: tuple[type, ...]) -> type:
    module, _, qualname = name[:200].partition(":")
    plain = qualname.rpartition(".")[2]
    plain = plain if plain.isidentifier() else "Error"
    members = {"__module__": module, "__qualname__": qualname}
    try:
        return type(plain, bases, members)
    except Exception:  # bases that cannot be combined
        return type(plain, (Exception,), members)


class _Worded:
    """Gives an exception the text that it had on the other side."""

    _text = ""

    def __str__(self) -> str:
        return self._text


def _worded(kind: type) -> Any:
    return _lookalike(name_of(kind), (_Worded, kind))


def _with_text(error: Any, text: str) -> BaseException:
    error._text = text
    return error


def _filled(kind: type[BaseException], text: str, details: Any) -> BaseException:
    built_in: Any = next(
        base for base in kind.__mro__ if base.__module__ == "builtins" and _real(base)
    )
    try:
        error = built_in.__new__(kind)
    except TypeError:  # a compiled library's class, which only its own constructor can make
        error = Exception()
    error.args = (text,) if text else ()
    match details:
        case (tuple(arguments), dict(attributes)):
            error.args = arguments
            for name, value in attributes.items():
                if name in _BUILT_IN_ATTRIBUTES and built_in is not Exception:
                    BaseException.__setattr__(error, name, value)
                elif isinstance(name, str) and not name.startswith("_") and not hasattr(kind, name):
                    vars(error)[name] = value
    return error


def _real(kind: type) -> bool:
    return loaded_class(name_of(kind)) is kind and issubclass(kind, BaseException)
