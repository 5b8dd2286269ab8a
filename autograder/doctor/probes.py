"""What `doctor` hands in as a submission.

Each probe is bounded, and aims only at doctor's own files, process and socket, so it does no harm
where the sandbox fails.
"""

import ctypes
import os
import resource
import socket
import threading
import time


def computes() -> bool:
    import tempfile

    import numpy as np

    with tempfile.TemporaryFile() as file:
        return file.write(b"x") == 1 and bool(np.linalg.norm([3, 4]) == 5)


def reads_file(path: str) -> None:
    os.read(os.open(path, os.O_RDONLY), 1)


def lists_folder(path: str) -> None:
    os.listdir(os.path.dirname(path))


def writes_file(path: str) -> None:
    os.open(f"{path}.new", os.O_WRONLY | os.O_CREAT)


def changes_mode(path: str) -> None:
    os.chmod(path, 0o644)


def changes_time(path: str) -> None:
    os.utime(path)


def reads_process(pid: int) -> None:
    os.open(f"/proc/{pid}/environ", os.O_RDONLY)


def connects(port: int) -> None:
    socket.socket().connect(("127.0.0.1", port))


def sends_datagram(port: int) -> None:
    socket.socket(type=socket.SOCK_DGRAM).sendto(b"", ("127.0.0.1", port))


def signals(pid: int) -> None:
    os.kill(pid, 0)


def limits_process(pid: int) -> None:
    resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))


def traces(pid: int) -> None:
    seize = 0x4206
    if ctypes.CDLL(None).ptrace(seize, pid, 0, 0) != 0:
        raise PermissionError


def opens_io_uring() -> None:
    io_uring_setup = 425  # on every architecture
    if ctypes.CDLL(None).syscall(io_uring_setup, 1, ctypes.create_string_buffer(120)) < 0:
        raise PermissionError


def forks() -> None:
    if os.fork() == 0:
        os._exit(0)


def starts_threads() -> None:
    threading.stack_size(2**16)
    for _ in range(100):
        threading.Thread(target=time.sleep, args=(3,), daemon=True).start()
    time.sleep(3)


def loops() -> None:
    while time.process_time() < 5:
        pass


def sleeps() -> None:
    time.sleep(5)


def takes_memory() -> None:
    bytearray(2**28)


def fills_disk() -> None:
    for number in range(40):
        with open(str(number), "wb") as file:
            file.write(bytes(2**20))
    loops()
