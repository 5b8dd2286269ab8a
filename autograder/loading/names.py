"""The global names that compiled code reads and binds."""

from dataclasses import dataclass, field
from opcode import opmap
from types import CodeType

_LOAD_GLOBAL, _LOAD_NAME = opmap["LOAD_GLOBAL"], opmap["LOAD_NAME"]
_STORE_GLOBAL, _STORE_NAME = opmap["STORE_GLOBAL"], opmap["STORE_NAME"]
_EXTENDED_ARG = opmap["EXTENDED_ARG"]
_RELEVANT = {_LOAD_GLOBAL, _LOAD_NAME, _STORE_GLOBAL, _STORE_NAME, _EXTENDED_ARG}


@dataclass
class GlobalNames:
    """The global names that a piece of code reads and binds."""

    reads: set[str] = field(default_factory=set)  # now, or when a function in it is called
    binds: set[str] = field(default_factory=set)
    binds_when_called: set[str] = field(default_factory=set)  # by a function's `global`


def global_names(code: CodeType, top_level: bool = True) -> GlobalNames:
    """Read the names from the bytecode. `dis` does the same, but takes twenty times as long."""
    found = GlobalNames()
    bytecode, high_bytes = code.co_code, 0
    for operation, low_byte in zip(bytecode[::2], bytecode[1::2], strict=True):
        if operation not in _RELEVANT:
            high_bytes = 0
            continue
        argument, high_bytes = low_byte | high_bytes, 0
        if operation == _EXTENDED_ARG:
            high_bytes = argument << 8
        elif operation == _LOAD_GLOBAL:
            found.reads.add(code.co_names[argument >> 1])
        elif operation == _LOAD_NAME:
            found.reads.add(code.co_names[argument])
        elif top_level:
            found.binds.add(code.co_names[argument])
        elif operation == _STORE_GLOBAL:
            found.binds_when_called.add(code.co_names[argument])
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            inner = global_names(constant, top_level=False)
            found.reads |= inner.reads
            found.binds_when_called |= inner.binds_when_called
    return found
