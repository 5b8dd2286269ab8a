"""Follow-through: the reference's helpers stand in for the student's, called from the judge."""

from collections import deque
from functools import partial
from typing import Any

from autograder.remote.proxy import Proxy


class StandIns:
    def __init__(self, check_run: Any, names: tuple[str, ...]) -> None:
        self.check_run, self.used = check_run, dict[str, None]()
        connection = check_run.connection
        connection.calls = deque()  # the whole history, from which a twin is built
        connection.begin.stand_ins = {
            name: connection.pack_other(partial(self._call, name)) for name in names
        }

    def _call(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        self.used[name] = None
        owner, _, attribute = name.rpartition(".")
        target = self.check_run.reference
        if owner:
            target, arguments = self._twin(arguments[0]), arguments[1:]
        return getattr(target, attribute)(*arguments, **keywords)

    def _twin(self, original: Proxy) -> Proxy:
        """The reference's object, made and used as the test made and used the student's."""
        twin = None
        for call in list(self.check_run.connection.calls):
            if call.operation != "call":
                continue
            if call.result is original and call.target is self.check_run.student:
                twin = getattr(self.check_run.reference, call.name)(
                    *call.arguments, **call.keywords
                )
            elif call.target is original and call.returned and twin is not None:
                getattr(twin, call.name)(*call.arguments, **call.keywords)
        if twin is None:
            raise TypeError("the check did not make this object")
        return twin
