"""What the sandbox is sent: the statements to run, already compiled."""

from typing import Literal

from msgspec import Struct

Kind = Literal["import", "definition", "statement"]


class Step(Struct, array_like=True):
    code: bytes  # marshalled by the judge, whose interpreter the sandbox shares
    kind: Kind
    where: str


class Program(Struct, array_like=True):
    module: str
    file: str
    steps: list[Step]
    helpers: dict[str, list[Step]]  # the student's own modules, by the name they are imported as
    sources: dict[str, str]  # for tracebacks
    files: dict[str, bytes]  # whatever else they handed in
    protected: list[str]  # written answers, which an import or an experiment must not replace
    reused: dict[str, list[str]]  # each ends with its last value that has all these attributes
    forbidden_imports: list[str]
