"""For root without Landlock: a root folder that holds nothing but the interpreter's libraries.

File modes alone would leave /tmp writable and every world-readable course readable, and would
shut out an interpreter that lives under a mode-700 home. Files are hard links where possible.
"""

import os
import shutil
import stat
from contextlib import suppress

_NOT_NEEDED = {"site-packages", "dist-packages", "idlelib", "ensurepip", "node_modules"}


def furnish(root: str, folders: list[str], libraries: list[str], files: list[str]) -> None:
    for folder in folders:
        _mirror(folder, root, deep=True)
    for folder in libraries:
        _mirror(folder, root, deep=False)
    for file in files:
        os.makedirs(root + os.path.dirname(file), exist_ok=True)
        _place(file, root)


def _mirror(folder: str, root: str, deep: bool) -> None:
    os.makedirs(root + folder, exist_ok=True)
    for entry in os.scandir(folder):
        if entry.is_dir():
            loops = entry.is_symlink() and folder.startswith(os.path.realpath(entry.path))
            tests = entry.name == "test" and os.path.exists(f"{folder}/os.py")
            if deep and entry.name not in _NOT_NEEDED and not (loops or tests):
                _mirror(entry.path, root, deep)
        elif deep or ".so" in entry.name:
            _place(entry.path, root, entry.is_symlink())


def _place(file: str, root: str, is_link: bool = True) -> None:
    with suppress(FileNotFoundError, FileExistsError):
        source = os.path.realpath(file) if is_link else file
        mode = os.stat(source).st_mode
        if stat.S_ISREG(mode) and mode & 0o026 == 0o004:
            try:
                return os.link(source, root + file)
            except FileExistsError:
                return None
            except OSError:
                pass  # another file system
        if stat.S_ISREG(mode):
            shutil.copy2(source, root + file)
            os.chmod(root + file, 0o555)
    return None
