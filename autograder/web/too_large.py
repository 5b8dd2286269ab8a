"""Our words for a request that waitress refuses for its size, before the app sees it.

Waitress has no setting for this. Only this file uses its internals.
"""

from typing import Any

from waitress.channel import HTTPChannel
from waitress.task import ErrorTask
from waitress.utilities import RequestEntityTooLarge

_PAGE = b"""<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Too large</title>
<link rel="stylesheet" href="/style.css">
<link rel="stylesheet" href="/static/web.css">
<body class="ag"><main><section class="card narrow">
<h1>Too large</h1>
<p class="alert"><b>Nothing was handed in, and no attempt was used.</b> Your file was not kept.</p>
<p>Leave out data files, and clear the notebook's outputs. Then <a href="">send it again</a>.</p>
</section></main>
"""


class _TooLarge(RequestEntityTooLarge):
    """waitress's refusal of a large request, with our page as its body."""

    def to_response(self, ident: str | None = None) -> tuple[str, list[tuple[str, str]], bytes]:
        return f"{self.code} {self.reason}", [("Content-Type", "text/html; charset=utf-8")], _PAGE


class _ErrorTask(ErrorTask):
    """Puts _TooLarge in the place of waitress's own error."""

    def execute(self) -> None:
        if isinstance(self.request.error, RequestEntityTooLarge):
            self.request.error = _TooLarge("")
        super().execute()


class _Channel(HTTPChannel):
    """A connection that answers errors with _ErrorTask."""

    error_task_class = _ErrorTask


def explain_on(server: Any) -> None:
    server.channel_class = _Channel
