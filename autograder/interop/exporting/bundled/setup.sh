#!/bin/bash
# Gradescope runs this once, as root, to build the image.
set -euo pipefail
cd /autograder
chmod 700 source
version=$(cat source/python_version)
python=python$version

apt_install() {
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$@"
}

/sbin/ldconfig -p | grep libseccomp.so > /dev/null || apt_install libseccomp2

# Ubuntu 22.04 has Python 3.10, and of 3.11 only a release candidate. So unless the image has a
# proper release, one comes from conda-forge, through conda's own client library.
if ! $python -c 'import ensurepip, sys; sys.exit(sys.version_info[3] != "final")' 2> /dev/null; then
    python3 -m pip --version > /dev/null 2>&1 || apt_install python3-pip ca-certificates
    scratch=$(mktemp -d)
    python3 -m pip install --no-cache-dir --target "$scratch" 'py-rattler>=0.30,<0.31'
    PYTHONPATH=$scratch XDG_CACHE_HOME=$scratch/cache python3 - "$version" <<'END'
import asyncio, sys
import rattler

async def install():
    wanted, machine = [f"python {sys.argv[1]}.*"], rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], wanted, virtual_packages=machine)
    await rattler.install(packages, "/autograder/python", show_progress=False)

asyncio.run(install())
END
    rm -rf "$scratch"
    python=/autograder/python/bin/python
fi

$python -m venv --clear venv
venv/bin/python -m pip install --no-cache-dir -r source/requirements.txt
venv/bin/python -m compileall -q source/package
