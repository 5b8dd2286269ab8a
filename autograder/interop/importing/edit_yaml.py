"""Changes one key of a YAML file, and leaves the rest of its text as the author typed it."""

import re
from typing import Any

import yaml


def with_key(text: str, path: list[str], value: Any) -> str:
    """`text`, with `value` under this path of keys. What is missing of the path is added."""
    node: Any = yaml.compose(text, yaml.BaseLoader)
    while True:
        key, *path = path
        keys = [pair[0].value for pair in node.value]
        place = keys.index(key) if key in keys else len(keys)
        old: Any = node.value[place][1] if key in keys else None
        if not (path and isinstance(old, yaml.MappingNode) and old.value):
            break
        node = old
    for inner in reversed(path):
        value = {inner: value}
    starts = [pair[0].start_mark.index for pair in node.value] + [node.end_mark.index]
    if node.flow_style:
        entry = _dump({key: value}, flow=True).strip()[1:-1]
        if key not in keys:
            return f"{text[: starts[0]]}{entry}, {text[starts[0] :]}"
        return text[: starts[place]] + entry + text[old.end_mark.index :]
    end = starts[min(place + 1, len(keys))]
    # Comments and blank lines just above the next key belong to that key.
    end = len(re.sub(r"(\n[ \t\r]*(#.*)?)*\Z", "", text[:end]).rstrip("\r"))
    line = ("\r\n" if "\r\n" in text else "\n") + " " * node.value[0][0].start_mark.column
    entry = line.join(_dump({key: value}, flow=False).splitlines())
    return (text[: starts[place]] if old else text[:end] + line) + entry + text[end:]


def _dump(value: Any, flow: bool) -> str:
    return yaml.safe_dump(
        value, default_flow_style=flow, sort_keys=False, allow_unicode=True, width=10**6
    )
