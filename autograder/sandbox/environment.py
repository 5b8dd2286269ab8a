"""How our Python processes are started: their command, variables and import path."""

import os
import site
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

from autograder.sandbox import libraries

ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
FIXED = ONE_THREAD | libraries.ENVIRONMENT | {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}
# Confined code can read neither the system's fonts nor its list of users.
_CONFINED = {"MPL_IGNORE_SYSTEM_FONTS": "1", "USER": "student"}
# glibc keeps freed memory and uses large pages, as each new page costs more than most checks' sums.
ALLOCATOR = {
    "GLIBC_TUNABLES": "glibc.malloc.arena_max=1:glibc.malloc.hugetlb=1:"
    "glibc.malloc.mmap_threshold=4194304:glibc.malloc.trim_threshold=16777216"
}
_PASSED_ON = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "TMPDIR")


def python_command(module: str) -> list[str]:
    """Runs a module's `main` from this copy of the package, never one in the current folder.

    The garbage collector is off until the module, its imports done, calls `settle`.
    """
    home = str(Path(__file__).parents[2])
    start = f"import gc, sys; gc.disable(); sys.path.append({home!r}); "
    start += f"from {module} import main; main()"
    return [sys.executable, "-P", "-c", start]


def confined_environment(path: list[str]) -> dict[str, str]:
    """A fork server's variables. It inherits no others, since they may hold secrets."""
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    environment |= {"PATH": os.defpath, "PYTHONPATH": os.pathsep.join(path)}
    return environment | FIXED | _CONFINED | ALLOCATOR


def trusted_path(modules: list[str]) -> list[str]:
    """The standard library and installed packages. An editable install puts the course itself on
    sys.path, so that list is never taken as it stands."""
    standard = sysconfig.get_path("stdlib")
    homes = {*site.getsitepackages(), site.getusersitepackages()}
    for package in {"numpy", "msgspec", *(name.partition(".")[0] for name in modules)}:
        spec = find_spec(package)  # wherever a module system put it
        if spec and spec.origin and spec.submodule_search_locations:
            homes.add(str(Path(spec.origin).parents[1]))
    return [
        entry
        for entry in dict.fromkeys(sys.path)
        if entry in homes or entry == standard or Path(entry).name == "lib-dynload"
    ]
