"""Sending a zip: an attempt's files, or a handout."""

import io
from zipfile import ZipFile

from flask import Response, g, send_file

from autograder.gradebook import attempts
from autograder.gradebook.model import Attempt


def attempt_files(attempt: Attempt, number: int) -> Response:
    data = io.BytesIO()
    with ZipFile(data, "w") as archive:
        for path, content in attempts.files(g.site.book, attempt).items():
            archive.writestr(path.encode("utf-8", "replace").decode(), content)
    return attachment(data.getvalue(), f"{g.assignment.name}-attempt-{number}.zip")


def attachment(data: bytes, name: str) -> Response:
    return send_file(io.BytesIO(data), "application/zip", as_attachment=True, download_name=name)
