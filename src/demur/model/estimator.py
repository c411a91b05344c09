"""What the Bayesian and the point estimator share: from a user's table to a posterior, and back."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from demur.arrays import Floats
from demur.design.design import Design
from demur.design.scaling import Scaling
from demur.design.tails import with_tails
from demur.design.term import Form, Training
from demur.errors import DemurError
from demur.likelihood import Likelihood
from demur.model.design_effect import design_effect
from demur.model.fitted import FittedModel
from demur.model.inputs import checked_outcome, checked_rows, checked_weights
from demur.priors import Prior, Shrinkage
from demur.samplers.posterior import Posterior
from demur.samplers.propriety import check_proper
from demur.tables.encoding import Encoder
from demur.tables.spelling import key


class LogisticEstimator(ClassifierMixin, BaseEstimator):
    """A subclass's ``fit`` calls `_build_posterior`, finds weights, and hands them to `_keep`."""

    standardize: bool
    feature_priors: Mapping[str, Prior] | None

    def _build_posterior(
        self, X: Any, y: Any, sample_weight: Any, encoder: Encoder, groups: Any = None, **form: Any
    ) -> Posterior:
        """Learn the codes, the terms and the scaling, and state the problem on that scale."""
        X = checked_rows(self, X, reset=True)
        outcome = checked_outcome(y, len(X))
        self.classes_, self.event_, y, counts = outcome.classes, outcome.event, outcome.y, None
        if sample_weight is not None and groups is not None:
            raise DemurError("Pass sample_weight or groups. To use both, repeat the rows.")
        if sample_weight is not None:
            counts = checked_weights(sample_weight, len(X))
            X, y, counts = X[counts > 0], y[counts > 0], counts[counts > 0]
            if y.min() == y.max():
                raise DemurError("The rows with any sample_weight are all of one class.")
        self.encoder_ = encoder.fit(X, counts)
        self._cases, self._outcome, self._counts = encoder.read(X), y, counts

        own = {self._feature(name): its for name, its in (self.feature_priors or {}).items()}
        if any(isinstance(its, Shrinkage) for its in own.values()):
            raise DemurError("Shrinkage is shared by the features; one cannot have its own.")
        asked = Form(own=own, columns=len(encoder.codes_), **form)
        self.design_effect_ = 1.0
        if groups is not None:
            self.design_effect_ = design_effect(encoder.transform(self._cases), y, groups)
            counts = np.full(len(y), 1 / self.design_effect_)
        training = Training.of(encoder, self._cases, y, counts)
        asked = with_tails(asked, training)
        self.design_ = design = Design.choose(encoder, asked, training)
        self.weight_names_ = names = design.names

        features = design.transform(training.cases)
        self.scaling_ = Scaling.none(len(names) - 1)
        if self.standardize:
            self.scaling_ = Scaling.of(design.terms, asked, features, training.trials)
        if asked.curves:
            lines = [t.standardised and name not in own for t in design.terms for name in t.names]
            self.scaling_ = self.scaling_.with_common(
                features, training.trials, np.array(lines, bool)
            )
        common = len(self.scaling_.common.T)
        in_own_units = [at for at, name in enumerate(names[1:]) if name in own]
        prior = self.scaling_.restate(design.prior(asked, common), in_own_units)
        likelihood = Likelihood(self.scaling_.design(features), training.events, training.trials)
        self.posterior_ = Posterior(likelihood, prior, (*names, *["common"] * common))
        check_proper(self.posterior_)
        return self.posterior_

    def _feature(self, name: str) -> str:
        """A feature goes by its own name, or by its column's where that is all there is of it."""
        names, columns = self.encoder_.feature_names_, self.encoder_.feature_columns_
        for candidates in (names, columns):
            found = [names[at] for at, known in enumerate(candidates) if key(known) == key(name)]
            if len(found) == 1:
                return found[0]
        nearest = found or get_close_matches(str(name), names, cutoff=0)
        raise DemurError(
            f"A prior is given for {name!r}, which is not one feature of the model. "
            f"The nearest are: {', '.join(map(repr, nearest))}."
        )

    def _keep(self, draws: Floats) -> None:
        """Make the fitted model, from ``draws`` (..., weights) in the units of ``X``."""
        self.fitted_ = FittedModel(self.design_, draws.reshape(-1, draws.shape[-1]))
        mean = self.fitted_.draws.mean(axis=0)
        self.intercept_, self.coef_ = mean[:1], mean[None, 1:]

    @property
    def _model(self) -> FittedModel:
        check_is_fitted(self, "fitted_")
        return self.fitted_

    def predict_risk(self, X: Any) -> Floats:
        """The probability of ``event_`` for each row of ``X``: shape (rows,)."""
        return self._model.risk(checked_rows(self, X, reset=False))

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
