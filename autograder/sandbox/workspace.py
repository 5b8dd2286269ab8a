"""A sandbox's temporary folder, and the working folders inside it.

root/given/      the assignment's data files, which confined code may read
root/scratch/N/  one child's working folder
cache/           what libraries write while they are preloaded
"""

import errno
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from itertools import count

_COPY_BELOW = 2**20  # larger data files are linked, and so are read-only
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


class Workspace:
    """A sandbox's temporary folder, which holds each child's working folder."""

    def __init__(self) -> None:
        self.folder = os.path.realpath(tempfile.mkdtemp(prefix="autograder-"))
        self._numbers = count(1)
        try:
            for name, mode in (("root", 0o755), ("root/scratch", 0o711), ("cache", 0o700)):
                os.mkdir(f"{self.folder}/{name}")
                os.chmod(f"{self.folder}/{name}", mode)
        except OSError:
            remove(self.folder)
            raise

    def new_scratch(self) -> str:
        """Make an empty working folder for a child."""
        scratch = os.path.join(self.folder, "root", "scratch", str(next(self._numbers)))
        os.mkdir(scratch, 0o700)
        return scratch


def has_room(folder: str, megabytes: int) -> bool:
    """Whether the folder's disk can take this much, and ten new files for each megabyte."""
    if not hasattr(os, "statvfs"):
        return shutil.disk_usage(folder).free >= megabytes << 20
    disk = os.statvfs(folder)  # a file system with no fixed size gives totals of 0
    few_bytes = disk.f_blocks > 0 and disk.f_bavail * disk.f_frsize < megabytes << 20
    few_files = disk.f_files > 0 and disk.f_favail < 10 * megabytes
    return not (few_bytes or few_files)


def lay_out(sources: Mapping[str, str], folder: str, link_large: bool = False) -> None:
    """Copy files into a folder. `sources` gives each one's name there, and its path now."""
    for name, source in sources.items():
        target = os.path.join(folder, name)
        parent = os.path.dirname(target)
        os.makedirs(parent, exist_ok=True)
        if link_large and os.path.getsize(source) >= _COPY_BELOW:
            os.symlink(os.path.relpath(source, parent), target)  # so it holds in a chroot too
        else:
            shutil.copyfile(source, target)


def write_handed_in(files: Mapping[str, bytes], folder: str) -> None:
    """Write a student's files, but none that would replace a file or land outside the folder."""
    for name, data in files.items():
        target = os.path.normpath(os.path.join(folder, name))
        if not target.startswith(folder + os.sep):
            continue
        try:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            with open(target, "xb") as file:
                file.write(data)
        except (OSError, ValueError, RecursionError) as error:
            # Where the name is at fault, whatever needs the file will say that it is missing.
            if getattr(error, "errno", None) in _NO_ROOM:
                raise


def remove(folder: str) -> None:
    """Delete a folder, whatever student code has made of it."""
    try:
        os.rmdir(folder)
    except FileNotFoundError:
        return
    except OSError:
        try:
            shutil.rmtree(folder, ignore_errors=os.name == "nt")
        except (OSError, RecursionError):  # folders with no permissions, or thousands deep
            subprocess.run(["chmod", "-R", "u+rwx", folder], check=False)
            subprocess.run(["rm", "-rf", folder], check=False)
