"""What the sandbox is sent: the student's program, as steps that are already compiled."""

from typing import Literal

from msgspec import Struct

# An import has longer to finish. When a program has used up all of its time, only imports and
# definitions, constants among them, are still run.
Kind = Literal["import", "definition", "statement"]

# For each name: the attributes that code asks of it, with "__call__" for a call and "" for any
# other use.
Uses = dict[str, list[str]]

KERNEL_STATE = ".kernel-state"  # a live notebook's variables, in place of running its cells
SHOW = "__show__"  # the built-in that is given a cell's last value, which becomes `_`


class Step(Struct, array_like=True):
    """One top-level statement."""

    code: bytes  # marshalled by the judge, whose interpreter the sandbox shares
    kind: Kind
    line: int
    stub_of: list[str] = []  # the answers whose untouched stub it is
    repair_of: str = ""  # the function or class that it stands for, which does not parse
    imports: list[str] = []  # the names that it may bind by importing, or "*"
    uses: Uses = {}  # of the module's reused names
    with_lazy_annotations: bytes = b""  # to try if an annotation names something unknown


class Cell(Struct, array_like=True):
    """The steps of a script, or of one of a notebook's cells."""

    label: str
    steps: list[Step]


class ModuleCode(Struct, array_like=True):
    """All the steps of one script or notebook."""

    cells: list[Cell]
    reused: Uses = {}  # built-ins and imports that become variables, and its functions' uses
    main_block: list[Step] = []  # under a script's `if __name__ == "__main__":`
    main_block_defines: list[str] = []  # the block is run if one of these is otherwise undefined


class Blanks(Struct, array_like=True):
    """What the handout leaves to be written in one module."""

    functions: list[str] = []  # and classes
    variables: list[str] = []
    unwritten: list[str] = []  # the variables, and those functions that have a blank
    stubs: list[str] = []  # the `syntax` of each statement that has a blank
    given: dict[str, str] = {}  # the `syntax` of what defines each name that needs no writing


class Program(Struct, array_like=True):
    """A submission, compiled into steps, with all that the sandbox needs to run it."""

    module: str
    file: str
    code: ModuleCode
    blanks: dict[str, Blanks] = {}  # by module, below the package; "" is the main one
    is_notebook: bool = False
    is_package: bool = False
    has_shell: bool = False  # `get_ipython` is defined, as it is in a notebook
    needs_shell: bool = False  # and is called
    sources: dict[str, str] = {}  # the text of each script and cell, by label, for tracebacks
    files: dict[str, bytes] = {}  # whatever else was handed in, by its place in the working folder
    labels: dict[str, str] = {}  # the name that each helper was handed in under, by its place
    imports: list[str] = []  # the modules that it seems to import
    given: list[str] = []  # the author's files, which are not the student's code
    forbidden_imports: list[str] = []
    encodings: list[str] = []
    written: list[str] = []  # the variables whose text staff mark
    figures: list[str] = []  # the variables or functions whose figure staff mark
