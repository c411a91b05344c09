"""Choosing the few rows that steer the chains.

The Metropolis test needs every row's loss, but the way to the point that it tests can be found by
any gradient. Over the posterior, most rows' losses are all but parabolas, and any number of those
add up to one matrix. So the gradient comes from a weighted sample of the rows, the roughest the
likeliest, and a parabola that makes up the difference at the peak. A poor sample costs only speed.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from demur.arrays import Floats
from demur.samplers.hmc.kernel import Rows, Sketch

BLOCK_ROWS = 240  # With over 250, the kernel's product for a block could overflow.
FEWEST_ROWS = 128  # Fewer would save nothing beside the other costs of a gradient.
TOLERANCE = 0.2  # This costs two or three points of acceptance.


class Cases(NamedTuple):
    """The rows in float32. After a move from the peak, the log-odds are offset + design @ move."""

    design: Floats  # (row, weight)
    offset: Floats  # (row,), as are the rest
    events: Floats
    trials: Floats


def make_sketch(cases: Cases, tolerance: float, moves: Floats | None = None) -> Sketch:
    """A sketch that suits some ``moves`` (draw, weight) from the peak, or standard normal ones."""
    design, offset, events, trials = cases
    chance = _chances(cases, tolerance, moves)
    # Dealt out along the rows, so that the sample has the size and the mix that were asked for.
    steers = np.diff(np.cumulative_sum(chance, include_initial=True).round()) > 0
    emphasis = np.divide(1, chance, np.zeros_like(offset), where=steers)
    risk, lacking = expit(offset), 1 - emphasis
    curvature = np.zeros((design.shape[1],) * 2, np.float32)
    if not steers.all():
        curvature = design.T * (lacking * trials * risk * (1 - risk)) @ design
    simple = ~steers & (trials == 1)
    order = np.append(np.flatnonzero(simple), np.flatnonzero(~steers & ~simple))
    others = Rows(*(_blocked(part[order]) for part in cases))
    return Sketch(
        Rows(*(_blocked(part[steers]) for part in cases)),
        _blocked(emphasis[steers]),
        others,
        int(simple.sum()) // max(others.offset.shape[1], 1),
        (lacking * (trials * risk - events)) @ design,
        curvature,
    )


def _roughness(cases: Cases, moves: Floats | None) -> Floats:
    """About how far each row's loss strays from a parabola.

    That is the greatest curvature that its log-odds reach, times the cube of their spread. The
    power falls as the spread outgrows the bend in the sigmoid, beyond which the loss is straight.
    """
    if moves is None:
        spread = np.linalg.norm(cases.design, axis=1)
        towards_zero = 2 * spread
    else:
        shifts = moves.astype(np.float32) @ cases.design.T
        spread = np.sqrt(np.einsum("ij,ij->j", shifts, shifts) / len(shifts))
        farthest = np.where(cases.offset < 0, shifts.max(axis=0), -shifts.min(axis=0))
        towards_zero = 1.2 * farthest.clip(0)
    doubt = expit(np.minimum(towards_zero - np.abs(cases.offset), 0), dtype=float)
    cube = spread * spread.clip(max=3) * spread.clip(max=1)
    return cases.trials * doubt * (1 - doubt) * cube + 1e-30


def _chances(cases: Cases, tolerance: float, moves: Floats | None) -> Floats:
    """Each row's chance of steering, in the smallest sample that is within the tolerance."""
    rows = len(cases.offset)
    if rows < 2.5 * FEWEST_ROWS:
        return np.ones(rows)
    roughness = _roughness(cases, moves)
    total = roughness.sum()
    for size in FEWEST_ROWS * 1.3 ** np.arange(30):
        chance = np.minimum(roughness * (size / total), 1)
        if chance.sum() > 0.6 * rows:
            break
        # The variance of such a sample's estimate of the total roughness.
        if roughness @ (1 - chance) * total / size < tolerance:
            return chance
    return np.ones(rows)


def _blocked(values: Floats) -> Floats:
    """In blocks of one length, a multiple of that of the processor's vectors."""
    blocks = -(-len(values) // BLOCK_ROWS)
    length = 16 * -(-len(values) // (16 * max(blocks, 1)))
    padded = np.zeros((blocks * length, *values.shape[1:]), np.float32)
    padded[: len(values)] = values
    return padded.reshape(blocks, length, *values.shape[1:])
