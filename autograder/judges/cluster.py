"""Judges on a Dask cluster. Each worker gets the assignment's files, and runs the usual pool."""

import tempfile
import uuid
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

from msgspec.structs import replace

from autograder import __version__
from autograder.course.layout import Assignment, Course
from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.judges.local import Judges, grader_fault, in_order, or_else
from autograder.judges.pool import JudgeFailed
from autograder.result import Result

try:
    import distributed
except ImportError:
    raise AutograderError('--cluster needs the cluster extra: pip install ".[cluster]"') from None

T = TypeVar("T")
_CONNECT_SECONDS = 10


class _Outpost(distributed.WorkerPlugin):
    """Dask sets this up on every worker, also on one that joins or restarts later."""

    def __init__(self, assignment: Assignment) -> None:
        root = assignment.course.root
        paths = [root / "grading.yml", *assignment.grading_files()]
        self.files = {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
        self.assignment, self.version = assignment.name, __version__
        self.name = f"autograder-{uuid.uuid4().hex}"

    def setup(self, worker: Any) -> None:
        if self.version != __version__:
            raise AutograderError(f"A worker has autograder {__version__}, not {self.version}.")
        self.stack = ExitStack()
        folder = tempfile.TemporaryDirectory(prefix="course-", dir=worker.local_directory)
        root = Path(self.stack.enter_context(folder))
        for name, data in self.files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(data)
        assignment = Course(root).assignment(self.assignment)
        self.judges = self.stack.enter_context(Judges(assignment, worker.state.nthreads))

    def teardown(self, worker: Any) -> None:
        self.stack.close()


def _judges(outpost: str) -> Judges:
    return distributed.get_worker().plugins[outpost].judges  # type: ignore[attr-defined]


def _wait(outpost: str) -> None:
    _judges(outpost).wait()


def _grade(outpost: str, student: str, files: list[tuple[str, bytes]]) -> Result:
    return _judges(outpost).submit(student, dict(files)).result()


def _search(outpost: str, files: list[tuple[str, bytes]], result: Result) -> Result:
    return _judges(outpost).search(dict(files), result).result()


class ClusterJudges:
    """Judges on a Dask cluster. Dask gives the work of a worker that dies to another."""

    def __init__(self, assignment: Assignment, address: str) -> None:
        self.assignment, self.address = assignment, address

    def __enter__(self) -> Self:
        self._outpost = _Outpost(self.assignment)
        try:
            self._client = distributed.Client(self.address, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise AutograderError(f"No Dask scheduler answers at {self.address}: {error}") from None
        try:
            self._client.register_plugin(self._outpost)
        except Exception as error:
            self.__exit__()
            raise AutograderError(f"The cluster's workers cannot grade: {error}") from None
        self._executor = self._client.get_executor(pure=False)
        return self

    def __exit__(self, *_: object) -> None:
        with self._client, suppress(Exception):  # the cluster may be gone already
            self._client.unregister_worker_plugin(self._outpost.name)

    def wait(self) -> None:
        """Wait until there is a worker, and the reference has passed on it."""
        self._executor.submit(_wait, self._outpost.name).result()

    def submit(self, student: str, files: Files) -> Future[Result]:
        remote = self._executor.submit(_grade, self._outpost.name, student, list(files.items()))
        return or_else(remote, partial(grader_fault, self.assignment.questions, student), _as_ours)

    def search(self, files: Files, result: Result) -> Future[Result]:
        remote = self._executor.submit(_search, self._outpost.name, list(files.items()), result)
        return or_else(remote, lambda _: replace(result, search_due=False), _as_ours)

    def grade(self, items: Iterable[tuple[T, str, Files]]) -> Iterator[tuple[T, Result]]:
        return in_order(self.submit, items, self._at_once())

    def search_each(self, items: Iterable[tuple[T, Files, Result]]) -> Iterator[tuple[T, Result]]:
        return in_order(self.search, items, self._at_once())

    def _at_once(self) -> int:
        return max(256, 4 * sum(self._client.nthreads().values()))


def _as_ours(error: BaseException) -> AutograderError:
    if isinstance(error, distributed.KilledWorker):
        return JudgeFailed(str(error))
    if isinstance(error, AutograderError):
        return error
    return AutograderError(f"The cluster failed: {error!r}")
