"""What a judge and a student's process say to each other while the program is loaded."""

from typing import NamedTuple

from msgspec import Struct

from autograder.loading.program import Kind, Program


class StepId(NamedTuple):
    """Names one top-level statement of a program."""

    label: str  # of its script or cell
    number: int
    line: int


class Load(Struct, array_like=True, tag=True):
    """Asks a child to run a program."""

    program: Program
    seed: int
    skip: list[StepId] = []  # steps that ended an earlier process
    only_definitions: bool = False  # the program has used up its time
    wants_answers: bool = False  # those that staff mark
    hides_source: bool = False  # from the program itself, which may open what a student names


class Progress(Struct, array_like=True, tag=True):
    """Sent before each step, so that the judge knows which one passed a limit."""

    step: StepId
    kind: Kind


class Failure(Struct, array_like=True):
    """A top-level statement that did not finish."""

    label: str
    line: int
    classes: list[str]  # the exception's class, then its bases; none if the step was given up
    text: str


class Ready(Struct, array_like=True, tag=True):
    """The program has run. Like all that the sandbox says, this is the student's claim."""

    failures: list[Failure] = []
    callables: list[str] = []  # the main module's functions and classes
    defined: list[str] = []  # every global of the student's modules
    unanswered: list[str] = []  # the answers that are undefined, or still the stub
    written: dict[str, str] = {}
    figures: dict[str, list[bytes]] = {}
