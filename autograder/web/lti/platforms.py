"""The LMSs that may launch this tool, and the tool's own key. Both live in `.autograder/lti/`."""

import ipaddress
import re
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from jwcrypto.jwk import JWK
from msgspec import Struct

from autograder.errors import AutograderError
from autograder.files.atomic import write_atomically
from autograder.files.text import decode


class Platform(Struct, frozen=True, forbid_unknown_fields=True):
    """One registration. Hosted Canvas schools share an issuer, so the client id is part of it."""

    issuer: str
    client_id: str
    deployment_ids: tuple[str, ...]
    login_url: str
    token_url: str
    keys_url: str
    addresses: tuple[str, ...]  # the origins whose pages may frame the tool
    token_audience: str | None = None  # by default the token URL


class Keys(Struct, frozen=True):
    """The tool's own key pair, as PEM."""

    private: str
    public: str


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def origin(url: str) -> str:
    """The scheme, host and port of a URL that is fit to carry secrets: HTTPS, or loopback."""
    try:
        parts = urlsplit(url)
        fit = parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname))
    except ValueError:
        fit = False
    if not fit or not re.fullmatch(r"[\w.:\[\]-]+", parts.netloc, re.ASCII):
        raise AutograderError(f"{url!r} must be a full address that starts with https://")
    return f"{parts.scheme}://{parts.netloc.lower()}"


def endpoints(kind: str, address: str) -> dict[str, str]:
    """Where Canvas and Moodle keep their LTI endpoints. Nothing is assumed of another LMS."""
    if kind == "canvas":
        return {
            "issuer": "https://canvas.instructure.com",
            "login_url": "https://sso.canvaslms.com/api/lti/authorize_redirect",
            "keys_url": "https://sso.canvaslms.com/api/lti/security/jwks",
            "token_url": f"{origin(address)}/login/oauth2/token",
        }
    if kind == "moodle":
        site = address.rstrip("/")
        return {
            "issuer": site,
            "login_url": f"{site}/mod/lti/auth.php",
            "keys_url": f"{site}/mod/lti/certs.php",
            "token_url": f"{site}/mod/lti/token.php",
        }
    return {}


class Registry:
    """The registered platforms. Read on every use, so that a registration needs no restart."""

    def __init__(self, course_root: Path) -> None:
        self.folder = course_root / ".autograder" / "lti"
        self.file = self.folder / "platforms.json"

    def platforms(self) -> list[Platform]:
        try:
            return msgspec.json.decode(decode(self.file.read_bytes())[0], type=list[Platform])
        except FileNotFoundError:
            return []
        except msgspec.DecodeError as error:
            raise AutograderError(f"{self.file}: {error}") from None

    def find(self, issuer: object, client_id: object) -> Platform | None:
        """A login may leave the client id out, which will do where the issuer has only one."""
        found = [
            p for p in self.platforms() if p.issuer == issuer and client_id in (None, p.client_id)
        ]
        return found[0] if len(found) == 1 else None

    def find_or_copy(self, issuer: object, client_id: object) -> Platform | None:
        """A registration, or a copy of one for a client id that is new in a known LMS.

        Moodle gives a copied course's tool a new client id. The copy serves to verify its launch,
        which then waits for approval. An issuer that schools share, as Canvas's, gets no copy.
        """
        if found := self.find(issuer, client_id):
            return found
        siblings = [each for each in self.platforms() if each.issuer == issuer]
        if not siblings or not isinstance(client_id, str):
            return None
        model = siblings[0]
        if not any(f"{model.issuer}/".startswith(f"{address}/") for address in model.addresses):
            return None
        return msgspec.structs.replace(model, client_id=client_id, deployment_ids=())

    def add(self, new: Platform) -> None:
        """Registering again replaces the endpoints, and keeps the deployments known so far."""
        for url in (new.login_url, new.token_url, new.keys_url):
            origin(url)
        old = self.find(new.issuer, new.client_id)
        deployments = (old.deployment_ids if old else ()) + new.deployment_ids
        new = msgspec.structs.replace(new, deployment_ids=tuple(dict.fromkeys(deployments)))
        self._save([p for p in self.platforms() if p != old] + [new])

    def remove(self, client_id: str) -> None:
        found = [p for p in self.platforms() if p.client_id == client_id]
        if len(found) != 1:
            raise AutograderError(
                f"{len(found)} registrations have the client id {client_id!r}. See {self.file}."
            )
        self._save([p for p in self.platforms() if p not in found])

    def keys(self) -> Keys:
        """The tool's key pair, made on first use."""
        path = self.folder / "key.pem"
        if not path.exists():
            self._write(path, JWK.generate(kty="RSA", size=2048).export_to_pem(True, None))
        try:
            private = path.read_bytes()
            return Keys(private.decode(), JWK.from_pem(private).export_to_pem().decode())
        except ValueError:
            raise AutograderError(f"{path} is not a key. Restore it, or delete it.") from None

    def _save(self, platforms: list[Platform]) -> None:
        self._write(self.file, msgspec.json.format(msgspec.json.encode(platforms)))

    def address(self, given: str | None = None) -> str:
        """Where links to the web app lead: the address given, or else where it was last served."""
        if given:
            return origin(given)
        try:
            return (self.folder / "address").read_text(encoding="utf-8").strip()
        except FileNotFoundError:
            return "http://127.0.0.1:8000"

    def remember_address(self, url: str) -> None:
        self._write(self.folder / "address", url.encode())

    def _write(self, path: Path, data: bytes) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.folder / ".gitignore").write_text("*\n", encoding="utf-8")
        write_atomically(path, data, mode=0o600)
