"""The real server in a process of its own, and people who use it over HTTP."""

import html
import os
import re
import subprocess
import sys
from functools import cache, partial
from unittest import mock
from urllib.parse import parse_qs, urlsplit

import requests
from support import autograder

from autograder.course.layout import Course
from autograder.gradebook.database import Gradebook
from autograder.gradebook.web_tables import classes, upsert


class Server:
    def __init__(self, course, *options, env=None):
        self.course, self.options, self.env, self.port = course, options, env or {}, 0
        self.log = course / "server.log"
        self.start()

    def start(self):
        command = [sys.executable, "-m", "autograder", "serve", "--port", str(self.port)]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*command, *self.options],
                cwd=self.course,
                env=os.environ | {"AUTOGRADER_DATABASE": ""} | self.env,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
            )
        found = re.search(r"http://127\.0\.0\.1:(\d+)\. ", self.process.stdout.readline())
        assert found, self.log.read_text(encoding="utf-8")
        self.port = int(found[1])
        self.url = f"http://127.0.0.1:{self.port}"

    def sign_in_link(self):
        return self.process.stdout.readline().split()[-1]

    def command(self, *arguments, status=0):
        """Run `autograder` beside the server, on the same course and gradebook."""
        env = {"AUTOGRADER_DATABASE": ""} | self.env
        return autograder(*arguments, cwd=self.course, env=env, status=status)

    def staff_link(self, name):
        return self.command("staff", "add", name).split()[-1]

    def connect(self, lms, public_url=None, approve=True):
        """Install the tool in a registered LMS, and approve each course before its first visit."""
        lms.install(public_url or self.url, keys_url=f"{self.url}/lti/keys")
        if not lms.registered:
            lms.custom = requests.get(f"{self.url}/lti/canvas.json").json()["custom_fields"]
        lms.on_visit = cache(partial(self._approve, lms)) if approve else None

    def gradebook(self):
        with mock.patch.dict(os.environ, {"AUTOGRADER_DATABASE": ""} | self.env):
            return Gradebook(Course(self.course))

    def _approve(self, lms, course):
        """What a first launch and `lti approve` do, without the time that they take."""
        place = {"issuer": lms.issuer, "client_id": lms.client_id, "deployment": lms.deployment}
        with self.gradebook() as book, book.engine.begin() as connection:
            upsert(connection, classes, place | {"context": course}, title="", approved=True)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def stop(self):
        self.process.terminate()
        try:
            status = self.process.wait(30)
        finally:
            self.kill()
        log = self.log.read_text(encoding="utf-8")
        assert status == 0 and "Traceback" not in log, log


def fields(page):
    found = re.findall(r'name="(\w+)" value="([^"]*)"', page)
    return {name: html.unescape(value) for name, value in reversed(found)}


def words(response):
    """A page as it reads."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


class Person:
    def __init__(self):
        self.http = requests.Session()
        self.http.trust_env = False

    def begin(self, lms, *visit, **options):
        """Go as far as the LMS's launch form, and return its fields."""
        self.launch_url = lms.registration.get_launch_url()
        return fields(self.http.get(lms.visit(*visit, **options), timeout=60).text)

    def finish(self, form):
        return self._arrive(self.http.post(self.launch_url, form, timeout=60))

    def launch(self, lms, *visit, **options):
        page = self.finish(self.begin(lms, *visit, **options))
        assert page.ok, words(page)
        return self

    def sign_in(self, link, assignment):
        home = self.http.get(link, timeout=60)
        assert self._arrive(self.http.get(f"{home.url}staff/{assignment}/", timeout=60)).ok
        return self

    def _arrive(self, page):
        self.url, self.token = page.url, fields(page.text).get("token")
        return page

    def get(self, path="", **query):
        return self.http.get(self._address(path), params=query, timeout=60)

    def post(self, path="", files=None, headers=None, follow=True, **form):
        data = {"token": self.token} | form
        return self.http.post(
            self._address(path),
            data,
            files=files,
            headers=headers,
            allow_redirects=follow,
            timeout=60,
        )

    def _address(self, path):
        return path if path.startswith("http") else self.url + path

    def upload(self, content, name="stats.py", **options):
        return self.post(files={"files": (name, content)}, **options)

    def confirm(self, question, **answers):
        """Go on with an upload that the server asked about."""
        return self.post("confirm", draft=fields(question.text)["draft"], **answers)

    def students(self, **query):
        """The ids in the class table."""
        links = re.findall(r'href="([^"]*/student\?id=[^"]*)"', self.get(**query).text)
        return [parse_qs(urlsplit(html.unescape(link)).query)["id"][0] for link in links]
