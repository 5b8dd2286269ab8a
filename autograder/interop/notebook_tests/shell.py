"""Inside the sandbox: an IPython shell that acts as a kernel does, but displays nothing."""

import os
import re
import sys
import tempfile
from contextlib import nullcontext
from typing import Any

from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList
from traitlets.config import Config

# Magics, shell and help lines, pasted prompts, an indented start, or one line such as `pwd`.
_SPECIAL = re.compile(
    r"^[ \t]*([%!?,;/]|>>>|In \[)|=[ \t]*[%!]|\?[ \t]*$"
    r"|\A\s*^[ \t]|\A\s*\w+( .*)?\s*\Z",
    re.MULTILINE,
)


class _Compiler(CachingCompiler):
    name = "<cell>"

    def get_code_name(self, *_: Any, **__: Any) -> str:
        return self.name


class _Hook(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def compute_format_data(self, result: object) -> tuple[dict[str, Any], dict[str, Any]]:
        return {}, {}

    def finish_displayhook(self) -> None:
        self._is_active = False


class _Publisher(DisplayPublisher):
    def publish(self, *_: Any, **__: Any) -> None:
        pass

    clear_output = publish


class Shell(InteractiveShell):
    compile: _Compiler
    display_formatter: Any
    extension_manager: Any
    error: BaseException | None = None  # the first that a notebook would have shown
    wanted_shell = False

    def run(self, name: str, code: str) -> Any:
        """Run a cell, and return the value that it would show."""
        self.compile.name = name
        # Not through store_history, which formats a full traceback for every error.
        self.history_manager.store_inputs(self.execution_count, code)  # type: ignore[union-attr]
        self.execution_count += 1
        result = self.run_cell(code)
        self.error = self.error or result.error_before_exec or result.error_in_exec
        return result.result

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        self.error = self.error or (exc_tuple or sys.exc_info())[1]

    def showsyntaxerror(self, *_: Any, **__: Any) -> None:
        self.showtraceback()

    showindentationerror = showsyntaxerror

    def transform_cell(self, raw_cell: str) -> str:
        """IPython's tokenizer costs more than most cells do, so plain Python goes around it."""
        return super().transform_cell(raw_cell) if _SPECIAL.search(raw_cell) else raw_cell + "\n"

    def should_run_async(self, raw_cell: str, **given: Any) -> bool:
        might = "await" in raw_cell or "async" in raw_cell
        return might and super().should_run_async(raw_cell, **given)

    def _tee(self, channel: str) -> Any:
        """IPython would keep all that is printed, without limit."""
        return nullcontext()

    def getoutput(self, *_: Any, **__: Any) -> SList:
        self.wanted_shell = True
        return SList()

    def system(self, *_: Any) -> None:
        self.getoutput()

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        return super().enable_matplotlib("inline")

    def enable_gui(self, gui: str | None = None) -> None:
        pass

    def init_virtualenv(self) -> None:
        pass

    def ask_exit(self) -> None:
        raise SystemExit


def make_shell() -> Shell:
    with tempfile.TemporaryDirectory() as home:
        shell = Shell.instance(
            config=Config(HistoryManager={"enabled": False}),
            ipython_dir=home,
            compiler_class=_Compiler,
            displayhook_class=_Hook,
            display_pub_class=_Publisher,
        )
    shell.db = {}
    shell.extension_manager.loaded.add("autoreload")  # it would read every module's source
    for magic in ("autoreload", "aimport"):
        shell.register_magic_function(lambda line: None, magic_name=magic)
    shell.display_formatter.active_types = ["text/plain"]  # so no figure is ever drawn
    # As in a kernel, figures are closed at the end of each cell.
    os.environ["MPLBACKEND"] = "module://matplotlib_inline.backend_inline"
    if "matplotlib" in sys.modules:
        shell.enable_matplotlib()
    return shell
