"""Runs each submission in a folder as Python or IPython would, then plain pytest on it.

It shares no code with the product. Usage: run_plainly.py FOLDER TEST_FILE. It prints, as JSON, the
names of the tests that each submission passes.
"""

import importlib.util
import json
import os
import sys
from pathlib import Path

import numpy  # noqa: F401 (imported once, before the forks)
import pytest
from IPython.core.interactiveshell import InteractiveShell


def imported(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def run_all(path):
    shell = InteractiveShell.instance()
    for cell in json.loads(path.read_text())["cells"]:
        shell.run_cell(cell["source"], store_history=True)
    return shell.user_module


class Plugin:
    def __init__(self, module):
        self.module, self.passed = module, []

    @pytest.fixture
    def student(self):
        return self.module

    def pytest_runtest_logreport(self, report):
        if report.when == "call" and report.passed:
            self.passed.append(report.nodeid.rpartition("::test_")[2])


def verdict(path, tests):
    reader, writer = os.pipe()
    if os.fork() == 0:
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            plugin = Plugin(run_all(path) if path.suffix == ".ipynb" else imported(path))
            options = [
                "--disable-plugin-autoload",
                "--assert=plain",
                "--tb=no",
                "-pno:cacheprovider",
            ]
            pytest.main([tests, "-c", os.devnull, "--rootdir=.", *options], [plugin])
            os.write(writer, json.dumps(plugin.passed).encode())
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader) as stream:
        passed = json.load(stream)
    os.wait()
    return passed


if __name__ == "__main__":
    print(json.dumps({p.stem: verdict(p, sys.argv[2]) for p in Path(sys.argv[1]).iterdir()}))
