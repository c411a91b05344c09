"""A pair: how the effect of one column changes with another."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from demur.arrays import Floats
from demur.design.corners import Corners, steps
from demur.design.pools import PAIRS
from demur.design.screening import Pilot
from demur.design.term import Form, Term, Training, look_up
from demur.errors import DemurError
from demur.priors import Block, Prior
from demur.tables.codes import Code, CodedRows
from demur.tables.spelling import find

MOST_FOUND = 8
STEP_HEIGHT = 1.7  # A corner then has a standard deviation of about 1, as a named pair has.
MOST_SCREENED_COLUMNS, MOST_SCREENED_LEVELS = 30, 8
MOST_WEIGHTS = 400


def contrasts(code: Code) -> Floats:
    """Centred scores at a column's points, (points, k): its ranks, or a flag for each level."""
    scores = code.ranks[:, None] if code.ordered or code.is_flag else np.eye(len(code.points))
    scores = scores - code.shares @ scores
    return scores / np.sqrt((code.shares @ scores**2).sum() + 1e-12)


@dataclass(frozen=True, eq=False)
class Pair(Term):
    """A weight for each product of a score in ``first`` and one in ``second``: the columns'
    `contrasts` if the pair was named, and a step in each if it was found."""

    first: Floats
    second: Floats

    order, noun = 40, "joint effect"

    @classmethod
    def propose(cls, form: Form, training: Training, earlier: list[Term]) -> list[Pair]:
        """Those that were named, and with curves any that the residuals clearly call for."""
        codes = {code.name: code for code in training.codes}
        named = [(codes[find(a, codes)], codes[find(b, codes)]) for a, b in form.interactions]
        if any(a is b for a, b in named):
            raise DemurError("An interaction takes two different columns.")
        distinct = {frozenset((a.name, b.name)): (a, b) for a, b in reversed(named)}
        pairs = [Pair((a, b), contrasts(a), contrasts(b)) for a, b in reversed(distinct.values())]
        for pair in pairs:
            if len(pair.names) > MOST_WEIGHTS:
                raise DemurError(
                    f"{pair.columns[0]!r} and {pair.columns[1]!r} have too many levels between "
                    "them for an interaction. Merge some levels, or leave the pair out."
                )
        return pairs + (_screen(form, training, earlier, pairs) if form.curves else [])

    @property
    def names(self) -> list[str]:
        sides = (
            [f"{code.name} = {level}" for level in code.labels] if len(table.T) > 1 else [code.name]
            for code, table in zip(self.codes, (self.first, self.second), strict=True)
        )
        return [f"{a} × {b}" for a, b in product(*sides)]

    def factors(self, cases: CodedRows) -> list[Floats]:
        first = look_up(self.codes[0], self.first, cases)
        second = look_up(self.codes[1], self.second, cases)
        return [first.repeat(second.shape[1], axis=1), np.tile(second, first.shape[1])]

    def priors(self, form: Form) -> list[Prior | Block]:
        return [Block(PAIRS, (1.0,) * len(self.names))]


def _screen(form: Form, training: Training, earlier: list[Term], named: list[Pair]) -> list[Pair]:
    """Corners that are likelier to be there than not, each given the pairs before it."""
    codes = [
        code
        for code in training.codes
        if form.is_flexible(code)
        and not code.is_site
        and (code.ordered or len(code.points) <= MOST_SCREENED_LEVELS)
        and steps(code).size
    ]
    if len(codes) < 2:
        return []
    found: list[Pair] = []
    pilot = Pilot.of([*earlier, *named], form, training)
    strengths = pilot.strengths()
    codes.sort(key=lambda code: -strengths[code.name,])
    corners = Corners.of(codes[:MOST_SCREENED_COLUMNS], training)
    places = {code.name: at for at, code in enumerate(training.codes)}
    while len(found) < MOST_FOUND:
        if found:
            pilot = Pilot.of([*earlier, *named, *found], form, training, pilot)
        support, *sides = corners.strongest(pilot)
        # The prior odds of a first corner are 1 to 2. Each that is found makes another likelier.
        if support + np.log((1 + len(found)) ** 2 / 2) < 0:
            break
        (a, first), (b, second) = sorted(sides, key=lambda side: places[side[0].name])
        found.append(Pair((a, b), STEP_HEIGHT * first, STEP_HEIGHT * second))
    return found
