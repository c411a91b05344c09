"""The risks that a rule learns from: those of cases that the model had not seen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import GroupShuffleSplit

from demur.arrays import Floats, Integers
from demur.errors import DemurError
from demur.model.bayesian import BayesianLogisticRegression
from demur.parallel import run_all
from demur.tables.folds import make_folds

# So many rows pin down the map between two models' risks.
_MOST_LANDMARKS = 2000


@dataclass(frozen=True, eq=False)
class Unseen:
    """The model that will decide, and what is known of it from the ``rows`` at these positions.

    Attributes:
        risk: each of those rows' risk under a model that did not see it, shaped (rows,).
        carried: the same on the scale of ``model``, which is where thresholds will be used.
        interval: the credible intervals of ``risk``, shaped (rows, 2), if they were asked for.
        training: with a hold-out, the risks of the rows that ``model`` was fitted on.
    """

    model: BayesianLogisticRegression
    rows: Integers
    risk: Floats
    carried: Floats
    interval: Floats | None
    training: Floats | None = None

    @property
    def readings(self) -> Floats:
        """Both versions of the risks, shaped (2, rows), so that a promise must hold for either.

        In simulations each alone breaks it too often: ``risk`` where cases tie or the signal is
        weak, and ``carried`` on pure noise, where the folds share their luck.
        """
        return np.stack([self.carried, self.risk])


def _take(X: Any, rows: Integers) -> Any:
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


def carry_over(risk: Floats, before: Floats, after: Floats) -> Floats:
    """Move risks from one model's scale to another's, rank for rank.

    ``before`` and ``after`` are the two models' risks for the same landmark rows. Where the
    signal is weak, each refit stretches the risks by a new amount, and a threshold taken from one
    model can cut off any share of another's cases. Ranks do not stretch. Tied landmarks go by their
    middle rank, so that a crowd of equal cases stays on one value.
    """
    values, first, counts = np.unique(np.sort(before), return_index=True, return_counts=True)
    matched = np.sort(after)[first + counts // 2]
    return np.interp(risk, np.r_[0, values, 1], np.r_[0, matched, 1])


def _fit_fold(
    model: BayesianLogisticRegression,
    X: Any,
    y: Integers,
    train: Integers,
    test: Integers,
    landmarks: Integers,
    prob: float | None,
) -> tuple[Floats, Floats | None, Floats]:
    try:
        fitted = clone(model).fit(_take(X, train), y[train])
    except DemurError as error:
        raise type(error)(f"On one fold of the rows: {error}") from None
    cases = _take(X, test)
    interval = fitted.predict_interval(cases, prob) if prob else None
    return fitted.predict_risk(cases), interval, fitted.predict_risk(_take(X, landmarks))


def out_of_fold(
    model: BayesianLogisticRegression,
    X: Any,
    y: Integers,
    groups: Integers | None,
    prob: float | None,
    seed: int,
) -> Unseen:
    """Fit on all rows, and score each row by five-fold cross-validation."""
    folds = make_folds(y, groups, seed=seed)
    final = clone(model).fit(X, y)
    # Landmarks are rows that both models were fitted on, so that they flatter both alike.
    pool = np.random.default_rng(seed).permutation(len(y))[:_MOST_LANDMARKS]
    shared = [np.isin(pool, train) for train, _ in folds]
    tasks = [(model, X, y, *fold, pool[its], prob) for fold, its in zip(folds, shared, strict=True)]
    after = final.predict_risk(_take(X, pool))
    risk, carried, interval = np.empty(len(y)), np.empty(len(y)), np.empty((len(y), 2))
    for (_, test), its, scores in zip(folds, shared, run_all(_fit_fold, tasks), strict=True):
        risk[test], interval[test], before = scores
        carried[test] = carry_over(risk[test], before, after[its])
    return Unseen(final, np.arange(len(y)), risk, carried, interval if prob else None)


def held_out(
    model: BayesianLogisticRegression,
    X: Any,
    y: Integers,
    groups: Integers | None,
    prob: float | None,
    seed: int,
    share: float,
) -> Unseen:
    """Fit on some of the rows or groups, and score the ``share`` that was set aside.

    The split is blind to the outcome: the rows of a stratified one are not independent.
    """
    units = np.arange(len(y)) if groups is None else groups
    train = test = np.arange(0)
    if (1 - share) * len(np.unique(units)) >= 1:
        splitter = GroupShuffleSplit(1, test_size=share, random_state=seed)
        train, test = next(splitter.split(y, groups=units))
    if len(np.unique(y[train])) < 2:
        raise DemurError(
            "The hold-out leaves the model without events or without non-events to learn from. "
            "Lower --holdout, or leave it out."
        )
    fitted = clone(model).fit(_take(X, train), y[train])
    # A row that the model objects to is referred anyway, so it says nothing about thresholds.
    test = test[fitted.encoder_.objections(_take(X, test)) == ""]
    if not len(test):
        raise DemurError("The model has no basis for any held-out row. Leave out --holdout.")
    cases = _take(X, test)
    risk = fitted.predict_risk(cases)
    interval = fitted.predict_interval(cases, prob) if prob else None
    return Unseen(fitted, test, risk, risk, interval, fitted.predict_risk(_take(X, train)))
