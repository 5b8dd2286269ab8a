"""Finds what code imports. It reads the text, so the code may hold magics, doctests or errors."""

import re

_IMPORT = re.compile(
    r"(?:^[ \t>.]*|[;:][ \t]*)"
    r"(?:from +(?P<package>[\w.]+) +)?"
    r"import +(?P<names>\([\w\s,]{1,2000}|[\w., ]+|\*)",
    re.MULTILINE,
)


def imports_of(code: str) -> set[str]:
    """Every dotted name that might be a module: `from a import b` gives both `a` and `a.b`."""
    found = set()
    for statement in _IMPORT.finditer(code):
        package = (statement["package"] or "").lstrip(".")
        found.add(package)
        for entry in statement["names"].strip("(*").split(","):
            if words := entry.split():
                found.add(f"{package}.{words[0]}".lstrip("."))
    return found - {""}


def packages_of(code: str) -> set[str]:
    """The top-level packages that the code imports."""
    return {module.partition(".")[0] for module in imports_of(code)}
