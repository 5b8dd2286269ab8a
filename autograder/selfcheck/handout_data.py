"""What a handout carries for `check`: the spec without its secrets, and the recorded answers."""

import zlib
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from autograder import __version__
from autograder.checks.spec import GradingSpec
from autograder.errors import AutograderError
from autograder.loading.imports import packages_of
from autograder.selfcheck.environment import Environment, this_environment

FOLDER = "checker"
FILE = f"{FOLDER}/recorded.bin"
INSTALL = "python -m pip install -r requirements.txt"
NOT_A_HANDOUT = (
    "This is not a handout's folder. Unpack the whole zip, go into the folder that it makes, "
    "and try again. Staff make a handout with `autograder build ASSIGNMENT --out DIR`."
)


class HandoutData(Struct):
    """All that `check` knows of an assignment. It holds no solution and no hidden test."""

    spec: GradingSpec
    recorded: bytes  # a Recorded, left encoded so that reading this imports no numpy
    checksums: dict[str, int]  # of the given files
    environment: Environment = msgspec.field(default_factory=Environment)

    def encode(self) -> bytes:
        """The bytes for a handout: with this machine's package versions, and without its paths."""
        used = packages_of("\n".join(self.spec.outline.stubs.values())) | {"numpy", "scipy"}
        used |= {name.partition(".")[0] for name in self.spec.setup.preload}
        portable = replace(self.at(Path()), environment=this_environment(used))
        return f"{__version__}\n".encode() + zlib.compress(msgspec.msgpack.encode(portable))

    def at(self, folder: Path) -> "HandoutData":
        given = {name: (folder / name).as_posix() for name in self.spec.setup.given}
        setup = replace(self.spec.setup, given=given, keep_out=[])
        spec = replace(self.spec, root=str(folder), public_dir=str(folder), setup=setup)
        return replace(self, spec=spec)


def read_handout_data(folder: Path) -> HandoutData:
    version, _, data = (folder / FILE).read_bytes().partition(b"\n")
    try:
        handout_data = msgspec.msgpack.decode(zlib.decompress(data), type=HandoutData).at(folder)
    except (zlib.error, msgspec.DecodeError):
        handout_data = None
    if handout_data is None or version != __version__.encode():
        raise AutograderError(
            f"{folder / FILE} is damaged, or is for another version of the checker. In the "
            f"handout's folder, run `{INSTALL}`. If that does not help, download the handout again."
        )
    for name, expected in handout_data.checksums.items():
        if not (folder / name).is_file() or checksum(folder / name) != expected:
            raise AutograderError(
                f"{name} is changed or missing, and the grader will use the original. "
                "Copy it back from the handout's zip."
            )
    return handout_data


def checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes().replace(b"\r", b""))  # git may change the line ends


def find_handout(*places: Path) -> Path | None:
    """The unpacked handout that the first of these places lies in."""
    folders = (f for place in places for f in (place.resolve(), *place.resolve().parents))
    return next((folder for folder in folders if (folder / FILE).is_file()), None)
