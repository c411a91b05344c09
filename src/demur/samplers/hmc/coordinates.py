"""Coordinates in which the posterior is close to a standard normal.

Three changes of variable lead from a chain's position x to the weights w. None of them has to be
right, since the Metropolis test sees the true density; a poor one costs only speed.

1. ``(z, u) = centre + x @ axes``, learnt in the warm-up. Only `Shrinkage` has a u: bent to give
   it one long tail, it becomes ``delta = log(t / t at the peak)``.
2. ``v = mean(t) + spread(t) * z``: what v would be, given t, if the likelihood were normal. The
   weights follow t, so that t moves freely and needs no pass over the data of its own.
3. ``w = basis @ v``. The basis turns the precision at the peak into the identity and the
   *pooled* prior's part of it into a diagonal, which is why step 2 goes axis by axis. The pooled
   prior is that of the shrunk weights or, where there are none, of the normal ones centred on 0.

With more features than rows, or collinear ones, some axes are *unseen*: no row's log-odds changes
along them. They follow the pooled prior exactly, so they are drawn from it and need no chain.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy.linalg

from demur.arrays import Booleans, Floats
from demur.priors import NORMAL
from demur.samplers.hmc.kernel import BINOMIAL, Frame, Funnel, Sketch, Terms, unfold
from demur.samplers.hmc.sketch import TOLERANCE, Cases, make_sketch
from demur.samplers.mode import Mode, rounded_mode
from demur.samplers.posterior import Posterior

# Rounding is multiplied by the number of cases that a row stands for. Up to this many, float32
# keeps the log density within about 0.001 on a million rows.
MOST_TRIALS = 256


@dataclass(frozen=True)
class Coordinates:
    """A posterior as the kernel takes it, and the way back to weights."""

    sketch: Sketch
    terms: Terms
    funnel: Funnel
    frame: Frame
    mode: Mode
    basis: Floats
    unseen: Floats
    cases: Cases

    @classmethod
    def at_peak(cls, posterior: Posterior) -> "Coordinates":
        """The first guess, from the curvature at the peak."""
        mode, prior = rounded_mode(posterior, tolerance=0.5), posterior.prior
        pooled = prior.shrunk if mode.scale else (prior.family == NORMAL) & (prior.location == 0)
        pooled_precision = np.diag(pooled / (mode.scale or prior.scale) ** 2)
        share, basis = scipy.linalg.eigh(pooled_precision, mode.precision)
        # An eigenvector's sign is arbitrary; fixing it gives one seed one result everywhere.
        basis *= np.copysign(1, np.cos(np.arange(len(basis))) @ basis)
        peak, seen = np.linalg.solve(basis, mode.weights), _seen(posterior, pooled, share, basis)
        share, axes = share[seen].clip(0, 1), np.ones(seen.sum())
        shrunk = int(prior.shrunk.sum() - (~seen).sum()) if mode.scale else 0
        if shrunk:
            # Each axis that the data decide adds about 2 to the precision of log t.
            decided = max(((1 - share) ** 2).sum() - (len(share) - shrunk), 0)
            axes = np.append(axes, 1 / np.sqrt(2 * decided + 1.5))
        scale = (mode.scale or 1.0) / prior.shared_scale
        cases, terms = _pack(posterior, ~pooled, mode.weights, basis[:, seen])
        others = (terms.design[terms.family == NORMAL] ** 2).sum(axis=0)
        data_share = (1 - share - others).clip(0)
        funnel = Funnel(peak[seen], share, data_share, 0.0, (0.0, 1.0, 0.0), shrunk, scale)
        frame = Frame(np.zeros_like(axes), np.diag(axes).astype(np.float32))
        bases = basis[:, seen], basis[:, ~seen]
        return cls(make_sketch(cases, TOLERANCE), terms, funnel, frame, mode, *bases, cases)

    @property
    def log_scale_spread(self) -> float:
        """About how far log t ranges, as a standard deviation; 0 where there is no t."""
        return float(np.linalg.norm(self.frame.axes[:, -1])) if self.funnel.shrunk else 0.0

    def points(self, positions: Floats) -> Floats:
        """(z, u), one row for each of ``positions``, of shape (..., axis)."""
        points = positions.reshape(-1, positions.shape[-1]) @ self.frame.axes.astype(float)
        points += self.frame.centre
        return points

    def weights(self, positions: Floats, rng: np.random.Generator) -> tuple[Floats, Floats | None]:
        """The weights (..., weight) and the scale (...) that ``positions`` stand for."""
        moves, _, deltas = unfold(self.funnel, self.points(positions))
        weights, growth = moves @ self.basis.T, np.exp(deltas)
        weights += self.mode.weights
        if self.unseen.size:
            noise = rng.standard_normal((len(weights), self.unseen.shape[1]))
            weights += (growth[:, None] * noise) @ self.unseen.T
        shape, scale = positions.shape[:-1], self.mode.scale
        return weights.reshape(*shape, -1), None if scale is None else scale * growth.reshape(shape)

    def resketched(self, positions: Floats, tolerance: float) -> "Coordinates":
        """With a sketch for where the last two sweeps of ``positions`` went."""
        if not self.sketch.others.design.size:
            return self
        moves, _, _ = unfold(self.funnel, self.points(positions[-2:]))
        return replace(self, sketch=make_sketch(self.cases, tolerance, moves))

    def reframed(self, centre: Floats, axes: Floats) -> "Coordinates":
        """The coordinates x' in which the present x is ``centre + x' @ axes``."""
        frame = Frame(self.points(centre)[0], (axes @ self.frame.axes).astype(np.float32))
        return replace(self, frame=frame)


def _seen(posterior: Posterior, pooled: Booleans, share: Floats, basis: Floats) -> Booleans:
    """Which axes change anything besides the pooled prior."""
    # The first such axis stays in the chains regardless, so that t always has one to go with.
    suspects = np.flatnonzero(share > 1 - 1e-6)[1:]
    seen = np.ones(len(share), bool)
    own = basis[~pooled][:, suspects] / posterior.prior.scale[~pooled, None]
    effects = np.vstack([posterior.likelihood.design @ basis[:, suspects], own])
    seen[suspects] = np.abs(effects).max(axis=0) > 1e-8
    return seen


def _pack(posterior: Posterior, own: Booleans, peak: Floats, basis: Floats) -> tuple[Cases, Terms]:
    """Every term of the density as a function of the move from the peak.

    Such moves are of order one whatever the features' units, so float32 loses nothing to
    cancellation.
    """
    likelihood, prior = posterior.likelihood, posterior.prior
    heavy = likelihood.trials > MOST_TRIALS
    offset = likelihood.design @ peak
    counts = np.column_stack([likelihood.events, likelihood.trials])
    terms = Terms(
        np.vstack([(basis / prior.scale[:, None])[own], likelihood.design[heavy] @ basis]),
        np.append(((peak - prior.location) / prior.scale)[own], offset[heavy]),
        np.append(prior.family[own], np.full(heavy.sum(), BINOMIAL)),
        np.vstack([np.column_stack([prior.df, prior.df])[own], counts[heavy]]),
    )
    counts[heavy] = 0
    parts = (likelihood.design @ basis, offset, *counts.T)
    return Cases(*(part.astype(np.float32) for part in parts)), terms
