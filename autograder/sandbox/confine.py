"""How a forked child shuts itself in. It is prepared once, and each child calls `enter`."""

import ctypes
import os
import resource
import signal
import struct
import sys
import sysconfig

import py_landlock as landlock
from py_landlock import AccessFs

from autograder.errors import AutograderError
from autograder.result import Isolation
from autograder.sandbox import chroot
from autograder.sandbox.seccomp import compile_filter

_libc = ctypes.CDLL(None, use_errno=True)
_prctl, _capset = _libc.prctl, _libc.capset
_prctl.argtypes = [ctypes.c_int, ctypes.c_ulong, ctypes.c_void_p, ctypes.c_ulong, ctypes.c_ulong]
_SET_PDEATHSIG, _SET_SECCOMP, _SET_NO_NEW_PRIVS, _MODE_FILTER = 1, 22, 38, 2
_CAP_DAC_READ_SEARCH = 1 << 2
_CAP_HEADER = struct.pack("Ii", 0x20080522, 0)

_READ = int(AccessFs.READ_FILE | AccessFs.READ_DIR)
_MAX_OPEN_FILES = 1024  # as on most laptops
_FILES = ["/etc/ld.so.cache", "/etc/localtime"]


def _data_folders() -> list[str]:
    """Where installed packages find the data that is not inside them."""
    folders = ["/usr/share/zoneinfo"]
    if sys.prefix != sys.base_prefix:
        folders.append(f"{sys.prefix}/share")
    return folders


def _library_folders() -> list[str]:
    """Where the dynamic loader finds what extension modules link to."""
    multiarch = sysconfig.get_config_var("MULTIARCH") or ""
    folders = ["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib"]
    folders += [f"/lib/{multiarch}", f"/usr/lib/{multiarch}", f"{sys.base_prefix}/lib"]
    folders += os.environ.get("LD_LIBRARY_PATH", "").split(":")
    return [f for f in dict.fromkeys(folders) if os.path.isabs(f) and os.path.isdir(f)]


def _checked(result: int) -> None:
    if result:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


class Confinement:
    """Shuts a child in, so that it reaches only its own files and the libraries.

    It uses Landlock, or else a chroot and another user; and with either, seccomp and rlimits.
    """

    def __init__(self, root: str, secrets: list[str], memory_mb: int, disk_mb: int) -> None:
        """`root` holds `given` and `scratch`. Student code may also read sys.path as it stands."""
        self.root, self.memory, self.disk = root, memory_mb << 20, disk_mb << 20
        folders = [f for f in sys.path + _data_folders() if os.path.isdir(f)]
        libraries, files = _library_folders(), list(filter(os.path.exists, _FILES))
        for secret in secrets:
            for folder in folders + libraries:
                if f"{secret}/".startswith(os.path.join(os.path.realpath(folder), "")):
                    raise AutograderError(f"{secret} lies in {folder}, which Python must read")
        try:
            program = compile_filter()
        except (RuntimeError, OSError) as error:
            raise AutograderError(f"libseccomp is not usable ({error})") from None
        self._program = ctypes.create_string_buffer(program, len(program))
        self._filter = struct.pack("HP", len(program) // 8, ctypes.addressof(self._program))
        self.isolation: Isolation = "landlock"
        self._rules: list[landlock.PathBeneathAttr] = []
        try:
            self._prepare_landlock(folders + libraries + [f"{root}/given"], files)
        except landlock.LandlockError:
            if os.geteuid() != 0:
                raise AutograderError(
                    "this kernel offers no Landlock, and you are not root"
                ) from None
            self.isolation = "chroot"
            chroot.furnish(root, folders, libraries, files)

    def _prepare_landlock(self, folders: list[str], files: list[str]) -> None:
        version = landlock.get_abi_version()
        # Version 1 has 13 rights; REFER came with 2 and TRUNCATE with 3.
        handled = (1 << (12 + min(version, 3))) - 1
        self._ruleset = landlock.RulesetAttr(handled, 0, 0)
        special = AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK | AccessFs.MAKE_SOCK | AccessFs.MAKE_SYM
        self._scratch_rights = handled & ~int(special | AccessFs.MAKE_FIFO | AccessFs.EXECUTE)
        rights = dict.fromkeys(folders, _READ)
        rights |= dict.fromkeys([*files, "/dev/urandom"], int(AccessFs.READ_FILE))
        rights["/dev/null"] = int(AccessFs.READ_FILE | AccessFs.WRITE_FILE)
        self._rules = [
            landlock.PathBeneathAttr(allowed, os.open(path, os.O_PATH))
            for path, allowed in rights.items()
        ]
        # Root keeps one capability: reaching a virtual environment in someone else's home.
        held = ctypes.create_string_buffer(24)
        _checked(_libc.capget(_CAP_HEADER, held))
        keep = struct.unpack("6I", held.raw)[0] & _CAP_DAC_READ_SEARCH
        self._capabilities = struct.pack("6I", keep, keep, 0, 0, 0, 0)

    def visible(self, path: str) -> str:
        """A path under `root`, as the confined child sees it."""
        return path.removeprefix(self.root) if self.isolation == "chroot" else path

    def enter(self, scratch: str, user: int, mapped: int) -> None:
        """Confine this process for good. The memory limit comes on top of `mapped` bytes."""
        for limit, value in (
            (resource.RLIMIT_AS, mapped + self.memory),
            (resource.RLIMIT_FSIZE, self.disk),
            (resource.RLIMIT_NOFILE, _MAX_OPEN_FILES),
            (resource.RLIMIT_CORE, 0),
        ):
            hard = resource.getrlimit(limit)[1]
            value = value if hard == resource.RLIM_INFINITY else min(value, hard)
            resource.setrlimit(limit, (value, value))
        _checked(_prctl(_SET_NO_NEW_PRIVS, 1, None, 0, 0))
        if self.isolation == "landlock":
            ruleset = landlock.create_ruleset(self._ruleset)
            own = landlock.PathBeneathAttr(self._scratch_rights, os.open(scratch, os.O_PATH))
            for rule in (*self._rules, own):
                landlock.add_rule(ruleset, rule)
            landlock.restrict_self(ruleset, None)
            _checked(_capset(_CAP_HEADER, self._capabilities))
        else:
            for folder, _, names in os.walk(scratch):
                for path in (folder, *(f"{folder}/{name}" for name in names)):
                    os.chown(path, user, user, follow_symlinks=False)
            os.chroot(self.root)
            os.devnull = f"{self.visible(scratch)}/.null"  # device nodes may be forbidden here
            os.setgroups([])
            os.setresgid(user, user, user)
            os.setresuid(user, user, user)
        os.chdir(self.visible(scratch))
        _checked(_prctl(_SET_PDEATHSIG, signal.SIGKILL, None, 0, 0))  # a change of user clears it
        _checked(_prctl(_SET_SECCOMP, _MODE_FILTER, self._filter, 0, 0))
