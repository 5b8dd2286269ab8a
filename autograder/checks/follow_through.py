"""Follow-through: the reference's helpers stand in for the student's, called from the judge."""

from collections import deque
from functools import partial
from typing import Any

from autograder.checks.run_check import Trial
from autograder.remote.proxy import Proxy


class StandIns:
    def __init__(self, trial: Trial, names: tuple[str, ...]) -> None:
        self.trial, self.used = trial, dict[str, None]()
        link = trial.link
        link.calls = deque()  # the whole history, from which a twin is built
        link.begin.stand_ins = {name: link.pack_other(partial(self._call, name)) for name in names}

    def _call(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        self.used[name] = None
        owner, _, attribute = name.rpartition(".")
        target = self.trial.reference
        if owner:
            target, arguments = self._twin(arguments[0]), arguments[1:]
        return getattr(target, attribute)(*arguments, **keywords)

    def _twin(self, original: Proxy) -> Proxy:
        """The reference's object, made and used as the test made and used the student's."""
        twin = None
        for call in list(self.trial.link.calls):
            if call.result is original and call.target is self.trial.student:
                twin = getattr(self.trial.reference, call.name)(*call.arguments, **call.keywords)
            elif call.target is original and call.returned and twin is not None:
                getattr(twin, call.name)(*call.arguments, **call.keywords)
        if twin is None:
            raise TypeError("the check did not make this object")
        return twin
