"""Which libraries are imported before a student's process starts, and how they are warmed up.

Preloading runs outside the confinement. So a course may have anything preloaded, but a student's
imports only select from `_LIBRARIES`.
"""

import io
import sys
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import import_module


def _submodules(package: str, names: str) -> tuple[str, ...]:
    return tuple(f"{package}.{name}" for name in names.split())


_SCIPY = _submodules(
    "scipy",
    "cluster constants fft integrate interpolate io linalg ndimage optimize signal sparse "
    "spatial special stats",
)
_SKLEARN = _submodules(
    "sklearn",
    "calibration cluster compose datasets decomposition discriminant_analysis dummy ensemble "
    "feature_extraction feature_selection gaussian_process impute inspection kernel_ridge "
    "linear_model manifold metrics mixture model_selection multiclass naive_bayes neighbors "
    "neural_network pipeline preprocessing svm tree",
)
# An import of a key, or of anything inside it, preloads these modules. Few keys mean few fork
# servers for a class.
_LIBRARIES: dict[str, tuple[str, ...]] = {
    **{name: (name,) for name in _SCIPY},
    **dict.fromkeys(
        _submodules("statsmodels", "api formula graphics regression stats tsa"),
        ("statsmodels.api", "statsmodels.formula.api"),
    ),
    "IPython": ("IPython",),
    "datascience": ("datascience",),
    "ipywidgets": ("ipywidgets",),
    "matplotlib.pyplot": ("matplotlib.pyplot",),
    "networkx": ("networkx",),
    "pandas": ("pandas",),
    "seaborn": ("seaborn",),
    "sklearn": _SKLEARN,
    "sympy": ("sympy",),
    "torch": ("torch", "torch._dynamo"),  # the first optimiser imports it, which takes seconds
    "torchvision": ("torch", "torch._dynamo", "torchvision"),
}
PACKAGES = frozenset(name.partition(".")[0] for name in _LIBRARIES)
_NEVER = {
    *("jax", "flax", "optax", "keras", "tensorflow", "polars"),  # a fork would lose their threads
    *("antigravity", "this", "turtle", "tkinter", "pip", "__main__"),  # they act when imported
    *("autograder", "otter", "pytest"),  # a handout's check cells, which are not run
}


def modules_for_student(imports: Iterable[str]) -> list[str]:
    """The modules to preload for code that imports these dotted names."""
    modules: set[str] = set()
    for name in imports:
        parts = name.split(".")
        modules.update(_LIBRARIES.get(parts[0], ()), _LIBRARIES.get(".".join(parts[:2]), ()))
    return sorted(modules)


def modules_for_course(imports: Iterable[str]) -> list[str]:
    """Likewise for the author's own code, which is not held to the list."""
    names = set(imports)
    others = [name for name in names if name.partition(".")[0] not in PACKAGES | _NEVER]
    return modules_for_student(names) + sorted(others)


def import_quietly(modules: Iterable[str]) -> None:
    """Import what can be imported. Code that needs any other meets the error itself."""
    for name in modules:
        with suppress(Exception, SystemExit):
            import_module(name)


def warm_up() -> None:
    """Use each imported library once, so that no child repeats what it does on first use."""
    for name in [name for name in _WARM_UPS if name in sys.modules]:
        with suppress(Exception), warnings.catch_warnings(action="ignore"):  # it only saves time
            _WARM_UPS.pop(name)()


def _use_pandas() -> None:
    import pandas as pd

    table = pd.read_csv(io.StringIO("a,b,c\nx,1,0.5\ny,2,\nx,3,1.5"))
    table.groupby("a").agg({"b": "mean"}).merge(table, on="a").describe()
    pd.concat([pd.get_dummies(table), table.fillna(0)]).to_csv()
    repr(table)


def _use_pyplot() -> None:
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots()
    axes.plot([0, 1], label="a")
    axes.legend()
    figure.savefig(io.BytesIO())
    plt.close(figure)


def _use_sklearn() -> None:
    from sklearn.cluster import KMeans
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    X, y = [[0.0], [1.0], [2.0], [3.0]], [0, 1, 0, 1]
    cross_val_score(make_pipeline(StandardScaler(), LogisticRegression()), X, y, cv=2)
    KMeans(2, n_init=1).fit(X)


def _use_torch() -> None:
    import torch

    model = torch.nn.Sequential(torch.nn.Conv1d(1, 2, 1), torch.nn.ReLU(), torch.nn.Linear(2, 1))
    batches = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(torch.ones(2, 1, 2)))
    for (batch,) in batches:
        model(batch).sum().backward()  # with no GPU visible, autograd starts no thread
    for optimiser in (torch.optim.SGD, torch.optim.Adam):
        optimiser(model.parameters(), lr=0.1).step()


_WARM_UPS: dict[str, Callable[[], None]] = {
    "pandas": _use_pandas,
    "matplotlib.pyplot": _use_pyplot,
    "sklearn": _use_sklearn,
    "torch": _use_torch,
}
