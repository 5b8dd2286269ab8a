"""A pytest plugin that supplies our fixtures by plain imports, and writes the score beside the file."""

import importlib.util
import zlib
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest


def load(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    exec(path.read_text(encoding="utf-8"), vars(module))
    return module


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--file", type=Path)
    parser.addoption("--reference", type=Path)


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    passed = len(terminalreporter.stats.get("passed", ()))
    terminalreporter.config.option.file.with_suffix(".score").write_text(str(passed))


@pytest.fixture(scope="session")
def student(request: pytest.FixtureRequest) -> ModuleType:
    return load(request.config.option.file)


@pytest.fixture(scope="session")
def reference(request: pytest.FixtureRequest) -> ModuleType:
    return load(request.config.option.reference)


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))
