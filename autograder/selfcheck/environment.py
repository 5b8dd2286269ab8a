"""The grader's Python and packages, so that `check` can say where a student's differ."""

import sys
from collections.abc import Collection
from importlib import metadata
from importlib.util import find_spec

from msgspec import Struct

_NOT_NEEDED = ("autograder", "tqdm", "__main__")


class Environment(Struct):
    """What is installed where the handout was built."""

    python: str = ""
    versions: dict[str, tuple[str, str]] = {}  # by module: its distribution, and the version
    modules: list[str] = []  # all that can be imported, besides the standard library


def this_environment(used: Collection[str]) -> Environment:
    """`used` names the packages whose versions matter."""
    homes = metadata.packages_distributions()
    versions = {
        module: (homes[module][0], _release(metadata.version(homes[module][0])))
        for module in sorted(used)
        if module in homes
    }
    return Environment(_python(), versions, sorted(filter(str.isidentifier, homes)))


def differences(graders: Environment, imported: Collection[str]) -> list[str]:
    """Sentences for a student whose code imports these packages."""
    if not graders.python:
        return []
    theirs, ours = [], []
    if graders.python != _python():
        theirs.append(f"Python {graders.python}")
        ours.append(f"Python {_python()}")
    for module, (name, version) in graders.versions.items():
        if module in imported and (installed := _installed(name)) not in (version, ""):
            theirs.append(f"{name} {version}")
            ours.append(f"{name} {installed}")
    sentences = []
    if theirs:
        sentences.append(
            f"You have {', '.join(ours)}, and the grader has {', '.join(theirs)}. "
            "Avoid what only your version has."
        )
    unknown = set(imported).difference(graders.modules, sys.stdlib_module_names, _NOT_NEEDED)
    if missing := sorted(name for name in unknown if name.isidentifier() and find_spec(name)):
        sentences.append(
            f"The grader does not have {', '.join(missing)}, so no answer may need it."
        )
    return sentences


def _python() -> str:
    return f"{sys.version_info.major}.{sys.version_info.minor}"


def _release(version: str) -> str:
    """`2.1` for `2.1.3`: a bug-fix release adds and removes nothing."""
    return ".".join(version.split(".")[:2])


def _installed(distribution: str) -> str:
    try:
        return _release(metadata.version(distribution))
    except metadata.PackageNotFoundError:
        return ""
