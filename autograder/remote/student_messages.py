"""What a judge and a student's process say to each other while the program is loaded."""

from msgspec import Struct

from autograder.loading.program import Program


class Load(Struct, array_like=True, tag=True):
    program: Program
    skip: list[int]  # steps that killed an earlier process
    seed: int


class Progress(Struct, array_like=True, tag=True):
    step: int


class Ready(Struct, array_like=True, tag=True):
    failures: list[str]
    callables: list[str]
