"""The compiled core of `hmc`: the energy, its gradient, and the moves of all chains at once.

It is one file because Numba renews a cached function only when that function's own file changes.
`coordinates` explains the symbols.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import njit

from demur.arrays import Floats, Integers
from demur.priors import LAPLACE, NORMAL, SCALE_DF, STUDENT_T

BINOMIAL = -1  # The family of a precise term that is a row of data rather than a prior.

compiled = njit(
    cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "nsz"}
)
single = np.float32
ROOT_HALF = single(0.5**0.5)


def _polynomial(function: Callable[[Floats], Floats], degree: int) -> tuple[np.float32, ...]:
    """The coefficients of a Chebyshev fit between 0 and 1, lowest power first."""
    fit = np.polynomial.Chebyshev.interpolate(function, degree, [0, 1])
    return tuple(map(single, fit.convert(kind=np.polynomial.Polynomial).coef.round(9)))


# Both are as exact as a float32. Unlike calls to exp and log, polynomials compile to vector
# instructions; they are summed in pairs so that the processor can work on several terms at once.
EXP2 = _polynomial(np.exp2, 6)
LOG1P = _polynomial(lambda x: np.log1p(x) / x, 9)


class Rows(NamedTuple):
    """The data in float32, in blocks that fit the processor's cache; padding has no trials."""

    design: Floats  # (block, row, weight)
    offset: Floats  # (block, row): the log-odds at the peak
    events: Floats  # (block, row)
    trials: Floats  # (block, row)


class Sketch(NamedTuple):
    """Every row counts in the energy, but only some of them steer the chains."""

    steering: Rows
    emphasis: Floats  # (block, row): how many rows each of those stands for
    others: Rows
    simple: int  # how many of the others' blocks, from the first, have one trial in every row
    slope: Floats  # (weight,): what the steering rows' gradient lacks at the peak
    curvature: Floats  # (weight, weight): and what their curvature lacks there


class Terms(NamedTuple):
    """What needs float64: priors that are not pooled, and rows that stand for very many cases."""

    design: Floats  # (term, weight)
    offset: Floats  # (term,): at the peak, a prior's distance in scales, or a row's log-odds
    family: Integers  # (term,)
    counts: Floats  # (term, 2): a prior's degrees of freedom twice, or a row's events and trials


class Funnel(NamedTuple):
    """The pooled normal prior; and, under `Shrinkage`, how the weights follow its scale t."""

    peak: Floats  # (weight,)
    prior_share: Floats  # (weight,): how much of the precision at the peak is that prior's
    data_share: Floats  # (weight,): how much is the data's; other priors give the rest
    stretch: float  # from 0 to 1, how fast the data's own hold on the weights loosens as t grows
    bend: tuple[float, float, float]  # the middle, width and lean of delta's skewed distribution
    shrunk: int  # how many axes share t; with none, there is no coordinate for t
    scale: float  # t at the peak, over the scale of its prior


class Frame(NamedTuple):
    """A position x stands for the point ``centre + x @ axes``."""

    centre: Floats
    axes: Floats  # in float32


@compiled
def _decay(log_odds: np.float32) -> np.float32:
    """exp(-abs(log_odds)), as a power of two built from its bits times a polynomial."""
    power = single(-1.4426950408889634) * min(abs(log_odds), single(40))
    whole = np.floor(power)
    x, c = power - whole, EXP2
    x2 = x * x
    value = c[0] + c[1] * x + x2 * (c[2] + c[3] * x) + x2 * x2 * (c[4] + c[5] * x + c[6] * x2)
    return value * np.int32((np.int32(whole) + 127) << 23).view(np.float32)


@compiled
def _log1p(x: np.float32) -> np.float32:
    c, x2 = LOG1P, x * x
    low = c[0] + c[1] * x + x2 * (c[2] + c[3] * x)
    middle = c[4] + c[5] * x + x2 * (c[6] + c[7] * x)
    return x * (low + x2 * x2 * (middle + x2 * x2 * (c[8] + c[9] * x)))


@compiled
def _loss(log_odds: np.float32, events: np.float32, trials: np.float32) -> np.float32:
    wrong = trials - events if log_odds > 0 else events
    return trials * _log1p(_decay(log_odds)) + wrong * abs(log_odds)


@compiled
def _residual(log_odds: np.float32, events: np.float32, trials: np.float32) -> np.float32:
    decay = _decay(log_odds)
    return trials * (single(1) if log_odds > 0 else decay) / (single(1) + decay) - events


@compiled
def _steer(sketch: Sketch, moves: Floats, energy: Floats, with_energy: bool) -> Floats:
    """The sketch's gradient at ``moves`` from the peak. Adds its own rows' loss to ``energy``."""
    (chains, weights), (design, offset, events, trials) = moves.shape, sketch.steering
    moved, part = np.empty((chains, design.shape[1]), single), np.empty((chains, weights), single)
    gradient = np.zeros((chains, weights))
    if len(sketch.others.design):
        np.dot(moves, sketch.curvature, part)
        for chain in range(chains):
            for weight in range(weights):
                gradient[chain, weight] = sketch.slope[weight] + part[chain, weight]
    for block in range(len(design)):
        np.dot(moves, design[block].T, moved)
        for chain in range(chains):
            loss = single(0)
            # Two loops, because a test inside one would stop it from being vectorised.
            if with_energy:
                for row in range(design.shape[1]):
                    log_odds = moved[chain, row] + offset[block, row]
                    loss += _loss(log_odds, events[block, row], trials[block, row])
                    residual = _residual(log_odds, events[block, row], trials[block, row])
                    moved[chain, row] = sketch.emphasis[block, row] * residual
            else:
                for row in range(design.shape[1]):
                    log_odds = moved[chain, row] + offset[block, row]
                    residual = _residual(log_odds, events[block, row], trials[block, row])
                    moved[chain, row] = sketch.emphasis[block, row] * residual
            energy[chain] += loss
        np.dot(moved, design[block], part)
        for chain in range(chains):
            for weight in range(weights):
                gradient[chain, weight] += part[chain, weight]
    return gradient


@compiled
def _add_other_rows(sketch: Sketch, moves: Floats, energy: Floats) -> None:
    """Add to ``energy`` the loss of the rows that do not steer."""
    design, offset, events, trials = sketch.others
    moved = np.empty((len(moves), design.shape[1]), single)
    for block in range(len(design)):
        np.dot(moves, design[block].T, moved)
        for chain in range(len(moves)):
            loss, product = single(0), single(1)
            if block < sketch.simple:
                # One logarithm for the block. Each factor is centred on 1, or they would overflow.
                for row in range(design.shape[1]):
                    log_odds = moved[chain, row] + offset[block, row]
                    product *= ROOT_HALF + ROOT_HALF * _decay(log_odds)
                    loss += max(log_odds, single(0)) - events[block, row] * log_odds
            else:
                for row in range(design.shape[1]):
                    log_odds = moved[chain, row] + offset[block, row]
                    loss += _loss(log_odds, events[block, row], trials[block, row])
            energy[chain] += loss + np.log(product)


@compiled
def _terms_energy(terms: Terms, moves: Floats, energy: Floats) -> Floats:
    """The gradient of the precise terms. Adds their value to ``energy``."""
    slopes = moves @ terms.design.T
    for term in range(len(terms.family)):
        family, first, second = terms.family[term], terms.counts[term, 0], terms.counts[term, 1]
        for chain in range(len(moves)):
            at = slopes[chain, term] + terms.offset[term]
            if family == NORMAL:
                value, slope = at**2 / 2, at
            elif family == LAPLACE:
                value, slope = abs(at), np.sign(at)
            elif family == STUDENT_T:
                value = (first + 1) / 2 * np.log1p(at**2 / first)
                slope = (first + 1) * at / (first + at**2)
            elif family == BINOMIAL:
                value = second * np.logaddexp(0.0, at) - first * at
                slope = second / (1 + np.exp(-at)) - first
            else:
                value = slope = 0.0
            energy[chain] += value
            slopes[chain, term] = slope
    return slopes @ terms.design


@compiled
def _grips(stretch: float, delta: float) -> tuple[float, float]:
    """How t changes the root of the data's precision, and the prior's precision, from the peak."""
    tightness = np.exp(-2 * delta)
    return 1 / np.sqrt(1 - stretch + stretch / tightness), tightness


@compiled
def unfold(funnel: Funnel, points: Floats) -> tuple[Floats, Floats, Floats]:
    """For points (z, u): the moves v - peak, the spread of each v given t, and delta."""
    middle, width, lean = funnel.bend
    deltas = np.zeros(len(points))
    if not funnel.shrunk:
        return points, np.ones((0, 0)), deltas
    moves = np.empty((len(points), len(funnel.peak)))
    spreads = np.empty_like(moves)
    for chain in range(len(points)):
        u = points[chain, -1]
        deltas[chain] = u + lean * (np.sqrt((u - middle) ** 2 + width**2) - width)
        hold, tightness = _grips(funnel.stretch, deltas[chain])
        for weight in range(len(funnel.peak)):
            data, share = funnel.data_share[weight], funnel.prior_share[weight]
            spread = 1 / np.sqrt(data * hold**2 + share * tightness + (1 - share - data))
            peak = funnel.peak[weight]
            moves[chain, weight] = peak * (hold * spread**2 - 1) + spread * points[chain, weight]
            spreads[chain, weight] = spread
    return moves, spreads, deltas


@compiled
def _fold_gradient(
    funnel: Funnel,
    points: Floats,
    unfolded: tuple[Floats, Floats, Floats],
    pull: Floats,
    energy: Floats,
    with_energy: bool,
) -> Floats:
    """From the gradient ``pull`` in v to that in (z, u), with the priors on slopes and t."""
    (moves, spreads, deltas), (middle, width, lean) = unfolded, funnel.bend
    gradient = np.empty_like(points)
    for chain in range(len(points)):
        delta = deltas[chain]
        hold, tightness = _grips(funnel.stretch, delta)
        loosening = funnel.stretch * hold**2 / tightness
        square = funnel.scale**2 / tightness / SCALE_DF
        value = (funnel.shrunk - 1) * delta
        slope = funnel.shrunk - 1 + (SCALE_DF + 1) * square / (1 + square)
        for weight in range(len(funnel.peak)):
            share, spread = funnel.prior_share[weight], spreads[chain, weight]
            place = funnel.peak[weight] + moves[chain, weight]
            noise = spread * points[chain, weight]
            penalty = tightness * share * place
            force = pull[chain, weight] + penalty
            held = funnel.data_share[weight] * hold**2
            widening = (loosening * held + share * tightness) * spread**2
            drift = (place - noise) * (2 * widening - loosening) + noise * widening
            gradient[chain, weight] = force * spread
            value += penalty * place / 2
            slope += force * drift - penalty * place - widening
        radius = np.sqrt((points[chain, -1] - middle) ** 2 + width**2)
        volume = 1 + lean * (points[chain, -1] - middle) / radius
        gradient[chain, -1] = slope * volume - lean * width**2 / radius**3 / volume
        if not with_energy:
            continue
        for weight in range(len(funnel.peak)):
            volume *= spreads[chain, weight]
            if not 1e-100 < volume < 1e100:
                value, volume = value - np.log(volume), 1.0
        energy[chain] += value + (SCALE_DF + 1) / 2 * np.log1p(square) - np.log(volume)
    return gradient


@compiled
def potential(
    sketch: Sketch, terms: Terms, funnel: Funnel, frame: Frame, positions: Floats, with_energy: bool
) -> tuple[Floats, Floats]:
    """Minus the log posterior density of each position, if asked for, and the sketch's gradient."""
    points = (positions.astype(np.float32) @ frame.axes).astype(np.float64)
    for chain in range(len(points)):
        for axis in range(len(frame.centre)):
            points[chain, axis] += frame.centre[axis]
    unfolded = unfold(funnel, points)
    moves, energy = unfolded[0], np.zeros(len(points))
    narrow = moves.astype(single)
    gradient = _steer(sketch, narrow, energy, with_energy)
    if with_energy:
        _add_other_rows(sketch, narrow, energy)
    if len(terms.family):
        gradient += _terms_energy(terms, moves, energy)
    if funnel.shrunk:
        gradient = _fold_gradient(funnel, points, unfolded, gradient, energy, with_energy)
    else:
        for chain in range(len(points)):
            for weight in range(len(funnel.peak)):
                place = funnel.peak[weight] + moves[chain, weight]
                energy[chain] += funnel.prior_share[weight] * place**2 / 2
                gradient[chain, weight] += funnel.prior_share[weight] * place
    return energy, (gradient.astype(np.float32) @ frame.axes.T).astype(np.float64)


@compiled
def advance(
    sketch: Sketch,
    terms: Terms,
    funnel: Funnel,
    frame: Frame,
    start: Floats,
    momenta: Floats,
    steps: Integers,
    angles: Floats,
    allowances: Floats,
) -> tuple[Floats, Floats, Floats]:
    """Run each chain from ``start`` (chain, axis) for as many sweeps as ``steps`` has entries.

    A step is half a kick from whatever the standard normal leaves of the gradient, an exact
    rotation under that normal, and another half kick. A sweep is kept if its energy has risen by
    less than its allowance, an exponential variate: that is the Metropolis test.

    ``momenta`` is (sweep, chain, axis); ``angles``, per step, and ``allowances`` are
    (sweep, chain). Returns the positions and gradients after each sweep, and its rise in energy.
    """
    sweeps, chains, axes = momenta.shape
    positions, gradients = np.empty_like(momenta), np.empty_like(momenta)
    rises = np.empty((sweeps, chains))
    here = start.copy()
    # A literal True would have Numba compile `potential` a second time.
    energy, gradient = potential(sketch, terms, funnel, frame, here, sweeps > 0)
    for sweep in range(sweeps):
        there, momentum, angle = here.copy(), momenta[sweep].copy(), angles[sweep]
        cosine, sine = np.cos(angle), np.sin(angle)
        new_energy, new_gradient = energy, gradient
        for step in range(steps[sweep]):
            for chain in range(chains):
                kick = angle[chain] if step else angle[chain] / 2
                for axis in range(axes):
                    x = there[chain, axis]
                    p = momentum[chain, axis] - kick * (new_gradient[chain, axis] - x)
                    there[chain, axis] = cosine[chain] * x + sine[chain] * p
                    momentum[chain, axis] = cosine[chain] * p - sine[chain] * x
            last = step + 1 == steps[sweep]
            new_energy, new_gradient = potential(sketch, terms, funnel, frame, there, last)
        for chain in range(chains):
            rise = new_energy[chain] - energy[chain]
            for axis in range(axes):
                remainder = new_gradient[chain, axis] - there[chain, axis]
                p = momentum[chain, axis] - angle[chain] / 2 * remainder
                rise += (p**2 - momenta[sweep, chain, axis] ** 2) / 2
            rises[sweep, chain] = rise if np.isfinite(rise) else np.inf
            if rises[sweep, chain] < allowances[sweep, chain]:
                energy[chain] = new_energy[chain]
                for axis in range(axes):
                    here[chain, axis] = there[chain, axis]
                    gradient[chain, axis] = new_gradient[chain, axis]
            for axis in range(axes):
                positions[sweep, chain, axis] = here[chain, axis]
                gradients[sweep, chain, axis] = gradient[chain, axis]
    return positions, gradients, rises
