"""How heavy the tails of the lines' prior are: whether a few columns matter, or many a little."""

from dataclasses import replace

import numpy as np

from demur.design.pools import lines
from demur.design.screening import Pilot
from demur.design.term import Form, Term, Training
from demur.design.terms.line import Line
from demur.priors import SCALE_DF

# Each with its prior probability. With one degree, a separated table's weights would have no mean.
TAIL_DFS = {2.0: 4 / 7, 4.0: 3 / 7}


def with_tails(form: Form, training: Training) -> Form:
    """``form``, with the degrees of freedom under which the slopes' estimates are likeliest.

    Each estimate is what the rows say of one slope, with the others shrunk and itself left free.
    They are taken to be independent, and the scale and the tail factors are integrated out.
    """
    terms: list[Term] = [Line((code,)) for code in training.codes if code.ordered or code.is_flag]
    if not form.curves or len(terms) < 2:
        return form
    peak = Pilot.of(terms, form, training).peak
    information = (1 / peak.variances - peak.stiffness)[1:, None].clip(1e-6)
    z2 = (peak.weights / peak.variances)[1:, None] ** 2 / information

    # On even grids of logarithms: the pool's variance over its prior's, and a slope's over that.
    pool, own = np.arange(-14.0, 6), np.arange(-18, 16, 0.5)
    spread = 1 + information * lines(form).scale ** 2 * np.exp(own)
    likelihood, tail = np.exp(-z2 / 2 / spread) / np.sqrt(spread), own[:, None] - pool
    log_prior = pool / 2 - (SCALE_DF + 1) / 2 * np.log1p(np.exp(pool) / SCALE_DF)

    def evidence(df: float) -> float:
        density = np.exp(-df / 2 * (tail + np.exp(-tail)))
        each = np.log(likelihood @ (density / density.sum(axis=0)) + 1e-300)
        return np.logaddexp.reduce(each.sum(axis=0) + log_prior) + np.log(TAIL_DFS[df])

    return replace(form, tail_df=max(TAIL_DFS, key=evidence))
