"""A fitted model as one short table for each column, which any language can look a case up in."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np

from demur.arrays import Floats
from demur.design.term import Term
from demur.model.fitted import FittedModel, effect_name
from demur.tables.codes import Code, Coded, CodedRows, NumberCode

DECIMALS = 4


def points_of(code: Code) -> Floats:
    """A column's levels, or its knots and the ends of its valid range."""
    ends = [code.floor, code.ceiling] if isinstance(code, NumberCode) else []
    return np.union1d(code.points, ends)


def factors_of(term: Term) -> list[Floats]:
    """For each of a term's columns, its factor at `points_of` and then at a blank."""
    grids = {}
    for code in term.codes:
        values = np.append(points_of(code), code.typical)
        grids[code.name] = Coded(values, np.arange(len(values)) == len(values) - 1)
    return term.factors(CodedRows(grids, rows=0))


def _look_up(code: Code, values: Floats, cases: CodedRows) -> Floats:
    """``values`` (points + 1, k) at each case: straight between points, and level past them."""
    coded, points = cases[code.name], points_of(code)
    found = np.reshape(
        [np.interp(coded.values, points, column) for column in values[:-1].T], (-1, len(cases))
    )
    return np.where(coded.blank[:, None], values[-1], found.T)


@dataclass(frozen=True, eq=False)
class Table:
    """What a column adds: a ``basis`` (points + 1, k), times draws of ``weights`` (draws, k).

    Attributes:
        average: the basis of an average case, from which the doubts are measured.
        partner: in a joint effect, the other column and its *scores*, which multiply the entries.
    """

    code: Code
    basis: Floats
    weights: Floats
    average: Floats
    partner: tuple[Code, Floats] | None = None

    @cached_property
    def covariance(self) -> Floats:
        """Of the weights."""
        departures = self.weights - self.weights.mean(axis=0)
        return departures.T @ departures / len(departures)

    def entries(self, overlaps: Floats) -> Floats:
        """At each point, and last at a blank: the effect, its doubt and each overlap."""
        centred = self.basis - self.average
        doubt = np.sqrt(np.vecdot(centred @ self.covariance, centred).clip(0))
        whole = [self.basis @ self.weights.mean(axis=0), doubt, centred @ overlaps]
        return np.column_stack(whole).round(DECIMALS) + 0.0

    def at(self, values: Floats, cases: CodedRows) -> Floats:
        """Each case's row of ``values`` (points + 1, m), times any score: (rows, m)."""
        found = _look_up(self.code, values, cases)
        if self.partner is None:
            return found
        return found * _look_up(self.partner[0], self.partner[1][:, None], cases)

    @property
    def name(self) -> str:
        """The column's, or the pair's."""
        return (
            effect_name((self.code.name, self.partner[0].name)) if self.partner else self.code.name
        )


@dataclass(frozen=True, eq=False)
class Effects:
    """A case's mean log-odds are the sum of its *effects*. Their variance is the sum of its
    squared *doubts*, if the columns' errors are independent; each *overlap* mends a way in which
    they are not. Its entries are summed, and the square is added or taken off, as its sign says.

    Attributes:
        intercept: its draws, which are the log-odds of a typical case.
        tables: each column's, and then those of joint effects.
        overlaps: shaped (weights, overlaps), for the intercept's weight and then the tables'.
    """

    intercept: Floats
    tables: list[Table]
    overlaps: Floats
    signs: Floats

    @classmethod
    def of(cls, model: FittedModel) -> Self:
        """The tables of a model whose terms have one column, or two; with no overlaps."""
        design, draws = model.design, model.draws
        intercept, tables = draws[:, 0].copy(), []
        for code in design.encoder.codes_:
            terms, points = design.effects.get((code.name,), []), points_of(code)
            parts = (factors_of(term)[0] for term, _ in terms)
            basis = np.hstack([np.empty((len(points) + 1, 0)), *parts])
            weights = np.hstack([draws[:, :0], *(draws[:, own] for _, own in terms)])
            typical = np.array([t for term, _ in terms for t in term.basis(model.typical_case)[0]])
            intercept += weights @ typical
            basis, average = basis - typical, 0 * typical
            if code.counts:
                average = code.grid_shares @ basis[[*points.searchsorted(code.points), -1]]
            tables.append(Table(code, basis, weights, average))
        for term, own in zip(design.terms, design.slices, strict=True):
            if len(term.codes) > 1:
                tables += _joint_tables(term, draws[:, own])
        size = 1 + sum(len(table.average) for table in tables)
        return cls(intercept, tables, np.empty((size, 0)), np.empty(0))

    def with_overlaps(self, stored: dict[str, Any]) -> Self:
        """With the ``overlaps`` and ``signs`` that a model file holds."""
        overlaps = np.reshape(stored["overlaps"], (len(stored["signs"]), len(self.overlaps))).T
        return replace(self, overlaps=overlaps, signs=np.array(stored["signs"]))

    def find_overlaps(self, cases: CodedRows, importance: Floats) -> tuple[Floats, Floats]:
        """All the overlaps, largest first, and their signs: the eigenvectors of the covariances
        between tables, as these cases see them."""
        bases = [table.at(table.basis - table.average, cases) for table in self.tables]
        shares = importance[:, None] / importance.sum()
        seen = np.linalg.qr(np.sqrt(shares) * np.hstack([shares**0, *bases]), mode="r").T
        weights = np.column_stack([self._average, *(table.weights for table in self.tables)])
        weights -= weights.mean(axis=0)
        between = np.linalg.multi_dot([weights.T / len(weights), weights, seen])
        between[0] -= self._average.var() * seen[0]
        for table, own in zip(self.tables, self._slices, strict=True):
            between[own] -= table.covariance @ seen[own]
        sizes, axes = np.linalg.eigh(seen.T @ between)
        kept = np.argsort(-np.abs(sizes))[: np.sum(np.abs(sizes) > 1e-9)]
        overlaps = between @ axes[:, kept] / np.sqrt(np.abs(sizes[kept]))
        return overlaps.T, np.sign(sizes[kept])

    @cached_property
    def _average(self) -> Floats:
        return self.intercept + sum(table.weights @ table.average for table in self.tables)

    @cached_property
    def _slices(self) -> list[slice]:
        edges = accumulate((len(table.average) for table in self.tables), initial=1)
        return [slice(start, stop) for start, stop in pairwise(edges)]

    @property
    def headings(self) -> list[str]:
        """Of each table's entries."""
        return ["effect", "doubt", *(f"overlap {n + 1}" for n in range(len(self.signs)))]

    @cached_property
    def start(self) -> Floats:
        """The intercept's entries, which every case has."""
        whole = [self.intercept.mean(), self._average.std(), *self.overlaps[0]]
        return np.round(whole, DECIMALS) + 0.0

    @cached_property
    def entries(self) -> dict[Table, Floats]:
        """Each table's: (points + 1, headings)."""
        pairs = zip(self.tables, self._slices, strict=True)
        return {table: table.entries(self.overlaps[own]) for table, own in pairs}

    def sums(self, cases: CodedRows) -> Floats:
        """The sum under each heading, the doubts being squared first: (rows, headings)."""
        powers = np.where(np.array(self.headings) == "doubt", 2, 1)
        each = (table.at(entries, cases) ** powers for table, entries in self.entries.items())
        return sum(each, start=self.start**powers)

    def totals(self, cases: CodedRows) -> tuple[Floats, Floats]:
        """Each case's mean log-odds, and their variance."""
        sums = self.sums(cases)
        return sums[:, 0], np.abs(sums[:, 1] + sums[:, 2:] ** 2 @ self.signs)


def _joint_tables(term: Term, weights: Floats) -> list[Table]:
    """As few as may be: the weights that share a factor on one side have one table."""
    factors = factors_of(term)
    shared = [np.unique(factor, axis=1, return_inverse=True) for factor in factors]
    side = int(shared[1][0].shape[1] < shared[0][0].shape[1])
    (distinct, owner), code, partner = shared[side], term.codes[1 - side], term.codes[side]
    tables = []
    for at, scores in enumerate(distinct.round(DECIMALS).T + 0.0):
        basis, own = factors[1 - side][:, owner == at], weights[:, owner == at]
        tables.append(Table(code, basis, own, 0 * basis[0], (partner, scores)))
    return tables
