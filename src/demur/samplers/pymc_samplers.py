"""The same posterior in PyMC, sampled by its NUTS or its Metropolis."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from demur.arrays import Booleans
from demur.newton import Mode
from demur.priors import FLAT, LAPLACE, NORMAL, SCALE_DF, SHRUNK, STUDENT_T, WeightPrior
from demur.samplers.convergence import checked
from demur.samplers.mode import find_peaks
from demur.samplers.posterior import Posterior, Sample

CHAINS = 4
TUNE = 1000
MOST_LEFT_TO_PRIOR = (0.1, 0.3)  # Of a centred weight's precision: with a tail factor, and without.


def build_model(
    posterior: Posterior,
    reported: Callable[[pt.TensorVariable], pt.TensorVariable] = lambda weights: weights,
) -> pm.Model:
    """Started at its peak, with the ``reported`` ``weights`` and each pool's ``scale``."""
    prior, likelihood = posterior.prior, posterior.likelihood
    mode = find_peaks(posterior, tolerance=0.1)[0]
    with pm.Model() as model:
        weights = pt.zeros(len(prior.family))
        for family in np.unique(prior.family):
            chosen = np.flatnonzero(prior.family == family)
            place = {"mu": prior.location[chosen], "initval": mode.weights[chosen]}
            if family == FLAT:
                part = pm.Flat("flat", shape=len(chosen), initval=mode.weights[chosen])
            elif family == NORMAL:
                part = pm.Normal("normal", sigma=prior.scale[chosen], **place)
            elif family == LAPLACE:
                part = pm.Laplace("laplace", b=prior.scale[chosen], **place)
            elif family == STUDENT_T:
                part = pm.StudentT("student", prior.df[chosen], sigma=prior.scale[chosen], **place)
            elif family == SHRUNK:
                part = _shrunk_weights(posterior, mode)
            weights = weights[chosen].set(part)
        pm.Deterministic("weights", reported(weights))
        log_odds = pt.dot(likelihood.design, weights)
        each_row = likelihood.events * log_odds - likelihood.trials * pt.softplus(log_odds)
        pm.Potential("log_likelihood", each_row.sum())
    return model


def _shrunk_weights(posterior: Posterior, mode: Mode) -> pt.TensorVariable:
    """Centred where the data decide a block, and non-centred where its prior does."""
    prior = posterior.prior
    block, start = prior.block[prior.shrunk], mode.weights[prior.shrunk]
    scales = pm.HalfStudentT("scale", nu=SCALE_DF, sigma=prior.pool_scales, initval=mode.scales)
    sds, heavy = scales[prior.block_pool], np.flatnonzero(np.isfinite(prior.block_df))
    if len(heavy):
        half = prior.block_df[heavy] / 2
        tails = pm.InverseGamma("tail", half, half, initval=mode.tails[heavy])
        sds = sds[heavy].set(sds[heavy] * pt.sqrt(tails))
    sds = sds[block] * prior.scale[prior.shrunk]
    at_peak = prior.sds(mode.scales, mode.tails)[prior.shrunk]
    centred = decided(prior, mode)
    weights = pt.zeros(len(start))
    if len(chosen := np.flatnonzero(centred)):
        weights = weights[chosen].set(pm.Normal("shrunk", 0, sds[chosen], initval=start[chosen]))
    if len(chosen := np.flatnonzero(~centred)):
        multiples = pm.Normal("multiple", shape=len(chosen), initval=(start / at_peak)[chosen])
        weights = weights[chosen].set(sds[chosen] * multiples)
    return weights


def decided(prior: WeightPrior, mode: Mode) -> Booleans:
    """Which of the pooled weights the data decide, so that NUTS does best with them centred."""
    block, left_to_prior = (
        prior.block[prior.shrunk],
        (mode.variances * mode.stiffness)[prior.shrunk],
    )
    heavy = np.isfinite(prior.block_df)[block]
    # Blocks with no tail factor have only their pool's scale to follow, and go together.
    group = np.where(heavy, len(prior.pools) + block, prior.block_pool[block])
    share = np.bincount(group, left_to_prior)[group] / np.bincount(group)[group]
    return share < np.where(heavy, *MOST_LEFT_TO_PRIOR)


def sample_nuts(posterior: Posterior, rng: np.random.Generator, draws: int | None = None) -> Sample:
    """Four chains of NUTS: ``draws`` each, or else 1,000 and, if those fall short, 5,000."""
    model = build_model(posterior)
    for length, acceptance in [(draws, 0.9)] if draws else [(1000, 0.9), (5000, 0.98)]:
        result = _run(model, rng, "nuts", length, target_accept=acceptance, nuts_sampler="pymc")
        # Divergences mark a region that the chains could not enter, which R-hat cannot see.
        if result.diagnostics.converged and result.diagnostics.details["divergences"] < 4:
            break
    return result


def sample_metropolis(
    posterior: Posterior, rng: np.random.Generator, draws: int | None = None
) -> Sample:
    """Four chains that move one weight at a time: ``draws`` each, or else 4,000, then 16,000."""
    model = build_model(posterior)
    step = pm.Metropolis(model=model, scaling=0.3)
    for length in [draws] if draws else [4000, 16000]:
        result = _run(model, rng, "metropolis", length, step=step)
        if result.diagnostics.converged:
            break
    return result


def _run(
    model: pm.Model, rng: np.random.Generator, sampler: str, draws: int, **options: object
) -> Sample:
    with _quiet():
        trace = pm.sample(
            draws,
            tune=min(TUNE, draws),
            chains=CHAINS,
            cores=1,
            model=model,
            random_seed=int(rng.integers(2**31)),
            progressbar=False,
            compute_convergence_checks=False,
            **options,
        )
    weights = trace.posterior["weights"].to_numpy()
    if weights.shape[:2] != (CHAINS, draws):
        raise KeyboardInterrupt  # PyMC swallows it, and returns whatever it has.
    scales = trace.posterior["scale"].to_numpy() if "scale" in trace.posterior else weights[..., :0]
    divergences = int(np.sum(trace.sample_stats.get("diverging", 0)))
    return checked(weights, scales, sampler, divergences=divergences)


@contextmanager
def _quiet() -> Iterator[None]:
    """PyMC's running commentary, and the overflows of rejected proposals, tell a user nothing."""
    logger = logging.getLogger("pymc")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            yield
    finally:
        logger.setLevel(level)
