"""Simulation-based calibration of the default sampler.

Draw weights from the prior, outcomes from those weights, and fit. If the sampler is exact, the rank
of the true value among the draws is uniform. Run it as ``python -m benchmarks.calibration``.
"""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

from demur.arrays import Floats, Integers
from demur.likelihood import Likelihood
from demur.parallel import run_all
from demur.priors import SCALE_DF, Normal, Prior, Shrinkage, WeightPrior
from demur.samplers.choice import draw
from demur.samplers.posterior import Posterior, Sample

BINS, RANKED_DRAWS = 10, 99
PRIORS = {"Normal": Normal(1.0, 1.5), "Shrinkage": Shrinkage()}
SHAPES = ((30, 3), (200, 8), (25, 30), (1000, 6))
type Sampler = Callable[[Posterior, np.random.Generator], Sample]


def default_sampler(posterior: Posterior, rng: np.random.Generator) -> Sample:
    return draw(posterior, "hmc", rng, None)


def ranks(prior: Prior, rows: int, features: int, seed: int, sampler: Sampler) -> Integers:
    """The truth's rank in one simulation: of each weight, the log likelihood, and any scale."""
    rng = np.random.default_rng([seed, rows, features])
    correlated = rng.standard_normal((rows, features)) + rng.standard_normal((rows, 1)) / 2
    design = np.column_stack([np.ones(rows), correlated])
    weight_prior = WeightPrior.of(prior, features)
    scale = weight_prior.shared_scale * abs(rng.standard_t(SCALE_DF))
    truth = weight_prior.given(scale).draw(rng, 1)
    likelihood = Likelihood.of(design, rng.binomial(1, expit(design @ truth[0])))
    sample = sampler(Posterior(likelihood, weight_prior, ()), rng)

    def quantities(weights: Floats, scales: Floats | None) -> Floats:
        columns = [weights, likelihood.log_likelihood(weights)]
        return np.column_stack(columns if scales is None else [*columns, scales])

    weights = sample.weights.reshape(-1, 1 + features)
    spaced = np.linspace(0, len(weights) - 1, RANKED_DRAWS).astype(int)
    if sample.scale is None:
        return (quantities(weights[spaced], None) < quantities(truth, None)).sum(axis=0)
    drawn = quantities(weights[spaced], sample.scale.ravel()[spaced])
    return (drawn < quantities(truth, np.array([scale]))).sum(axis=0)


def uniformity(
    prior: Prior, rows: int, features: int, simulations: int, sampler: Sampler = default_sampler
) -> Floats:
    """The chi-squared p-value of each quantity's ranks."""
    tasks = [(prior, rows, features, seed, sampler) for seed in range(simulations)]
    bins = np.array(run_all(ranks, tasks, progress="Simulating")) * BINS // (RANKED_DRAWS + 1)
    return stats.chisquare([(bins == each).sum(axis=0) for each in range(BINS)]).pvalue


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=1000)
    simulations = parser.parse_args().simulations
    table = []
    for name, prior in PRIORS.items():
        for rows, features in SHAPES:
            values = uniformity(prior, rows, features, simulations)
            adjusted = min(values.min() * len(values), 1)
            table.append((name, rows, features, len(values), values.min(), adjusted))
    columns = ["Prior", "Rows", "Features", "Quantities", "Smallest p", "After Bonferroni"]
    print(pd.DataFrame(table, columns=columns).to_markdown(index=False, floatfmt=".3f"))


if __name__ == "__main__":
    main()
