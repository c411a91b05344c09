"""A design: how each column is coded, and the terms that are built on those codes."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Self

from demur.arrays import Floats
from demur.design.pools import prior_of
from demur.design.term import Form, Term, Training, basis_of
from demur.design.terms import kinds
from demur.priors import WeightPrior
from demur.tables.encoding import Encoder
from demur.words import count


@dataclass(frozen=True, eq=False, repr=False)
class Design:
    """The model without its weights. Weight 0 is the intercept, and the terms' follow in order."""

    encoder: Encoder
    terms: tuple[Term, ...]

    @classmethod
    def choose(cls, encoder: Encoder, form: Form, training: Training) -> Self:
        """Ask each kind of term, in turn, what it would add."""
        terms: list[Term] = []
        for kind in kinds().values():
            terms += kind.propose(form, training, terms)
        return cls(encoder, tuple(terms))

    @cached_property
    def names(self) -> tuple[str, ...]:
        """A name for each weight. Two corners of one pair are told apart by a number."""
        names, seen = [], Counter[str]()
        for name in ("intercept", *(name for term in self.terms for name in term.names)):
            seen[name] += 1
            names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
        return tuple(names)

    @cached_property
    def slices(self) -> list[slice]:
        """Each term's place among the weights."""
        edges = accumulate((len(term.names) for term in self.terms), initial=1)
        return [slice(start, stop) for start, stop in pairwise(edges)]

    @cached_property
    def effects(self) -> dict[tuple[str, ...], list[tuple[Term, slice]]]:
        """For each column, and then each pair of columns, its terms and their weights."""
        grouped: dict = {(name,): [] for name in self.encoder.needed_}
        for term, weights in zip(self.terms, self.slices, strict=True):
            grouped.setdefault(term.columns, []).append((term, weights))
        return {columns: terms for columns, terms in grouped.items() if terms}

    @cached_property
    def terms_of(self) -> dict[str, list[tuple[Term, slice]]]:
        """For each column, every term that it is in, and their weights."""
        grouped: dict = {name: [] for name in self.encoder.needed_}
        for term, weights in zip(self.terms, self.slices, strict=True):
            for name in term.columns:
                grouped[name].append((term, weights))
        return grouped

    def transform(self, X: Any) -> Floats:
        """What all the weights but the intercept multiply: (rows, weights - 1)."""
        return basis_of(self.terms, self.encoder.read(X))

    def prior(self, form: Form, common: int = 0) -> WeightPrior:
        """The prior of every weight, and then of so many that the lines have in ``common``."""
        return prior_of(self.terms, form, common)

    def describe(self) -> str:
        """The terms in words: ``5 lines, 3 curves and 1 joint effect``."""
        numbers = Counter(term.noun for term in self.terms)
        *others, last = [count(n, noun) for noun, n in numbers.items()] or ["an intercept alone"]
        return " and ".join(filter(None, [", ".join(others), last]))

    def to_dict(self) -> dict[str, Any]:
        """The design in JSON's types."""
        return {"encoder": self.encoder.to_dict(), "terms": [t.to_dict() for t in self.terms]}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        """The design that `to_dict` described."""
        encoder = Encoder.from_dict(stored["encoder"])
        codes = {code.name: code for code in encoder.codes_}
        terms = (kinds()[term["kind"]].from_dict(term, codes) for term in stored["terms"])
        return cls(encoder, tuple(terms))
