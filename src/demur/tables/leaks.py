"""Columns that give the outcome away."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from demur.arrays import Floats, Integers
from demur.words import spoken

LEAK_AUC = 0.95
ROWS_PER_CLASS = 5_000


def _scores(column: pd.Series, y: Integers) -> list[Floats]:
    """Ways to order the rows by this column alone."""
    if column.dtype != "category":
        return [column.fillna(column.median()).to_numpy(), column.isna().to_numpy(float)]
    codes = column.array.codes.astype(int) + 1
    counts = np.bincount(codes)[codes]
    # A level of a few rows would be scored by its own outcomes, so it gets the overall rate.
    rare = (counts < 5) & (codes.max() > 2)
    return [np.where(rare, y.mean(), np.bincount(codes, y)[codes] / counts)]


def find_leaks(X: pd.DataFrame, y: Integers) -> dict[str, float]:
    """The columns whose AUC alone is ``LEAK_AUC`` or more, beyond what chance gives among so many
    columns, with that AUC, strongest first."""
    classes = [np.flatnonzero(y == label) for label in (0, 1)]
    rows = np.concatenate([each[:: 1 + len(each) // ROWS_PER_CLASS] for each in classes])
    y, beyond_chance = y[rows], NormalDist().inv_cdf(1 - 0.005 / X.shape[1])
    leaks: dict[str, float] = {}
    for name, column in X.iloc[rows].items():
        for score in _scores(column, y):
            ranks = pd.Series(score).rank().to_numpy()
            gap = abs(ranks[y == 1].mean() - ranks[y == 0].mean())
            auc = float(0.5 + gap / len(y))
            if auc >= LEAK_AUC and gap * y.std() * len(y) ** 0.5 > beyond_chance * ranks.std():
                leaks[name] = max(auc, leaks.get(name, 0))
    return dict(sorted(leaks.items(), key=lambda leak: -leak[1]))


def leak_warnings(leaks: dict[str, float]) -> list[str]:
    """A sentence that names the columns which nearly give the outcome away, if there are any."""
    if not leaks:
        return []
    worst = sorted(leaks, key=leaks.__getitem__, reverse=True)
    named = ", ".join(f"{spoken(column)} (AUC {leaks[column]:.2f})" for column in worst[:5])
    more = f" and {len(worst) - 5} more" if len(worst) > 5 else ""
    return [
        f"Likely leak: {named}{more}. A column that predicts the outcome almost alone has often "
        "been recorded after it, or because of it."
    ]
