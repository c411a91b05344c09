"""What the Bayesian and the point estimator share: from a user's table to a posterior, and back."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from demur.arrays import Floats
from demur.errors import DemurError
from demur.likelihood import Likelihood
from demur.model.inputs import checked_rows, coded_outcome
from demur.model.scaling import Scaling
from demur.priors import Prior, Shrinkage, WeightPrior
from demur.samplers.posterior import Posterior
from demur.samplers.propriety import check_proper
from demur.tables.encoding import Encoder
from demur.tables.spelling import key


class LogisticEstimator(ClassifierMixin, BaseEstimator):
    """A subclass finds the weights in ``fit``, and turns features into risks in ``_risk``."""

    standardize: bool
    feature_priors: Mapping[str, Prior] | None

    def _pose(self, X: Any, y: Any, prior: Prior) -> Posterior:
        """Learn the encoding and the scaling, and state the problem on standardised features."""
        X = checked_rows(self, X, reset=True)
        self._outcome, self.classes_, self.event_ = coded_outcome(y, len(X))
        self.encoder_ = Encoder().fit(X)
        self.weight_names_ = ("intercept", *self.encoder_.feature_names_)
        features = self.encoder_.transform(X)
        self.scaling_ = Scaling.of(features, self.standardize)
        own = {self._feature_index(name): its for name, its in (self.feature_priors or {}).items()}
        if any(isinstance(its, Shrinkage) for its in own.values()):
            raise DemurError(
                "Shrinkage is shared by the features; one of them cannot have its own."
            )
        weight_prior = self.scaling_.restate(WeightPrior.of(prior, features.shape[1], own), [*own])
        self._design = self.scaling_.design(features)
        likelihood = Likelihood.of(self._design, self._outcome)
        self.posterior_ = Posterior(likelihood, weight_prior, self.weight_names_)
        check_proper(self.posterior_)
        return self.posterior_

    def _feature_index(self, name: str) -> int:
        """A feature goes by its own name, or by its column's where that is all there is of it."""
        names, columns = self.encoder_.feature_names_, self.encoder_.feature_columns_
        for candidates in (names, columns):
            found = [at for at, known in enumerate(candidates) if key(known) == key(name)]
            if len(found) == 1:
                return found[0]
        nearest = [names[at] for at in found] or get_close_matches(str(name), names, cutoff=0)
        raise DemurError(
            f"A prior is given for {name!r}, which is not one feature of the model. "
            f"The nearest are: {', '.join(map(repr, nearest))}."
        )

    def _encoded(self, X: Any) -> Floats:
        check_is_fitted(self, "coef_")
        return self.encoder_.transform(checked_rows(self, X, reset=False))

    def _set_point(self, weights: Floats) -> None:
        self.intercept_, self.coef_ = weights[:1], weights[None, 1:]

    def _risk(self, features: Floats) -> Floats:
        raise NotImplementedError

    def predict_risk(self, X: Any) -> Floats:
        """The probability of ``event_`` for each row of ``X``: shape (rows,)."""
        features = self._encoded(X)
        return self._risk(features)

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of ``classes_``: shape (rows, 2)."""
        risk = self.predict_risk(X)
        return np.column_stack([risk if is_ else 1 - risk for is_ in self.classes_ == self.event_])

    def predict(self, X: Any) -> np.ndarray:
        """The more probable of ``classes_`` for each row."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags
