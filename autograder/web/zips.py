"""The zips that the app hands out: an attempt's files, and the handout."""

import io
import math
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

from flask import Response, g, render_template, send_file

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.gradebook import attempts
from autograder.gradebook.model import Attempt
from autograder.sandbox.client import python_command

BUILD_SECONDS = 300


class _Handout(NamedTuple):
    sources: object
    outcome: bytes | str  # the zip, or why there is none
    good_until: float


_handouts: dict[str, _Handout] = {}
_building = threading.Lock()


def attempt_files(attempt: Attempt, number: int) -> Response:
    data = io.BytesIO()
    with ZipFile(data, "w") as archive:
        for path, content in attempts.files(g.site.book, attempt).items():
            archive.writestr(path.encode("utf-8", "replace").decode(), content)
    return _attachment(data.getvalue(), f"{g.assignment.name}-attempt-{number}.zip")


def handout(assignment: Assignment) -> Response:
    lesson = assignment.solution_dir / "lesson.md"
    sources = assignment.version(), assignment.config, lesson.exists() and lesson.read_bytes()
    kept = _handouts.get(assignment.name)
    if not kept or kept.sources != sources or time.time() > kept.good_until:
        if not _building.acquire(blocking=False):  # waiting would take a thread from the uploads
            text = "The download will start in a moment."
            page = render_template("message.html", title="Preparing the handout", text=text)
            return Response(page, 503, {"Refresh": "3"})
        try:
            kept = _handouts[assignment.name] = _Handout(sources, _build(assignment), math.inf)
        except (AutograderError, subprocess.TimeoutExpired) as error:
            kept = _handouts[assignment.name] = _Handout(sources, str(error), time.time() + 60)
        finally:
            _building.release()
    if isinstance(kept.outcome, str):
        raise AutograderError(kept.outcome)
    return _attachment(kept.outcome, f"{assignment.name}.zip")


def _build(assignment: Assignment) -> bytes:
    with tempfile.TemporaryDirectory() as out:
        command = [*python_command("autograder.web.build"), str(assignment.course.root)]
        done = subprocess.run(
            [*command, assignment.name, out],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=BUILD_SECONDS,
        )
        if done.returncode:
            raise AutograderError(f"Cannot build {assignment.name}'s handout. {done.stderr}")
        return Path(out, f"{assignment.name}.zip").read_bytes()


def _attachment(data: bytes, name: str) -> Response:
    return send_file(io.BytesIO(data), "application/zip", as_attachment=True, download_name=name)
