"""Follow-through: the reference's helpers stand in for the student's, called from the judge."""

from collections.abc import Callable, Collection
from functools import partial
from operator import attrgetter
from time import process_time
from types import SimpleNamespace
from typing import Any

from autograder.remote.client import Connection
from autograder.remote.edits import Edits
from autograder.remote.proxy import Proxy, is_proxy
from autograder.sandbox.client import Died


class StandIns:
    """Lends the student's code the reference's function in place of each of its own helpers.

    The reference and the judge do that work, so the student's meter would hardly notice a loop
    that calls a helper for ever. Each of the two gets an allowance of `seconds` for it.
    """

    def __init__(
        self,
        connection: Connection,
        reference: Callable[[], Any],
        edits: Edits,
        names: tuple[str, ...],
        seconds: float,
        on_twins: bool,
        whole_classes: Collection[str],
    ) -> None:
        """The connection's log must keep every call: a twin is built from them.

        The reference's method runs on a twin if it can, which does not rely on the student's
        attributes. Otherwise it runs on the student's own object, with the state that that has now.
        Each of `whole_classes` is replaced itself, by one that has only its methods in `names`.
        """
        self.used_a_twin = False
        self._on_twins = on_twins
        self.used: dict[str, None] = {}
        self._connection = connection
        self._reference = reference
        self._edits = edits
        self._deadline = process_time() + seconds
        for name in names:
            if (owner := name.rpartition(".")[0]) in whole_classes:
                name, helper = owner, self._stand_in(owner, partial(self._make, owner, names))
            else:
                helper = self._stand_in(name, partial(self._call, name))
            connection.begin.stand_ins[name] = connection.objects.take_apart(helper)

    def _stand_in(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def helper(*arguments: Any, **keywords: Any) -> Any:
            self.used[name] = None
            if process_time() > self._deadline:
                raise Died("timeout", f"Your code went on calling {name}. Does it ever stop?")
            with self._edits.acting_for(self._connection):
                return function(*arguments, **keywords)

        helper.__name__ = name.rpartition(".")[2]
        return helper

    def _make(self, kind: str, names: tuple[str, ...], /, *arguments: Any, **keywords: Any) -> Any:
        """The reference's object, as far as the earlier checks called it.

        The object itself is not lent: a library's methods on it might lead to the solution.
        """
        made = attrgetter(kind)(self._reference())(*arguments, **keywords)
        methods = [name.removeprefix(f"{kind}.") for name in names if name.startswith(f"{kind}.")]
        calls = {name: getattr(made, name) for name in methods}
        return SimpleNamespace(**{name: self._stand_in(kind, call) for name, call in calls.items()})

    def _call(self, name: str, /, *arguments: Any, **keywords: Any) -> Any:
        owner, _, method = name.rpartition(".")
        if self._on_twins and arguments and _is_instance(arguments[0], owner):
            twin = self._twin(arguments[0])
            if twin is not None:
                return getattr(twin, method)(*arguments[1:], **keywords)
        return attrgetter(name)(self._reference())(*arguments, **keywords)

    def _twin(self, original: Proxy) -> Any:
        """The reference's object, made and used as the test made and used the student's."""
        twin = None
        for call in list(self._connection.log.calls):
            if call.operation != "call" or not call.returned:
                continue
            if twin is None and call.result is original and call.target._path is not None:
                self.used_a_twin = True
                make = attrgetter(call.full_name)(self._reference())
                twin = make(*call.arguments, **call.keywords)
            elif twin is not None and call.target is original:
                method = getattr(twin, call.name) if call.name else twin
                method(*call.arguments, **call.keywords)
        return twin  # None if the student's code made the object


def _is_instance(value: Any, class_name: str) -> bool:
    return is_proxy(value) and any(name.endswith(f":{class_name}") for name in value._info.lineage)
