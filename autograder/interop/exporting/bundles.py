"""`autograder build --for TOOL`: one of our assignments, packed for another tool to run."""

import shutil
import sys
import tempfile
import zipfile
from io import BytesIO
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from autograder.authoring.checker import zipped
from autograder.authoring.handout import build_handout
from autograder.course.config import Limits
from autograder.course.layout import Assignment, files_under
from autograder.course.solution import is_package
from autograder.errors import AutograderError
from autograder.files.submission import Files, write_files
from autograder.gradebook.location import locate
from autograder.interop.exporting import notebooks
from autograder.interop.exporting.bundled.bridge import sealed_path
from autograder.interop.exporting.sealed import BUNDLED, Sealed, read_all, seal

_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_GRADESCOPE_MB = 256  # of its 768: the judge needs room for a copy of whatever is returned
_NBGRADER_CONFIG = b"""\
c = get_config()  # noqa: F821

# The first test cell grades every question, so it needs more than the usual 30 seconds.
c.Execute.timeout = 300
"""


def build(target: str, assignment: Assignment, out: Path) -> Path:
    """Write the bundle for one tool.

    Returns the zip or notebook to give to that tool. A refusal writes nothing.
    """
    name, root = assignment.name, assignment.course.root
    if assignment.config.imported_from:
        raise AutograderError(
            f"{name} was imported from {assignment.config.imported_from}. "
            "Only our own can be bundled."
        )
    if any(out.resolve().is_relative_to(root / n) for n in ("assignments", "solutions", "tests")):
        raise AutograderError(f"{out} is part of the course. Choose another --out.")
    if target != "gradescope" and is_package(assignment):
        raise AutograderError(
            f"{name} is a package, and {target} takes one notebook. Use --for gradescope."
        )
    builders = {"gradescope": _for_gradescope, "nbgrader": _for_nbgrader, "otter": _for_otter}
    return builders[target](assignment, out)


def _for_gradescope(assignment: Assignment, out: Path) -> Path:
    limits = assignment.config.limits
    if limits.memory_mb == Limits().memory_mb:
        limits = replace(limits, memory_mb=_GRADESCOPE_MB)
    sealed = seal(_changed(assignment, limits=limits, extensions=_extensions(assignment)))
    buffer = BytesIO(zipped(sealed.files | {"python_version": _PYTHON.encode()}))
    with zipfile.ZipFile(buffer, "a") as archive:
        for script in ("setup.sh", "run_autograder"):
            entry = zipfile.ZipInfo(script, archive.infolist()[0].date_time)
            entry.create_system, entry.external_attr = 3, 0o100755 << 16  # executable, on Unix
            archive.writestr(entry, (BUNDLED / script).read_bytes().replace(b"\r\n", b"\n"))
    file = f"{assignment.name}-gradescope.zip"
    write_files(out, {file: buffer.getvalue()})
    return out / file


def _extensions(assignment: Assignment) -> dict[str, str]:
    """Those of grading.yml and of the gradebook, under each id that a student is known by."""
    extensions = dict(assignment.config.extensions)
    place = locate(assignment.course)
    if not assignment.config.due or (isinstance(place, Path) and not place.exists()):
        return extensions
    from autograder.gradebook import grades
    from autograder.gradebook.database import Gradebook

    due = assignment.config.deadline(assignment.course.config.timezone)
    with Gradebook(assignment.course) as book:
        for grade in grades.read(book, assignment):
            if grade.deadline and grade.deadline != due:
                ids = [grade.student, *grade.enrolment.identity.ids]
                extensions |= dict.fromkeys(ids, grade.deadline.isoformat())
    return extensions


def _for_nbgrader(assignment: Assignment, out: Path) -> Path:
    folder = out / "source" / assignment.name
    files = _for_students(assignment, folder)
    files[f"{assignment.name}.ipynb"] = notebooks.for_nbgrader(assignment)
    # nbgrader releases all that lies beside the notebook, so the secrets go in the course's folder.
    secret = {sealed_path(assignment.name): zipped(_seal_without_students(assignment).files)}
    if not (out / "nbgrader_config.py").exists():
        secret["nbgrader_config.py"] = _NBGRADER_CONFIG
    write_files(out, secret)
    return _write_notebook_folder(assignment, folder, files)


def _for_otter(assignment: Assignment, out: Path) -> Path:
    folder = out / f"{assignment.name}-otter"
    files = _for_students(assignment, folder)
    sealed = _seal_without_students(assignment)
    settings = {
        "files": list(files),
        "autograder_files": [sealed_path(assignment.name)],
        "python_version": _PYTHON,
        "requirements": sealed.files["requirements.txt"].decode("utf-8").splitlines(),
    }
    files[f"{assignment.name}.ipynb"] = notebooks.for_otter(assignment, sealed.reference, settings)
    files[sealed_path(assignment.name)] = zipped(sealed.files)
    return _write_notebook_folder(assignment, folder, files)


def _seal_without_students(assignment: Assignment) -> Sealed:
    """nbgrader and otter apply their own deadlines, and a notebook can read what is sealed."""
    return seal(_changed(assignment, extensions={}, groups={}))


def _changed(assignment: Assignment, **keys: Any) -> Assignment:
    return Assignment(assignment.course, assignment.name, replace(assignment.config, **keys))


def _for_students(assignment: Assignment, folder: Path) -> Files:
    """What lies beside the notebook: the given files, and the handout's checker in a folder."""
    name, given = assignment.name, assignment.given_files()
    if files_under(folder) and not (folder / "handout" / "bridge.py").is_file():
        raise AutograderError(f"{folder} exists and was not built here. Choose another --out.")
    for clash in {"handout", "graders", "tests"}.intersection(n.split("/")[0] for n in given):
        raise AutograderError(f"Rename {assignment.public_dir / clash}: a bundle needs that name.")
    with tempfile.TemporaryDirectory(prefix="autograder-") as staged:
        build_handout(assignment, Path(staged))
        handout = read_all(Path(staged, name), files_under(Path(staged, name)))
    for page in (f"{name}.py", f"{name}.ipynb", "README.md"):
        handout.pop(page, None)
    handout["bridge.py"] = (BUNDLED / "bridge.py").read_bytes()
    handout["requirements.txt"] = handout["requirements.txt"].replace(b"./", b"./handout/", 1)
    beside = {file: path.read_bytes() for file, path in given.items()}
    return beside | {f"handout/{file}": data for file, data in handout.items()}


def _write_notebook_folder(assignment: Assignment, folder: Path, files: Files) -> Path:
    shutil.rmtree(folder / "handout", ignore_errors=True)
    write_files(folder, files)
    return folder / f"{assignment.name}.ipynb"
