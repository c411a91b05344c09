"""Is the default sampler exact? Run it as ``python -m benchmarks.calibration``.

Simulation-based calibration draws weights from the prior, outcomes from those weights, and fits. If
the sampler is exact, the rank of the true value among the draws is uniform. Then the default model
is set beside long runs of NUTS on three hard tables.
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy import stats
from scipy.special import expit

from demur.arrays import Floats, Integers
from demur.likelihood import Likelihood
from demur.parallel import run_all
from demur.priors import Block, Normal, Pool, Shrinkage, WeightPrior
from demur.samplers.choice import draw
from demur.samplers.posterior import Posterior, Sample


def several_scales(features: int) -> WeightPrior:
    """As in the default model: lines and two-weight curves with heavy tails, and a normal pool."""
    lines, curves, sites = Pool("lines", 1.0, 2.0), Pool("curves", 0.3, 3.0), Pool("sites", 1.0)
    pairs = max(features // 4, 1)
    blocks = [Block(curves, (1.0, 0.5))] * pairs + [Block(lines)] * (features - 2 * pairs - 1)
    return WeightPrior.stack([Normal(), *blocks, Block(sites)])


type PriorFor = Callable[[int], WeightPrior]
PRIORS: dict[str, PriorFor] = {
    "Normal": partial(WeightPrior.of, Normal(1.0, 1.5)),
    "Shrinkage": partial(WeightPrior.of, Shrinkage()),
    "Three scales": several_scales,
}
BINS, RANKED_DRAWS = 10, 99
SHAPES = ((30, 4), (200, 8), (25, 30), (1000, 6))
# A tuning table, and how many of its rows and columns.
HARD = {
    "separated": ("crabs", 200, 6),
    "wide": ("alzheimer", 60, 80),
    "collinear": ("meats", 60, 20),
}
QUANTILES = (0.05, 0.5, 0.95)
type Sampler = Callable[[Posterior, np.random.Generator], Sample]


def default_sampler(posterior: Posterior, rng: np.random.Generator) -> Sample:
    return draw(posterior, "hmc", rng, None)


def ranks(prior: PriorFor, rows: int, features: int, seed: int, sampler: Sampler) -> Integers:
    """The truth's rank in one simulation: of each weight, the log likelihood, and any scale."""
    rng = np.random.default_rng([seed, rows, features])
    correlated = rng.standard_normal((rows, features)) + rng.standard_normal((rows, 1)) / 2
    design = np.column_stack([np.ones(rows), correlated])
    weight_prior = prior(features)
    scales, tails = weight_prior.draw_scales(rng, 1)
    truth = weight_prior.given(scales[0], tails[0]).draw(rng, 1)
    likelihood = Likelihood.of(design, rng.binomial(1, expit(design @ truth[0])))
    sample = sampler(Posterior(likelihood, weight_prior, ()), rng)

    def quantities(weights: Floats, scales: Floats) -> Floats:
        return np.column_stack([weights, likelihood.log_likelihood(weights), scales])

    shape = sample.weights.shape[:2]
    spaced = np.unravel_index(np.linspace(0, np.prod(shape) - 1, RANKED_DRAWS).astype(int), shape)
    drawn = quantities(sample.weights[spaced], sample.scales[spaced])
    return (drawn < quantities(truth, scales)).sum(axis=0)


def uniformity(
    prior: PriorFor, rows: int, features: int, simulations: int, sampler: Sampler = default_sampler
) -> Floats:
    """The chi-squared p-value of each quantity's ranks."""
    tasks = [(prior, rows, features, seed, sampler) for seed in range(simulations)]
    bins = np.array(run_all(ranks, tasks, progress="Simulating")) * BINS // (RANKED_DRAWS + 1)
    return stats.chisquare([(bins == each).sum(axis=0) for each in range(BINS)]).pvalue


def disagreement(ours: Floats, theirs: Floats) -> Floats:
    """How far apart two sets of draws (chain, draw, quantity) are, in Monte Carlo errors.

    The tails may be heavy, so it compares the shares of draws below three quantiles.
    """
    gaps = []
    for edges in np.quantile(theirs, QUANTILES, axis=(0, 1)):
        below = [np.moveaxis(draws < edges, -1, 0).astype(float) for draws in (ours, theirs)]
        error = np.hypot(*(array_stats.mcse(each, method="mean") for each in below))
        gaps.append(np.subtract(*(each.mean(axis=(1, 2)) for each in below)) / error)
    return np.ravel(gaps)


def beside_nuts(kind: str, draws: int) -> dict:
    """The default model on one hard table, against four careful chains of nutpie on `to_pymc`."""
    import nutpie

    from benchmarks.public_tables import load
    from demur import BayesianLogisticRegression

    name, rows, columns = HARD[kind]
    X, y = load(name)
    chosen = np.random.default_rng(0).permutation(len(y))[:rows]
    X = X.iloc[chosen, np.linspace(0, X.shape[1] - 1, columns).astype(int)]
    model = BayesianLogisticRegression(curves=True, draws=1000, random_state=0).fit(X, y[chosen])
    care = {"chains": 4, "cores": 1, "target_accept": 0.99, "seed": 0, "progress_bar": False}
    trace = nutpie.sample(nutpie.compile_pymc_model(model.to_pymc()), draws=draws, **care)
    theirs = np.dstack([trace.posterior["weights"], trace.posterior["scale"]])
    gaps = disagreement(np.dstack([model.draws_, *model.scales_.values()]), theirs)
    return {
        "Table": f"{name}, {rows} × {columns}: {kind}",
        "Comparisons": len(gaps),
        "Root mean square": np.sqrt(np.mean(gaps**2)),
        "Largest": np.abs(gaps).max(),
        "NUTS's divergences": int(trace.sample_stats["diverging"].sum()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=300)
    parser.add_argument("--nuts-draws", type=int, default=2500)
    arguments = parser.parse_args()
    simulations, table = arguments.simulations, []
    for name, prior in PRIORS.items():
        for rows, features in SHAPES:
            values = uniformity(prior, rows, features, simulations)
            adjusted = min(values.min() * len(values), 1)
            table.append((name, rows, features, len(values), values.min(), adjusted))
    columns = ["Prior", "Rows", "Features", "Quantities", "Smallest p", "After Bonferroni"]
    print(pd.DataFrame(table, columns=columns).to_markdown(index=False, floatfmt=".3f"))
    beside = pd.DataFrame([beside_nuts(kind, arguments.nuts_draws) for kind in HARD])
    print("\n" + beside.to_markdown(index=False, floatfmt=".2f"))


if __name__ == "__main__":
    main()
