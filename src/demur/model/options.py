"""The model that a card, or the command line, asks for."""

from typing import Any

from demur.model.bayesian import BayesianLogisticRegression
from demur.priors import parse_prior
from demur.tables.cards import Card


def model_for(card: Card, **overrides: Any) -> BayesianLogisticRegression:
    """An unfitted model with the card's prior, sampler and seed, or else these ``overrides``."""
    own = {feature: parse_prior(text) for feature, text in card.priors.items()}
    return BayesianLogisticRegression(
        prior=parse_prior(card.prior) if card.prior else None,
        sampler=card.sampler or "hmc",
        feature_priors=own or None,
        random_state=card.seed or 0,
    ).set_params(**overrides)
