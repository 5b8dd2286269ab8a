"""Builds the one download that a student needs: a folder, and the same as a zip."""

import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

from autograder.authoring.checker import checker_wheel, packages_for, zipped
from autograder.authoring.leaks import refuse_leaks
from autograder.authoring.pages import generated_files
from autograder.authoring.recording import prove, record
from autograder.authoring.stub_rules import check_stubs
from autograder.checks.spec import suite_files
from autograder.course.layout import Assignment, files_under
from autograder.course.lesson import images_in, read_lesson
from autograder.course.solution import reference_files, solution_regions
from autograder.errors import AutograderError
from autograder.files.atomic import write_atomically
from autograder.files.submission import Files, write_files
from autograder.files.text import decode
from autograder.loading.imports import packages_of
from autograder.selfcheck.handout_data import FILE, FOLDER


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
    own = decode(files.get("requirements.txt", b""))[0]
    requirements = [f"./{FOLDER}/{wheel}", *_packages(assignment, files), own]
    files["requirements.txt"] = "\n".join(requirements).encode()
    files |= {FILE: handout_data.encode(), f"{FOLDER}/{wheel}": content}

    _remove_earlier_build(folder, archive)
    write_files(folder, files)
    write_atomically(archive, zipped({f"{folder.name}/{n}": data for n, data in files.items()}))
    return archive


def public_files(assignment: Assignment) -> Files:
    """assignments/NAME/ as it should be. Raises AutograderError if it gives anything away."""
    public = assignment.public_dir
    files = {path.relative_to(public).as_posix(): path.read_bytes() for path in files_under(public)}
    files |= generated_files(assignment)
    check_stubs(assignment)
    refuse_leaks(assignment.course, files)
    return files


def missing_parts(assignment: Assignment) -> list[str]:
    """A sentence for each optional part that the handout lacks."""
    name, notes = assignment.name, []
    if not any(solution_regions(text, file) for file, text in reference_files(assignment).items()):
        notes.append("It has no ### BEGIN SOLUTION, so students are to write every function.")
    for image in images_in(read_lesson(assignment)):
        if not (assignment.public_dir / image).is_file():
            notes.append(f"It lacks the lesson's image. That goes in assignments/{name}/{image}.")
    if not read_lesson(assignment):
        notes.append(f"It has no lesson. That goes in solutions/{name}/lesson.md.")
    if not suite_files(str(assignment.public_dir)):
        notes.append(
            "It has no public tests, so `check` can only tell students what is unwritten. "
            f"They go in assignments/{name}/test_public.py."
        )
    return notes


def _remove_earlier_build(folder: Path, archive: Path) -> None:
    """Delete what the zip of an earlier build says that it put there, and nothing else."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(archive) as earlier:
        built = set(earlier.namelist())
        for path in files_under(folder):
            if path.relative_to(folder.parent).as_posix() in built:
                path.unlink()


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
    code = list(reference_files(assignment).values())
    code += [cell.source for cell in read_lesson(assignment) if cell.kind == "code"]
    encodings = assignment.course.config.encodings
    code += [decode(data, encodings)[0] for name, data in files.items() if name.endswith(".py")]
    modules = packages_of("\n".join(code))
    modules |= {name.partition(".")[0] for name in assignment.config.preload}
    return packages_for(modules - {name.partition("/")[0].removesuffix(".py") for name in files})
