"""`autograder build --for TOOL`: one of our assignments, packed for another tool to run."""

import re
import shutil
import sys
import tempfile
import zipfile
from importlib import metadata
from io import BytesIO
from pathlib import Path

import msgspec
import yaml
from msgspec.structs import replace

from autograder.authoring.checker import checker_wheel, packages_for, zipped
from autograder.authoring.handout import build_handout, write_files
from autograder.course.config import Limits
from autograder.course.layout import Assignment, Course, files_under
from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.interop.exporting import notebooks
from autograder.interop.exporting.bundled.bridge import sealed_path
from autograder.judges.local import Judges
from autograder.result import Result
from autograder.selfcheck.work import code_of, imported_by

_BUNDLED = Path(__file__).with_name("bundled")
_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_GRADESCOPE_MB = 256  # of its 768: the judge needs room for a copy of whatever is returned
_NBGRADER_CONFIG = b"""\
c = get_config()  # noqa: F821

# The first test cell grades every question, so it needs more than the usual 30 seconds.
c.Execute.timeout = 300
"""


def build(target: str, assignment: Assignment, out: Path) -> Path:
    """Returns the zip or notebook to give to that tool. A refusal writes nothing."""
    name, root = assignment.name, assignment.course.root
    if tool := assignment.config.imported_from:
        raise AutograderError(f"{name} was imported from {tool}. Only our own can be bundled.")
    if any(out.resolve().is_relative_to(root / n) for n in ("assignments", "solutions", "tests")):
        raise AutograderError(f"{out} is part of the course. Choose another --out.")
    if target == "gradescope":
        write_files(out, {f"{name}-gradescope.zip": _gradescope(assignment)})
        return out / f"{name}-gradescope.zip"

    folder = out / "source" / name if target == "nbgrader" else out / f"{name}-otter"
    if files_under(folder) and not (folder / "handout" / "bridge.py").is_file():
        raise AutograderError(f"{folder} exists and was not built here. Choose another --out.")
    files = _for_students(assignment)
    sealed, reference = _sealed(assignment)
    secret = {sealed_path(name): zipped(sealed)}
    if target == "nbgrader":  # it releases all that lies beside the notebook
        notebook = notebooks.for_nbgrader(assignment)
        if not (out / "nbgrader_config.py").exists():
            secret["nbgrader_config.py"] = _NBGRADER_CONFIG
        write_files(out, secret)
    else:
        settings = {
            "files": list(files),
            "autograder_files": list(secret),
            "python_version": _PYTHON,
            "requirements": sealed["requirements.txt"].decode("utf-8").splitlines(),
        }
        notebook = notebooks.for_otter(assignment, reference, settings)
        write_files(folder, secret)
    shutil.rmtree(folder / "handout", ignore_errors=True)
    write_files(folder, files | {f"{name}.ipynb": notebook})
    return folder / f"{name}.ipynb"


def _gradescope(assignment: Assignment) -> bytes:
    config = assignment.config
    if config.limits.memory_mb == Limits().memory_mb:
        limits = replace(config.limits, memory_mb=_GRADESCOPE_MB)
        assignment = Assignment(assignment.course, assignment.name, replace(config, limits=limits))
    scripts = {n: (_BUNDLED / n).read_bytes() for n in ("setup.sh", "run_autograder")}
    buffer = BytesIO(zipped(_sealed(assignment)[0] | {"python_version": _PYTHON.encode()}))
    with zipfile.ZipFile(buffer, "a") as archive:
        for name, script in scripts.items():
            entry = zipfile.ZipInfo(name, archive.infolist()[0].date_time)
            entry.create_system, entry.external_attr = 3, 0o100755 << 16
            archive.writestr(entry, script.replace(b"\r\n", b"\n"))
    return buffer.getvalue()


def _for_students(assignment: Assignment) -> Files:
    """What lies beside the notebook: the given files, and the handout's checker in a folder."""
    name, given = assignment.name, assignment.given_files()
    for clash in {"handout", "graders", "tests"}.intersection(n.split("/")[0] for n in given):
        raise AutograderError(f"Rename {assignment.public_dir / clash}: a bundle needs that name.")
    with tempfile.TemporaryDirectory(prefix="autograder-") as staged:
        build_handout(assignment, Path(staged))
        handout = _read(Path(staged, name), files_under(Path(staged, name)))
    for page in (f"{name}.py", f"{name}.ipynb", "README.md"):
        del handout[page]
    handout["bridge.py"] = (_BUNDLED / "bridge.py").read_bytes()
    handout["requirements.txt"] = handout["requirements.txt"].replace(b"./", b"./handout/", 1)
    beside = {n: path.read_bytes() for n, path in given.items()}
    return beside | {f"handout/{n}": data for n, data in handout.items()}


def _sealed(assignment: Assignment) -> tuple[Files, Result]:
    """All that grading needs, secrets included; and the reference's result."""
    course = assignment.course
    paths = [*files_under(assignment.public_dir), *files_under(assignment.hidden_dir)]
    paths += files_under(assignment.solution_dir)
    for shared in ("conftest.py", "tests/conftest.py", "tests/hidden/*.py"):
        paths += course.root.glob(shared)
    config = replace(course.config, assignments={assignment.name: assignment.config})
    files = _read(course.root, paths)
    files["grading.yml"] = yaml.safe_dump(msgspec.to_builtins(config), sort_keys=False).encode()
    reference, learned = _try_out(assignment, files)
    sealed = {f"course/{name}": data for name, data in (files | learned).items()}
    with zipfile.ZipFile(BytesIO(checker_wheel()[1])) as wheel:
        for member in wheel.namelist():
            folder, _, inside = member.partition("/")
            if inside == "METADATA":
                needs = re.findall(r"Requires-Dist: ([\w-]+)", wheel.read(member).decode("utf-8"))
            elif inside and not folder.endswith(".dist-info"):
                sealed[f"package/{inside}"] = wheel.read(member)
    return sealed | {
        "examine.py": (_BUNDLED / "examine.py").read_bytes(),
        "requirements.txt": _requirements(assignment, files, needs).encode("utf-8"),
    }, reference


def _try_out(assignment: Assignment, files: Files) -> tuple[Result, Files]:
    """Grade the reference with these files alone. Also returns what the judge has cached about
    the known mistakes, so that no submission has to wait while they are run."""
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
        return result, _read(root, files_under(root / ".autograder"))


def _requirements(assignment: Assignment, files: Files, needs: list[str]) -> str:
    """The versions that are installed here, since another numpy may draw other hidden inputs."""
    modules = imported_by(code_of(files, assignment.course.config.encodings))
    modules |= {name.partition(".")[0] for name in assignment.config.preload}
    modules -= {part.removesuffix(".py") for name in files for part in name.split("/")}
    names = [*needs, *packages_for(modules), "tzdata", "python-dateutil"]  # the last read deadlines
    pinned = [f"{name}=={metadata.version(name).partition('+')[0]}" for name in names]
    declared = metadata.requires("seeded-autograder") or []
    return "\n".join([*dict.fromkeys(pinned), *(r for r in declared if "sys_platform" in r), ""])


def _read(folder: Path, paths: list[Path]) -> Files:
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
