"""A curve: what a number does beyond its line, as a few waves along its ranks."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from demur.arrays import Floats
from demur.design.pools import CURVES
from demur.design.screening import Pilot, beyond_chance
from demur.design.term import Form, Term, Training, look_up
from demur.priors import Block, Prior
from demur.tables.codes import CodedRows

WAVES = 5
MOST_CURVES = 12


def waves(line: Term) -> Floats:
    """``cos(k pi u) / k^1.5`` at each knot, whose mid-rank is u, less what the line can do."""
    code, heights = line.codes[0], line.tables()[0][:-1, 0]
    k = np.arange(1, min(WAVES, int(np.count_nonzero(code.counts)) - 1) + 1)
    whole = np.cos(np.pi * k * code.ranks[:, None]) / k**1.5
    centred = heights - code.shares @ heights
    centred /= np.ptp(centred)
    direction = centred / np.sqrt(code.shares @ centred**2)
    whole -= code.shares @ whole
    return whole - np.outer(direction, (code.shares * direction) @ whole)


@dataclass(frozen=True, eq=False)
class Curve(Term):
    """A weight for each wave. ``heights`` is the basis at the knots: (knots, waves).

    The faster a wave, the smaller it is, so one prior for all of them prefers smooth curves.
    """

    heights: Floats

    order, noun = 30, "curve"

    @classmethod
    def propose(cls, form: Form, training: Training, earlier: list[Term]) -> list[Self]:
        """Among many numbers: those that clearly bend, and then those with the steepest lines."""
        firsts = {term.columns[0]: term for term in reversed(earlier)}
        lines = [
            firsts[code.name]
            for code in training.codes
            if form.is_flexible(code) and code.ordered and np.count_nonzero(code.counts) > 2
        ]
        curves = [cls(line.codes, waves(line)) for line in lines]
        if len(curves) <= MOST_CURVES:
            return curves
        pilot, ones = Pilot.of(earlier, form, training), np.ones((len(training.trials), 1))
        strengths = pilot.strengths()
        slope = np.array([strengths[line.columns] for line in lines])
        bend = np.array([abs(pilot.scores(c.basis(training.cases), ones)).max() for c in curves])
        clear = bend * (bend > beyond_chance(0.2 / WAVES / len(curves)))
        return [curves[at] for at in sorted(np.lexsort((-slope, -clear))[:MOST_CURVES])]

    @property
    def names(self) -> list[str]:
        return [f"{self.columns[0]}, wave {k + 1}" for k in range(self.heights.shape[1])]

    def factors(self, cases: CodedRows) -> list[Floats]:
        return [look_up(self.codes[0], self.heights, cases)]

    def priors(self, form: Form) -> list[Prior | Block]:
        return [Block(CURVES, (1.0,) * len(self.names))]
