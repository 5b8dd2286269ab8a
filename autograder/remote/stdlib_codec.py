"""The standard library's numbers, dates and collections as tuples of simpler values."""

import datetime
import numbers
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import ItemsView, KeysView, ValuesView
from decimal import Decimal
from fractions import Fraction
from types import EllipsisType, NotImplementedType
from typing import Any

from autograder.remote.containers import distinct_keys

MUTABLE = (Counter, OrderedDict, defaultdict, deque)

_NUMBERS = (numbers.Complex, Decimal)
_TIMES = (datetime.date, datetime.time, datetime.timedelta)
_VIEWS = (KeysView, ValuesView, ItemsView)
_MAX_INTEGER_BYTES = 100_000
_MAX_DIGITS = 100_000  # and the largest exponent: 1e999999999 takes hours to compare with a float
_FACTORIES = {kind.__name__: kind for kind in (int, float, str, list, set, dict)}
_FROM_TEXT: dict[str, Any] = {
    "datetime": datetime.datetime.fromisoformat,
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
}


def covers(kind: type) -> bool:
    others = (bytes, bytearray, slice, range, NotImplementedType, EllipsisType)
    return issubclass(kind, (*_NUMBERS, *_TIMES, *_VIEWS, *MUTABLE, *others))


def take_apart(value: Any) -> tuple[Any, ...] | None:
    if isinstance(value, _NUMBERS):
        return _number_parts(value)
    if isinstance(value, datetime.timedelta):
        return "timedelta", value.days, value.seconds, value.microseconds
    for kind in (datetime.datetime, datetime.date, datetime.time):
        if isinstance(value, kind):
            return "time", kind.__name__, value.isoformat(), getattr(value, "fold", 0)
    if isinstance(value, bytes | bytearray):
        return "bytes", bytes(value), isinstance(value, bytearray)
    if value is NotImplemented or value is Ellipsis:
        return "constant", value is Ellipsis
    if isinstance(value, slice | range):
        return type(value).__name__, value.start, value.stop, value.step
    return _collection_parts(value)


def _number_parts(value: Any) -> tuple[Any, ...]:
    if isinstance(value, numbers.Integral):
        whole = int(value)
        return "int", whole.to_bytes(whole.bit_length() // 8 + 1, signed=True)
    if isinstance(value, Fraction):
        return "fraction", value.numerator, value.denominator
    if isinstance(value, Decimal):
        return "decimal", str(value)
    if isinstance(value, numbers.Real):
        return "float", float(value)
    return "complex", float(value.real), float(value.imag)


def _collection_parts(value: Any) -> tuple[Any, ...]:
    if isinstance(value, deque):
        return "deque", list(value), value.maxlen
    if isinstance(value, defaultdict):
        factory = value.default_factory  # any other crosses as a function does
        name = next((name for name, kind in _FACTORIES.items() if kind is factory), None)
        return "defaultdict", dict(value), name or factory
    if isinstance(value, Counter):
        return "Counter", dict(value)
    if isinstance(value, OrderedDict):
        return "OrderedDict", dict(value.items())
    if isinstance(value, ValuesView):
        return "values", list(value)
    if isinstance(value, KeysView):
        return "keys", list(value)
    return "items", list(value)


def put_together(parts: Any) -> Any:
    match parts:
        case ("timedelta", days, seconds, microseconds):
            return datetime.timedelta(days, seconds, microseconds)
        case ("time", name, str(text), fold):
            moment = _FROM_TEXT[name](text)
            return moment.replace(fold=1) if fold else moment
        case ("bytes", bytes(data), mutable):
            return bytearray(data) if mutable else data
        case ("constant", is_ellipsis):
            return Ellipsis if is_ellipsis else NotImplemented
        case ("slice", start, stop, step):
            return slice(start, stop, step)
        case ("range", int(start), int(stop), int(step)):
            return range(start, stop, step)
        case ("int" | "fraction" | "decimal" | "float" | "complex", *_):
            return _number_from(parts)
    return _collection_from(parts)


def _number_from(parts: Any) -> Any:
    match parts:
        case ("int", bytes(data)) if len(data) <= _MAX_INTEGER_BYTES:
            return int.from_bytes(data, signed=True)
        case ("fraction", int(numerator), int(denominator)):
            return Fraction(numerator, denominator)
        case ("decimal", str(text)) if len(text) <= _MAX_DIGITS:
            number = Decimal(text)
            if abs(number.adjusted()) <= _MAX_DIGITS:
                return number
        case ("float", float(real)):
            return real
        case ("complex", float(real), float(imaginary)):
            return complex(real, imaginary)
    raise ValueError("not a number of a size that can cross")


def _collection_from(parts: Any) -> Any:
    match parts:
        case ("deque", items, longest):
            return deque(items, longest)
        case ("defaultdict", dict(entries), factory):
            return defaultdict(_FACTORIES[factory] if type(factory) is str else factory, entries)
        case ("Counter", dict(entries)):
            return Counter(entries)
        case ("OrderedDict", dict(entries)):
            return OrderedDict(entries)
        case ("keys", items):
            return dict.fromkeys(distinct_keys(list(items))).keys()
        case ("values", items):
            return dict(enumerate(items)).values()
        case ("items", list(pairs)):
            distinct_keys([key for key, _ in pairs])
            return dict(pairs).items()
    raise ValueError("not a value of the standard library")
