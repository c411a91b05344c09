"""A fitted model: a design, and draws of its weights. All risks and effects come from here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from demur.arrays import Floats
from demur.design.design import Design
from demur.design.term import Term
from demur.errors import DemurError
from demur.model.risk import RiskSummary, log_odds_draws, mean_risk, summarise_risk
from demur.model.summaries import split_uncertainty, summarise_draws
from demur.tables.codes import Code, Coded, CodedRows, NumberCode
from demur.tables.spelling import find

BLOCK_CELLS = 4_000_000  # Of the design matrix, held at one time.
MOST_ROW_DRAWS = 500_000_000  # Four gigabytes of float64.
BLANK = "(blank)"


def effect_name(columns: tuple[str, ...]) -> str:
    """What the effect of a column, or of a pair, is called."""
    return " × ".join(columns)


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    """``draws`` has shape (draws, weights), in the order of ``design.names``.

    Wherever a method takes ``X``, that is a data frame or an array of cases, or their codes.
    """

    design: Design
    draws: Floats

    def risk(self, X: Any) -> Floats:
        """Each row's posterior mean risk: (rows,)."""
        return self._in_blocks(X, lambda matrix: mean_risk(self.draws, matrix))

    def risk_interval(self, X: Any, prob: float = 0.95, kind: str = "equal-tailed") -> RiskSummary:
        """Each row's ``mean`` risk, and the ``low`` and ``high`` ends of its credible interval."""
        parts = self._in_blocks(X, lambda rows: summarise_risk(self.draws, rows, prob, kind))
        return RiskSummary(*parts)

    def split_uncertainty(self, X: Any) -> pd.DataFrame:
        """Each row's uncertainty in bits: ``total``, ``aleatoric`` and ``epistemic``."""
        parts = self._in_blocks(X, lambda matrix: split_uncertainty(self.draws, matrix))
        return pd.DataFrame(parts.T, columns=["total", "aleatoric", "epistemic"])

    def log_odds(self, X: Any) -> Floats:
        """Each row's log-odds under each draw: (rows, draws)."""
        if (numbers := len(X) * len(self.draws)) > MOST_ROW_DRAWS:
            raise DemurError(
                f"Every draw of {len(X):,} rows would take {8e-9 * numbers:.0f} GB. "
                "Ask for fewer rows at a time."
            )
        return log_odds_draws(self.draws, self.design.transform(X))

    def _in_blocks(self, X: Any, compute: Callable[[Floats], Any]) -> Floats:
        """``compute`` on the design matrix, a block of rows at a time; rows are its last axis."""
        cases, step = self.design.encoder.read(X), BLOCK_CELLS // len(self.design.names)
        parts = (cases.part(start, start + step) for start in range(0, len(cases) or 1, step))
        return np.concatenate([compute(self.design.transform(part)) for part in parts], axis=-1)

    @cached_property
    def typical_case(self) -> CodedRows:
        """One row, with the median of each number and the commonest level of each category."""
        codes = self.design.encoder.codes_
        return CodedRows({code.name: _at(code.typical) for code in codes}, rows=1)

    def contributions(self, X: Any) -> tuple[float, pd.DataFrame]:
        """The mean log-odds of `typical_case`, and what each column or pair adds for each row."""
        weights, typical = self.draws.mean(axis=0), self.design.transform(self.typical_case)[0]

        def added(matrix: Floats) -> Floats:
            each = ((matrix - typical) * weights[1:]).T
            effects = np.zeros((len(self.design.effects), len(matrix)))
            for effect, terms in zip(effects, self.design.effects.values(), strict=True):
                for _, own in terms:
                    effect += sum(each[own.start - 1 : own.stop - 1])
            return effects

        names = list(map(effect_name, self.design.effects))
        base = float(weights[0] + typical @ weights[1:])
        return base, pd.DataFrame(self._in_blocks(X, added).T, columns=names)

    def _effect_draws(self, code: Code, at: Coded) -> Floats:
        """What a column adds to the log-odds at some values: (values, draws). A pair's part is
        averaged over its other column, as that was in training."""
        total = np.zeros((len(at.values), 1))
        for term, own in self.design.terms_of[code.name]:
            others = [other for other in term.codes if other is not code]
            cases = CodedRows({code.name: at} | {o.name: o.grid() for o in others}, len(at.values))
            factors = zip(term.codes, term.factors(cases), strict=True)
            basis = prod(f if its is code else its.grid_shares @ f for its, f in factors)
            total = total + basis @ self.draws[:, own].T
        return np.broadcast_to(total, (len(total), len(self.draws)))

    def effect(self, column: str, prob: float = 0.95) -> pd.DataFrame:
        """A column's effect on the log-odds, at each of its knots or levels, and at a blank if
        training had any. It is against the median of a number, or a category's reference level."""
        codes = {code.name: code for code in self.design.encoder.codes_}
        code = codes[find(column, codes)]
        draws = self._effect_draws(code, code.grid())
        draws = draws - self._effect_draws(code, _at(code.typical if code.ordered else 0))
        table = summarise_draws(draws, prob).set_axis([*code.labels, BLANK]).rename_axis(code.name)
        table.insert(0, "value", [*code.points, np.nan])
        table.insert(1, "rows", [*(code.counts or [np.nan] * len(code.points)), code.blanks])
        return table if code.blanks else table[:-1]

    def odds_ratios(self, prob: float = 0.95) -> pd.DataFrame:
        """The log-odds and the odds ratio of each step, indexed by its column, ``from`` and ``to``.

        A number goes from its lower quartile to its upper, and a category from its reference
        level to each other one. Where blanks have their own effect, a typical value goes to one.
        """
        steps, draws = [], [np.empty((0, len(self.draws)))]
        for code in self.design.encoder.codes_:
            if isinstance(code, NumberCode):
                ends = code.quartiles if len(set(code.quartiles)) == 2 else code.points[[0, -1]]
                values, labels = np.array(ends), [f"{end:.12g}" for end in ends]
                usual = f"{code.typical:.3g}"
            else:
                values, labels, usual = code.points, code.labels, code.labels[int(code.typical)]
            at_values = self._effect_draws(code, _at(*values))
            steps += [(code.name, labels[0], label) for label in labels[1:]]
            draws.append(at_values[1:] - at_values[0])
            if code.name in self.design.encoder.flagged_:
                filled_and_blank = Coded(np.full(2, code.typical), np.array([False, True]))
                steps.append((code.name, usual, BLANK))
                draws.append(np.diff(self._effect_draws(code, filled_and_blank), axis=0))
        index = pd.MultiIndex.from_tuples(steps, names=["column", "from", "to"])
        return summarise_draws(np.concatenate(draws), prob).set_axis(index)

    def importance(self, prob: float = 0.95) -> pd.DataFrame:
        """How far each column or pair moves the log-odds, as a standard deviation over cases like
        the training rows: its ``median``, ``low`` and ``high``. The most important come first."""
        if not all(code.counts for code in self.design.encoder.codes_):
            raise DemurError("A version 1 model file has no summary of its rows. Fit it again.")
        spreads = np.empty((len(self.design.effects), len(self.draws)))
        for spread, (columns, terms) in zip(spreads, self.design.effects.items(), strict=True):
            # As in `effect`, a column has its average part in each pair, and the pair has the rest.
            terms = terms if columns[1:] else self.design.terms_of[columns[0]]
            covariance = prod(
                _covariance(name, [term for term, _ in terms], columns) for name in columns
            )
            weights = np.hstack([self.draws[:, own] for _, own in terms])
            spread[:] = np.sqrt(np.vecdot(weights @ covariance, weights).clip(0))
        table = summarise_draws(spreads, prob)[["median", "low", "high"]]
        table.index = pd.Index(map(effect_name, self.design.effects), name="column")
        return table.sort_values("median", ascending=False, kind="stable")


def _covariance(column: str, terms: list[Term], columns: tuple[str, ...]) -> Floats:
    """Of the terms' factors in one column, with any not among ``columns`` at its average. A pair's
    columns are taken to vary independently."""
    tables = []
    for term in terms:
        sides = list(zip(term.codes, term.tables(), strict=True))
        ((shares, table),) = ((code.grid_shares, it) for code, it in sides if code.name == column)
        others = (code.grid_shares @ it for code, it in sides if code.name not in columns)
        tables.append(prod(others, start=table - shares @ table))
    centred = np.hstack(tables)
    return centred.T * shares @ centred


def _at(*values: float) -> Coded:
    return Coded(np.array(values, float), np.zeros(len(values), bool))
