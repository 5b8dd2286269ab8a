"""Turns YAML's text into typed settings, with errors that carry the full name of their key."""

from typing import Any

import msgspec
from msgspec import inspect as types

from autograder.errors import AutograderError, unknown

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NOTHING = ("", "~", "null")


def convert(raw: Any, kind: types.Type, where: str = "") -> Any:
    """Build a value of this kind, from the bottom up. `where` is its key, with those above it."""
    options = kind.types if isinstance(kind, types.UnionType) else (kind,)
    for option in options:
        if isinstance(option, types.DictType) and isinstance(raw, dict):
            return {k: convert(v, option.value_type, f"{where}.{k}") for k, v in raw.items()}
        if isinstance(option, types.StructType) and isinstance(raw, dict):
            return _struct(raw, option, where)
        if isinstance(option, types.LiteralType) and raw not in option.values:
            raise _refusal(where, unknown("value", raw, map(str, option.values)))
    if isinstance(kind, types.StructType):
        keys = ", ".join(field.encode_name for field in kind.fields)
        raise _refusal(where, f"expected the keys {keys}")
    if isinstance(kind, types.DictType):
        raise _refusal(where, "expected `name: value` entries")
    if isinstance(raw, str):
        return _from_text(raw, {type(option) for option in options}, where)
    return raw


def _struct(raw: dict[str, Any], kind: types.StructType, where: str) -> Any:
    fields = {field.encode_name: field.type for field in kind.fields}
    values = {}
    for key, value in raw.items():
        if key not in fields:
            raise _refusal(where, unknown("key", key, fields))
        if value not in _NOTHING:
            values[key] = convert(value, fields[key], f"{where}.{key}")
    try:
        return msgspec.convert(values, kind.cls, strict=False)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$")
        problem = problem.replace("Object missing required field", "needs")
        raise _refusal(where + path.rstrip("`"), problem) from None


def _from_text(text: str, kinds: set[type], where: str) -> Any:
    if types.ListType in kinds:
        return [item.strip() for item in text.split(",")]
    if types.BoolType in kinds:
        if text.lower() not in _BOOLEANS:
            raise _refusal(where, unknown("value", text, ["true", "false"]))
        return _BOOLEANS[text.lower()]
    if types.FloatType in kinds:
        try:
            return float(text)
        except ValueError:
            if types.StrType not in kinds:
                raise _refusal(where, f"expected a number such as 2.5, not {text!r}") from None
    return text


def _refusal(where: str, problem: str) -> AutograderError:
    if not where:
        return AutograderError(problem)
    return AutograderError(f"{where.lstrip('.')}: {problem}")
