"""Learning a column's code from its training cells, each of which stands for ``weights`` cases."""

import math
from bisect import bisect_right
from typing import Any

import numpy as np

from demur.arrays import Floats
from demur.tables.cells import Levels
from demur.tables.checks.question import SHARED
from demur.tables.codes import LevelCode, NumberCode, digest, nearest
from demur.tables.readings import Reading
from demur.tables.spelling import NO, YES

KNOT_SHARES = np.array([0, 2.5, 6, 12, 20, 30, 40, 50, 60, 70, 80, 88, 94, 97.5, 100]) / 100
WILD_GAP = 10


def _round(value: float, within: float, towards: float = 0) -> float:
    """A round number no further off than ``within``; with ``towards``, on that side of it."""
    if not 1e-300 < within < 1e300 or abs(value) > 1e13 * within:
        return value
    decimals = -math.floor(math.log10(within))
    step = max(size for size in (1, 2, 5) if size <= 1.001 * within * 10.0**decimals)
    steps = round(value * 10.0**decimals / step, 9)
    whole = math.ceil(steps) if towards > 0 else math.floor(steps) if towards else round(steps)
    return round(whole * step / 10.0**decimals, decimals) + 0.0


def _tame_rows(distances: Floats, counts: Floats) -> int:
    """How many of the rising ``distances`` from the median come before a few wild ones."""
    gaps = np.flatnonzero((distances[1:] > WILD_GAP * distances[:-1]) & (distances[:-1] > 0)) + 1
    few = max(0.05 * float(counts.sum()), 1)
    return next((at for at in gaps.tolist() if counts[at:].sum() <= few and at > 3), len(distances))


def _knots(distinct: Floats, counts: Floats) -> list[float]:
    """About fifteen quantiles. A value that very many rows share takes only its part of them."""
    if len(distinct) > len(KNOT_SHARES):
        passed = np.cumsum(np.minimum(counts, counts.sum() / 10))
        chosen = np.unique(passed.searchsorted(KNOT_SHARES * passed[-1]))
        distinct, counts = distinct[chosen], counts[chosen]
    values, knots = distinct.tolist(), []
    gaps = [math.inf, *np.diff(distinct).tolist(), math.inf]
    for at, value in enumerate(values):
        inwards = (at == 0) - (at == len(values) - 1)
        within = min(gaps[at : at + 2]) / 2.001
        knots.append(value if counts[at] >= SHARED else _round(value, within, inwards))
    return sorted(set(knots))


def _limits(distinct: Floats, median: float, rows: float, reach: float) -> tuple[float, float]:
    """Past these a value is far out: ``reach`` times as far from the median as any that training
    had on that side, and a whole range beyond it. A skewed column so has more room in its tail."""
    low, high = distinct.item(0), distinct.item(-1)
    if low == high or distinct.tolist()[:3] == [0, 1]:
        return low, high
    floor = min(median - reach * (median - low), 2 * low - high)
    ceiling = max(median + reach * (high - median), 2 * high - low)
    if low >= 0 and rows >= 30:
        # An amount is judged by its ratio too. A small count, though, may well fall to zero.
        is_amount = low > 0 and (low >= 5 or low % 1 > 0)
        floor = max(floor, low * min(1 / reach, low / median) if is_amount else 0.0)
    return _round(floor, (low - floor) / 8), _round(ceiling, (ceiling - high) / 8)


def learn_numbers(reading: Reading, values: Floats, weights: Floats | None, of: int) -> NumberCode:
    """The code of a column of floats, in which NaN is a blank. It is one ``of`` so many."""
    counts: Any  # Whole numbers, unless there are weights.
    if weights is None:
        distinct, counts = np.unique(values, return_counts=True)
    else:
        distinct, places = np.unique(values, return_inverse=True)
        counts = np.bincount(places, weights)
    filled = ~np.isnan(distinct)
    blanks, distinct, counts = counts[~filled].sum().item(), distinct[filled], counts[filled]
    if not len(distinct):
        return NumberCode(reading, blanks, [0], 0.0, [0.0], [0.0, 0.0], 0.0, 0.0)
    passed = np.cumsum(counts)
    rows = passed.item(-1)
    places = passed[:-1].searchsorted([(rows - 1) // 2, rows // 2, rows / 4, rows * 0.75], "right")
    below, above, lower, upper = distinct[places].tolist()
    median, middle = (below + above) / 2, bisect_right(distinct, below)
    first = middle - _tame_rows(median - distinct[:middle][::-1], counts[:middle][::-1])
    tame = slice(first, middle + _tame_rows(distinct[middle:] - median, counts[middle:]))
    knots = _knots(distinct[tame], counts[tame])
    # The more columns there are, the likelier it is that one of a case's is far out by chance.
    floor, ceiling = _limits(distinct[tame], median, rows, reach=3 * max(1, of / 20) ** 0.5)
    return NumberCode(
        reading,
        blanks,
        np.bincount(nearest(np.array(knots), distinct), counts, len(knots)).tolist(),
        median,
        knots,
        [_round(value, (upper - lower) / 10) for value in (lower, upper)],
        floor if reading.low is None else reading.low,
        ceiling if reading.high is None else reading.high,
    )


def may_be_named(level: str, rows: float) -> bool:
    """Whether a level, as it is compared, describes no one: enough rows share it, or it is a no
    or a yes."""
    return rows >= SHARED or level in YES | NO


def learn_levels(
    reading: Reading, seen: Levels, weights: Floats | None, most: int, site: bool
) -> LevelCode | None:
    """The code of a category with at ``most`` so many named levels; None if none is common."""
    blanks, *counts = np.bincount(seen.codes + 1, weights, len(seen.keys) + 1).tolist()
    if reading.order:
        by_key = dict(zip(seen.keys, counts, strict=True))
        counts = [by_key.get(reading.key(level), 0) for level in reading.order]
        median = np.cumsum(counts)[:-1].searchsorted(sum(counts) // 2, "right").item()
        return LevelCode(reading, blanks, counts, median, [*reading.order], []) if by_key else None
    by_size = sorted(np.flatnonzero(counts).tolist(), key=lambda at: -counts[at])
    common = [at for at in by_size[:most] if may_be_named(seen.keys[at], counts[at])]
    if not common:
        return None
    # "No" reads best as the reference, even where it is the rarer answer.
    reference = next((at for at in common if seen.keys[at] in NO), common[0])
    order, rare = [reference, *sorted(set(common) - {reference})], set(by_size) - set(common)
    return LevelCode(
        reading,
        blanks,
        [counts[at] for at in order] + [sum(counts[at] for at in rare)] * bool(rare) + [0] * site,
        order.index(common[0]),
        [seen.labels[at] for at in order],
        sorted(digest(seen.keys[at]) for at in rare),
        site,
    )
