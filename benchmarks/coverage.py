"""How often the 95% intervals of cross-validation hold the fitted model's true score.

Each trial draws a table from a public one, which stands for the population. The default model is
cross-validated on it, and then fitted to all of its rows and scored on the whole population.
Run it as ``python -m benchmarks.coverage``.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from joblib import Memory

from benchmarks.populations import population
from benchmarks.public_tables import TUNING
from demur.arrays import Floats, Integers
from demur.estimates import Estimate
from demur.evaluation.held_out import HeldOut
from demur.evaluation.metrics import auc, bootstrap_band, log_loss
from demur.evaluation.validation import cross_validate
from demur.model.options import model_for
from demur.options import Card
from demur.parallel import run_all
from demur.tables.table import Table

# The tables of 4,000 rows or more in which 60 rows are likely to hold five events.
POPULATIONS = ("churn", "credit", "flchain", "flights", "insurance", "smoking", "spam", "wilms")
SIZES = {"60 rows": 60, "150 rows": 150, "450 rows": 450, "About 14 events": 200}
RARE = 14 / 200
FIGURES = ("AUC", "Log loss", "Gain")


def cases(name: str, rare: bool) -> tuple[pd.DataFrame, Integers]:
    """A population; if ``rare``, with so few of its events that 200 rows hold 14 on average."""
    X, y = population(name).X, population(name).chance.astype(int)
    kept = (y == 0) | (np.cumsum(y) <= np.sum(y == 0) * RARE / (1 - RARE)) | (not rare)
    return X[kept].reset_index(drop=True), y[kept]


def as_table(X: pd.DataFrame, y: Integers, seed: int) -> Table:
    """Typed rows, as if read from a file that raised no question."""
    names = {"title": "", "target": "y", "positive": "1", "negative": "0", "decimal": "."}
    nothing = {"id_columns": [], "dropped": {}, "leaks": {}, "notes": [], "rows_without_outcome": 0}
    return Table(Card(seed=seed), X=X, y=y, groups=None, rows_read=len(y), **names, **nothing)


def trial(name: str, size: str, seed: int) -> tuple[HeldOut, HeldOut, list[float]]:
    """The held-out risks of the model and of the prevalence, and the true ``FIGURES``."""
    X, y = cases(name, rare="events" in size)
    rng = np.random.default_rng([seed, SIZES[size]])
    while np.bincount(y[rows := rng.integers(len(y), size=SIZES[size])], minlength=2).min() < 3:
        pass
    table = as_table(X.iloc[rows].reset_index(drop=True), y[rows], seed)
    model = model_for(table.card)
    held = cross_validate(model, table).held_out
    risk = model.fit(table.X, table.y).predict_risk(X)
    loss, baseline = log_loss(y, risk), log_loss(y, np.full(len(y), table.y.mean()))
    return held["bayesian"], held["prevalence"], [auc(y, risk), loss, baseline - loss]


def intervals(held: HeldOut, baseline: HeldOut) -> dict[str, list[Estimate]]:
    """Demur's intervals of ``FIGURES``, and those of a plain bootstrap of the same risks."""

    def figures(counts: Floats) -> Floats:
        ours, theirs = (log_loss(held.y, each.risk[0], counts) for each in (held, baseline))
        area = auc(held.y, held.risk[0], counts, held.fold[0])
        return np.column_stack([area, ours, theirs - ours])

    scores, gain = held.scores(), held.gains_over(baseline)["log_loss"]
    return {
        "Demur": [scores["auc"], scores["log_loss"], gain],
        "Plain": bootstrap_band(figures, len(held.y)),
    }


def report(tasks: list[tuple], trials: list[tuple[HeldOut, HeldOut, list[float]]]) -> None:
    """Print the coverage and mean width by size, and the coverage by population."""
    found = pd.DataFrame(
        {"Population": name, "Size": size, "Method": method, "Figure": figure}
        | {"Coverage": 100 * (each.low <= true <= each.high), "Width": each.high - each.low}
        for (name, size, _), (held, baseline, truth) in zip(tasks, trials, strict=True)
        for method, estimates in intervals(held, baseline).items()
        for figure, each, true in zip(FIGURES, estimates, truth, strict=True)
    )
    by_size = found.pivot_table(["Coverage", "Width"], ["Size", "Figure"], "Method", sort=False)
    print(by_size.round(3).to_string())
    ours = found[found["Method"] == "Demur"]
    print(ours.pivot_table("Coverage", "Population", "Figure").round(1).to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=50, help="for each population and size")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--tuning", action="store_true", help="use the tuning tables")
    parser.add_argument("--cache", help="a folder that keeps each trial's fits for a later run")
    arguments = parser.parse_args()
    names = [name for name in POPULATIONS if (name in TUNING) == arguments.tuning]
    tasks = [(*task, seed) for seed in range(arguments.trials) for task in product(names, SIZES)]
    cached = Memory(arguments.cache, verbose=0).cache(trial)
    report(tasks, run_all(cached, tasks, arguments.jobs, "Validating"))


if __name__ == "__main__":
    main()
