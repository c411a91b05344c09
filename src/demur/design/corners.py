"""Screening for pairs: a *corner* is where two columns are both past some point, or at some level.

Joint effects are mostly of that kind, as when a drug harms only the old at a high dose.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from demur.arrays import Floats, Integers
from demur.design.screening import Pilot
from demur.design.term import Training, look_up
from demur.tables.codes import Code

FEWEST_ROWS = 3  # On each side of a step.
# Pairs of steps whose evidence is worked out. The longer a table, the surer its score tests are.
FEWEST_LISTED, MOST_LISTED, LISTED_TIMES_ROWS = 6, 24, 120_000
EFFECT_SD = 3.0  # In log-odds, of a corner that is there.

type Side = tuple[Code, Floats]  # A column, and a step at its points: (points, 1).


def steps(code: Code) -> Floats:
    """Scores from 0 to 1 at a column's points, (points, k): for a number, a rise from each knot to
    the next, and its rank; for a category, a flag for each level."""
    points = len(code.points)
    scores = np.tri(points, points - 1, -1) if code.ordered or code.is_flag else np.eye(points)
    if code.ordered and points > 3:
        scores = np.column_stack([scores, (code.ranks - code.ranks[0]) / np.ptp(code.ranks)])
    rows = code.counts @ scores
    return scores[:, np.minimum(rows, sum(code.counts) - rows) >= FEWEST_ROWS]


@dataclass(frozen=True)
class Corners:
    """Every step of some columns, as ``sides``, with its ``scores`` at the training rows.

    Attributes:
        owner: the position of each side's column.
        log_prior: (sides, sides), of each corner that two sides make, if there is one corner.
    """

    sides: list[Side]
    scores: Floats
    owner: Integers
    log_prior: Floats

    @classmethod
    def of(cls, codes: list[Code], training: Training) -> Self:
        """``codes`` come strongest first. Columns that matter alone are the likeliest to matter
        together, so the prior is shared in inverse proportion to their ranks."""
        tables = list(map(steps, codes))
        sizes, ranks = np.array([table.shape[1] for table in tables]), 1 + np.arange(len(codes))
        shares, ways = np.triu(1 / np.outer(ranks, ranks), 1), sizes * np.minimum(sizes, 2)
        owner, both = np.repeat(ranks - 1, sizes), list(zip(codes, tables, strict=True))
        with np.errstate(divide="ignore"):
            log_prior = np.log(shares / shares.sum() / np.outer(ways, ways))
        return cls(
            [(code, step[:, None]) for code, table in both for step in table.T],
            np.hstack(
                [look_up(code, table, training.cases) for code, table in both], dtype=np.float32
            ),
            owner,
            log_prior[np.ix_(owner, owner)],
        )

    def _shortlist(self, pilot: Pilot) -> Integers:
        """The pairs of sides that score tests favour: (2, pairs)."""
        scores = self.scores
        means = np.average(scores, axis=0, weights=pilot.errors(pilot.log_odds)[1])
        # A small corner shows best as it is. A large one is mostly its columns' own effects.
        rare = np.where(means > 0.5, 1 - scores, scores)
        centred = scores - means
        tests = [(rare, rare), (rare, 1 - rare), (centred, centred)]
        z2 = np.max([pilot.scores(*test) ** 2 for test in tests], axis=0)
        promise = (np.maximum(z2, z2.T) / 2 + self.log_prior).ravel()
        number = max(FEWEST_LISTED, LISTED_TIMES_ROWS // len(scores))
        number = min(number, MOST_LISTED, np.isfinite(promise).sum())
        return np.array(np.divmod(np.argpartition(-promise, number)[:number], len(z2)))

    def strongest(self, pilot: Pilot) -> tuple[float, Side, Side]:
        """The likeliest corner's log Bayes factor times its prior, and its sides.

        Where a side rises is unsure, so it is an average of steps, weighted by their evidence.
        """
        # Two steps make four corners, as each is turned up or down.
        sides = self._shortlist(pilot).repeat(4, axis=1)
        turns = np.tile(np.array([[0, 0, 1, 1], [0, 1, 0, 1]], np.int8), sides.shape[1] // 4)
        corners = np.abs(turns[..., None] - self.scores.T[sides]).prod(axis=0)
        support = pilot.evidence(corners, EFFECT_SD) + self.log_prior[*sides]
        kind, best = 2 * self.owner[sides] + turns, support.argmax()
        alike = (kind == kind[:, [best]]).all(axis=0)
        shares = np.exp(support[alike] - support[best])

        def side(which: int) -> Side:
            steps = [self.sides[at][1] for at in sides[which, alike]]
            rise = np.average(steps, axis=0, weights=shares)
            return self.sides[sides[which, best]][0], np.abs(turns[which, best] - rise)

        return support[best] + np.log(shares.sum()), side(0), side(1)
