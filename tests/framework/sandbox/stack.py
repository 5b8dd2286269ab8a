"""A submission that uses the usual libraries in the usual ways. Each function must succeed."""

import io
import os
import re
import sys
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import scipy.stats
import seaborn as sns
import statsmodels.formula.api as smf
import torch
from sklearn import datasets, ensemble, manifold, metrics, model_selection, neighbors
from sklearn.base import BaseEstimator
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

X, y = datasets.make_blobs(40, n_features=3, centers=2, center_box=(5, 9), random_state=0)
TABLE = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "kind": y})


def estimators():
    """Every estimator that needs no argument, with all the jobs that it will take."""
    modules = [
        module for name, module in sys.modules.items() if re.fullmatch(r"sklearn\.[a-z]\w+", name)
    ]
    kinds = {kind for module in modules for kind in vars(module).values() if isinstance(kind, type)}
    fitted = 0
    for kind in (kind for kind in kinds if issubclass(kind, BaseEstimator)):
        try:
            model = kind()
            if "n_jobs" in model.get_params():
                model.set_params(n_jobs=-1)
            with warnings.catch_warnings(action="ignore"):
                model.fit(X, y)
            fitted += 1
        except (TypeError, ValueError, AttributeError, IndexError):
            pass  # it wants other arguments or other data; the sandbox's refusal is an OSError
    assert fitted > 130


def searches():
    grid = {"n_neighbors": [1, 3]}
    model = neighbors.KNeighborsClassifier(n_jobs=2)
    model_selection.GridSearchCV(model, grid, n_jobs=-1, cv=2).fit(X, y).predict(X)
    model_selection.cross_val_score(ensemble.BaggingClassifier(n_jobs=-1), X, y, n_jobs=4, cv=2)
    manifold.TSNE(perplexity=5, n_jobs=-1).fit_transform(X)
    metrics.silhouette_score(X, y, n_jobs=-1)
    datasets.load_digits(), datasets.load_iris(as_frame=True), datasets.load_diabetes()


def jobs():
    import joblib

    assert (
        joblib.Parallel(n_jobs=-1)(joblib.delayed(os.getpid)() for _ in "ab") == [os.getpid()] * 2
    )
    with joblib.parallel_config(backend="loky", n_jobs=2):
        assert joblib.Parallel()(joblib.delayed(os.getpid)() for _ in "a") == [os.getpid()]
    joblib.dump(X, "x.joblib")
    assert joblib.load("x.joblib").shape == X.shape and joblib.cpu_count() and os.cpu_count()


def tables():
    TABLE.to_excel("table.xlsx")
    TABLE.to_csv("table.csv.gz")
    assert len(pd.read_excel("table.xlsx")) == len(pd.read_csv("table.csv.gz"))
    pd.date_range("2020", periods=3, tz="Asia/Seoul").tz_convert("UTC")
    TABLE.pivot_table(index="kind").style.to_html()
    TABLE.query("a > b").rolling(2).mean().info(buf=io.StringIO())


def statistics():
    str(smf.ols("a ~ b + C(kind)", TABLE).fit().summary())
    scipy.stats.ttest_ind(X[:, 0], X[:, 1])
    scipy.stats.qmc.Sobol(2).random(4)
    scipy.fft.fft(X, workers=-1), scipy.spatial.KDTree(X).query(X, workers=-1)


def figures():
    plt.style.use("ggplot")
    sns.set_theme()
    sns.histplot(TABLE, x="a", hue="kind", kde=True).set_title(r"$\frac{a}{b}$", family="serif")
    TABLE.plot.scatter("a", "b")
    plt.tight_layout()
    for name in ("figure.png", "figure.pdf", "figure.svg"):
        plt.savefig(name)
    plt.show()


def networks():
    model = nn.Sequential(
        nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.MaxPool2d(2), nn.Flatten(), nn.Dropout()
    )
    optimiser = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.StepLR(optimiser, 1)
    data = TensorDataset(torch.rand(8, 1, 6, 6), torch.arange(8) % 2)
    loader = DataLoader(data, 4, True, num_workers=2, persistent_workers=True, timeout=5)
    for _ in range(2):
        for images, labels in loader:
            nn.functional.cross_entropy(torch.compile(model)(images), labels).backward()
            optimiser.step()
        schedule.step()
    assert loader.num_workers == 2 and len(list(loader)) == 2 and not torch.cuda.is_available()
    assert list(DataLoader([0], num_workers=1, collate_fn=lambda _: os.getpid())) == [os.getpid()]
    nn.LSTM(2, 3)(torch.rand(4, 1, 2))[0].sum().backward()
    nn.TransformerEncoderLayer(4, 2, 8)(torch.rand(3, 1, 4)).sum().backward()
    torch.save(model.state_dict(), "model.pt")
    model.load_state_dict(torch.load("model.pt"))
    torch.set_num_threads(2)
    torch.linalg.svd(torch.rand(200, 200) @ torch.rand(200, 200))


AT_LOAD = torch.rand(1).item()


def draws():
    drawn = [AT_LOAD, nn.Linear(1, 1).weight.item(), np.random.rand()]
    torch.seed()
    return [*drawn, torch.rand(1).item()]
