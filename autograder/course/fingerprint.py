"""Fingerprints of the software that grades: this package, Python and the installed packages.

Each is worked out once, since a running process keeps the code that it has imported.
"""

import hashlib
import os
import site
import sys
from collections.abc import Set
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

# These count even if the course never names them, as its students or its libraries may use them.
_ALWAYS = {
    "ipython", "joblib", "matplotlib", "networkx", "numpy", "pandas", "pytest", "scikit_image",
    "scikit_learn", "scipy", "seaborn", "statsmodels", "sympy", "torch", "torchvision",
}  # fmt: skip


class _Installed(NamedTuple):
    """One installed distribution."""

    release: str  # such as numpy-2.1.0
    names: set[str]  # its own, and those that it says it is imported by


@cache
def of_package() -> str:
    """Changes with any file of this package. Every cache of ours is keyed on it."""
    digest, package = hashlib.sha256(), str(Path(__file__).parents[1])
    for folder, subfolders, names in os.walk(package):
        subfolders[:] = sorted(name for name in subfolders if name != "__pycache__")
        for name in sorted(names):
            path = os.path.join(folder, name)
            digest.update(path.removeprefix(package).encode())
            digest.update(Path(path).read_bytes())
    return digest.hexdigest()[:16]


def of_environment(words: Set[str]) -> list[str]:
    """The versions of Python, of the numerical stack, and of any package named in `words`."""
    wanted = _ALWAYS.union(word.lower() for word in words)
    releases = {package.release for package in _installed() if package.names & wanted}
    return ["python-{}.{}.{}".format(*sys.version_info), *sorted(releases)]


@cache
def _installed() -> list[_Installed]:
    """Read from the names of the metadata folders, which is far quicker than parsing them."""
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    folders += os.environ.get("PYTHONPATH", "").split(os.pathsep)
    found = []
    for folder in filter(os.path.isdir, folders):
        for entry in os.listdir(folder):
            release, suffix = os.path.splitext(entry)
            if suffix in (".dist-info", ".egg-info"):
                names = {release.partition("-")[0]}
                with suppress(OSError, UnicodeError):
                    names.update(Path(folder, entry, "top_level.txt").read_text("utf-8").split())
                found.append(_Installed(release, {name.lower() for name in names}))
    return found
