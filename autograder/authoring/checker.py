"""The checker that a handout installs: the part of this package that `check` needs, as a wheel."""

import base64
import hashlib
import io
import re
import sys
import zipfile
from importlib import metadata
from pathlib import Path

from autograder import __version__
from autograder.course.layout import files_under
from autograder.files.submission import Files

_NAME = "seeded_autograder_checker"
_MODULES = ("__init__", "__main__", "errors", "result", "cli/__init__", "cli/check")
_PACKAGES = (
    "checks", "course", "diagnosis", "files", "grading", "judges", "loading", "remote", "reports",
    "sandbox", "selfcheck",
)  # fmt: skip
_NEEDS = "chardet click cloudpickle jinja2 matplotlib msgspec numpy psutil pytest rich scipy"
_ENTRY_POINTS = """\
[console_scripts]
autograder = autograder.cli:main

[pytest11]
autograder = autograder.checks.pytest_plugin
"""


def checker_wheel() -> tuple[str, bytes]:
    """Its file name and content.

    The package lies in a folder of its own, which a .pth file puts late on the path. So it shares
    no module with the full package, and gives way to it where both are installed.
    """
    package = Path(__file__).parents[1]
    paths = [package / f"{module}.py" for module in _MODULES]
    paths += [path for name in _PACKAGES for path in files_under(package / name)]
    files = {
        f"{_NAME}/autograder/{path.relative_to(package).as_posix()}": path.read_bytes()
        for path in paths
    }
    files[f"zz_{_NAME}.pth"] = f"{_NAME}\n".encode()
    # pip replaces an installed checker only with one of another version.
    version = f"{__version__}+h{hashlib.sha256(repr(files).encode()).hexdigest()[:8]}"
    info = f"{_NAME}-{version}.dist-info"
    fields = [f"Name: {_NAME}", f"Version: {version}", "Requires-Python: >=3.11"]
    fields += [f"Requires-Dist: {requirement}" for requirement in _requirements()]
    files[f"{info}/METADATA"] = "\n".join(["Metadata-Version: 2.1", *fields, ""]).encode()
    files[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{info}/entry_points.txt"] = _ENTRY_POINTS.encode()
    rows = [f"{name},sha256={_digest(data)},{len(data)}" for name, data in files.items()]
    files[f"{info}/RECORD"] = "\n".join([*rows, f"{info}/RECORD,,", ""]).encode()
    return f"{_NAME}-{version}-py3-none-any.whl", zipped(files)


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


def _requirements() -> list[str]:
    """With the bounds that this package declares."""
    declared = [r for r in metadata.requires("seeded-autograder") or () if ";" not in r]
    bounds = {re.split(r"[^\w-]", requirement)[0].lower(): requirement for requirement in declared}
    return [bounds.get(name, name) for name in _NEEDS.split()]


def packages_for(modules: set[str]) -> list[str]:
    """The installed distributions that provide these modules, beyond the checker's own needs."""
    modules = modules - sys.stdlib_module_names - {"autograder", *_NEEDS.split()}
    homes = metadata.packages_distributions() if modules else {}
    return sorted({home for module in modules for home in homes.get(module, ())})


def zipped(files: Files) -> bytes:
    """The same files always give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name, (2020, 1, 1, 0, 0, 0))
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
