"""Inside the sandbox: an IPython shell that acts as a kernel does, but displays nothing."""

import os
import sys
import tempfile
from types import ModuleType
from typing import Any

from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

from autograder.loading.ipython_syntax import WITHOUT_EFFECT


class _Publisher(DisplayPublisher):
    """Drops all that IPython would display."""

    def publish(self, *_: Any, **__: Any) -> None:
        pass

    clear_output = publish


class Shell(InteractiveShell):
    """Runs magics. Shell commands do nothing, and `%timeit` runs its code once."""

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if magic_name in WITHOUT_EFFECT:
            return None
        return super().run_line_magic(magic_name, _once(magic_name, line), _stack_depth + 1)

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        return super().run_cell_magic(magic_name, _once(magic_name, line), cell)

    def getoutput(self, *_: Any, **__: Any) -> SList:
        return SList()

    def system(self, *_: Any) -> None:
        pass

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        return None, "agg"

    def enable_gui(self, gui: str | None = None) -> None:
        pass

    def init_virtualenv(self) -> None:
        pass

    def ask_exit(self) -> None:
        raise SystemExit


def _once(magic_name: str, line: str) -> str:
    if magic_name == "timeit" and not any(f"-{flag}" in line for flag in "nr"):
        return f"-n1 -r1 {line}"
    return line


def _make_shell() -> Shell:
    main = sys.modules["__main__"]
    with tempfile.TemporaryDirectory() as home:
        shell = Shell.instance(
            config=Config(HistoryManager={"enabled": False}),
            ipython_dir=home,
            display_pub_class=_Publisher,
        )
    sys.modules["__main__"] = main
    shell.db = {}
    shell.display_formatter.active_types = ["text/plain"]  # type: ignore[union-attr]
    return shell


# Made in the fork server, once for the class. The sandbox would refuse to set up its profile.
_shell = _make_shell()


def shell_of(module: ModuleType) -> Shell:
    """The shell, with this module as its namespace."""
    if _shell.user_module is not module:
        _shell.user_module, _shell.user_ns = module, vars(module)
        vars(module).setdefault("_dh", [os.getcwd()])  # `%cd` keeps its history there
    return _shell
