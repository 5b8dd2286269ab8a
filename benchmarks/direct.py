"""The benchmark's checks as direct calls, with no isolation: the floor, and the peers' test code.

As a script: direct.py FOLDER OUT.
"""

import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
import ridge as model
import test_ridge

CHECKS = [
    (test, shape)
    for name, test in vars(test_ridge).items()
    if name.startswith("test_")
    for shape in test_ridge.SHAPES
]


def load(path: Path) -> ModuleType:
    module = ModuleType("submission")
    exec(path.read_text(encoding="utf-8"), vars(module))
    return module


def check(number: int, namespace: dict[str, object]) -> None:
    test, shape = CHECKS[number]
    wanted = test.__code__.co_varnames[: test.__code__.co_argcount]
    given = {"student": SimpleNamespace(**namespace), "reference": model, "shape": shape}
    test(rng=np.random.default_rng(number), **{k: v for k, v in given.items() if k in wanted})


if __name__ == "__main__":
    rows = ["student,score"]
    for path in sorted(Path(sys.argv[1]).glob("*.py")):
        namespace, score = vars(load(path)), 0
        for number in range(len(CHECKS)):
            try:
                check(number, namespace)
                score += 1
            except (AssertionError, ValueError):
                pass
        rows.append(f"{path.stem},{score}")
    Path(sys.argv[2]).write_text("\n".join(rows), encoding="utf-8")
