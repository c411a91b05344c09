"""Bayesian logistic regression, as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit
from sklearn.utils.validation import check_is_fitted

from demur.arrays import Floats
from demur.errors import DemurError
from demur.model.estimator import LogisticEstimator
from demur.model.risk import log_odds_draws, mean_risk, summarise_risk
from demur.model.summaries import split_uncertainty, summarise_weights
from demur.parallel import one_thread
from demur.priors import Laplace, Prior, Shrinkage
from demur.samplers.choice import draw

if TYPE_CHECKING:
    from xarray import DataTree

MOST_ROW_DRAWS = 500_000_000  # Four gigabytes of float64.


class BayesianLogisticRegression(LogisticEstimator):
    """Logistic regression that keeps every plausible set of weights, not only the best.

    ``X`` is an array, or a DataFrame that may hold text and blanks. ``y`` has two classes and is
    matched to ``X`` by position.

    Parameters
    ----------
    prior
        One of `demur.priors`. The default is ``Shrinkage()``, or ``Laplace()`` for the transport
        map.
    sampler
        ``"hmc"``; PyMC's ``"nuts"`` or ``"metropolis"``; Shin's ``"transport"`` map; or the
        ``"laplace"`` approximation.
    standardize
        Whether ``prior`` speaks of features scaled to mean 0 and standard deviation 1.
    feature_priors
        Priors for single features, by name, always in log-odds per unit of that feature.
    draws
        Draws for each chain. By default the sampler runs until it has converged, hands over to
        NUTS if it cannot, and raises if that fails too. With a number it stops there, and warns
        if that was too soon.
    sampler_options
        Keyword arguments for the transport map.
    random_state
        A seed, for draws that can be repeated.

    Attributes
    ----------
    draws_
        Shaped (chain, draw, 1 + features): intercept first, in the units of ``X``.
        ``weight_names_`` names the last axis, and ``intercept_`` and ``coef_`` are the means.
    scale_draws_
        The scale t of ``Shrinkage``, shaped (chain, draw). Under other priors, None.
    event_
        The one of ``classes_`` whose risk is modelled.
    diagnostics_
        The ``sampler`` that made the draws; ``rhat``, ``ess_bulk``, ``ess_tail``, ``converged``.
    """

    def __init__(
        self,
        prior: Prior | None = None,
        sampler: str = "hmc",
        standardize: bool = True,
        feature_priors: Mapping[str, Prior] | None = None,
        draws: int | None = None,
        sampler_options: Mapping[str, Any] | None = None,
        random_state: int | np.random.Generator | None = None,
    ) -> None:
        self.prior = prior
        self.sampler = sampler
        self.standardize = standardize
        self.feature_priors = feature_priors
        self.draws = draws
        self.sampler_options = sampler_options
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Draw from the posterior of the weights."""
        self.prior_ = self.prior or (Laplace() if self.sampler == "transport" else Shrinkage())
        rng, options = np.random.default_rng(self.random_state), self.sampler_options or {}
        with one_thread():
            sample = draw(self._pose(X, y, self.prior_), self.sampler, rng, self.draws, **options)
            self.draws_ = self.scaling_.in_own_units(sample.weights)
        self.scale_draws_, self.diagnostics_ = sample.scale, sample.diagnostics
        self._set_point(self.draws_.mean(axis=(0, 1)))
        return self

    def _risk(self, features: Floats) -> Floats:
        return mean_risk(self.draws_, features)

    def predict_interval(self, X: Any, prob: float = 0.95, kind: str = "equal-tailed") -> Floats:
        """Each row's credible interval for its risk, ``"equal-tailed"`` or ``"hdi"``: (rows, 2)."""
        features = self._encoded(X)
        summary = summarise_risk(self.draws_, features, prob, kind)
        return np.column_stack([summary.low, summary.high])

    def risk_draws(self, X: Any) -> Floats:
        """Each row's risk under each draw: (rows, chains * draws)."""
        features = self._encoded(X)
        weights = self._draws_against(len(features), "Ask for fewer rows at a time.")
        log_odds = log_odds_draws(weights, features)
        return expit(log_odds, out=log_odds)

    def split_uncertainty(self, X: Any) -> pd.DataFrame:
        """Each row's uncertainty in bits: ``total``, ``aleatoric`` and ``epistemic``."""
        features = self._encoded(X)
        parts = split_uncertainty(self.draws_, features)
        return parts.set_axis(X.index) if isinstance(X, pd.DataFrame) else parts

    def summary(self, prob: float = 0.95, kind: str = "equal-tailed") -> pd.DataFrame:
        """Each weight and its odds ratio, per unit of its feature, with credible intervals."""
        check_is_fitted(self, "draws_")
        return summarise_weights(self.draws_, self.weight_names_, prob, kind)

    def to_arviz(self, log_likelihood: bool = True) -> "DataTree":
        """The draws as ``weights`` (and ``scale``), with each training row's log likelihood."""
        from arviz import from_dict

        check_is_fitted(self, "draws_")
        groups: dict[str, Any] = {"posterior": {"weights": self.draws_}}
        groups["observed_data"] = {"y": self._outcome}
        if self.scale_draws_ is not None:
            groups["posterior"]["scale"] = self.scale_draws_
        if log_likelihood:
            weights = self._draws_against(len(self._outcome), "Pass log_likelihood=False.")
            signed = self._design * (2.0 * self._outcome - 1)[:, None]
            margins = self.scaling_.standardised(weights) @ signed.T
            each_row = log_expit(margins, out=margins).reshape(*self.draws_.shape[:2], -1)
            groups["log_likelihood"] = {"y": each_row}
        coords, dims = {"weight": list(self.weight_names_)}, {"weights": ["weight"], "y": ["row"]}
        return from_dict(groups, coords=coords, dims=dims, check_conventions=False)

    def _draws_against(self, rows: int, remedy: str) -> Floats:
        """The draws as (draws, weights), if one number per draw and row fits in memory."""
        weights = self.draws_.reshape(-1, self.draws_.shape[-1])
        if rows * len(weights) > MOST_ROW_DRAWS:
            gigabytes = 8e-9 * rows * len(weights)
            raise DemurError(f"Every draw of {rows:,} rows would take {gigabytes:.0f} GB. {remedy}")
        return weights
