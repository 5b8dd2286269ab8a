"""Headless Chromium, and the HTTPS proxy that a real server stands behind."""

import asyncio
import shutil
import ssl
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from playwright.sync_api import sync_playwright
from web.lms import key_pair

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser
        browser.close()


def hand_in(frame, code, name="stats.py"):
    file = {"name": name, "mimeType": "text/x-python", "buffer": code.encode()}
    frame.locator("input[type=file]").set_input_files(file)
    assert_fits(frame)
    frame.get_by_role("button", name="Hand in").click()


def assert_fits(frame):
    assert frame.locator("html").evaluate("page => page.scrollWidth <= page.clientWidth")


class Https:
    """Ends TLS for `localhost`, and passes the bytes to `self.target`, a port on loopback."""

    def __init__(self, folder):
        key, now = key_pair("proxy").private, datetime.now(UTC)
        name = x509.Name.from_rfc4514_string("CN=localhost")
        certificate = x509.CertificateBuilder(
            name, name, key.public_key(), 1, now, now + timedelta(1)
        ).sign(key, hashes.SHA256())
        pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
        secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
        (folder / "proxy.pem").write_bytes(secret + certificate.public_bytes(pem))
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(folder / "proxy.pem")
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        starting = asyncio.start_server(self.connect, "127.0.0.1", 0, ssl=context)
        self.server = asyncio.run_coroutine_threadsafe(starting, self.loop).result()
        self.url = f"https://localhost:{self.server.sockets[0].getsockname()[1]}"

    async def connect(self, reader, writer):
        async def copy(source, sink):
            with suppress(OSError):
                while data := await source.read(65536):
                    sink.write(data)
            sink.close()

        behind = await asyncio.open_connection("127.0.0.1", self.target)
        await asyncio.gather(copy(reader, behind[1]), copy(behind[0], writer))

    def close(self):
        self.loop.call_soon_threadsafe(self.server.close)
