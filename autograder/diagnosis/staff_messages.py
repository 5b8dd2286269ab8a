"""Messages that staff wrote for groups with the same wrong answer: solutions/NAME/explained/.

A group is known by its `behaviour`, which changes with the seed and with the tests. So each file
also keeps one member's code, which is graded like any submission to find today's behaviour.
"""

import ast
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec import Struct

from autograder.course.outline import Outline
from autograder.diagnosis.student_code import statements_behind
from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.files.yaml_file import read_yaml
from autograder.loading.loader import load

FOLDER = "explained"


class StaffMessage(Struct, forbid_unknown_fields=True):
    """One file of the folder."""

    question: str
    message: str
    behaviour: str  # the group's, when the message was written
    code: dict[str, str] = {}  # one member's answer, by file name


class StaffMessages:
    """Finds the message for a behaviour. `behaviour_of` grades a question in these files."""

    def __init__(
        self, messages: list[StaffMessage], behaviour_of: Callable[[Files, str], str]
    ) -> None:
        self._messages = messages
        self._behaviour_of = behaviour_of
        self._today: dict[str, dict[str, str]] = {}  # by question, then by behaviour

    def find(self, question: str, behaviour: str) -> str:
        """The message for this wrong answer, or nothing."""
        messages = [message for message in self._messages if message.question == question]
        for message in messages:
            if message.behaviour == behaviour:
                return message.message
        if question not in self._today:
            self._today[question] = {}
            for message in messages:
                files = {name: text.encode("utf-8") for name, text in message.code.items()}
                self._today[question][self._behaviour_of(files, question)] = message.message
        return self._today[question].get(behaviour, "")


def answers_only(files: Files, outline: Outline) -> dict[str, str]:
    """A submission's answers and what they use, as scripts.

    A course outlives its class, so comments, written work and scratch code stay out of it.
    """
    loaded = load(files, outline)
    places = {file.name: place for place, file in loaded.code_files.items()}
    if not outline.is_package:
        places[loaded.program.file] = f"{outline.module}.py"
    names = [name for name in outline.names if name not in outline.written]
    code: dict[str, str] = {}
    for statement, source in statements_behind(loaded, names).items():
        place = places[source.file]
        code[place] = f"{code.get(place, '')}{ast.unparse(statement.node)}\n"
    return code


def read_messages(solution_dir: Path) -> list[StaffMessage]:
    messages = []
    for path in sorted((solution_dir / FOLDER).glob("[!.]*.yml")):
        try:
            messages.append(msgspec.convert(read_yaml(path), StaffMessage))
        except msgspec.ValidationError as error:
            raise AutograderError(f"{path}: {error}") from None
    return messages
