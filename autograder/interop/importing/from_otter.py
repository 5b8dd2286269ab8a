"""Reads an otter bundle, or a notebook that carries its tests, through otter's own classes."""

import ast
import io
import json
import re
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import chdir, redirect_stdout
from pathlib import Path
from typing import Any

import msgspec
from otter.run import AutograderConfig
from otter.test_files import ExceptionTestFile, OKTestFile, test_case

from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.files.text import decode
from autograder.interop.notebook_tests.suite import (
    Imported,
    OtterCase,
    OtterTestFile,
    Suite,
    every_file,
    imports_of,
    uses,
)

MAX_BYTES = 2 * 10**9  # unpacked
_SECONDS = 60  # otter has no limit
_TELLTALE = re.compile(
    r"solution|(?<![a-z])solns?(?![a-z])|hidden|secret|answer|reference|expected"
)
_SECRET = re.compile(rb"(?m)# (BEGIN SOLUTION|BEGIN TESTS|SOLUTION)( NO PROMPT)?\s*$|^OK_FORMAT")
_MODULE_OF = {"scikit_learn": "sklearn", "scikit_image": "skimage", "pillow": "PIL"}


def read_otter(path: Path) -> Imported:
    """Raises AutograderError if the assignment cannot be adopted."""
    with tempfile.TemporaryDirectory() as scratch:
        if path.is_dir():
            return _read(path.resolve(), None, Path(scratch))
        if path.suffix.lower() == ".ipynb":
            return _read(path.resolve().parent, path.resolve(), Path(scratch))
        _unzip(path, Path(scratch, "bundle"))
        return _read(Path(scratch, "bundle"), None, Path(scratch))


def _unzip(path: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise AutograderError(f"it unpacks to more than {MAX_BYTES // 10**9} GB")
            archive.extractall(folder, [n for n in archive.namelist() if "__MACOSX" not in n])
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise AutograderError(f"it is not a zip file that can be read ({error})") from None


def _read(root: Path, notebook: Path | None, scratch: Path) -> Imported:
    while len(inside := list(root.glob("[!.]*"))) == 1 and inside[0].is_dir():
        if inside[0].name == "tests":
            break
        root = inside[0]
    config = _config(root / "otter_config.json")
    if config.lang != "python" or any(root.glob("tests/*.[Rr]")):
        raise AutograderError("it is in R, not Python")
    suite = Suite(assignment_name=config.assignment_name or "", seed=config.seed)
    suite.seed_variable, suite.score_threshold = config.seed_variable or "", config.score_threshold
    found = Imported(suite, {}, _SECONDS, [])
    files = [path for path in sorted(root.glob("tests/*.py")) if path.stem != "__init__"]
    tests: dict[str, Any] = {path.stem: decode(path.read_bytes())[0] for path in files}
    notebooks = (
        [notebook] if notebook else sorted([*root.glob("*.ipynb"), *root.glob("files/*.ipynb")])
    )
    for path in notebooks:
        tests = tests or _tests_in(path, found)
    if not tests:
        raise AutograderError(
            "it has no tests/*.py, and no notebook with tests in its metadata. "
            "For a master notebook, run `otter assign` and import the zip that it writes"
        )
    data = _data_files(root, "\n".join([*found.code, *map(str, tests.values())]))
    _read_tests(tests, data, scratch / "work", suite)
    _sort_files(data, found)
    points = {f.question: sum(case.points for case in f.cases) for f in suite.checks.values()}
    scale = config.points_possible / (sum(points.values()) or 1) if config.points_possible else 1
    found.questions = {name: round(value * scale, 8) for name, value in points.items()}
    suite.needs = sorted(set(_requirements(root)))
    if config.plugins:
        found.notes.append("Its otter plugins are not run here.")
    if config.grade_from_log:
        found.notes.append("It was graded from otter's log. Here the notebook is run instead.")
    return found


def _config(path: Path) -> AutograderConfig:
    try:
        config = AutograderConfig(json.loads(decode(path.read_bytes())[0]) if path.exists() else {})
        numbers = config.seed, config.score_threshold, config.points_possible
        msgspec.convert(numbers, tuple[int | None, float | None, float | None])
        return config
    except Exception as error:
        raise AutograderError(f"otter cannot read its {path.name}: {error}") from None


def _tests_in(path: Path, found: Imported) -> dict[str, Any]:
    try:
        notebook = json.loads(decode(path.read_bytes())[0])
        language = notebook["metadata"].get("kernelspec", {}).get("language", "python")
        tests = dict(notebook["metadata"].get("otter", {}).get("tests") or {})
        cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
        found.code += ["".join(cell["source"]) for cell in cells]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise AutograderError(f"{path.name} is not a valid notebook") from None
    if not language.lower().startswith("python"):
        raise AutograderError(f"it is in {language}, not Python")
    return dict(sorted(tests.items()))


def _data_files(root: Path, code: str) -> Files:
    """A bundle's files/; or else what lies beside the tests and is named in the code."""
    if (root / "files").is_dir() or (root / "run_autograder").exists():
        paths = every_file(root / "files")
    else:
        words = set(re.findall(r"[\w.-]+", code)) | {
            name.partition(".")[0] + end for name in imports_of(code) for end in ("", ".py")
        }
        paths = {}
        for top in root.iterdir():
            if top.name in words - {"tests"} and top.suffix != ".zip":
                paths |= {f"{top.name}/{n}": p for n, p in every_file(top).items()} or {
                    top.name: top
                }
    return {n: p.read_bytes() for n, p in paths.items() if p.suffix != ".ipynb" and p.is_file()}


def _read_tests(tests: dict[str, Any], data: Files, folder: Path, suite: Suite) -> None:
    """A test file is a program, which may want the data files beside it."""
    for name, content in (data | {".keep": b""}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    sys.path.insert(0, str(folder))
    try:
        for name, test in tests.items():
            try:
                with chdir(folder), redirect_stdout(io.StringIO()):
                    suite.checks[name] = file = _case_file(test)
            except Exception as error:
                raise AutograderError(f"otter cannot read the test {name}: {error!r}") from None
            taken = [other.question for other in suite.checks.values() if other is not file]
            if file.question in (*taken, "student", "status", "score", "max_score"):
                file.question = f"{file.question}.{name}"
    finally:
        sys.path.remove(str(folder))


def _case_file(test: str | dict[str, Any]) -> OtterTestFile:
    names: dict[str, Any] = {"test": test}
    if isinstance(test, str):
        exec(test, names := {})
    functions = [name for name, value in names.items() if isinstance(value, test_case)]
    if names.get("OK_FORMAT", not functions):  # otter 3 and earlier did not say
        file, setup = OKTestFile.from_spec(names["test"]), ""
        bodies = [("", case.body) for case in file.test_cases]
    else:
        file = ExceptionTestFile.from_string(str(test))
        setup, code = _split(str(test), functions)
        bodies = [(name, code.get(name, "")) for name in functions]
    cases = [
        OtterCase(str(c.name), c.points, bool(c.hidden), body, function, c.failure_message or "")
        for c, (function, body) in zip(file.test_cases, bodies, strict=True)
    ]
    return OtterTestFile(str(file.name), cases, setup, bool(file.all_or_nothing))


def _split(source: str, functions: list[str]) -> tuple[str, dict[str, str]]:
    """Take each case out of its file, so that a hidden one need not travel with the rest."""
    lines, code = re.split(r"\r\n?|\n", source), dict[str, str]()
    for node in reversed(ast.parse(source).body):
        if isinstance(node, ast.FunctionDef) and node.name in functions and node.decorator_list:
            span = slice(node.decorator_list[0].lineno - 1, node.end_lineno)
            code.setdefault(node.name, "\n".join(lines[span]) + "\n")
            del lines[span]
    return "\n".join(lines).strip() + "\n", code


def _sort_files(data: Files, found: Imported) -> None:
    """A bundle does not say which files students were given, so go by name and content."""
    files = found.suite.checks.values()
    public = "\n".join([*found.code, *(c.code for f in files for c in f.cases if not c.hidden)])
    found.code += [text for file in files for text in (file.setup, *(c.code for c in file.cases))]
    tests = "\n".join(found.code)
    for name, content in data.items():
        named = _TELLTALE.search(name.lower()) and (name.endswith(".py") or uses(tests, name))
        secret = (named or _SECRET.search(content)) and not uses(public, name)
        (found.held_back if secret else found.given)[name] = content


def _requirements(root: Path) -> Iterator[str]:
    """The modules that the bundle would install, as far as a package's name tells."""
    for name, entry in (
        ("requirements.txt", r"(?m)^(\w[\w-]*)"),
        ("environment.yml", r"- (\w[\w-]*)"),
    ):
        text = decode((root / name).read_bytes())[0] if (root / name).exists() else ""
        for package in re.findall(entry, text.lower().rpartition("dependencies:")[2]):
            yield _MODULE_OF.get(package.replace("-", "_"), package.replace("-", "_"))
