"""Runs the app on waitress, beside the threads that grade and pass grades back."""

import logging
import signal
import socket
import threading
from collections.abc import Callable

from waitress import create_server

from autograder.course.layout import Course
from autograder.errors import AutograderError
from autograder.gradebook.database import Gradebook
from autograder.web import accounts, readiness, too_large, uploads
from autograder.web.app import MAX_FORM_BYTES, create_app
from autograder.web.grading import Grading
from autograder.web.lti.platforms import is_loopback, origin
from autograder.web.passback import Passback
from autograder.web.site import Site

THREADS = 8
CONNECTIONS = 900  # open at once; more wait their turn


def serve(
    course: Course,
    host: str,
    port: int,
    url: str | None,
    jobs: int | None,
    say: Callable[[str], None],
) -> None:
    """Run the web app and its background threads, until Ctrl-C or SIGTERM."""
    if url and origin(url) != url.rstrip("/").lower():
        raise AutograderError(f"--url takes a host of its own, with no path: {origin(url)}")
    if not is_loopback(host) and not (url and origin(url).startswith("https:")):
        raise AutograderError(
            f"Listening on {host} needs --url https://..., the address of the HTTPS proxy in front."
        )
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns of every busy moment
    with _listen(host, port) as listener, Gradebook(course) as book:
        local = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        site = Site(course, book, origin(url or local))
        site.registry.remember_address(site.url)
        registered = len(site.registry.platforms())
        grading = Grading(site, jobs)
        # Up to twice the limit, the app answers, and can name the assignment's own limit.
        largest = 2 * max(map(uploads.max_bytes, course.assignments), default=0) + MAX_FORM_BYTES
        server = create_server(
            create_app(site, grading),
            sockets=[listener],
            threads=THREADS,
            connection_limit=CONNECTIONS,
            asyncore_use_poll=True,
            max_request_body_size=largest,
            ident="autograder",
        )
        too_large.explain_on(server)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            grading.resume()
            Passback(site).start()
            threading.Thread(target=readiness.keep_ready, args=(site, grading), daemon=True).start()
            say(f"Serving {site.url}{f' from {local}' if url else ''}. Ctrl-C stops it.")
            if url and registered:  # a server's output goes to a log, which is no place for a link
                say("For a sign-in link, run `autograder staff add NAME`.")
            else:
                link = accounts.server_link(book, site.url)
                say(f"Staff sign-in, good once within an hour: {link}")
            server.run()
        finally:
            site.stopping.set()
            grading.close()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise AutograderError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port."
        ) from None
