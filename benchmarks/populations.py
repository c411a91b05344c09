"""Populations that are known in full, from which a trial draws its training rows."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.public_tables import load
from demur.arrays import Floats

# Every table of public_tables.py with 4,000 rows or more.
PUBLIC = (
    *("churn", "crashes", "credit", "default", "flchain", "flights"),
    *("insurance", "lending", "smoking", "spam", "thyroid", "wilms"),
)
MADE_UP = ("noise", "rare noise", "flags")
MOST_ROWS = 5000


@dataclass(frozen=True)
class Population:
    """Equally likely cases, and each one's chance of the event: 0 or 1 in a real table."""

    X: pd.DataFrame
    chance: Floats


@cache
def population(name: str) -> Population:
    """A public table, or a made-up one on which a model's risks move much with each refit."""
    rng = np.random.default_rng(0)
    if name == "flags":
        flags = pd.DataFrame(rng.random((2000, 4)) < (0.3, 0.3, 0.2, 0.1), dtype=float)
        return Population(flags, 0.15 + 0.1 * flags[0].to_numpy())
    if name in MADE_UP:
        prevalence = 0.5 if name == "noise" else 0.1
        return Population(pd.DataFrame(rng.normal(size=(2000, 10))), np.full(2000, prevalence))
    X, y = load(name)
    rows = rng.permutation(len(y))[:MOST_ROWS]
    return Population(X.iloc[rows], y[rows].astype(float))
