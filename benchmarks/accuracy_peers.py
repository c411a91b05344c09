"""The models that the default is set beside, and the splits that all of them share.

The peers' results do not depend on Demur's model and take most of an hour, so they are kept in
``_build/benchmarks``. Delete that folder to measure them again.
"""

import signal
import time
import warnings
from collections.abc import Callable
from functools import cache
from traceback import walk_stack
from typing import Any

import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import public_tables
from demur.arrays import Floats, Integers
from demur.tables.encoding import Encoder

type Learner = Callable[[pd.DataFrame, Integers, pd.DataFrame], Floats]

REPEATS, MOST_TEST_ROWS = 10, 2000
MOST_SECONDS = 60  # Where a few rows can be separated, EBM may not stop for many minutes.


@cache
def load(name: str) -> tuple[pd.DataFrame, Integers]:
    """`public_tables.load`, once."""
    return public_tables.load(name)


def splits(y: Integers, rows: int | None) -> list[tuple[Integers, Integers]]:
    """Stratified samples of so many rows, with two of each class; or, for None, five folds."""
    if rows is None:
        return list(StratifiedKFold(5, shuffle=True, random_state=0).split(y, y))
    if len(y) < 1.15 * rows:
        return []
    result = []
    for train, test in StratifiedShuffleSplit(REPEATS, train_size=rows, random_state=0).split(y, y):
        while np.bincount(y[train], minlength=2).min() < 2:
            spare = np.flatnonzero(y[test] == (y.mean() < 0.5))[0]
            common = np.flatnonzero(y[train] != (y.mean() < 0.5))[0]
            train[common], test[spare] = test[spare], train[common]
        result.append((train, test[:MOST_TEST_ROWS]))
    return result


def penalised(l1_ratio: float) -> Learner:
    """Ridge (0) or lasso (1) on scaled features, with the penalty chosen by log loss."""

    def learn(X: pd.DataFrame, y: Integers, new: pd.DataFrame) -> Floats:
        tuned = LogisticRegressionCV(
            Cs=np.logspace(-3.5, 3, 21),
            cv=int(np.clip(np.bincount(y).min(), 2, 5)),
            l1_ratios=(l1_ratio,),
            scoring="neg_log_loss",
            solver="liblinear" if l1_ratio else "lbfgs",
            intercept_scaling=10.0 if l1_ratio else 1.0,
            max_iter=100 if l1_ratio else 1000,
            tol=1e-3 if l1_ratio else 1e-4,
            random_state=0,
        )
        encoder = Encoder().fit(X)
        model = make_pipeline(StandardScaler(), tuned).fit(encoder.transform(X), y)
        return model.predict_proba(encoder.transform(new))[:, 1]

    return learn


def _with_text(X: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    levels = list(X.select_dtypes("category"))
    return X.assign(
        **{name: X[name].astype(object).map(str).astype(object) for name in levels}
    ), levels


def catboost(X: pd.DataFrame, y: Integers, new: pd.DataFrame) -> Floats:
    """CatBoost at its defaults, told which columns are categories."""
    from catboost import CatBoostClassifier

    known, levels = _with_text(X)
    model = CatBoostClassifier(verbose=False, thread_count=1, allow_writing_files=False)
    return model.fit(known, y, cat_features=levels).predict_proba(_with_text(new)[0])[:, 1]


def ebm(X: pd.DataFrame, y: Integers, new: pd.DataFrame) -> Floats:
    """InterpretML's explainable boosting machine at its defaults."""
    from interpret.glassbox import ExplainableBoostingClassifier

    model = ExplainableBoostingClassifier(n_jobs=1).fit(_with_text(X)[0], y)
    return model.predict_proba(_with_text(new)[0])[:, 1]


PEERS = {"Ridge": penalised(0.0), "Lasso": penalised(1.0), "CatBoost": catboost, "EBM": ebm}


def measure(learn: Learner, X: Any, y: Integers, train: Integers, test: Integers) -> list[float]:
    """The log loss on ``test``, and the CPU seconds taken to fit and predict."""
    with warnings.catch_warnings(action="ignore"):
        start = time.process_time()
        risk = learn(X.iloc[train], y[train], X.iloc[test])
        return [log_loss(y[test], risk, labels=[0, 1]), time.process_time() - start]


@Memory("_build/benchmarks", verbose=0).cache
def peer_result(peer: str, table: str, rows: int | None, split: int) -> list[float]:
    """`measure` for one of `PEERS`; or nothing, if it is not done in `MOST_SECONDS` of CPU."""

    def stop(_: int, frame: Any) -> None:
        # EBM catches an error and goes on to its next bag, so the alarm repeats until it is out.
        if any(each.f_code is measure.__code__ for each, _ in walk_stack(frame)):
            raise TimeoutError

    X, y = load(table)
    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS, 0.05)
    try:
        return measure(PEERS[peer], X, y, *splits(y, rows)[split])
    except TimeoutError:
        return []
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def splits_for(peer: str, table: str, rows: int | None) -> int:
    """How many of the splits a model gets. The slow ones get fewer, except where they are close."""
    if rows == 600 and table in public_tables.REPORTED:
        return REPEATS
    return {"CatBoost": 3 if rows else 1, "EBM": 2 if rows else 1}.get(peer, REPEATS)
