"""The data files of an otter assignment, and which of them students must not have."""

import re
from pathlib import Path

from autograder.files.submission import Files
from autograder.interop.importing.otter_notebooks import Notebooks
from autograder.interop.notebook_tests.suite import ImportedSuite, every_file, uses
from autograder.loading.imports import packages_of

_SOUNDS_SECRET = re.compile(r"solution|(?<![a-z])solns?(?![a-z])|hidden|secret|answer|reference")
_HOLDS_A_SECRET = re.compile(
    rb"(?m)# (BEGIN SOLUTION|BEGIN TESTS|SOLUTION)( NO PROMPT)?\s*$|^OK_FORMAT"
)


def data_files(root: Path, code: str, notebooks: Notebooks) -> Files:
    """A bundle's files/; or else what lies beside the tests and is named in the notebook."""
    if (root / "files").is_dir() or (root / "run_autograder").exists():
        paths = every_file(root / "files")
    else:
        modules = {*packages_of(code), *re.findall(r">>> (?:import|from) +(\w+)", code)}
        listed = notebooks.listed("files") + notebooks.listed("autograder_files")
        named = set(re.findall(r"[\w.-]+", code))
        named |= {f"{module}{end}" for module in modules for end in ("", ".py")}
        named |= set(re.findall(r"[\w-]+(?=/\w)|[\w.-]+\.\w+", notebooks.prose))
        named |= {path.partition("/")[0] for path in listed}
        named.discard("tests")
        paths = {}
        for top in root.iterdir():
            if top.name in named and top.is_dir():
                paths |= {f"{top.name}/{name}": path for name, path in every_file(top).items()}
            elif top.name in named and top.suffix != ".zip":
                paths[top.name] = top
    return {n: p.read_bytes() for n, p in paths.items() if p.suffix != ".ipynb" and p.is_file()}


def held_back(data: Files, suite: ImportedSuite, notebooks: Notebooks) -> set[str]:
    """The files that only hidden tests use, and unused ones that look like a solution.

    Only the master says which files students were given, so without it their use decides.
    """
    files = suite.checks.values()
    public = [*notebooks.code, notebooks.prose]
    public += [case.code for file in files for case in file.cases if not case.hidden]
    hidden = [case.code for file in files for case in file.cases if case.hidden]
    hidden += [file.setup for file in files]
    suspect = {
        name
        for name, content in data.items()
        if _HOLDS_A_SECRET.search(content)
        or (name.endswith(".py") and _SOUNDS_SECRET.search(name.lower()))
    }
    secret = _used_by(hidden, data) | suspect | _under(notebooks.listed("autograder_files"), data)
    return secret - _used_by(public, data) - _under(notebooks.listed("files"), data)


def _under(paths: list[str], data: Files) -> set[str]:
    return {name for name in data if any(Path(name).is_relative_to(path) for path in paths)}


def _used_by(code: list[str], data: Files) -> set[str]:
    """The files that the code names or imports, itself or through a module among them."""
    text, used = "\n".join(code), set[str]()
    while True:
        more = {name for name in data.keys() - used if uses(text, name) or _in_folder(text, name)}
        if not more:
            return used
        used |= more
        text += "".join(
            f"\n{data[name].decode('latin-1')}" for name in more if name.endswith(".py")
        )


def _in_folder(code: str, name: str) -> bool:
    """Whether the code makes up the file's name, as in `f"cases/{n}.npy"` or `f"case_{n}.npy"`."""
    folder, _, base = name.rpartition("/")
    if folder and re.search(rf"""['"](\./)?{re.escape(folder)}(/?['"]|/[\w-]*[*{{%])""", code):
        return True
    starts = re.findall(r"""['"/]([A-Za-z][\w-]+)(?:[*{]|%[ds0]|['"] *\+)""", code)
    return any(base.startswith(start) for start in starts) and Path(base).suffix in code
