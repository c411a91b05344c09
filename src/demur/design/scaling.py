"""Between the features' own units and the standardised ones on which the prior is stated."""

from dataclasses import dataclass, replace

import numpy as np

from demur.arrays import Booleans, Floats
from demur.priors import WeightPrior


@dataclass(frozen=True)
class Scaling:
    """A standardised feature is ``(feature - centre) / spread``; both have shape (features,)."""

    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, features: Floats, trials: Floats, scaled: Booleans) -> Scaling:
        """Means, and the standard deviations of the ``scaled`` features, over so many cases."""
        constant, shares = (features == features[0]).all(axis=0), trials / trials.sum()
        centre = np.where(constant, features[0], shares @ features)
        squares = features - centre
        spread = np.sqrt(shares @ np.square(squares, out=squares))
        return cls(centre, np.where(scaled & ~constant, spread, 1))

    def design(self, features: Floats) -> Floats:
        """A column of ones, then the standardised features: (rows, 1 + features)."""
        design = np.ones((len(features), 1 + len(self.centre)))
        np.subtract(features, self.centre, out=design[:, 1:])
        design[:, 1:] /= self.spread
        return design

    def restate(self, prior: WeightPrior, features: list[int]) -> WeightPrior:
        """``prior``, whose entries for these ``features`` were written in their own units."""
        factor = np.ones(1 + len(self.spread))
        factor[1:][features] = self.spread[features]
        return replace(prior, location=prior.location * factor, scale=prior.scale * factor)

    def in_own_units(self, weights: Floats) -> Floats:
        """Standardised ``weights`` (..., 1 + features) as weights on the features themselves."""
        weights = weights / np.append(1, self.spread)
        weights[..., 0] -= weights[..., 1:] @ self.centre
        return weights

    def standardised(self, weights: Floats) -> Floats:
        """The inverse of `in_own_units`."""
        restated = weights * np.append(1, self.spread)
        restated[..., 0] += weights[..., 1:] @ self.centre
        return restated
