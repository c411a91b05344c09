"""A term: one named effect of a column or two, with its basis and its prior."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from math import prod
from typing import Any, ClassVar, Self

import numpy as np

from demur.arrays import Floats, Integers
from demur.priors import Block, Prior, Shrinkage
from demur.tables.codes import Code, Coded, CodedRows
from demur.tables.encoding import Encoder


@dataclass(frozen=True)
class Form:
    """The model that was asked for. ``own`` has the priors of single features, by name;
    ``columns`` is how many the table has, and ``tail_df`` the lines' degrees of freedom."""

    curves: bool = False
    prior: Prior = field(default_factory=Shrinkage)
    own: Mapping[str, Prior] = field(default_factory=dict)
    interactions: Sequence[tuple[str, str]] = ()
    columns: int = 1
    tail_df: float = 2.0

    def is_flexible(self, code: Code) -> bool:
        """Whether the column may have more than the straight line of the theses' model."""
        return self.curves and self.own.keys().isdisjoint(code.feature_names)


@dataclass(frozen=True)
class Training:
    """The distinct training rows, as ``cases``; each was seen ``trials`` times, with ``events``."""

    codes: list[Code]
    flagged: list[Code]
    cases: CodedRows
    events: Floats
    trials: Floats

    @classmethod
    def of(cls, encoder: Encoder, cases: CodedRows, y: Integers, counts: Floats | None) -> Self:
        """Merge equal rows, so that neither their order nor their repetition can change a fit."""
        from demur.likelihood import Likelihood  # It needs SciPy, which predicting does not.

        names, flagged = encoder.needed_, encoder.flagged_
        parts = [cases[name].values for name in names] + [cases[name].blank for name in flagged]
        merged = Likelihood.of(np.column_stack([np.ones(len(y)), *parts]), y, counts)
        columns = merged.design.T[1:].copy()
        blanks = dict(zip(flagged, columns[len(names) :] > 0, strict=True))
        filled = np.zeros(len(merged.trials), bool)
        coded = {n: Coded(v, blanks.get(n, filled)) for n, v in zip(names, columns, strict=False)}
        often_blank = [code for code in encoder.codes_ if code.name in blanks]
        distinct = CodedRows(coded, len(filled))
        return cls(encoder.codes_, often_blank, distinct, merged.events, merged.trials)


@dataclass(frozen=True, eq=False)
class Term(ABC):
    """The effect of the columns that ``codes`` describe: a basis, times a slice of the weights.

    A subclass's other fields are arrays, and are what a model file stores of it.

    Attributes:
        order: kinds are proposed from the lowest, and each sees the terms before it.
        noun: what a description of the model calls one.
        standardised: whether the prior speaks of the basis scaled to a standard deviation of 1.
        extrapolates: whether the effect goes on past the outer knots, or stays level.
    """

    codes: tuple[Code, ...]

    order: ClassVar[int]
    noun: ClassVar[str]
    standardised: ClassVar[bool] = False
    extrapolates: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def propose(cls, form: Form, training: Training, earlier: list[Term]) -> list[Self]:
        """The terms of this kind that the model should have."""

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """A name for each of the term's weights."""

    @abstractmethod
    def factors(self, cases: CodedRows) -> list[Floats]:
        """For each column, an array (rows, weights). Their product is the basis.

        Each must be straight between the column's knots, so that a table can hold it.
        """

    @abstractmethod
    def priors(self, form: Form) -> list[Prior | Block]:
        """The prior of the weights, in their order."""

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the source columns."""
        return tuple(code.name for code in self.codes)

    def basis(self, cases: CodedRows) -> Floats:
        """What the weights multiply: (rows, weights)."""
        first, *others = self.factors(cases)
        return prod(others, start=first)

    def tables(self) -> list[Floats]:
        """`factors` at each of a column's points, and then at a blank: (points + 1, weights)."""
        return self.factors(CodedRows({code.name: code.grid() for code in self.codes}, rows=0))

    def to_dict(self) -> dict[str, Any]:
        """The term in JSON's types."""
        own = {each.name: getattr(self, each.name).tolist() for each in fields(self)[1:]}
        return {"kind": type(self).__name__, "columns": self.columns, **own}

    @classmethod
    def from_dict(cls, stored: dict[str, Any], codes: Mapping[str, Code]) -> Self:
        """The term that `to_dict` described, given each column's code by name."""
        own = {each.name: np.array(stored[each.name], float) for each in fields(cls)[1:]}
        return cls(tuple(codes[name] for name in stored["columns"]), **own)


def look_up(code: Code, table: Floats, cases: CodedRows) -> Floats:
    """``table`` (points, k) at each case: (rows, k). Straight between points, level past them."""
    values, points = cases[code.name].values, code.points
    return np.column_stack([np.interp(values, points, column) for column in table.T])


def basis_of(terms: Sequence[Term], cases: CodedRows) -> Floats:
    """The terms' bases side by side: (rows, weights)."""
    bases = [np.empty((len(cases), 0)), *(term.basis(cases) for term in terms)]
    return np.ascontiguousarray(np.concatenate(bases, axis=1, dtype=np.float64))
