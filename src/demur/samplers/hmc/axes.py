"""Axes along which the weights can follow their prior sds, one axis at a time."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
import scipy.sparse

from demur.arrays import Floats, Integers
from demur.newton import Mode
from demur.samplers.hmc.kernel import Axes
from demur.samplers.posterior import Posterior

MOST_COUPLINGS = 30_000
MOST_DENSE = 100  # With more weights, a basis that mostly reorders them is kept sparse.


@dataclass(frozen=True)
class Basis:
    """After ``moves`` (axis,) along the axes, the weights are ``origin + matrix @ moves``.

    Where one prior holds more weights than there are rows, the axes cover only the ``row_space``,
    (pooled weight, row) in units of that prior. In the null space the posterior is the prior.
    """

    origin: Floats
    matrix: Floats
    row_space: Floats | None


def make_axes(posterior: Posterior, mode: Mode, sd: Integers, fixed_sd: int) -> tuple[Axes, Basis]:
    """``sd`` says which sd each weight's pooled normal prior has; it is -1 for other priors."""
    pooled, fixed = np.flatnonzero(sd >= 0), np.flatnonzero(sd < 0)
    units, precision = mode.stiffness[pooled] ** -0.5, mode.precision
    # Weights with fixed priors are integrated out: they follow the rest, on axes of their own.
    own = np.linalg.cholesky(precision[np.ix_(fixed, fixed)]).T
    shared = np.linalg.solve(own.T, precision[np.ix_(fixed, pooled)] * units)
    marginal = precision[np.ix_(pooled, pooled)] * units * units[:, None] - shared.T @ shared
    place, row_space = mode.weights[pooled] / units, None
    coupling: Floats
    if len(np.unique(sd[pooled])) == 1:
        if len(pooled) > len(posterior.likelihood.design):
            row_space = np.linalg.qr((posterior.likelihood.design[:, pooled] * units).T).Q
        turn, share, peak = _principal(marginal, place, row_space)
        axis_sd, coupling = sd[pooled][: len(share)], np.zeros((0, len(share)))
    else:
        order, share, coupling = _pivoted(marginal)
        turn, axis_sd = np.diag(np.sqrt(share))[order.argsort()], sd[pooled][order]
        peak = place[order] / np.sqrt(share)
    size, inverse = len(share), np.linalg.inv(own)
    matrix = np.zeros((len(sd), size + len(fixed)))
    matrix[pooled, :size] = units[:, None] * turn
    matrix[fixed] = np.hstack([-inverse @ (shared @ turn), inverse])

    peak = np.append(peak, own @ mode.weights[fixed] + shared @ place)
    share, coupling = (
        np.append(share, 0 * fixed),
        np.hstack([coupling, np.zeros((len(coupling), len(fixed)))]),
    )
    data = (1 - share - mode.stiffness[fixed] @ matrix[fixed] ** 2).clip(0)
    pull = data * peak
    pull[: len(coupling)] += coupling @ peak
    numbers = np.stack([peak, share, data, pull], axis=1, dtype=np.float32)
    axis_sd = np.append(axis_sd, np.full(len(fixed), fixed_sd))
    axes = Axes(numbers, axis_sd, coupling.astype(np.float32, order="C"))
    if len(coupling) and len(matrix) > MOST_DENSE:
        matrix = scipy.sparse.csr_array(matrix)
    return axes, Basis(
        mode.weights, matrix, None if row_space is None else row_space.astype(np.float32)
    )


def _principal(
    precision: Floats, place: Floats, row_space: Floats | None
) -> tuple[Floats, Floats, Floats]:
    """The principal axes, the prior's share of each one's precision, and ``place`` along them.

    Weights with one sd can be rotated without changing their prior, and then need no coupling.
    """
    if row_space is not None:
        precision, place = row_space.T @ precision @ row_space, place @ row_space
    share, turn = scipy.linalg.eigh(np.eye(len(place)), precision, check_finite=False)
    # An eigenvector's sign is arbitrary; fixing it gives one seed one result everywhere.
    turn *= np.copysign(1, np.cos(np.arange(len(turn))) @ turn)
    peak = np.linalg.solve(turn, place)
    return turn if row_space is None else row_space @ turn, share.clip(0, 1), peak


def _pivoted(precision: Floats) -> tuple[Integers, Floats, Floats]:
    """The weights' order, the prior's share of each one's precision, and their coupling.

    A pivoted Cholesky factor puts the best determined first. Each is then normal given the later
    ones, with the earlier ones integrated out. Past the first few, the coupling is dropped.
    """
    if not len(precision):
        return np.zeros(0, int), np.zeros(0), np.zeros((0, 0))
    factor, order, _, _ = scipy.linalg.lapack.dpstrf(precision, tol=0)
    first = np.triu(factor[: max(MOST_COUPLINGS // len(precision), 16)])
    coupling = np.triu(first, k=1)
    pivots = (np.diagonal(precision)[order - 1] - (coupling**2).sum(axis=0)).clip(1)
    return order - 1, 1 / pivots, coupling / np.sqrt(pivots)
