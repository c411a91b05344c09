"""Bayesian logistic regression, as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, logit

from demur.arrays import Floats
from demur.errors import DemurError
from demur.model.estimator import LogisticEstimator
from demur.model.explanation import explain
from demur.model.inputs import checked_rows
from demur.model.summaries import summarise_draws
from demur.parallel import one_thread
from demur.priors import Laplace, Prior, Shrinkage
from demur.samplers.choice import draw
from demur.tables.encoding import Encoder

if TYPE_CHECKING:  # These names are quoted below, or `inspect.signature` would fail on them.
    from pymc import Model
    from xarray import DataTree

MOST_POOLED_LEVELS = 1000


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
    curves
        Whether each number gets a curve beside its line, categories are pooled, a few strong
        columns may stand out, and pairs of columns are screened. Otherwise all is straight lines.
    interactions
        Pairs of columns whose joint effect the model must have.
    site
        A column whose levels get pooled intercepts. A new level is a new site, and no fault.
    prevalence
        The population's share of events, if the rows were sampled by their outcome.

    Attributes
    ----------
    fitted_
        The design and its draws, which compute every risk and effect.
    draws_
        Shaped (chain, draw, weights): intercept first, and lines in the units of ``X``.
        ``weight_names_`` names the last axis, and ``intercept_`` and ``coef_`` are the means.
    scales_, scale_draws_
        Each learned scale by name, shaped (chain, draw); and that of the lines, t, or None.
    design_effect_
        How many rows counted as one case, given the ``groups``.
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
        *,
        curves: bool = False,
        interactions: Sequence[tuple[str, str]] = (),
        site: str | None = None,
        prevalence: float | None = None,
    ) -> None:
        self.prior = prior
        self.sampler = sampler
        self.standardize = standardize
        self.feature_priors = feature_priors
        self.draws = draws
        self.sampler_options = sampler_options
        self.random_state = random_state
        self.curves = curves
        self.interactions = interactions
        self.site = site
        self.prevalence = prevalence

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Draw from the posterior. A row counts as its ``sample_weight`` of cases.

        Where rows that share one of ``groups`` repeat each other, all count for less.
        """
        self.prior_ = self.prior or (Laplace() if self.sampler == "transport" else Shrinkage())
        if self.curves and not (isinstance(self.prior_, Shrinkage) and self.standardize):
            raise DemurError(
                "Curves learn their own scales, on standardised features. Pass curves=False to "
                "use another prior, the transport map or standardize=False."
            )
        if self.prevalence is not None and not 0 < self.prevalence < 1:
            raise DemurError(f"prevalence must lie between 0 and 1, not {self.prevalence!r}.")
        encoder = Encoder(MOST_POOLED_LEVELS, self.site) if self.curves or self.site else Encoder()
        form = {"curves": self.curves, "prior": self.prior_, "interactions": self.interactions}
        rng, options = np.random.default_rng(self.random_state), self.sampler_options or {}
        with one_thread():
            posterior = self._build_posterior(X, y, sample_weight, encoder, groups, **form)
            sample = draw(posterior, self.sampler, rng, self.draws, **options)
            self.draws_ = self.scaling_.in_own_units(sample.weights)
        self.draws_[..., 0] += self._prevalence_shift()
        self.diagnostics_ = sample.diagnostics
        pools = [pool.name for pool in posterior.prior.pools]
        self.scales_ = dict(zip(pools, np.moveaxis(sample.scales, -1, 0), strict=True))
        self.scale_draws_ = self.scales_.get("lines" if self.curves else "slopes")
        self._keep(self.draws_)
        return self

    def _prevalence_shift(self) -> float:
        """Sampling by outcome moves the intercept by a known amount, and nothing else."""
        if self.prevalence is None:
            return 0.0
        sampled = self.posterior_.likelihood
        return float(logit(self.prevalence) - logit(sampled.events.sum() / sampled.trials.sum()))

    def predict_interval(self, X: Any, prob: float = 0.95, kind: str = "equal-tailed") -> Floats:
        """Each row's credible interval for its risk, ``"equal-tailed"`` or ``"hdi"``: (rows, 2)."""
        summary = self._model.risk_interval(checked_rows(self, X, reset=False), prob, kind)
        return np.column_stack([summary.low, summary.high])

    def risk_draws(self, X: Any) -> Floats:
        """Each row's risk under each draw: (rows, chains * draws)."""
        log_odds = self._model.log_odds(checked_rows(self, X, reset=False))
        return expit(log_odds, out=log_odds)

    def split_uncertainty(self, X: Any) -> pd.DataFrame:
        """Each row's uncertainty in bits: ``total``, ``aleatoric`` and ``epistemic``."""
        parts = self._model.split_uncertainty(checked_rows(self, X, reset=False))
        return parts.set_axis(X.index) if isinstance(X, pd.DataFrame) else parts

    def summary(self, prob: float = 0.95, kind: str = "equal-tailed") -> pd.DataFrame:
        """Each weight and its odds ratio, per unit of its feature, with credible intervals.

        With curves a column has several weights, and `odds_ratios` is easier to read.
        """
        table = summarise_draws(self._model.draws.T, prob, kind)
        return table.set_axis(pd.Index(self.weight_names_, name="weight"))

    def effect(self, column: str, prob: float = 0.95) -> pd.DataFrame:
        """A column's effect on the log-odds, with a band, at values in its own units."""
        return self._model.effect(column, prob)

    def odds_ratios(self, prob: float = 0.95) -> pd.DataFrame:
        """Of each number, from its lower quartile to its upper; of each level, to the reference."""
        return self._model.odds_ratios(prob)

    def importance(self, prob: float = 0.95) -> pd.DataFrame:
        """The standard deviation of each column's effect on the log-odds, with an interval."""
        return self._model.importance(prob)

    def explain(self, X: Any) -> pd.DataFrame:
        """For each row: ``base``, an ``effect: ...`` of each column, their sum, and ``why``."""
        return explain(self._model, checked_rows(self, X, reset=False))

    def to_arviz(self, log_likelihood: bool = True) -> "DataTree":  # noqa: UP037
        """The draws as ``weights`` (and ``scale``), with each training row's log likelihood."""
        from arviz import from_dict

        model = self._model
        groups: dict[str, Any] = {"posterior": {"weights": self.draws_}}
        groups["observed_data"] = {"y": self._outcome}
        coords, dims = {"weight": list(self.weight_names_)}, {"weights": ["weight"], "y": ["row"]}
        if len(self.scales_) > 1:
            groups["posterior"]["scale"] = np.dstack([*self.scales_.values()])
            coords["pool"], dims["scale"] = list(self.scales_), ["pool"]
        elif self.scales_:
            (groups["posterior"]["scale"],) = self.scales_.values()
        if log_likelihood:
            try:
                margins = model.log_odds(self._cases).T
            except DemurError as error:
                raise DemurError(f"{error} Or pass log_likelihood=False.") from None
            margins -= self._prevalence_shift()
            margins *= 2.0 * self._outcome - 1
            log_expit(margins, out=margins)
            margins *= 1 if self._counts is None else self._counts
            groups["log_likelihood"] = {"y": margins.reshape(*self.draws_.shape[:2], -1)}
        return from_dict(groups, coords=coords, dims=dims, check_conventions=False)

    def to_pymc(self) -> "Model":  # noqa: UP037
        """The same posterior as a PyMC model, whose ``weights`` are those of `to_arviz`."""
        from demur.samplers.pymc_samplers import build_model

        shift = np.eye(1, len(self._model.design.names))[0] * self._prevalence_shift()
        return build_model(self.posterior_, lambda w: self.scaling_.in_own_units(w) + shift)
