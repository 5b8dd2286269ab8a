"""Looks through what students will get for solution text, hidden tests and the seed.

Text is compared without its layout: spacing, line breaks, quotes, parentheses and commas.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from autograder.authoring.secret_text import Secret, secrets_of, squeezed
from autograder.course.layout import Course, files_under
from autograder.errors import AutograderError
from autograder.files.submission import Files

_ZIP_DEPTH = 3
_TELLING_BYTES = 64  # a shorter data file may equal a hidden one by chance


def refuse_leaks(course: Course, files: Files) -> None:
    """Raise AutograderError if a file gives away anything of any assignment in the course."""
    search = _Search(course)
    for name, data in _opened(files):
        if found := search.secret_in(data):
            raise AutograderError(
                f"Nothing was built, because students would get {name}, which holds {found}"
            )


class _Search:
    """The seed and every assignment's secrets, ready to be looked for in a file."""

    def __init__(self, course: Course) -> None:
        self.root, self.seed = course.root, _seed_pattern(course.config.seed)
        self.secrets: list[Secret] = []
        for assignment in course.assignments:
            try:
                self.secrets += secrets_of(assignment)
            except AutograderError as error:
                raise AutograderError(
                    f"{error}\nEvery handout is searched for the solutions of {assignment.name} "
                    "too. Mend that, or take it out of grading.yml for now."
                ) from None
        hidden = files_under(course.root / "tests" / "hidden")
        self.hidden_data = [path for path in hidden if path.suffix != ".py"]

    def secret_in(self, data: bytes) -> str:
        """Describe the first secret that this content holds, if it holds one."""
        for path in self.hidden_data:
            if _is_copy(data, path):
                return f"the hidden data of {path.relative_to(self.root)}"
        if self.seed.search(data.replace(b"\0", b"")):
            return "the course's seed"
        text = squeezed(data)
        for secret in self.secrets:
            if all(needle in text for needle in secret.needles):
                return f"{secret.what}:\n    {' '.join(secret.parts[0].split())[:150]}"
        return ""


def _is_copy(data: bytes, path: Path) -> bool:
    return path.stat().st_size == len(data) > _TELLING_BYTES and path.read_bytes() == data


def _opened(files: Files, depth: int = 0) -> Iterator[tuple[str, bytes]]:
    """Each file, and the members of zips (which .docx, .xlsx and .npz files are)."""
    for name, data in files.items():
        yield name, data
        if data.startswith(b"PK\3\4") and depth < _ZIP_DEPTH:
            with suppress(zipfile.BadZipFile, RuntimeError), zipfile.ZipFile(io.BytesIO(data)) as z:
                for member in z.namelist():
                    yield from _opened({f"{name}/{member}": z.read(member)}, depth + 1)


def _seed_pattern(seed: str) -> re.Pattern[bytes]:
    """The shorter a seed, the more often its digits occur by chance."""
    text = re.escape(seed.encode("utf-8"))
    if len(seed) < 6:  # only as a line of grading.yml
        text = rb"(?m)^seed *: *[\"']?" + text + rb"[\"']?\s*(#.*)?$"
    elif len(seed) < 16:  # only as a whole word
        text = text + rb"(?<![\w.]" + text + rb")(?!\w)"
    return re.compile(text)
