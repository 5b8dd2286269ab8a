"""The sandbox under gVisor, which has no Landlock, and whose seccomp cannot end a whole process."""

import os
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest
from support import ROOT

pytestmark = pytest.mark.skipif(
    not shutil.which("runsc") or os.geteuid() != 0, reason="needs gVisor's runsc, and root"
)
NEEDED = "numpy msgspec psutil py_landlock pyseccomp click rich yaml dateutil six chardet"


def test_every_promise_holds(tmp_path):
    # The chroot is a copy of the environment here, so this one holds only what `doctor` needs.
    venv.create(tmp_path / "env", symlinks=True)
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    for name in NEEDED.split():
        for path in Path(sysconfig.get_path("purelib")).glob(f"{name}*"):
            (packages / path.name).symlink_to(path)
    runsc = ["runsc", "--network=none", "--ignore-cgroups", f"--root={tmp_path}/state", "do"]
    if subprocess.run([*runsc, "true"], capture_output=True).returncode:
        pytest.skip("gVisor does not start on this machine")
    done = subprocess.run(
        [*runsc, tmp_path / "env/bin/python", "-m", "autograder", "doctor"],
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "a chroot and seccomp" in done.stdout and done.stdout.count("ok    It") == 19
