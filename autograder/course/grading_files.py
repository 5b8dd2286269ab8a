"""Which of a course's files an assignment's results can depend on."""

import os
import re
from collections.abc import Iterable
from pathlib import Path


def files_under(folder: Path, follow_links: bool = False) -> list[Path]:
    """Every file below `folder`, without caches and dot files."""
    found, seen = [], set()
    for parent, subfolders, names in os.walk(folder, followlinks=follow_links):
        real = os.path.realpath(parent) if follow_links else parent
        if real in seen:  # a link that leads back
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(n for n in subfolders if n[0] != "." and n != "__pycache__")
        found += [Path(parent, name) for name in names if name[0] != "."]
    return sorted(path for path in found if path.is_file())


def words_in(files: Iterable[Path]) -> set[str]:
    """Every word in the code among these files. What a course uses, it must name somewhere."""
    words: set[str] = set()
    for path in files:
        if path.suffix == ".py" or path.name in ("requirements.txt", "tests.yml"):
            words.update(re.findall(r"\w+", path.read_text("utf-8", "replace")))
    return words


def shared_test_files(tests: Path) -> dict[Path, list[Path]]:
    """The files of each entry of tests/ and of tests/hidden/."""
    entries = sorted([*tests.glob("[!.]*"), *tests.glob("hidden/[!.]*")])
    return {
        entry: files_under(entry, follow_links=True) if entry.is_dir() else [entry]
        for entry in entries
        if entry != tests / "hidden" and entry.name != "__pycache__" and entry.exists()
    }


def with_named_entries(files: list[Path], entries: dict[Path, list[Path]]) -> list[Path]:
    """These files, and those of each entry that their code names, directly or through another."""
    found, words, waiting = list(files), words_in(files), dict(entries)
    while named := [entry for entry in waiting if words >= set(re.findall(r"\w+", entry.stem))]:
        for entry in named:
            more = waiting.pop(entry)
            found += more
            words |= words_in(more)
    return sorted(set(found))
