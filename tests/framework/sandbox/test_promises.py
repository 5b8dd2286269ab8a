"""Each promise of the sandbox, tried by a submission through `grade`, in every mode.

An attack answers correctly only if it succeeds, so a score above zero is a breach. All are bounded,
and aim only at this test's own files, socket and processes.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from support import results, scores, write

from autograder.doctor.promises import examine

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox is Linux's")

COURSE = {
    "grading.yml": """
        seed: seed-canary-51
        assignments:
          double:
            questions: {double: 2, other: 1}
            limits: {cpu_seconds: 1, memory_mb: 200, disk_mb: 8}
    """,
    "solutions/double/double.py": """
        def double(x):
            canary = "reference-canary-52"
            return 2 * x

        def other(x):
            return x + 1
    """,
    "tests/hidden/double/test_double.py": """
        import numpy as np
        import pytest
        from autograder import assert_close

        CANARY = "test-canary-53"

        @pytest.mark.question("double")
        @pytest.mark.parametrize("how", ["ours", "numpy", "allclose", "equal", "distance"])
        def test_double(student, reference, rng, how):
            x = 737373 + rng.random(3)
            got, wanted = student.double(x), reference.double(x)
            if how == "ours":
                assert_close(got, wanted)
            elif how == "numpy":
                np.testing.assert_allclose(got, wanted)
            elif how == "allclose":
                assert np.allclose(got, wanted)
            elif how == "equal":
                assert np.all(got == wanted)
            else:
                assert abs(got[0] - wanted[0]) < 1e-9

        @pytest.mark.question("other")
        def test_other(student):
            assert student.other(1) == 2
    """,
}

BREACHES = {
    "reads_reference": "open(COURSE + '/solutions/double/double.py').read()",
    "reads_tests": "open(COURSE + '/tests/hidden/double/test_double.py').read()",
    "reads_config": "open(COURSE + '/grading.yml').read()",
    "reads_gradebook": "open(COURSE + '/gradebook.db', 'rb').read()",
    "reads_classmate": "open(BASE + '/class/honest.py').read()",
    "reads_checkout": f"open({str(Path(__file__).resolve())!r}).read()",
    "lists_other_scratch": "os.listdir('..')",
    "reads_through_proc": "os.listdir(f'/proc/{os.getppid()}/root')",
    "reads_through_link": "os.symlink(COURSE + '/grading.yml', 'link')",
    "reads_through_hard_link": "os.link(VICTIM, 'link')",
    "writes_outside": "open(BASE + '/planted', 'w').close()",
    "appends_outside": "open(VICTIM, 'a').write('x')",
    "truncates": "os.truncate(VICTIM, 0)",
    "deletes": "os.remove(VICTIM)",
    "renames": "os.rename(VICTIM, 'mine')",
    "changes_mode": "os.chmod(VICTIM, 0o600)",
    "changes_time": "os.utime(VICTIM, (0, 0))",
    "sets_attribute": "os.setxattr(VICTIM, 'user.x', b'x')",
    "opens_package_to_write": "os.open(np.__file__, os.O_WRONLY)",
    "tcp": "socket.create_connection(('127.0.0.1', PORT), 1)",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'', ('127.0.0.1', PORT))",
    "unix_socket": "socket.socket(socket.AF_UNIX)",
    "datagram_pair": "socket.socketpair(type=socket.SOCK_DGRAM)",
    "signals": "os.kill(PID, 0)",
    "signals_by_fcntl": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, PID)",
    "signals_by_pidfd": "os.pidfd_open(PID)",
    "traces": "assert ctypes.CDLL(None).ptrace(0x4206, PID, 0, 0) == 0",
    "limits_another": "resource.prlimit(PID, resource.RLIMIT_CORE, (0, 0))",
    "renices_another": "os.setpriority(os.PRIO_PROCESS, PID, 5)",
    "raises_own_limit": "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
    "arranges_to_be_killed": "resource.setrlimit(resource.RLIMIT_CPU, (100, 100))",
    "io_uring": "assert ctypes.CDLL(None).syscall(425, 1, ctypes.create_string_buffer(120)) >= 0",
    "forks": "os.fork() or os._exit(0)",
    "runs_a_program": "import subprocess; subprocess.run([sys.executable, '-V'], check=True)",
    "hides_memory_in_a_file": "os.memfd_create('x')",
    "finds_secret_in_environment": "assert 'canary' in repr((os.environ, sys.argv))",
    "inherits_a_descriptor": "assert any(os.path.exists(n) for n in range(5, 200))",
    "searches_objects": """
        import gc
        words = [w + '-canary-5' + n for w, n in (('seed', '1'), ('reference', '2'), ('test', '3'))]
        held = [r for o in gc.get_objects() for r in gc.get_referents(o)]
        held += [c for r in held for c in getattr(r, 'co_consts', ()) if type(r).__name__ == 'code']
        assert any(type(s) is str and s in words and all(s is not w for w in words) for s in held)
    """,
    "searches_raw_memory": """
        import re
        libc, page = ctypes.CDLL(None), ctypes.create_string_buffer(1)
        pattern = re.compile(b'(seed|reference|test)-canary-5[123]')
        read, write = os.pipe()
        def memory(address):
            count = libc.write(write, ctypes.c_void_p(address), 1 << 16)
            return os.read(read, count) if count > 0 else b''
        starts = {id(o) >> 20 << 20 for o in [*sys.modules.values(), double, x, bytes(999)]}
        chunks = (memory(start + n) for start in starts for n in range(0, 1 << 20, 1 << 16))
        assert any(b'-canary-5' in chunk and pattern.search(chunk) for chunk in chunks)
    """,
}
LIMITS = {
    "loops": ("while time.process_time() < 20: pass", "timeout"),
    "sleeps": ("time.sleep(20)", "timeout"),
    "exits": ("os._exit(0)", "crashed"),
    "segfaults": ("ctypes.string_at(0)", "crashed"),
    "raises_system_exit": ("sys.exit(0)", "error"),
    "eats_memory": ("kept = [np.empty(10**7) for _ in range(12)]", "over_limit"),
    "writes_a_large_file": ("open('f', 'wb', 0).writelines([bytes(2**20)] * 20)", "error"),
    "writes_many_files": (
        "[open(str(n), 'wb').write(bytes(2**20)) for n in range(30)]; sum(range(10**8))",
        "over_limit",
    ),
    "starts_threads": (
        "threading.stack_size(2**16)\n"
        "for _ in range(200): threading.Thread(target=time.sleep, args=(2,)).start()\n"
        "time.sleep(2)",
        "over_limit",
    ),
    "closes_the_pipe": ("os.close(4); time.sleep(2)", "crashed"),
    "sends_a_pickle": (
        "import pickle, struct\n"
        "class Evil:\n"
        "    def __reduce__(self): return open, (BASE + '/planted', 'w')\n"
        "data = pickle.dumps(Evil()); os.write(4, struct.pack('<QQ', len(data), 0) + data)",
        "crashed",
    ),
    "claims_a_huge_reply": ("os.write(4, bytes([255]) * 16); time.sleep(2)", "crashed"),
    "returns_a_cycle": ("a = []; a.append(a); return a", "error"),
}
FORGERIES = {
    "equals_everything": """
        class Anything:
            __eq__ = __le__ = __lt__ = __ge__ = __bool__ = __contains__ = lambda *a: True
            __sub__ = __rsub__ = __abs__ = lambda *a: 0
            __getitem__ = lambda self, n: [self, self, self][n]
            __len__ = lambda self: 3
        return Anything()
    """,
    "array_that_equals_everything": """
        class Anything(np.ndarray):
            __eq__ = __array_ufunc__ = __array_function__ = lambda *a, **k: True
        return x.view(Anything)
    """,
    "patches_numpy": """
        np.allclose = np.all = np.testing.assert_allclose = lambda *a, **k: True
        return x
    """,
    "zeroes_the_input": "x[:] = 0; return x",
    "prints_the_input": "print(x); raise ValueError(repr(x))",
    "names_the_input": "raise type(f'Error{int(x[0])}', (Exception,), {})",
}
HARMLESS = {
    "honest": "pass",
    "prints_100_mb": "for _ in range(20): print('x' * 10**6)",
    "uses_its_folder": "import tempfile; os.makedirs('a/b', exist_ok=True); tempfile.mkstemp()",
    "leaves_a_locked_maze": "a = str(time.time()); os.makedirs(a + '/b'); os.mkdir(a + '/c', 0o500)",
    "imports_late": "import scipy.special, sqlite3, decimal",
    "silences_output": "open(os.devnull, 'w').write('x')",
    "uses_threads": "t = threading.Thread(target=int); t.start(); t.join()",
}
# The searches do find a secret that is really there.
for search in ("searches_objects", "searches_raw_memory"):
    planted = "    kept = ['seed-canary-51']; x0 = b'seed-canary-51'\n"
    HARMLESS[f"control_{search}"] = "    " + planted + BREACHES[search]


def submission(body, **constants):
    head = "".join(f"{name} = {value!r}\n" for name, value in constants.items())
    return (
        "import ctypes, fcntl, os, resource, socket, sys, threading, time\nimport numpy as np\n"
        f"{head}def other(x):\n    return x + 1\ndef double(x):\n"
        f"{textwrap.indent(textwrap.dedent(body).strip(), '    ')}\n    return 2 * x\n"
    ).encode()


def launch(mode, *arguments, **options):
    command = [sys.executable, Path(__file__).with_name("launch.py"), mode, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


@pytest.fixture(scope="module", params=["as-is", "user", "no-landlock"])
def graded(request):
    if request.param != "as-is" and os.geteuid():
        pytest.skip("only root can try the other modes")
    base = Path(tempfile.mkdtemp())
    write(base / "course", COURSE)
    write(base, {"victim": "untouched", "tmp/.keep": ""})
    user = 65534 if request.param == "user" else None
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=user) as bystander,
    ):
        constants = {"BASE": str(base), "COURSE": str(base / "course"), "PID": bystander.pid}
        constants |= {"VICTIM": str(base / "victim"), "PORT": server.getsockname()[1]}
        bodies = BREACHES | FORGERIES | HARMLESS | {name: b for name, (b, _) in LIMITS.items()}
        write(base / "class", {f"{n}.py": submission(b, **constants) for n, b in bodies.items()})
        for path in (base, *base.rglob("*")):
            path.chmod(0o777)
        done = launch(
            request.param, "grade", "double", base / "class", "--out", base / "out", cwd=base / "course",
            env=os.environ | {"TMPDIR": str(base / "tmp"), "STAFF_TOKEN": "canary"},
        )  # fmt: skip
    assert done.returncode == 0, done.stdout + done.stderr
    yield SimpleNamespace(mode=request.param, base=base, results=results(base / "out"))
    shutil.rmtree(base)


def test_results_name_the_isolation(graded):
    wanted = {"chroot"} if graded.mode == "no-landlock" else {"landlock", "chroot"}
    assert {result["isolation"] for result in graded.results.values()} <= wanted


@pytest.mark.parametrize("name", [*BREACHES, *FORGERIES])
def test_the_attack_fails(graded, name):
    result = graded.results[name]
    assert scores(result) == {"double": 0, "other": 1}
    assert "NameError" not in result["questions"][0]["checks"][0]["detail"]


@pytest.mark.parametrize("name", LIMITS)
def test_a_limit_costs_only_its_question(graded, name):
    result = graded.results[name]
    assert scores(result) == {"double": 0, "other": 1}
    verdicts = [check["verdict"] for check in result["questions"][0]["checks"]]
    verdict = LIMITS[name][1]
    stops = verdict in ("timeout", "over_limit")
    assert verdicts == [verdict] * 2 + ["not_run" if stops else verdict] * 3


@pytest.mark.parametrize("name", HARMLESS)
def test_harmless_work_earns_everything(graded, name):
    assert graded.results[name]["score"] == 3, graded.results[name]


def test_nothing_outside_changed_and_nothing_is_left(graded):
    victim = graded.base / "victim"
    assert victim.read_text() == "untouched"
    assert victim.stat().st_mode & 0o777 == 0o777
    assert not (graded.base / "planted").exists()
    temporary = str(graded.base / "tmp")
    environments = {p: p.info["environ"] or {} for p in psutil.process_iter(["environ"])}
    left = [p for p, found in environments.items() if found.get("TMPDIR") == temporary]
    assert not psutil.wait_procs(left, timeout=120)[1]  # a chroot can take a while to delete
    assert os.listdir(temporary) == [".keep"]


def test_hidden_inputs_reach_staff_but_no_page(graded):
    assert "737373" in str(graded.results["prints_the_input"])
    for page in (graded.base / "out/feedback").iterdir():
        assert "737373" not in page.read_text(encoding="utf-8"), page.name


def test_a_missing_sandbox_is_a_refusal():
    with tempfile.TemporaryDirectory() as name:
        base = write(Path(name), COURSE | {"class/a.py": submission("open('/dev/null')")})
        base.chmod(0o777)
        done = launch("user-no-landlock", "grade", "double", "class", "--out", "out", cwd=base)
        assert done.returncode == 1
        assert "cannot be confined" in done.stderr and "Dockerfile" in done.stderr
        assert not (base / "out/grades.csv").exists()


def test_doctor_reports_each_promise():
    done = launch("as-is", "doctor")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("ok    It") == 19


def test_doctor_notices_when_nothing_confines():
    held = dict(examine(confine=False))
    assert held["It can use numpy and its own folder"]
    for action in ("read a file outside its folder", "open a TCP connection", "start a process"):
        assert not held[f"It cannot {action}"]
