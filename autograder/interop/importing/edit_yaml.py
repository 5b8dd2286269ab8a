"""Changes one key of a YAML file, and leaves the rest of its text as the author typed it.

ruamel.yaml would write the whole file again, in its own indentation and with its own line ends.
"""

import re
from typing import Any

import yaml


def with_key(text: str, path: list[str], value: Any) -> str:
    """`text`, with `value` under this path of keys. What is missing of the path is added."""
    mapping: Any = yaml.compose(text, yaml.BaseLoader)
    key, *missing = path
    old = _value_of(mapping, key)
    while missing and isinstance(old, yaml.MappingNode) and old.value:
        mapping = old
        key, *missing = missing
        old = _value_of(mapping, key)
    for inner in reversed(missing):
        value = {inner: value}
    if mapping.flow_style:
        return _in_braces(text, mapping, key, value)
    return _in_block(text, mapping, key, value)


def _value_of(mapping: Any, key: str) -> Any:
    return next((value for name, value in mapping.value if name.value == key), None)


def _starts(mapping: Any) -> dict[str, int]:
    """Where each key begins in the text."""
    return {name.value: name.start_mark.index for name, _ in mapping.value}


def _in_braces(text: str, mapping: Any, key: str, value: Any) -> str:
    entry, starts = _dump({key: value}, flow=True).strip()[1:-1], _starts(mapping)
    if key in starts:
        return text[: starts[key]] + entry + text[_value_of(mapping, key).end_mark.index :]
    first = min(starts.values())
    return f"{text[:first]}{entry}, {text[first:]}"


def _in_block(text: str, mapping: Any, key: str, value: Any) -> str:
    starts, end = _starts(mapping), mapping.end_mark.index
    if key in starts:
        end = min((start for start in starts.values() if start > starts[key]), default=end)
    # Comments and blank lines just above the next key belong to that key.
    end = len(re.sub(r"(\n[ \t\r]*(#.*)?)*\Z", "", text[:end]).rstrip("\r"))
    line_end = "\r\n" if "\r\n" in text else "\n"
    new_line = line_end + " " * mapping.value[0][0].start_mark.column
    entry = new_line.join(_dump({key: value}, flow=False).splitlines())
    if key in starts:
        return text[: starts[key]] + entry + text[end:]
    return text[:end] + new_line + entry + text[end:]


def _dump(value: Any, flow: bool) -> str:
    return yaml.safe_dump(
        value, default_flow_style=flow, sort_keys=False, allow_unicode=True, width=10**6
    )
