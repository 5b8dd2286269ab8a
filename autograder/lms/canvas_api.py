"""Requests to one assignment in Canvas: paging, throttling, files, and where the token may go."""

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urljoin, urlsplit

import msgspec

from autograder.errors import AutograderError
from autograder.files.archive import MAX_BYTES

try:
    import requests
except ImportError:
    raise AutograderError("This needs the `canvas` extra: run `pip install requests`.") from None

T = TypeVar("T")

TOKEN = "CANVAS_TOKEN"
TIMEOUT = (10, 120)  # seconds to connect, and to wait for an answer
PAUSES = (0.25, 1, 4)  # before each new try after a failure
THROTTLED_PAUSES = (0.25, 1, 2, 4, 8, 15, 30, 60)


class Uncertain(AutograderError):
    """No clear answer came, so Canvas may or may not have acted on the request."""


class CanvasRefused(AutograderError):
    """Canvas would not do this one thing."""


class Canvas:
    """A client for the assignment whose page is at `address`."""

    def __init__(self, address: str) -> None:
        parts = re.match(r"(https?://[\w.:-]+)/courses/([\d~]+)/assignments/([\d~]+)", address)
        if not parts:
            raise AutograderError(
                "Give the address of the assignment's page, such as "
                "https://school.instructure.com/courses/12/assignments/345"
            )
        self.address, self.site = parts[0], parts[1].lower()
        if not re.fullmatch(r"https://.*|http://(localhost|127\.0\.0\.1)(:\d+)?", self.site):
            raise AutograderError("Use https://, so that the token is not sent in the clear.")
        self._course = f"{self.site}/api/v1/courses/{parts[2]}"
        self.root = f"{self._course}/assignments/{parts[3]}"
        self._token = os.environ.get(TOKEN, "").strip()
        if not re.fullmatch(r"[!-~]+", self._token):
            raise AutograderError(
                f"Put an access token in the environment variable {TOKEN}. "
                "Canvas makes one under Account > Settings > New Access Token."
            )
        self._session = requests.Session()
        self._session.trust_env = self.site.startswith("https")  # no proxy for plain loopback

    def get(self, path: str, kind: type[T], include: tuple[str, ...] = ()) -> T:
        return _parse(self._send("GET", self.root + path, params={"include[]": include}), kind)

    def deducts_for_lateness(self) -> bool:
        """Whether the course has a late policy of its own. One that never had any answers 404."""
        try:
            answer = _parse(
                self._send("GET", f"{self._course}/late_policy"), dict[str, _LatePolicy]
            )
        except CanvasRefused:
            return False
        return any(policy.late_submission_deduction_enabled for policy in answer.values())

    def submissions(self, kind: type[T], *include: str) -> Iterator[T]:
        url: str | None = f"{self.root}/submissions"
        query, seen = {"include[]": include, "per_page": 100}, set()
        while url:
            if url in seen or not self._is_ours(url):
                raise AutograderError("Canvas's next page leads in a circle or to another host.")
            seen.add(url)
            response = self._send("GET", url, params=query)
            yield from _parse(response, list[kind])  # type: ignore[valid-type]
            url, query = response.links.get("next", {}).get("url"), {}

    def put(self, path: str, form: dict[str, object]) -> None:
        """Send a PUT, once: after an unclear answer, a repeat could add a comment twice."""
        self._send("PUT", self.root + path, pauses=(), data=form)

    def download(self, url: str, path: Path, size: int) -> None:
        try:
            with self._send("GET", url, stream=True) as response, path.open("wb") as file:
                for chunk in response.iter_content(1 << 16):
                    if file.write(chunk) and file.tell() > MAX_BYTES:
                        break
                if file.tell() != size:  # such as a sign-in page in the file's place
                    raise CanvasRefused(f"a file came with {file.tell()} bytes instead of {size}")
        except requests.RequestException:
            raise Uncertain("a download broke off") from None

    def upload(self, path: str, name: str, page: bytes) -> int:
        """Canvas's three steps: announce the file, send it without the token, confirm it."""
        about = {"name": name, "size": len(page), "content_type": "text/html"}
        ticket = _parse(self._send("POST", self.root + path, data=about), _Ticket)
        response = self._send(
            "POST",
            ticket.upload_url,
            signed=False,
            data=ticket.upload_params,
            files={"file": (name, page, "text/html")},
            allow_redirects=False,
        )
        if location := response.headers.get("Location"):
            response = self._send("GET", urljoin(ticket.upload_url, location))
        return _parse(response, _File).id

    def _is_ours(self, url: str) -> bool:
        return url.lower().startswith(f"{self.site}/")

    def _send(
        self,
        method: str,
        url: str,
        pauses: tuple[float, ...] = PAUSES,
        signed: bool = True,
        **options: Any,
    ) -> requests.Response:
        signed = signed and self._is_ours(url)

        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            if signed:  # requests drops it again if a redirect leaves the host
                request.headers["Authorization"] = f"Bearer {self._token}"
            return request

        after_failure, after_throttling = iter(pauses), iter(THROTTLED_PAUSES)
        while True:
            try:
                response = self._session.request(method, url, auth=sign, timeout=TIMEOUT, **options)
            except requests.RequestException as error:  # its text would show signed addresses
                problem = f"{urlsplit(url).hostname} did not answer ({type(error).__name__})"
            else:
                if response.status_code < 400:
                    return response
                if _is_throttled(response):
                    time.sleep(_pause_for(response, next(after_throttling, None)))
                    continue
                if response.status_code < 500:
                    raise self._refusal(response, signed)
                problem = f"Canvas answered {response.status_code}"
            pause = next(after_failure, None)
            if pause is None:
                raise Uncertain(problem)
            time.sleep(pause)

    def _refusal(self, response: requests.Response, signed: bool) -> AutograderError:
        if response.status_code == 401 and signed and "WWW-Authenticate" in response.headers:
            return AutograderError(f"Canvas does not accept the token in {TOKEN}.")
        why = re.findall(r'"message": ?"([^"]*)"', response.text.replace(self._token, "…"))
        return CanvasRefused(": ".join([f"Canvas answered {response.status_code}", *why[:1]])[:300])


def _is_throttled(response: requests.Response) -> bool:
    status = response.status_code
    return status == 429 or (status == 403 and "Rate Limit Exceeded" in response.text)


def _pause_for(throttled: requests.Response, pause: float | None) -> float:
    """Our own next pause, or up to a minute if Canvas asks for more."""
    if pause is None:
        raise AutograderError("Canvas keeps limiting the rate. Try again later.")
    asked = throttled.headers.get("Retry-After", "")
    return max(pause, min(int(asked), 60)) if asked.isdecimal() else pause


class _Ticket(msgspec.Struct):
    """Where Canvas wants a file uploaded, and what to send with it."""

    upload_url: str
    upload_params: dict[str, Any] = {}


class _LatePolicy(msgspec.Struct):
    """Whether the Canvas course takes its own late penalty."""

    late_submission_deduction_enabled: bool = False


class _File(msgspec.Struct):
    """A file that Canvas has stored."""

    id: int


def _parse(response: requests.Response, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(response.content, type=kind, strict=False)
    except msgspec.DecodeError as error:
        raise CanvasRefused(f"the answer is not what Canvas's API gives ({error})") from None
