"""Telling an LMS about this tool: its keys, Canvas's JSON configuration, and Dynamic Registration.

In Dynamic Registration the LMS opens our one-time link with the address of its configuration and a
token. We read that configuration, post our own, and get a client id back.
"""

import threading
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec
import requests
from flask import Blueprint, abort, g, render_template, request
from pylti1p3.exception import LtiServiceException

from autograder.errors import AutograderError
from autograder.gradebook.database import Gradebook
from autograder.web import tickets
from autograder.web.lti import protocol
from autograder.web.lti.claims import DATE_VARIABLES, RESULT_SCOPE, SCORE_SCOPE, SPEC
from autograder.web.lti.platforms import Platform, is_loopback, origin

pages = Blueprint("registration", __name__, url_prefix="/lti")

T = TypeVar("T")
LINK_SECONDS = 7 * 86400  # it is sent to the LMS's administrator
_NAME = "Autograder"
_DESCRIPTION = "Hand in Python assignments and get feedback at once."
_SCOPES = [SCORE_SCOPE, RESULT_SCOPE]
_TOOL = f"{SPEC}/lti-tool-configuration"
_registering = threading.Lock()


class _Configuration(msgspec.Struct):
    """An LMS's OpenID configuration."""

    issuer: str
    authorization_endpoint: str
    registration_endpoint: str
    token_endpoint: str
    jwks_uri: str
    authorization_server: str | None = None


class _Deployment(msgspec.Struct):
    """The deployment that an LMS names in its answer to a registration."""

    deployment_id: str | None = None  # Canvas may name none until the tool is installed


class _Registered(msgspec.Struct):
    """The LMS's answer to a registration."""

    client_id: str
    tool: _Deployment = msgspec.field(name=_TOOL)


def new_link(book: Gradebook, url: str) -> str:
    """The address to paste into an LMS. It registers one."""
    secret = tickets.new_secret()
    tickets.keep(book, tickets.digest("register", secret), LINK_SECONDS)
    return f"{url}/lti/register/{secret}"


@pages.get("/keys")
def keys() -> dict[str, Any]:
    return protocol.key_set(g.site.keys)


@pages.get("/canvas.json")
def canvas_configuration() -> dict[str, Any]:
    """The JSON from which Canvas makes a developer key."""
    url = g.site.url
    placement = {"placement": "assignment_selection", "message_type": "LtiDeepLinkingRequest"}
    return {
        "title": _NAME,
        "description": _DESCRIPTION,
        "oidc_initiation_url": f"{url}/lti/login",
        "target_link_uri": f"{url}/lti/launch",
        "public_jwk_url": f"{url}/lti/keys",
        "scopes": _SCOPES,
        "custom_fields": DATE_VARIABLES,
        "extensions": [
            {
                "platform": "canvas.instructure.com",
                "domain": urlsplit(url).netloc,
                "privacy_level": "name_only",
                "settings": {"text": _NAME, "placements": [placement]},
            }
        ],
    }


def _tool_configuration(url: str) -> dict[str, Any]:
    picker = {
        "type": "LtiDeepLinkingRequest",
        "target_link_uri": f"{url}/lti/launch",
        "label": _NAME,
        "placements": ["assignment_selection"],  # Canvas's; Moodle reads none
    }
    return {
        "application_type": "web",
        "grant_types": ["client_credentials", "implicit"],
        "response_types": ["id_token"],
        "token_endpoint_auth_method": "private_key_jwt",
        "client_name": _NAME,
        "initiate_login_uri": f"{url}/lti/login",
        "redirect_uris": [f"{url}/lti/launch"],
        "jwks_uri": f"{url}/lti/keys",
        "scope": " ".join(_SCOPES),
        _TOOL: {
            "domain": urlsplit(url).netloc,
            "description": _DESCRIPTION,
            "target_link_uri": f"{url}/lti/launch",
            "claims": ["iss", "sub", "name"],
            "messages": [picker],
            "custom_parameters": DATE_VARIABLES,
            "https://canvas.instructure.com/lti/privacy_level": "name_only",
        },
    }


@pages.get("/register/<secret>")
def register(secret: str) -> str:
    """The link is used up only by a registration that succeeds."""
    site, ticket = g.site, tickets.digest("register", secret)
    address = request.args.get("openid_configuration")
    with _registering:
        if not tickets.is_good(site.book, ticket):
            abort(
                403, "This link was used already, or has expired. `autograder lti link` makes one."
            )
        if not address or request.method != "GET":
            abort(400, "Paste this address into your LMS, where it asks for a registration URL.")
        try:
            platform = _register_with(address, request.args.get("registration_token"))
        except (LtiServiceException, requests.RequestException) as error:
            abort(502, f"Nothing was registered. {protocol.explain(error)}")
        except AutograderError as error:
            abort(400, f"Nothing was registered. {error}")
        if site.registry.find(platform.issuer, platform.client_id):
            abort(409, "That LMS gave a client id that is registered already. It stays as it was.")
        site.registry.add(platform)
        tickets.use_up(site.book, ticket)
    return render_template("registered.html", address=platform.addresses[0])


def _register_with(address: str, token: str | None) -> Platform:
    _require_https(address)
    with protocol.Session() as session:
        if token:
            session.headers["Authorization"] = f"Bearer {token}"
        lms = _read(session.get(address), _Configuration)
        # Or one LMS could pose as another, whose launches its own keys would then sign.
        if not address.startswith(lms.issuer.rstrip("/") + "/") or not urlsplit(lms.issuer).netloc:
            raise AutograderError(
                f"The LMS calls itself {lms.issuer}, but its configuration is on {origin(address)}."
            )
        endpoints = lms.authorization_endpoint, lms.token_endpoint, lms.jwks_uri
        for url in (*endpoints, lms.registration_endpoint):
            _require_https(url)
        reply = session.post(lms.registration_endpoint, json=_tool_configuration(g.site.url))
    registered = _read(reply, _Registered)
    deployment = registered.tool.deployment_id
    # Canvas gives a bare host name here, and wants the token URL as the audience all the same.
    audience = lms.authorization_server if "://" in (lms.authorization_server or "") else None
    return Platform(
        issuer=lms.issuer,
        client_id=registered.client_id,
        deployment_ids=(deployment,) if deployment else (),
        login_url=lms.authorization_endpoint,
        token_url=lms.token_endpoint,
        keys_url=lms.jwks_uri,
        addresses=_addresses(lms),
        token_audience=audience,
    )


def _addresses(lms: _Configuration) -> tuple[str, ...]:
    """Where people open the LMS: its school's host, and the page that opened this link."""
    found = [origin(lms.registration_endpoint)]
    if (request.referrer or "").startswith("https://"):
        found.append(origin(request.referrer))
    return tuple(dict.fromkeys(found))


def _require_https(url: str) -> None:
    """Plain HTTP on loopback will do only while this server is on loopback too."""
    if not origin(url).startswith("https:") and not is_loopback(urlsplit(g.site.url).hostname):
        raise AutograderError(f"{origin(url)} must start with https://")


def _read(reply: requests.Response, kind: type[T]) -> T:
    if not reply.ok:
        raise LtiServiceException("The LMS refused.", reply)
    try:
        return msgspec.json.decode(reply.content, type=kind)
    except msgspec.DecodeError as error:
        raise AutograderError(f"The LMS's answer is not one for LTI: {error}") from None
