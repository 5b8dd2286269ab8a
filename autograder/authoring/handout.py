"""Builds the one download that a student needs: a folder, and the same as a zip."""

import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

from autograder.authoring.checker import checker_wheel, packages_for, zipped
from autograder.authoring.leaks import refuse_leaks
from autograder.authoring.pages import generated_files
from autograder.authoring.recording import prove, record
from autograder.course.layout import Assignment, files_under
from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.files.text import decode
from autograder.selfcheck.handout_data import FILE, FOLDER
from autograder.selfcheck.work import code_of, imported_by


def build_handout(assignment: Assignment, out: Path) -> Path:
    """Write NAME/ and NAME.zip under `out`, and return the zip. A refusal writes nothing."""
    folder, archive = out / assignment.name, out / f"{assignment.name}.zip"
    _refuse_to_overwrite(assignment, folder.resolve())
    files = public_files(assignment)
    files[FILE] = record(assignment).encode()
    with tempfile.TemporaryDirectory(prefix="autograder-") as staged:
        write_files(Path(staged), files)
        handout_data = prove(assignment, Path(staged).resolve())
    refuse_leaks(assignment.course, {"the recorded answers and diagnoses": handout_data.recorded})
    wheel, content = checker_wheel()
    requirements = "\n".join([f"./{FOLDER}/{wheel}", *_packages(assignment, files), ""])
    files["requirements.txt"] = (
        requirements + decode(files.get("requirements.txt", b""))[0]
    ).encode()
    files |= {FILE: handout_data.encode(), f"{FOLDER}/{wheel}": content}

    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(archive) as earlier:
        for path in files_under(folder):  # what an earlier build put there, and nothing else
            if path.relative_to(out).as_posix() in earlier.NameToInfo:
                path.unlink()
    write_files(folder, files)
    with tempfile.TemporaryDirectory(dir=out) as beside:  # nobody downloads half a zip
        draft = Path(beside, archive.name)
        draft.write_bytes(zipped({f"{folder.name}/{name}": data for name, data in files.items()}))
        return draft.replace(archive)


def public_files(assignment: Assignment) -> Files:
    """assignments/NAME/ as it should be. Raises AutograderError if it gives anything away."""
    public = assignment.public_dir
    files = {path.relative_to(public).as_posix(): path.read_bytes() for path in files_under(public)}
    files |= generated_files(assignment)
    refuse_leaks(assignment.course, files)
    return files


def write_files(folder: Path, files: Files) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def _refuse_to_overwrite(assignment: Assignment, folder: Path) -> None:
    if (assignment.public_dir / FOLDER).exists():
        raise AutograderError(
            f"Rename {assignment.public_dir / FOLDER}: a handout needs that name."
        )
    root = assignment.course.root
    if any(folder.is_relative_to(root / name) for name in ("assignments", "solutions", "tests")):
        raise AutograderError(f"{folder} is part of the course. Choose another --out.")
    if files_under(folder) and not (folder / FOLDER).is_dir():
        raise AutograderError(f"{folder} exists and is not a handout. Choose another --out.")


def _packages(assignment: Assignment, files: Files) -> list[str]:
    """Those that grading.yml preloads, or that the handout's code or the reference imports."""
    code = files | {assignment.reference.name: assignment.reference.read_bytes()}
    modules = imported_by(code_of(code, assignment.course.config.encodings))
    modules |= {name.partition(".")[0] for name in assignment.config.preload}
    return packages_for(modules - {name.partition("/")[0].removesuffix(".py") for name in files})
