"""Reads YAML that a person typed. PyYAML is imported late, as a student's install lacks it."""

from functools import cache
from pathlib import Path
from typing import Any

from autograder.errors import AutograderError
from autograder.files.text import decode

MAX_BYTES, MAX_DEPTH = 5_000_000, 20
_STRAYS = {
    "\t": "a tab, and YAML is indented with spaces only",
    "\xa0": "a no-break space, as text pasted from a web page can",
    "```": "a Markdown fence (```), which is not part of the YAML",
}


def read_yaml(path: Path) -> Any:
    """Every scalar is kept as typed: YAML's own guesses turn the id 0123 into 83."""
    import yaml

    try:
        if path.stat().st_size > MAX_BYTES:
            raise AutograderError(f"it is larger than {MAX_BYTES // 10**6} MB")
        text = decode(path.read_bytes())[0]
        _check_depth(text)
        return yaml.load(text, _loader())
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        strays = "".join(f" The file holds {why}." for s, why in _STRAYS.items() if s in text)
        raise AutograderError(f"{path}{line}: {error.problem}.{strays}") from None
    except (AutograderError, yaml.YAMLError, OSError, RecursionError) as error:
        raise AutograderError(f"{path}: {error}") from None


def _check_depth(text: str) -> None:
    """libyaml would overflow its stack in place of refusing."""
    import yaml

    depth = 0
    for event in yaml.parse(text, _loader()):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > MAX_DEPTH:
            raise AutograderError(f"it is nested more than {MAX_DEPTH} deep")


@cache
def _loader() -> Any:
    """A loader that guesses no types, and refuses a repeated key."""
    import yaml

    class Loader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
        """Reads every value as text, and refuses a repeated key."""

        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
            seen = set()
            for key, _ in node.value:
                if str(key.value) in seen:
                    problem = f"{key.value!r} is repeated"
                    raise yaml.MarkedYAMLError(None, None, problem, key.start_mark)
                seen.add(str(key.value))
            return super().construct_mapping(node, deep)

    return Loader
