"""The data files of an otter assignment, and which of them students must not have."""

import re
from pathlib import Path

from autograder.files.submission import Files
from autograder.interop.notebook_tests.suite import Suite, every_file, uses
from autograder.loading.imports import packages_of

_SOUNDS_SECRET = re.compile(r"solution|(?<![a-z])solns?(?![a-z])|hidden|secret|answer|reference")
_HOLDS_A_SECRET = re.compile(
    rb"(?m)# (BEGIN SOLUTION|BEGIN TESTS|SOLUTION)( NO PROMPT)?\s*$|^OK_FORMAT"
)


def data_files(root: Path, code: str, prose: str) -> Files:
    """A bundle's files/; or else what lies beside the tests and is named in the notebook."""
    if (root / "files").is_dir() or (root / "run_autograder").exists():
        paths = every_file(root / "files")
    else:
        named = set(re.findall(r"[\w.-]+", code)) - {"tests"}
        named |= {f"{package}{end}" for package in packages_of(code) for end in ("", ".py")}
        named |= set(re.findall(r"[\w-]+(?=/\w)|[\w.-]+\.\w+", prose)) - {"tests"}
        paths = {}
        for top in root.iterdir():
            if top.name in named and top.is_dir():
                paths |= {f"{top.name}/{name}": path for name, path in every_file(top).items()}
            elif top.name in named and top.suffix != ".zip":
                paths[top.name] = top
    return {n: p.read_bytes() for n, p in paths.items() if p.suffix != ".ipynb" and p.is_file()}


def held_back(data: Files, suite: Suite, notebooks: list[str]) -> set[str]:
    """The files that only hidden tests use, and unused ones that look like a solution.

    A bundle does not say which files students were given. `notebooks` is their text.
    """
    files = suite.checks.values()
    public = [*notebooks, *(case.code for file in files for case in file.cases if not case.hidden)]
    hidden = [case.code for file in files for case in file.cases if case.hidden]
    hidden += [file.setup for file in files]
    suspect = {
        name
        for name, content in data.items()
        if _HOLDS_A_SECRET.search(content)
        or (name.endswith(".py") and _SOUNDS_SECRET.search(name.lower()))
    }
    return (_used_by(hidden, data) | suspect) - _used_by(public, data)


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
