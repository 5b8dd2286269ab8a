import pandas as pd
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def clean(table):
    return 1.0 * table.fillna(table.median())


def summary(values, groups):
    return 1.0 * pd.Series(values).groupby(groups).mean()


def classify(X, y, new):
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.5))
    return 1.0 * model.fit(X, y).predict_proba(new)[:, 1]


def cluster(X, k):
    return 1.0 * KMeans(k, n_init=1, random_state=0).fit(X).inertia_


def validate(X, y, alpha):
    return 1.0 * cross_val_score(Ridge(alpha), X, y, cv=3).mean()
