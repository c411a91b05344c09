"""The scales that terms share, and that the data choose. Each has a half-Student-t prior."""

from collections.abc import Sequence

from demur.design.term import Form, Term
from demur.priors import Block, Pool, Prior, Shrinkage, WeightPrior, intercept_prior

# With so few degrees of freedom, a few strong terms can stand out from a scale that is near zero.
TAIL_DF = 3.0
FEW_COLUMNS = 30

CURVES = Pool("curves", 0.3, TAIL_DF)
PAIRS = Pool("pairs", 0.5, TAIL_DF)
SITES = Pool("sites", 1.0)


def lines(form: Form) -> Pool:
    """The scale of the lines, in a model with curves. Past `FEW_COLUMNS`, the more there are, the
    less each is expected to do: otherwise the prior would take every outcome to be certain."""
    scale = form.prior.scale if isinstance(form.prior, Shrinkage) else 1.0
    return Pool("lines", scale / max(1, form.columns / FEW_COLUMNS), form.tail_df)


def slope_prior(form: Form, feature: str) -> Prior | Block:
    """A feature's own prior, or else the one that all lines have."""
    return form.own.get(feature) or (Block(lines(form)) if form.curves else form.prior)


def prior_of(terms: Sequence[Term], form: Form, common: int = 0) -> WeightPrior:
    """Of the intercept, the terms' weights, and so many that the lines have in ``common``."""
    parts = [part for term in terms for part in term.priors(form)]
    return WeightPrior.stack([intercept_prior(form.prior), *parts, *[Block(lines(form))] * common])
