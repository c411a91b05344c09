"""The default model's log loss and fitting time, beside straight lines and other tools.

Run it as ``python -m benchmarks.accuracy [--tables SET] [SIZE ...]``, where a size is 60, 150, 600,
full or simulated. It prints Markdown tables.
"""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks import public_tables
from benchmarks.accuracy_peers import PEERS, Learner, load, measure, peer_result, splits, splits_for
from demur import BayesianLogisticRegression
from demur.arrays import Floats
from demur.parallel import run_all

type Simulation = Callable[[np.random.Generator, int], tuple[pd.DataFrame, Floats]]

SIZES = {"60": 60, "150": 150, "600": 600, "full": None}
SIMULATED_REPEATS, SIMULATED_TEST_ROWS = 10, 2000


def demur(curves: bool) -> Learner:
    """The default model, or straight lines."""
    model = BayesianLogisticRegression(curves=curves, random_state=0)
    return lambda X, y, new: model.fit(X, y).predict_risk(new)


OURS = {"Default": demur(True), "Lines": demur(False)}


def _records(table: str, results: dict[str, list[float]]) -> list[dict]:
    shared = {"table": table, "lines": results["Lines"][0], "default": results["Default"][0]}
    return [
        shared | {"model": name, "loss": its[0], "seconds": its[1]} for name, its in results.items()
    ]


def compare(table: str, rows: int | None) -> list[dict]:
    """A record for each model and split of one table."""
    (X, y), records = load(table), []
    for number, split in enumerate(splits(y, rows)):
        results = {name: measure(learn, X, y, *split) for name, learn in OURS.items()}
        for peer in PEERS:
            if number < splits_for(peer, table, rows) and (
                its := peer_result(peer, table, rows, number)
            ):
                results[peer] = its
        records += _records(table, results)
    return records


def summarise(records: pd.DataFrame, title: str) -> str:
    """Each model's loss over that of straight lines on the same splits, and its median time."""
    means = records.groupby(["table", "model"], sort=False).mean()
    ratios = (means["loss"] / means["lines"]).unstack(sort=False)
    ratios["Lines"] = means["loss"].xs("Lines", level="model")
    paired = (means["default"] / means["loss"]).unstack(sort=False)
    closing = {
        "Geometric mean": np.exp(np.log(ratios).mean()),
        "Default's loss over this": np.exp(np.log(paired).mean()),
        "Median CPU seconds": means["seconds"].unstack(sort=False).median(),
    }
    table = pd.concat([ratios, pd.DataFrame(closing).T]).rename_axis(title)
    table = table[["Lines", *table.columns.drop("Lines")]]
    return table.astype(object).where(table.notna(), None).to_markdown(floatfmt=".3f")


def _wide(columns: int, real: int, spread: float) -> Simulation:
    def simulate(rng: np.random.Generator, rows: int) -> tuple[pd.DataFrame, Floats]:
        X = rng.normal(size=(rows, columns))
        slopes = rng.normal(size=real) if real == columns else rng.choice([-1.0, 1.0], real)
        return pd.DataFrame(X), X[:, :real] @ (slopes * spread / real**0.5)

    return simulate


def _levels(rng: np.random.Generator, rows: int) -> tuple[pd.DataFrame, Floats]:
    level, x = rng.integers(500, size=rows), rng.normal(size=rows)
    return pd.DataFrame({"x": x, "level": pd.Categorical(level)}), x + rng.normal(0, 1.5, 500)[
        level
    ]


SIMULATIONS = {
    "3 of 300 columns matter, 200 rows": (_wide(300, 3, 2.0), 200),
    "10 of 1,000 matter, 400 rows": (_wide(1000, 10, 2.5), 400),
    "All 100 matter, 200 rows": (_wide(100, 100, 2.0), 200),
    "All 300 matter, 200 rows": (_wide(300, 300, 3.0), 200),
    "5 straight lines, 200 rows": (_wide(5, 5, 1.5), 200),
    "500 levels, 5,000 rows": (_levels, 5000),
}


def simulate(name: str) -> list[dict]:
    """A record for each model on each of several made-up tables."""
    (simulation, rows), records = SIMULATIONS[name], []
    for seed in range(SIMULATED_REPEATS if rows < 400 else 3):
        rng = np.random.default_rng([1, seed])
        X, log_odds = simulation(rng, rows + SIMULATED_TEST_ROWS)
        y, split = rng.binomial(1, expit(log_odds)), np.split(np.arange(len(X)), [rows])
        models = OURS | {peer: PEERS[peer] for peer in ("Ridge", "Lasso")}
        results = {model: measure(learn, X, y, *split) for model, learn in models.items()}
        records += _records(name, results)
    return records


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", default=[*SIZES, "simulated"])
    parser.add_argument("--tables", choices=["reported", "tuning", "untouched"], default="reported")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    names = getattr(public_tables, arguments.tables.upper())
    for size in arguments.sizes:
        if size == "simulated":
            parts = run_all(simulate, [(name,) for name in SIMULATIONS], arguments.jobs, size)
        else:
            parts = run_all(compare, [(name, SIZES[size]) for name in names], arguments.jobs, size)
        records = pd.DataFrame([record for part in parts for record in part])
        title = f"{size} rows" if size.isdigit() else size.capitalize()
        print(summarise(records, title), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
