"""Between the features' own units and the standardised ones on which the prior is stated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from demur.arrays import Booleans, Floats
from demur.design.term import Form, Term
from demur.priors import WeightPrior

CHANCE_ALLOWANCE, MOST_COMMON = 1.25, 2.5


@dataclass(frozen=True)
class Scaling:
    """A standardised feature is ``(feature - centre) / spread``; both have shape (features,).

    ``common`` (features, 0 or 1) is a direction in which the standardised weights may move
    together. The sampler has one more weight for it, which `in_own_units` shares out.
    """

    centre: Floats
    spread: Floats
    common: Floats

    @classmethod
    def none(cls, features: int) -> Self:
        """One that changes nothing."""
        return cls(np.zeros(features), np.ones(features), np.empty((features, 0)))

    @classmethod
    def of(cls, terms: Sequence[Term], form: Form, features: Floats, trials: Floats) -> Self:
        """Means, and the standard deviations of the terms that ask for that, over so many cases."""
        scaled = np.array([term.standardised for term in terms for _ in term.names], bool)
        low, high, shares = features.min(axis=0), features.max(axis=0), trials / trials.sum()
        centre = np.where(low == high, low, shares @ features)
        squares = features - centre
        spread = np.sqrt(shares @ np.square(squares, out=squares))
        if form.curves:  # A flag's being rare is no reason to expect more of it.
            is_flag = ((features == low) | (features == high)).all(axis=0)
            spread = np.where(is_flag, (high - low) / 2, spread)
        return cls(centre, np.where(scaled & (low < high), spread, 1), np.empty((len(low), 0)))

    def with_common(self, features: Floats, trials: Floats, lines: Booleans) -> Self:
        """Columns that rise together tend to act together. So the ``lines`` get their first
        principal component as ``common``, the longer the further it stands out from chance."""
        from scipy.linalg import eigh

        if lines.sum() < 4:
            return self
        rows = (features - self.centre)[:, lines] * np.sqrt(trials)[:, None]
        rows /= np.linalg.norm(rows, axis=0).clip(1e-300)
        tall = len(rows) >= lines.sum()
        products = rows.T @ rows if tall else rows @ rows.T
        (variance,), axis = eigh(products, subset_by_index=[len(products) - 1] * 2)
        by_chance = (1 + np.sqrt(lines.sum() / trials.sum())) ** 2  # Marchenko and Pastur's edge.
        length = min(variance / by_chance - CHANCE_ALLOWANCE, MOST_COMMON)
        if length < 0.1:
            return self
        axis = axis if tall else rows.T @ axis / np.sqrt(variance)
        common = np.zeros((len(lines), 1))
        common[lines] = length * axis * np.sign(axis[np.abs(axis).argmax()])
        return replace(self, common=common)

    def design(self, features: Floats) -> Floats:
        """A column of ones, the standardised features, and any common direction."""
        size, common = self.common.shape
        design = np.ones((len(features), 1 + size + common))
        standardised = design[:, 1 : 1 + size]
        np.subtract(features, self.centre, out=standardised)
        standardised /= self.spread
        design[:, 1 + size :] = standardised @ self.common
        return design

    def restate(self, prior: WeightPrior, features: list[int]) -> WeightPrior:
        """``prior``, whose entries for these ``features`` were written in their own units."""
        factor = np.ones(len(prior.scale))
        factor[1:][features] = self.spread[features]
        return replace(prior, location=prior.location * factor, scale=prior.scale * factor)

    def in_own_units(self, weights: Any) -> Any:
        """The ``weights`` of `design`, in NumPy or PyMC, as the intercept and the weights of the
        features themselves: (..., 1 + features)."""
        size = 1 + len(self.spread)
        own = weights[..., :size]
        if self.common.size:
            own = own + weights[..., size:] * np.append(0, self.common)
        own = own / np.append(1, self.spread)
        return own - (own @ np.append(0, self.centre))[..., None] * (np.arange(size) == 0)
