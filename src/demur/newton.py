"""Climbing to one peak of a posterior, by Newton's method."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from demur.arrays import Floats
from demur.errors import ConvergenceError
from demur.likelihood import Likelihood
from demur.priors import FLAT, LAPLACE, SCALE_DF, STUDENT_T, WeightPrior

NEWTON_STEPS = 500
SCALE_STEPS = 200  # Scales that still creep after so many lie on a ridge, all of it as good.
NOT_FOUND = "The posterior's peak was not found. Use a narrower prior."


@dataclass(frozen=True)
class Mode:
    """A peak, and the normal approximation there.

    Weights and scales have no joint peak, so the ``weights`` are those at a marginal mode of the
    logarithms of ``scales`` (pools,) and ``tails`` (blocks,). ``stiffness`` is the prior's part of
    the diagonal of ``precision``, and ``variances`` the diagonal of its inverse. ``log_mass`` is
    Laplace's estimate, up to a constant that all of one posterior's peaks share.
    """

    weights: Floats
    scales: Floats
    tails: Floats
    precision: Floats
    stiffness: Floats
    variances: Floats
    log_mass: float


def climb(
    likelihood: Likelihood,
    prior: WeightPrior,
    weights: Floats,
    scales: Floats,
    tails: Floats,
    tolerance: float,
) -> Mode:
    """From that start to within ``tolerance`` sds of a peak, with any Laplace kink rounded off."""
    log_likelihood, fresh = likelihood.log_likelihood(weights), True
    for number in range(NEWTON_STEPS):
        if fresh:
            root = likelihood.information_root(weights)
            information = None if is_wide(root) else root.T @ root
            # A wide table's products are dear, and a rough peak needs only single precision.
            root = root.astype(np.float32) if is_wide(root) and tolerance > 0.1 else root
            fitted_at = weights
        given = prior.given(scales, tails)
        penalty, stiffness = rounded_penalty(given, weights)
        gradient = likelihood.gradient(weights) - stiffness * (weights - prior.location)
        step, variances, log_determinant = _solve(root, information, stiffness, gradient)
        promised = gradient @ step
        # Halve the step until it climbs. The slack is for rounding, once the peak is reached.
        floor = (log_likelihood - penalty) * (1 + 1e-12)
        for _ in range(50):
            log_likelihood = likelihood.log_likelihood(weights + step)
            penalty = rounded_penalty(given, weights + step)[0]
            if log_likelihood - penalty >= floor:
                break
            step = step / 2
        weights, change, following = weights + step, 0.0, (scales, tails)
        if prior.pools and number < SCALE_STEPS:
            following = _next_scales(
                prior, scales, tails, weights**2 * stiffness, variances * stiffness
            )
            change = np.abs(np.log(prior.sds(*following) / given.scale)).max()
        if promised < tolerance**2 and change < tolerance / 10 + 1e-6:
            precision = (_squared(root) if information is None else information) + np.diag(
                stiffness
            )
            precision.flat[:: len(precision) + 1] *= 1 + 1e-13
            mass = log_likelihood - penalty - log_determinant / 2 - np.log(given.scale).sum()
            mass += _log_scale_mass(prior, scales, tails, variances * stiffness)
            return Mode(weights, scales, tails, precision, stiffness, variances, float(mass))
        scales, tails = following
        # The curvature is the dear part, and hardly changes until some row's log-odds do.
        fresh = np.abs(likelihood.design @ (weights - fitted_at)).max() > tolerance / 2
    raise ConvergenceError(NOT_FOUND)


def first_scales(likelihood: Likelihood, prior: WeightPrior) -> Floats:
    """Where a first climb starts: scales so small that the data only begin to outweigh them."""
    design, greatest = likelihood.design, np.zeros(len(prior.pools))
    information = np.einsum("i,ij,ij->j", likelihood.trials / 4, design, design)
    np.maximum.at(greatest, prior.block_pool, by_block(prior, information * prior.scale**2))
    return np.minimum(prior.pool_scales, (greatest + 1) ** -0.5)


def is_wide(root: Floats) -> bool:
    """Whether it is quicker to work in the space of the rows."""
    return root.shape[1] > 1.3 * len(root) + 50


def _squared(root: Floats) -> Floats:
    root = root.astype(float, copy=False)
    return root.T @ root


def _solve(
    root: Floats, information: Floats | None, stiffness: Floats, gradient: Floats
) -> tuple[Floats, Floats, float]:
    """Newton's step, the variances, and the logarithm of the precision's determinant."""
    # Woodbury's identity subtracts from the prior's variance, so that must not be vast.
    vast = np.finfo(root.dtype).eps ** -0.5
    if information is None and np.vecdot(root.T, root.T) @ (
        1 / stiffness.clip(1e-300)
    ) < vast * len(root):
        sds, gradient = (stiffness**-0.5).astype(root.dtype), gradient.astype(root.dtype)
        scaled = root * sds
        inverse, log_determinant = _inverse_root(scaled @ scaled.T, 1.0)
        seen = get_blas_funcs("trmm", [root])(
            1.0, inverse, scaled.T, side=1, lower=1, trans_a=1, overwrite_b=1
        )
        step = sds * (sds * gradient - seen @ (sds * gradient @ seen))
        variances = (1 - np.vecdot(seen, seen)) / stiffness
        return step, variances, log_determinant + np.log(stiffness).sum()
    information = _squared(root) if information is None else information.copy()
    inverse, log_determinant = _inverse_root(information, stiffness)
    return inverse @ gradient @ inverse, np.vecdot(inverse.T, inverse.T), log_determinant


def _inverse_root(matrix: Floats, diagonal: Floats | float) -> tuple[Floats, float]:
    """The inverse of the Cholesky factor of their sum, and that sum's log determinant."""
    matrix.flat[:: len(matrix) + 1] = (np.diagonal(matrix) + diagonal) * (
        1 + 1e-13
    )  # For rounding.
    factorise, invert = get_lapack_funcs(("potrf", "trtri"), [matrix])
    lower, failed = factorise(matrix.T, lower=True, overwrite_a=True)
    if failed:
        raise ConvergenceError(NOT_FOUND)
    return invert(lower, lower=True)[0], 2 * np.log(np.diagonal(lower)).sum()


def rounded_penalty(prior: WeightPrior, weights: Floats) -> tuple[float, Floats]:
    """Minus the log prior, and the curvature of the parabola that touches it from above.

    Laplace's ``abs(r)`` becomes ``hypot(r, 2)``: the same tails, and at its centre the curvature
    of the normal distribution with the same variance.
    """
    square = ((weights - prior.location) / prior.scale) ** 2
    penalty, stiffness = square / 2, np.ones_like(square)
    if (chosen := prior.family == LAPLACE).any():
        penalty[chosen] = np.sqrt(square[chosen] + 4)
        stiffness[chosen] = 1 / penalty[chosen]
    if (chosen := prior.family == STUDENT_T).any():
        df = prior.df[chosen]
        penalty[chosen] = (df + 1) / 2 * np.log1p(square[chosen] / df)
        stiffness[chosen] = (df + 1) / (df + square[chosen])
    held = prior.family != FLAT
    return float(penalty @ held), held * stiffness / prior.scale**2


def by_block(prior: WeightPrior, values: Floats) -> Floats:
    """The sum of ``values`` (weights,) over each block: (blocks,)."""
    return np.bincount(prior.block + 1, values, len(prior.block_pool) + 1)[1:]


def _next_scales(
    prior: WeightPrior, scales: Floats, tails: Floats, squares: Floats, variances: Floats
) -> tuple[Floats, Floats]:
    """MacKay's fixed-point step towards the peak of their logarithms, the weights integrated out.

    The weights' ``squares`` and ``variances`` are in units of their prior variances.
    """
    squares, determined = by_block(prior, squares), by_block(prior, 1 - variances).clip(0)
    pull = (SCALE_DF + 1) * scales**2 / (SCALE_DF * prior.pool_scales**2 + scales**2)
    growth = np.bincount(prior.block_pool, squares) + 1
    growth = growth / (np.bincount(prior.block_pool, determined) + pull)
    squares, df = squares * tails / growth[prior.block_pool], prior.block_df
    return scales * np.sqrt(growth), (1 + squares / df) / (1 + determined / df)


def _log_scale_mass(prior: WeightPrior, scales: Floats, tails: Floats, variances: Floats) -> float:
    """The log prior of the log scales and log tail factors, plus the log width of their peak."""
    df, information = prior.block_df, by_block(prior, (1 - variances) ** 2)
    heavy = np.isfinite(df)
    of_tails = df[heavy] * (np.log(tails) + 1 / tails)[heavy] + np.log(df + information)[heavy]
    pooled = np.bincount(prior.block_pool, information / (1 + tails * information / df))
    relative = (scales / prior.pool_scales) ** 2 / SCALE_DF
    of_scales = (SCALE_DF + 1) * np.log1p(relative) + np.log((pooled + 0.75) / scales**2)
    return -(of_tails.sum() + of_scales.sum()) / 2
