"""A classifier that may answer "ask a person", as a scikit-learn estimator."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from demur.arrays import Floats
from demur.errors import DemurError
from demur.model.bayesian import BayesianLogisticRegression
from demur.model.inputs import checked_rows, coded_outcome
from demur.referral.decider import Decider
from demur.referral.model_file import save_model
from demur.referral.unseen import held_out, out_of_fold
from demur.rules import MaxError, MaxMissed, Rule, Straddle
from demur.rules.checks import check_share
from demur.rules.tally import Tally
from demur.tables.columns import ID


class ReferralClassifier(ClassifierMixin, BaseEstimator):
    """A Bayesian logistic regression, with thresholds that call a case negative or positive, or
    refer it.

    The thresholds are fixed by ``fit``, so a case gets the same answer alone, in a batch and in
    any order. ``X`` is an array, or a DataFrame that may hold text and blanks.

    Parameters
    ----------
    rule
        One of `demur.rules`. The default is ``MaxMissed()``.
    model
        An unfitted `BayesianLogisticRegression`. The default is its default.
    holdout
        The share of rows to keep from the model and certify on, which makes a promise exact. By
        default the model gets every row, and the rule learns from out-of-fold risks.
    random_state
        A seed for the folds, and for the model unless it has its own.

    Attributes
    ----------
    event_
        The one of ``classes_`` that *positive* means, and whose risk is given.
    rule_, model_, thresholds_
        The rule, the model fitted to the outcome as 0/1, and the thresholds that it decides by.
    out_of_fold_risk_
        Each row's risk under a model that did not see it; NaN outside a hold-out.
    rule_inputs_
        What the rule was given: ``other.thresholds(*rule_inputs_)`` tries another with no refit.
    tally_
        The errors of each class among the rows that chose the thresholds.
    """

    def __init__(
        self,
        rule: Rule | None = None,
        model: BayesianLogisticRegression | None = None,
        holdout: float | None = None,
        random_state: int | None = None,
    ) -> None:
        self.rule = rule
        self.model = model
        self.holdout = holdout
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the model and fix the thresholds. Rows that share a group count as one case."""
        X = checked_rows(self, X, reset=True)
        outcome, self.classes_, self.event_ = coded_outcome(y, len(X))
        if groups is not None:
            if np.shape(groups) != outcome.shape:
                raise DemurError(f"groups needs one label for each of the {len(X)} rows.")
            groups = pd.factorize(pd.Series(groups), use_na_sentinel=False)[0]
        self.rule_ = self.rule or MaxMissed()
        model = BayesianLogisticRegression() if self.model is None else clone(self.model)
        if model.random_state is None:
            model.random_state = self.random_state
        seed = int(np.random.default_rng(self.random_state).integers(2**32))
        prob = self.rule_.prob if isinstance(self.rule_, Straddle) else None
        if self.holdout is None:
            unseen = out_of_fold(model, X, outcome, groups, prob, seed)
        else:
            check_share(self.holdout, "The share held out (--holdout)")
            unseen = held_out(model, X, outcome, groups, prob, seed, self.holdout)

        rows, self.model_ = unseen.rows, unseen.model
        tested_groups = None if groups is None else groups[rows]
        self.rule_inputs_ = (unseen.readings, outcome[rows], tested_groups, unseen.training)
        self.thresholds_ = self.rule_.thresholds(*self.rule_inputs_)
        decisions = self.thresholds_.decide(unseen.carried, unseen.interval)
        self.tally_ = Tally.of(decisions, outcome[rows])
        self.out_of_fold_risk_ = np.full(len(X), np.nan)
        self.out_of_fold_risk_[rows] = unseen.risk
        encoder = self.model_.encoder_
        self.decider_ = Decider(
            encoder=encoder,
            draws=self.model_.draws_.reshape(-1, self.model_.draws_.shape[-1]),
            thresholds=self.thresholds_,
            event=str(self.event_),
            promise=f"{self.rule_.describe()} {self.basis()}",
            id_columns=tuple(name for name, why in encoder.dropped_.items() if why == ID),
        )
        return self

    def basis(self) -> str:
        """What the thresholds rest on, in a sentence."""
        if not isinstance(self.rule or MaxMissed(), MaxMissed | MaxError):
            return "The rule is as good as the model's risks, so check their calibration."
        if self.holdout is None:
            return (
                "The limits were tested by refitting on parts of the table, so they are an "
                "approximation and not a theorem. They are about new cases like these."
            )
        return (
            "The limits were tested on held-out rows, so they are exact for new cases like these."
        )

    def decide(self, X: Any) -> pd.DataFrame:
        """For each row: ``risk``, ``risk_low``, ``risk_high``, ``decision`` and ``reason``."""
        X = self._checked(X)
        return self.decider_.decide(X)

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of ``classes_``: shape (rows, 2)."""
        X = self._checked(X)
        return self.model_.predict_proba(X)[:, (self.classes_ == self.event_).astype(int)]

    def predict(self, X: Any) -> np.ndarray:
        """The more probable of ``classes_``, for scikit-learn's tools. Only ``decide`` refers."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def save(self, path: str | Path) -> None:
        """Write a model file, for `demur predict` or `demur.referral.model_file.load_model`."""
        check_is_fitted(self, "decider_")
        save_model(self.decider_, path)

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self, "decider_")
        return checked_rows(self, X, reset=False)

    def __sklearn_tags__(self) -> Tags:
        return get_tags(BayesianLogisticRegression())
