"""Finds an assignment that is a package, wherever it lies in what was handed in."""

import ast
import posixpath
from dataclasses import dataclass, field

from autograder.errors import AutograderError
from autograder.loading.blanks import module_of, syntax
from autograder.loading.choose_file import HandIn, differing_names, why_nothing
from autograder.loading.code_file import CodeFile


@dataclass
class Package:
    """The student's package, as it was found in the hand-in."""

    folder: str  # where it lies in the hand-in
    modules: dict[str, CodeFile]  # by the path that the handout gives each
    answered: bool
    rivals: dict[str, set[str]] = field(default_factory=dict)  # as in choose_file.Choice


def find_package(hand_in: HandIn) -> Package:
    """Take each module from the folder with the most edited ones, or else from anywhere."""
    stubs = hand_in.outline.stubs
    versions = {path: _versions(hand_in, path) for path in stubs}
    if not any(versions.values()):
        raise AutograderError(why_nothing(hand_in))
    edited = {
        path: [file for file in files if _is_edited(file, stubs[path])]
        for path, files in versions.items()
    }
    folder = _best_folder(hand_in, versions, edited)
    package = Package(folder, {}, answered=any(edited.values()))
    for path, files in versions.items():
        home = posixpath.join(folder, path.partition("/")[2])
        ranked = sorted(files, key=lambda f: (f in edited[path], f.name == home), reverse=True)
        if not ranked:
            continue
        package.modules[path] = ranked[0]
        blanks = hand_in.blanks[module_of(path)]
        for other in edited[path]:
            if other is not ranked[0] and (names := differing_names(other, ranked[:1], blanks)):
                package.rivals[other.name] = names
    return package


def _versions(hand_in: HandIn, path: str) -> list[CodeFile]:
    """The files that could be this module: at its path or, if no other shares it, by its name."""
    below = path.partition("/")[2]
    name = posixpath.basename(path)
    namesakes = [other for other in hand_in.outline.stubs if posixpath.basename(other) == name]
    longer = tuple(f"/{o.partition('/')[2]}" for o in namesakes if o != path and len(o) > len(path))
    found = [n for n in hand_in.files if f"/{n}".endswith(f"/{below}")]
    found = [n for n in found if not f"/{n}".endswith(longer)]
    if not found and len(namesakes) == 1:
        found = [n for n in hand_in.files if posixpath.basename(n) == name]
    return [file for name in sorted(found) if (file := hand_in.read(name))]


def _is_edited(file: CodeFile, stub: str) -> bool:
    if any(source.unparsed for source in file.sources):
        return True
    theirs = [syntax(s.node) for s in file.statements if not _is_import(s.node)]
    return theirs != [syntax(node) for node in ast.parse(stub).body if not _is_import(node)]


def _is_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _best_folder(
    hand_in: HandIn, versions: dict[str, list[CodeFile]], edited: dict[str, list[CodeFile]]
) -> str:
    edits: dict[str, int] = {}
    for path, files in versions.items():
        below = path.partition("/")[2]
        for file in files:
            if f"/{file.name}".endswith(f"/{below}"):
                folder = file.name.removesuffix(below).rstrip("/")
                edits[folder] = edits.get(folder, 0) + (file in edited[path])

    def rank(folder: str) -> tuple[int, bool, int]:
        return edits[folder], posixpath.basename(folder) == hand_in.outline.module, -len(folder)

    return max(edits, key=rank, default="")
