"""A new course, from the templates in starter/."""

import secrets
from pathlib import Path

from autograder.authoring.pages import refresh
from autograder.course.layout import Course, files_under
from autograder.errors import AutograderError
from autograder.files.submission import write_files

_STARTER = Path(__file__).with_name("starter")


def new_course(folder: Path) -> None:
    """The folder may exist, as in a fresh clone, but nothing in it is replaced."""
    files = {
        path.relative_to(_STARTER).as_posix().removesuffix(".in"): path.read_bytes()
        for path in files_under(_STARTER)
    }
    files["grading.yml"] = files["grading.yml"].replace(b"$seed", secrets.token_hex(16).encode())
    ignored = files.pop("gitignore")
    for name in files:
        if (folder / name).exists():
            raise AutograderError(f"{folder / name} exists already. Choose a new folder.")
    write_files(folder, files)
    with (folder / ".gitignore").open("ab") as file:
        if file.tell():
            file.write(b"\n")
        file.write(ignored)
    refresh(Course(folder).assignment("smoothing"))
