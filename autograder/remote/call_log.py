"""What a check asked of one process, and what happened there."""

from dataclasses import dataclass
from typing import Any

from autograder.remote.describe import brief
from autograder.remote.proxy import Proxy


@dataclass(slots=True)
class Call:
    """One request: a call, the reading or setting of an attribute, or a special method."""

    operation: str  # "call", "get", "set", or a name such as "__len__"
    target: Proxy
    name: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    result: Any = None
    returned: bool = False

    @property
    def full_name(self) -> str:
        owner = self.target._class_name if self.target._handle else ""
        return ".".join(filter(None, (owner, self.name)))

    def __str__(self) -> str:
        values = [brief(value) for value in self.arguments]
        values += [f"{key}={brief(value)}" for key, value in self.keywords.items()]
        return f"{self.full_name}({', '.join(values)})"
