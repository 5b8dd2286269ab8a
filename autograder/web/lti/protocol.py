"""LTI 1.3 on pylti1p3next, with the checks that it leaves out. Only this file uses its private API.

A login stores nothing on the server. The browser keeps a secret in a cookie, and the state and the
nonce are both its digest, so a launch token is of no use in any other browser.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from urllib.parse import urlencode, urlsplit

import jwt
import msgspec
import requests
from pylti1p3.assignments_grades import AssignmentsGradesService
from pylti1p3.contrib.flask import FlaskMessageLaunch, FlaskOIDCLogin, FlaskRequest
from pylti1p3.contrib.flask.service_connector import FlaskServiceConnector
from pylti1p3.deep_link import DeepLink
from pylti1p3.deep_link_resource import DeepLinkResource
from pylti1p3.exception import LtiException, LtiServiceException
from pylti1p3.grade import Grade
from pylti1p3.lineitem import LineItem
from pylti1p3.registration import Registration
from pylti1p3.tool_config import ToolConfDict

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.web.lti.claims import (
    DATE_VARIABLES,
    RESULT_SCOPE,
    SCORE_SCOPE,
    SPEC,
    PickerSettings,
)
from autograder.web.lti.platforms import Keys, Platform

TIMEOUT = 10  # seconds, for every call to an LMS
CLOCK_SKEW = 60  # seconds by which an LMS's clock may differ from ours
LOGIN_SECONDS = 600
_RESULTS = "application/vnd.ims.lis.v2.resultcontainer+json"


class Tool(ToolConfDict):
    """This tool, as registered with one platform."""

    def __init__(self, platform: Platform, keys: Keys) -> None:
        settings: Any = {
            "client_id": platform.client_id,
            "auth_login_url": platform.login_url,
            "auth_token_url": platform.token_url,
            "auth_audience": platform.token_audience,
            "deployment_ids": list(platform.deployment_ids),
        }
        super().__init__({platform.issuer: settings})
        self.set_private_key(platform.issuer, keys.private)
        self.set_public_key(platform.issuer, keys.public)
        self.platform = platform
        self.registration = self.find_registration(platform.issuer)

    def login_url(self, state: str, launch_url: str) -> str:
        """Where the browser goes to fetch a launch token. Reads the current request."""
        login = _Login(FlaskRequest(session={}), self)
        login.state = state
        return login.get_redirect_object(launch_url).get_redirect_url()

    def verified_claims(self, state: str) -> dict[str, Any]:
        """The current request's launch. The caller checks the cookie and uses up the state."""
        launch = _Launch(FlaskRequest(session={}), self)
        launch.state = state
        return dict(launch.get_launch_data())

    def deep_link(
        self, deployment: str, settings: PickerSettings, assignment: Assignment, url: str
    ) -> str:
        """The signed answer that makes the LMS link to `assignment`, with a grade column."""
        link = DeepLinkResource().set_url(url).set_title(assignment.title)
        link.set_custom_params({"assignment": assignment.name} | DATE_VARIABLES)
        if assignment.max_score:  # the standard forbids a column worth nothing
            column = LineItem().set_label(assignment.title).set_score_maximum(assignment.max_score)
            link.set_lineitem(column)
        answer = DeepLink(self.registration, deployment, msgspec.to_builtins(settings))
        claims = answer.get_message_jwt([link]) | _lifetime()
        return answer.encode_jwt({key: v for key, v in claims.items() if v is not None})

    def post_score(self, line_item: str, score: Grade) -> None:
        service: Any = {"scope": [SCORE_SCOPE], "lineitem": line_item}
        with self._connected(SCORE_SCOPE) as connector:
            AssignmentsGradesService(connector, service).put_grade(score)

    def read_percent(self, line_item: str, user: str) -> float | None:
        """A student's grade in the LMS, whoever gave it; None if it shows none."""
        column = urlsplit(line_item)
        query = f"{column.query}&{urlencode({'user_id': user})}".removeprefix("&")
        address = column._replace(path=f"{column.path.rstrip('/')}/results", query=query).geturl()
        try:
            with self._connected(RESULT_SCOPE) as connector:
                reply = connector.make_service_request([RESULT_SCOPE], address, accept=_RESULTS)
        except LtiServiceException as error:
            if error.response.status_code == 404:  # it has no such service
                return None
            raise
        for result in msgspec.convert(reply["body"] or [], list[_Result], strict=False):
            if str(result.user_id) == user and result.result_score is not None:
                return 100 * result.result_score / (result.result_maximum or 1)
        return None

    @contextmanager
    def _connected(self, scope: str) -> Iterator["_Connector"]:
        with Session() as session:
            connector = _Connector(self.registration, session)
            try:
                yield connector
            except LtiServiceException as error:
                if error.response.status_code == 401:
                    connector.forget_token(scope)
                raise


class _Result(msgspec.Struct, rename="camel"):
    """A cell of a grade column, as the LMS reports it."""

    user_id: str | int
    result_score: float | None = None
    result_maximum: float | None = None


def key_set(keys: Keys) -> dict[str, Any]:
    return {"keys": [Registration.get_jwk(keys.public)]}


def explain(error: Exception) -> str:
    """Why a call to an LMS failed, for staff."""
    if isinstance(error, LtiServiceException):
        reply = error.response
        text = " ".join(reply.text[:300].replace("\0", "").split())
        return f"The LMS answered {reply.status_code} {reply.reason}. {text}".strip()
    if isinstance(error, requests.Timeout):
        return f"The LMS did not answer within {TIMEOUT} seconds."
    if isinstance(error, requests.RequestException):
        return f"The LMS could not be reached ({type(error).__name__})."
    return str(error) if isinstance(error, AutograderError) else f"Unexpected reply: {error!r}"


def _lifetime() -> dict[str, int]:
    """The times for a token that we sign, backdated in case the LMS's clock is behind ours.

    Canvas takes one that is up to five minutes old, but no more than 30 seconds ahead.
    """
    issued = int(time.time()) - CLOCK_SKEW
    return {"iat": issued, "exp": issued + 300}


class _Login(FlaskOIDCLogin):
    """A login whose state and nonce are ours."""

    state: str

    def _get_uuid(self) -> str:
        return self.state  # the library sends it as "state-..."

    def _generate_nonce(self) -> str:
        return self.state


class _Launch(FlaskMessageLaunch):
    """A launch that is checked against our state, and strictly against the LMS's keys."""

    state: str

    def validate_state(self) -> "_Launch":
        return self

    def validate_deployment(self) -> "_Launch":
        return self  # a new one makes a new class, which waits for approval

    def validate_nonce(self) -> "_Launch":
        if self._get_jwt_body().get("nonce") != self.state:
            raise LtiException("The launch belongs to another login.")
        return self

    def validate_jwt_signature(self) -> "_Launch":
        platform, token = self._tool_config.platform, self._get_id_token()
        claims = jwt.decode(
            token,
            _signing_keys(platform.keys_url).get_signing_key_from_jwt(token).key,
            algorithms=["RS256"],
            audience=platform.client_id,
            issuer=platform.issuer,
            leeway=CLOCK_SKEW,
            options={"require": ["exp", "iat", "sub", f"{SPEC}/lti/claim/target_link_uri"]},
        )
        audiences = [claims["aud"]] if isinstance(claims["aud"], str) else claims["aud"]
        if {*audiences, str(claims.get("azp", platform.client_id))} != {platform.client_id}:
            raise LtiException("The launch is meant for another tool.")
        if time.time() - float(claims["iat"]) > LOGIN_SECONDS:
            raise LtiException("The launch is too old.")
        return self


@cache
def _signing_keys(url: str) -> jwt.PyJWKClient:
    """Keeps an LMS's keys for five minutes, and asks again when it meets an unknown one."""
    return jwt.PyJWKClient(url, timeout=TIMEOUT, headers={"User-Agent": "autograder"})


class Session(requests.Session):
    """For calls to an LMS: they time out, and follow no redirect."""

    def request(self, *arguments: Any, **options: Any) -> requests.Response:
        options.update(timeout=TIMEOUT, allow_redirects=False)
        response = super().request(*arguments, **options)
        if response.is_redirect:  # to a sign-in page, say; the library would call that a success
            raise LtiServiceException("The LMS redirected the request.", response)
        return response


class _Connector(FlaskServiceConnector):
    """Keeps each school's access tokens apart, although hosted Canvas schools share an issuer."""

    def encode_jwt(self, message: dict[str, Any], private_key: str, headers: dict[str, str]) -> str:
        return super().encode_jwt(message | _lifetime(), private_key, headers)

    def _scope_key(self, scopes: Any) -> str:
        school = self._registration
        return repr(
            (super()._scope_key(scopes), school.get_client_id(), school.get_auth_token_url())
        )

    def _cache_access_token(self, scope_key: str, access_token: str, expires_in: float) -> None:
        super()._cache_access_token(scope_key, access_token, float(expires_in) - CLOCK_SKEW)

    def forget_token(self, scope: str) -> None:
        self.access_tokens.pop(self._scope_key([scope]), None)
