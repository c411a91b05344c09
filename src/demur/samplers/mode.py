"""The peaks of a posterior: every one that has real mass, and the MAP estimate."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from demur.arrays import Floats
from demur.newton import Mode, by_block, climb, first_scales, is_wide, rounded_penalty
from demur.priors import FLAT, LAPLACE
from demur.samplers.posterior import Posterior

NEGLIGIBLE = 9.0  # A peak whose log mass is so far below the greatest is left out.
MOST_CLIMBS = 12
GROWTHS = np.geomspace(2, 1e12, 60)[:, None]  # Of all the prior variances together.


def find_mode(posterior: Posterior) -> Mode:
    """The MAP estimate at the heaviest peak; under a flat prior, the MLE. L1's zeros are exact."""
    return sharpened(posterior, find_peaks(posterior, tolerance=1e-7)[0])


def find_peaks(posterior: Posterior, tolerance: float) -> list[Mode]:
    """The peaks of the scales' marginal posterior, heaviest first, to within ``tolerance`` sds.

    A small scale can hide a signal that only large weights express, such as the difference between
    two nearly equal columns. So the first climb starts from small scales, and from each peak
    further ones start wherever the data pull much harder than its prior allows.
    """
    likelihood, prior = posterior.likelihood, posterior.prior
    start = (
        np.zeros(len(prior.scale)),
        first_scales(likelihood, prior),
        np.ones(len(prior.block_pool)),
    )
    peaks, climbs = [climb(likelihood, prior, *start, tolerance)], 1
    for peak in peaks if prior.pools else ():  # The list grows as it is read.
        for weights in _starts(posterior, peak):
            if (climbs := climbs + 1) > MOST_CLIMBS:
                break
            found = climb(
                likelihood, prior, weights, *_scales_for(posterior, peak, weights), tolerance
            )
            if all(_differ(posterior, found, known) for known in peaks):
                peaks.append(found)
    peaks.sort(key=lambda peak: -peak.log_mass)
    return [peak for peak in peaks if peak.log_mass > peaks[0].log_mass - NEGLIGIBLE]


def masses(peaks: list[Mode]) -> Floats:
    """Each peak's share of the posterior, by Laplace's method."""
    return softmax([peak.log_mass for peak in peaks])


def _differ(posterior: Posterior, one: Mode, other: Mode) -> bool:
    first, second = (posterior.prior.sds(peak.scales, peak.tails) for peak in (one, other))
    return bool(np.abs(np.log(first / second)).max() > 1)


def _starts(posterior: Posterior, peak: Mode) -> Iterator[Floats]:
    """Weights near other peaks, as the quadratic fit at this one foresees them."""
    likelihood, prior = posterior.likelihood, posterior.prior
    sds = np.maximum(peak.stiffness, 1e-6 * np.diagonal(peak.precision)) ** -0.5
    information = (peak.precision - np.diag(peak.stiffness)) * sds * sds[:, None]
    gradient = sds * likelihood.gradient(peak.weights)
    if is_wide(likelihood.design):
        root = likelihood.information_root(peak.weights) * sds
        values, axes = np.linalg.eigh(root @ root.T)
        axes = root.T @ axes / np.sqrt(values.clip(1e-10))
    else:
        values, axes = np.linalg.eigh(information)
    values, axes = values[values > 1e-10], axes[:, values > 1e-10]
    scores, place = gradient @ axes, (peak.weights - prior.location) / sds @ axes

    # The marginal likelihood as all the variances grow together, which has a closed form.
    pull, grown = scores + values * place, 1 + GROWTHS * values
    evidence = (pull**2 * GROWTHS / grown - np.log(grown)).sum(axis=1) / 2
    rising = np.diff(evidence) > 0
    for top in np.flatnonzero(rising[:-1] & ~rising[1:]) + 1:
        if evidence[top] > evidence[0] - NEGLIGIBLE:
            yield peak.weights + sds * (axes @ (pull * GROWTHS[top] / grown[top] - place))
    if np.isinf(prior.block_df).all():
        return
    # A tail factor can free one direction alone: score tests along each axis, and on each column
    # less its closest twin, since in a wide table their difference is no principal axis.
    yield from (
        peak.weights + sds * axes[:, at] * scores[at] / values[at]
        for at in _surprising(scores, values)
    )
    if len(sds) > len(likelihood.design) / 2:
        own = np.diagonal(information) + 1e-12
        twin = (information**2 / own - np.diag(own)).argmax(axis=1)
        slope = information[np.arange(len(own)), twin] / own[twin]
        scores, left = gradient - slope * gradient[twin], own - slope**2 * own[twin] + 1e-10
        for at in _surprising(scores * (left < 0.2 * own), left)[:1]:
            weights = peak.weights.copy()
            weights[[at, twin[at]]] += sds[[at, twin[at]]] * [1, -slope[at]] * scores[at] / left[at]
            yield weights


def _surprising(scores: Floats, information: Floats) -> list[int]:
    """The strongest few score tests, of those that chance would seldom give."""
    tests = scores**2 / information
    return [at for at in np.argsort(-tests)[:3] if tests[at] > 8 + 2 * np.log(len(tests))]


def _scales_for(posterior: Posterior, peak: Mode, weights: Floats) -> tuple[Floats, Floats]:
    """Scales and tail factors that are large enough to allow ``weights``."""
    prior = posterior.prior
    squares, sizes = (
        by_block(prior, (weights / prior.scale) ** 2),
        by_block(prior, 1.0 * prior.shrunk),
    )
    mean = np.bincount(prior.block_pool, squares) / np.bincount(prior.block_pool, sizes)
    scales = np.maximum(peak.scales, np.sqrt(mean))
    tails = squares / sizes / scales[prior.block_pool] ** 2
    return scales, np.where(np.isfinite(prior.block_df), tails.clip(1), 1.0)


def sharpened(posterior: Posterior, rounded: Mode) -> Mode:
    """At the exact L1 peak: each weight is a difference of two parts that may not go below zero."""
    if LAPLACE not in posterior.prior.family:
        return rounded
    from scipy.optimize import Bounds, minimize

    prior = posterior.prior.given(rounded.scales, rounded.tails)
    kinked = prior.family == LAPLACE
    smooth = replace(prior, family=np.where(kinked, FLAT, prior.family))
    units = 1 / np.sqrt(np.diagonal(rounded.precision))
    price = np.tile(kinked * units / prior.scale, 2)

    def joined(parts: Floats) -> Floats:
        return prior.location + units * np.subtract(*np.split(parts, 2))

    def loss(parts: Floats) -> tuple[float, Floats]:
        weights = joined(parts)
        penalty, stiffness = rounded_penalty(smooth, weights)
        value = penalty - posterior.likelihood.log_likelihood(weights) + price @ parts
        pull = stiffness * (weights - prior.location) - posterior.likelihood.gradient(weights)
        return float(value), np.concatenate([units * pull, -units * pull]) + price

    start = (rounded.weights - prior.location) / units
    parts = np.maximum(np.concatenate([start, -start]), 0)
    options = {"ftol": 0, "gtol": 1e-7, "maxcor": 30}
    result = minimize(loss, parts, jac=True, bounds=Bounds(0), method="L-BFGS-B", options=options)
    return replace(rounded, weights=joined(result.x))
