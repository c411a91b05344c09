"""Screening: the peak of a model's posterior shows which further terms are worth sampling."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from demur.arrays import Floats
from demur.design.pools import prior_of
from demur.design.scaling import Scaling
from demur.design.term import Form, Term, Training, basis_of

if TYPE_CHECKING:  # These and SciPy are imported late, since predicting needs none of them.
    from demur.likelihood import Likelihood
    from demur.newton import Mode

TOLERANCE = 1.0  # In posterior standard deviations.
MOST_REFITTED = 150


@dataclass(frozen=True)
class Pilot:
    """The ``peak`` of a model with these ``terms``. Its weights are on the standardised scale."""

    terms: list[Term]
    likelihood: Likelihood
    peak: Mode

    @classmethod
    def of(
        cls, terms: list[Term], form: Form, training: Training, last: Self | None = None
    ) -> Self:
        """Climb to the peak, from that of the ``last`` pilot if ``terms`` begin with its own."""
        from demur.likelihood import Likelihood
        from demur.newton import climb, first_scales

        features, form = basis_of(terms, training.cases), replace(form, own={})
        design = Scaling.of(terms, form, features, training.trials).design(features)
        likelihood = Likelihood(design, training.events, training.trials)
        prior = prior_of(terms, form)
        start = (
            np.zeros(len(design.T)),
            first_scales(likelihood, prior),
            np.ones(len(prior.block_pool)),
        )
        if last:
            start = start[0], prior.pool_scales, start[2]
            known = last.peak.weights, last.peak.scales, last.peak.tails
            for values, its in zip(start, known, strict=True):
                values[: len(its)] = its
        return cls(terms, likelihood, climb(likelihood, prior, *start, TOLERANCE))

    @cached_property
    def log_odds(self) -> Floats:
        """Of each distinct row, in the single precision that is enough for screening."""
        return (self.likelihood.design @ self.peak.weights).clip(-40, 40).astype(np.float32)

    @cached_property
    def _outcomes(self) -> Floats:
        return np.array([self.likelihood.events, self.likelihood.trials], np.float32)

    def errors(self, log_odds: Floats) -> tuple[Floats, Floats]:
        """Each row's residual and its variance, for ``log_odds`` (..., rows)."""
        risk, (events, trials) = 1 / (1 + np.exp(-log_odds)), self._outcomes
        expected = trials * risk
        return events - expected, expected * (1 - risk)

    def strengths(self) -> Counter[tuple[str, ...]]:
        """The sum of squares of what each column, or pair, adds to the rows' log-odds."""
        added: dict[tuple[str, ...], Floats] = {}
        owners = [term.columns for term in self.terms for _ in term.names]
        each = (self.likelihood.design * self.peak.weights).T[1:]
        for columns, its in zip(owners, each, strict=True):
            added[columns] = added.get(columns, 0) + its
        return Counter({columns: self.likelihood.trials @ it**2 for columns, it in added.items()})

    def scores(self, first: Floats, second: Floats) -> Floats:
        """The score test's z for each product of a column of ``first`` and one of ``second``."""
        residual, variance = self.errors(self.log_odds)
        # One surprising case must not pass for a pattern, so it adds to the variance.
        variance = np.maximum(variance, (variance + residual**2) / 2)
        return (first.T * residual) @ second / np.sqrt((first.T**2 * variance) @ second**2 + 0.2)

    def evidence(self, features: Floats, sd: float) -> Floats:
        """The log Bayes factor for adding each of ``features`` (k, rows), with a Normal(0, ``sd``)
        weight. The other weights give way to it, and Laplace's method integrates it out."""
        peak, (residual, variance) = self.peak, self.errors(self.log_odds)
        free = np.argsort(peak.variances * peak.stiffness)[:MOST_REFITTED]
        design = self.likelihood.design[:, free].astype(np.float32)
        shift = np.linalg.solve(
            peak.precision[np.ix_(free, free)], design.T * variance @ features.T
        ).T
        direction = features - shift.astype(np.float32) @ design.T
        # The peak is rough, and what remains of the climb to it is no evidence for a feature.
        pull = shift @ (residual @ design)
        stiffness = shift**2 @ peak.stiffness[free] + sd**-2
        weight = np.zeros(len(features), np.float32)
        for _ in range(5):
            curvature = np.vecdot(direction**2, variance) + stiffness
            step = (np.vecdot(direction, residual) + pull - stiffness * weight) / curvature
            weight += step.clip(-2, 2)
            log_odds = (self.log_odds + weight[:, None] * direction).clip(-40, 40)
            if np.abs(step).max() < 0.3:
                break
            residual, variance = self.errors(log_odds)
        events, trials = self._outcomes
        gain = (log_odds - self.log_odds) @ events
        gain -= np.log((1 + np.exp(log_odds)) / (1 + np.exp(self.log_odds))) @ trials
        return gain + weight * (pull - stiffness * weight / 2) - np.log(curvature * sd**2) / 2


def linear_evidence(columns: list[Floats], training: Training) -> float:
    """The log marginal likelihood, up to a constant, of a ridge regression of the outcome on the
    standardised ``columns``, at its best penalty. It is rough, but has a closed form."""
    events, trials, cases = training.events, training.trials, training.trials.sum()
    features = np.array(columns)
    features -= (features @ trials / cases)[:, None]
    features *= np.sqrt(trials) / np.abs(features).max(axis=1, keepdims=True).clip(1e-300)
    features /= np.linalg.norm(features, axis=1, keepdims=True).clip(1e-300)
    prevalence = events.sum() / cases
    outcome = (events - prevalence * trials) / np.sqrt(
        trials * cases * prevalence * (1 - prevalence)
    )
    if len(features) > len(trials):
        variances, axes = np.linalg.eigh(features.T @ features)
        along = variances * (outcome @ axes) ** 2
    else:
        variances, axes = np.linalg.eigh(features @ features.T)
        along = (features @ outcome @ axes) ** 2
    penalties, variances = np.logspace(-6, 2, 33)[:, None], variances.clip(0)
    unexplained = (1 - (along / (variances + penalties)).sum(axis=1)).clip(1e-12)
    return float(
        np.max(-np.log1p(variances / penalties).sum(axis=1) - cases * np.log(unexplained)) / 2
    )


def beyond_chance(level: float | Floats) -> Floats:
    """The size of z that a test passes by chance with probability ``level``."""
    from scipy.special import ndtri

    return -ndtri(level / 2)
