"""The secret part of a bundle: the engine, and a course that holds one assignment.

In nbgrader and otter a student's cell can read it, so it holds nothing of any other assignment.
"""

import hashlib
import re
import secrets
import tempfile
import zipfile
from dataclasses import dataclass
from importlib import metadata
from io import BytesIO
from pathlib import Path

import msgspec
import yaml
from msgspec.structs import replace

from autograder.authoring.checker import checker_wheel, packages_for
from autograder.course.grading_files import shared_test_files, with_named_entries
from autograder.course.layout import Assignment, Course, files_under
from autograder.errors import AutograderError
from autograder.files.submission import Files, write_files
from autograder.judges.local import Judges
from autograder.loading.imports import packages_of
from autograder.result import Result

BUNDLED = Path(__file__).with_name("bundled")
_UNGUESSABLE = 16  # characters of a seed
# What grading needs and a student's self-check does not.
_GRADING_NEEDS = ("ipython", "libcst", "markdown-it-py", "python-dateutil", "pyyaml", "tzdata")


@dataclass
class Sealed:
    """The files with which a bundle grades one assignment."""

    files: Files
    reference: Result  # as graded with those files alone


def seal(assignment: Assignment) -> Sealed:
    """Pack what grading needs.

    Raises AutograderError unless the reference can be graded with what is packed.
    """
    course = read_all(assignment.course.root, _files_needed(assignment))
    config = replace(
        assignment.course.config,
        seed=bundle_seed(assignment),
        assignments={assignment.name: assignment.config},
    )
    course["grading.yml"] = yaml.safe_dump(msgspec.to_builtins(config), sort_keys=False).encode()
    reference, learned = _try_out(assignment, course)
    files = {f"course/{name}": data for name, data in (course | learned).items()}
    package, needs = _engine()
    files |= package
    files["examine.py"] = (BUNDLED / "examine.py").read_bytes()
    files["requirements.txt"] = _requirements(assignment, course, needs).encode("utf-8")
    return Sealed(files, reference)


def bundle_seed(assignment: Assignment) -> str:
    """A seed for this assignment alone, from which the course's cannot be found."""
    seed, name = assignment.course.config.seed.encode(), assignment.name.encode()
    if len(seed) < _UNGUESSABLE:  # trying every short seed would undo any hash
        return secrets.token_hex(16)
    return hashlib.scrypt(seed, salt=b"bundle " + name, n=2**14, r=8, p=1, dklen=16).hex()


def read_all(folder: Path, paths: list[Path]) -> Files:
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _files_needed(assignment: Assignment) -> list[Path]:
    """Its own files, and the shared ones under tests/ that its suites name."""
    tests, files = assignment.course.root / "tests", assignment.grading_files()
    own = [
        path
        for path in files
        if not path.is_relative_to(tests)
        or path.is_relative_to(assignment.hidden_dir)
        or path in (tests / "conftest.py", tests / "hidden" / "conftest.py")
    ]
    shared = shared_test_files(tests)
    for other in assignment.course.assignments:
        shared.pop(other.hidden_dir, None)
    suites = [path for path in own if not path.is_relative_to(assignment.solution_dir)]
    needed = {*own, *with_named_entries(suites, shared)}
    return sorted(needed.difference(assignment.variants("alternatives")))


def _try_out(assignment: Assignment, files: Files) -> tuple[Result, Files]:
    """Grade the reference with these files alone.

    Also returns what the judge has cached about the known mistakes, so that no submission has to
    wait while they are run.
    """
    with tempfile.TemporaryDirectory(prefix="autograder-") as staged:
        root = Path(staged).resolve()
        write_files(root, files)
        try:
            with Judges(Course(root).assignment(assignment.name), 1, None) as judges:
                judges.prepare().result()
                result = judges.submit("reference", judges.spec.reference).result()
        except AutograderError as error:
            problem = str(error).replace(str(root), str(assignment.course.root))
            raise AutograderError(problem) from None
        if result.status != "graded":
            raise AutograderError(f"The reference could not be graded: {' '.join(result.flags)}")
        return result, read_all(root, files_under(root / ".autograder"))


def _engine() -> tuple[Files, list[str]]:
    """The part of this package that grades, and the distributions that it needs."""
    files, needs = {}, []
    with zipfile.ZipFile(BytesIO(checker_wheel()[1])) as wheel:
        for member in wheel.namelist():
            folder, _, inside = member.partition("/")
            if inside == "METADATA":
                needs = re.findall(r"Requires-Dist: ([\w-]+)", wheel.read(member).decode("utf-8"))
            elif inside and not folder.endswith(".dist-info"):
                files[f"package/{inside}"] = wheel.read(member)
    return files, [*needs, *_GRADING_NEEDS]


def _requirements(assignment: Assignment, files: Files, needs: list[str]) -> str:
    """The versions that are installed here, since another numpy may draw other hidden inputs."""
    modules = {name.partition(".")[0] for name in assignment.config.preload}
    for name, data in files.items():
        if name.endswith(".py"):
            modules |= packages_of(data.decode("utf-8", "replace"))
    modules -= {part.removesuffix(".py") for name in files for part in name.split("/")}
    names = dict.fromkeys([*needs, *packages_for(modules)])
    lines = [f"{name}=={metadata.version(name).partition('+')[0]}" for name in names]
    declared = metadata.requires("seeded-autograder") or []
    lines += [requirement for requirement in declared if "sys_platform" in requirement]
    return "\n".join([*lines, ""])
