"""How often each verdict is given, on made-up tables whose true AUC is known.

Run it as ``python -m benchmarks.verdicts``.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtri

from demur.evaluation.held_out import cross_validate
from demur.evaluation.verdict import judge
from demur.model.options import model_for
from demur.parallel import run_all, workers
from demur.tables.cards import open_card
from demur.tables.table import load_table

FEATURES, PREVALENCE = 10, 0.3
ROWS, TRUE_AUCS = (60, 400), (0.5, 0.65, 0.85)


def verdict(rows: int, true_auc: float, seed: int) -> str:
    """What ``demur evaluate`` says of one table, in which events are shifted on two features."""
    rng = np.random.default_rng([seed, rows, round(100 * true_auc)])
    y = (np.arange(rows) < PREVALENCE * rows).astype(int)
    features = rng.standard_normal((rows, FEATURES))
    features[:, :2] += ndtri(true_auc) * y[:, None]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "made-up.csv")
        frame = pd.DataFrame(features).add_prefix("x").assign(y=y)
        frame.sample(frac=1, random_state=rng).to_csv(path, index=False)
        table = load_table(open_card(str(path), target="y"))
    with workers(1):
        model, prevalence = cross_validate(model_for(table.card), table)
    gain = model.gains_over(prevalence)["log_loss"]
    return judge(model, model.scores()["auc"], gain, table.leaks).level


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=500)
    seeds = range(parser.parse_args().tables)
    tasks = [(rows, auc, seed) for auc in TRUE_AUCS for rows in ROWS for seed in seeds]
    with workers(-1):
        levels = run_all(verdict, tasks, progress="Judging")
    made = pd.DataFrame(tasks, columns=["Rows", "True AUC", "seed"])
    counts = pd.crosstab([made["True AUC"], made["Rows"]], pd.Series(levels))
    print(counts.reset_index().to_markdown(index=False))


if __name__ == "__main__":
    main()
