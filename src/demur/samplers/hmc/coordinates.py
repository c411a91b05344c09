"""Coordinates in which the posterior is close to a standard normal.

Four changes of variable lead from a chain's position x to the weights. None of them has to be
right, since the Metropolis test sees the true density; a poor one costs only speed.

1. The frame, an affine map learnt in the warm-up, gives z for each axis and u for each learned sd.
   A pool's scale is such an sd, and so is the scale times the root of a block's tail factor.
2. Each u is bent to give it one long tail, and becomes ``delta = log(sd / its reference)``.
3. Axis by axis, ``move = mean + spread * z``, with the mean and spread that the axis would have if
   the likelihood were normal, given the sds and the later axes. This partial non-centring lets the
   weights follow the sds, which then move freely and need no pass over the data of their own.
4. The moves are along `axes`, and start from the peak.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from demur.arrays import Booleans, Floats, Integers
from demur.newton import Mode, climb
from demur.priors import NORMAL, WeightPrior
from demur.samplers.hmc.axes import Basis, make_axes
from demur.samplers.hmc.kernel import BINOMIAL, Frame, Rows, Sds, Target, Terms
from demur.samplers.hmc.sketch import make_sketch, whole
from demur.samplers.hmc.vectors import CHAINS
from demur.samplers.posterior import Posterior

# Rounding is multiplied by the number of cases that a row stands for. Up to this many, float32
# keeps the log density within about 0.001 on a million rows.
MOST_TRIALS = 256


@dataclass(frozen=True)
class Coordinates:
    """A posterior as the kernel takes it, and the way back to weights.

    A *state* holds the moves, then the deltas, and last a zero: the delta of a fixed sd.
    ``peaks`` is (row, peak).
    """

    target: Target
    mode: Mode
    basis: Basis
    sd: Integers
    peaks: Floats

    @classmethod
    def around(cls, posterior: Posterior, peaks: list[Mode]) -> Coordinates:
        """The first guess, from the curvature at the peak, or at a reference that covers all."""
        prior, mode = posterior.prior, peaks[0] if len(peaks) == 1 else _covering(posterior, peaks)
        sds, sd, widths = _learned_sds(posterior, mode)
        if not prior.pools:  # Normal priors about zero can then be treated as one fixed pool.
            sd = np.where((prior.family == NORMAL) & (prior.location == 0), 0, -1)
        axes, basis = make_axes(posterior, mode, sd, len(widths))
        sds = sds._replace(
            axes=np.bincount(axes.sd, minlength=len(widths)).astype(np.float32)[: len(widths)]
        )
        widths = np.append(np.ones(len(axes.sd)), widths).astype(np.float32)
        frame = Frame(np.zeros_like(widths), widths)
        rows, terms = _pack(posterior, sd < 0, basis)
        target = Target(whole(rows), terms, axes, sds, frame)
        states = np.zeros((len(widths) + 1, len(peaks)), np.float32)
        if len(peaks) > 1:
            shifts = np.array([peak.weights - mode.weights for peak in peaks]).T
            dual = basis.matrix.T @ mode.precision
            logs = np.array([_log_sds(prior, peak) - _log_sds(prior, mode) for peak in peaks]).T
            states[:-1] = np.vstack([np.linalg.solve(dual @ basis.matrix, dual @ shifts), logs])
        return cls(target, mode, basis, sd, states)

    @property
    def size(self) -> int:
        """The number of axes. The rows of a position or a state past these are the sds'."""
        return len(self.target.axes.sd)

    def changed(self, **parts: Any) -> Coordinates:
        """With other parts in the ``target``."""
        return replace(self, target=self.target._replace(**parts))

    def resketched(self, states: Floats, tolerance: float) -> Coordinates:
        """With a sketch that suits ``states``, of shape (sweep, row, chain)."""
        moves = np.hstack([*states[:, : self.size]])
        return self.changed(sketch=make_sketch(self.target.sketch.rows, tolerance, moves))

    def draws(self, states: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """The weights and the scales, (chain, draw, ...), of ``states`` (sweep, row, chain)."""
        sweeps, pools = len(states), len(self.mode.scales)
        states = states[:, : self.size + pools].transpose(1, 2, 0).reshape(self.size + pools, -1)
        weights, growth = self.basis.matrix @ states[: self.size], np.exp(states[self.size :])
        weights += self.basis.origin[:, None]
        if (row_space := self.basis.row_space) is not None:
            noise = rng.standard_normal((len(row_space), states.shape[1]), np.float32)
            noise -= row_space @ (row_space.T @ noise)
            noise *= self.mode.stiffness[self.sd >= 0, None] ** -0.5
            weights[self.sd >= 0] += noise * growth if pools else noise
        parts = weights, self.mode.scales[:, None] * growth
        drawn, scales = (part.T.reshape(CHAINS, sweeps, len(part)) for part in parts)
        return drawn, scales

    def own_deltas(self, states: Floats) -> Floats:
        """The deltas (sd, draw) of ``states`` (row, draw), less the part that follows a pool's."""
        sds, deltas = self.target.sds, states[self.size :]
        return deltas[:-1] - sds.follow[:, None] * deltas[sds.parent]


def _log_sds(prior: WeightPrior, mode: Mode) -> Floats:
    blocks = mode.scales[prior.block_pool] * np.sqrt(mode.tails)
    return np.log(np.append(mode.scales, blocks[np.isfinite(prior.block_df)]))


def _covering(posterior: Posterior, peaks: list[Mode]) -> Mode:
    """The mode where each sd is the largest of any peak's. Smaller ones are easy to follow."""
    prior, scales = posterior.prior, np.array([peak.scales for peak in peaks]).max(axis=0)
    variances = np.max([peak.scales[prior.block_pool] ** 2 * peak.tails for peak in peaks], axis=0)
    tails = variances / scales[prior.block_pool] ** 2
    known = prior.given(scales, tails)
    mode = climb(
        posterior.likelihood, known, peaks[0].weights, scales[:0], tails[:0], tolerance=0.5
    )
    return replace(mode, scales=scales, tails=tails)


def _learned_sds(posterior: Posterior, mode: Mode) -> tuple[Sds, Integers, Floats]:
    """The sds, which of them each weight has (-1 if none), and about how far each u ranges."""
    prior, pools = posterior.prior, len(posterior.prior.pools)
    heavy = np.isfinite(prior.block_df)
    df, tails, parents = prior.block_df[heavy], mode.tails[heavy], prior.block_pool[heavy]
    of_block = np.where(heavy, pools + heavy.cumsum() - 1, prior.block_pool)
    sd, count = np.append(of_block, -1)[prior.block], pools + len(df)
    # Each weight that the data decide adds about 2 to the precision of its log sd.
    decided = (1 - mode.variances * mode.stiffness) * mode.weights**2 * mode.stiffness
    information = 2 * np.bincount(sd[sd >= 0], decided[sd >= 0].clip(0), count).astype(float)
    follow = 2 * df / (2 * df + tails * information[pools:])
    information[:pools] += 1.5 + np.bincount(parents, follow * information[pools:], pools)
    information[pools:] += 1.5 * df / tails
    widths, nothing = information**-0.5, np.zeros(count)
    numbers = (
        np.append(nothing[:pools], df),
        np.append((mode.scales / prior.pool_scales) ** 2, 1 / tails),
        nothing,
        np.append(nothing[:pools], follow),
        nothing,
        widths,
        np.append(nothing[:pools], 0.6 * follow / np.sqrt(df)),
        nothing,
    )
    sds = Sds(np.append(np.full(pools, count), parents), *np.array(numbers, np.float32))
    return sds, sd, widths


def _pack(posterior: Posterior, fixed: Booleans, basis: Basis) -> tuple[Rows, Terms]:
    """Every term of the density as a function of the moves.

    They are of order one whatever the features' units, so float32 loses nothing to cancellation.
    """
    likelihood, prior = posterior.likelihood, posterior.prior
    heavy = likelihood.trials > MOST_TRIALS
    design, offset = likelihood.design @ basis.matrix, likelihood.design @ basis.origin
    counts = np.column_stack([likelihood.events, likelihood.trials])
    chosen = np.arange(len(fixed)) == np.flatnonzero(fixed)[:, None]
    terms = Terms(
        np.vstack([chosen / prior.scale @ basis.matrix, design[heavy]]).astype(np.float32, "C"),
        np.append(((basis.origin - prior.location) / prior.scale)[fixed], offset[heavy]),
        np.append(prior.family[fixed], np.full(heavy.sum(), BINOMIAL)),
        np.vstack([np.column_stack([prior.df, prior.df])[fixed], counts[heavy]]),
    )
    counts[heavy] = 0
    return Rows(
        *(part.astype(np.float32, order="C") for part in (design, offset, *counts.T, offset))
    ), terms
