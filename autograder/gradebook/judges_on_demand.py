"""Starting no more judges than a batch needs. It imports little, so that they can boot early."""

import math
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.course.layout import Assignment

if TYPE_CHECKING:
    from autograder.judges.cluster import ClusterJudges
    from autograder.judges.local import Judges

_PER_JUDGE = 4  # fewer submissions than this do not repay a judge's start
_WORTH_A_RESTART = 20  # submissions for each judge that is running


class JudgesOnDemand(ExitStack):
    """The judges of one command, which stop when its `with` block ends."""

    def __init__(
        self, assignment: Assignment, jobs: int | None, sandbox: bool, cluster: str | None
    ) -> None:
        super().__init__()
        self.assignment, self.jobs, self.sandbox, self.cluster = assignment, jobs, sandbox, cluster
        # Taken before any judge reads the suite, so that an edit is never missed.
        self.version = assignment.version()
        self._local: Judges | None = None
        self._remote: ClusterJudges | None = None

    def get(self, count: int) -> "Judges | ClusterJudges":
        """Judges for that many submissions."""
        if not self.cluster:
            return self._on_this_machine(count)
        from autograder.judges.cluster import ClusterJudges

        if not self._remote:
            self._remote = self.enter_context(ClusterJudges(self.assignment, self.cluster))
        return self._remote

    def _on_this_machine(self, count: int) -> "Judges":
        """Those that are running, unless they are far too few."""
        from autograder.judges.local import Judges
        from autograder.judges.pool import processors

        wanted = self.jobs or min(processors(), math.ceil(count / _PER_JUDGE) or 1)
        running = self._local
        if running and (running.jobs >= wanted or count <= _WORTH_A_RESTART * running.jobs):
            return running
        self._local = self.enter_context(Judges(self.assignment, wanted, self.sandbox))
        return self._local

    def start_for(self, path: Path) -> None:
        """Start as many as a glance at this folder or download suggests."""
        if path.is_dir():
            self.get(len(list(islice(path.rglob("[!.]*.*"), 500))))
        else:
            self.get(1 if path.suffix in (".py", ".ipynb") else path.stat().st_size // 500)
