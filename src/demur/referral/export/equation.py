"""An equation that follows the posterior mean risk with no draws, and how closely it does.

Averaging over the weights pulls a risk towards one half, the more so the less sure its log-odds
are. So their mean L is divided by ``1 + a V / sqrt(b + c V + L^2)``, where V is their variance.
That has the limits of the true average: L falls by a share of V far out, and as ``1 / sqrt(V)``.
First it is moved by ``d + e U``, for a skewed posterior; U is ``V / (3 + V)``.
"""

from dataclasses import asdict, astuple, dataclass, fields, replace
from typing import Any, Self

import numpy as np

from demur.arrays import Floats
from demur.model.fitted import FittedModel
from demur.model.risk import RiskSummary
from demur.referral.export.effects import Effects
from demur.rules.thresholds import NEGATIVE, POSITIVE, REFER, Thresholds
from demur.tables.codes import Coded, CodedRows, LevelCode

MOST_CASES = 1_000
OVERLAPS = (0, 2, 4, 8)  # Tried in turn, until the equation is as close as the next line says.
CLOSE_ERROR, CLOSE_SAME = 0.0005, 0.997
FEWEST_NEAR, SHARE_NEAR = 15, 0.2
MARGIN_IN_ERRORS = 6
SUREST = 30  # In log-odds. Past it a risk is 0 or 1 to all purposes.


def expit(log_odds: Any) -> Floats:
    """The risk. SciPy's takes longer to import than an export takes to write."""
    return 1 / (1 + np.exp(-np.clip(log_odds, -SUREST, SUREST)))


def logit(risk: Any) -> Floats:
    """The log-odds, no further out than `SUREST`."""
    with np.errstate(divide="ignore"):
        return np.clip(np.log(risk) - np.log1p(-np.asarray(risk)), -SUREST, SUREST)


@dataclass(frozen=True)
class Equation:
    """The constants, and how they did on so many ``cases``.

    Attributes:
        below: a case's *lowest* risk lies ``below + below_doubt sqrt(V) + margin U`` log-odds
            under its risk.
        above: likewise its *highest*. They stand for the interval, if the rule decides on that.
        margin: allows for an error, if the thresholds are so close that one could reverse a
            decision. Otherwise it is zero.
        mean_error: the average distance from the posterior mean risk; ``largest_error`` the most.
        same: the share of cases that got `predict`'s decision; ``opposite`` counts the reversed.
        rare: the share with a level too rare to name.
    """

    a: float
    b: float
    c: float
    d: float
    e: float
    below: float = 0.0
    below_doubt: float = 0.0
    above: float = 0.0
    above_doubt: float = 0.0
    margin: float = 0.0
    cases: int = 0
    mean_error: float = 0.0
    largest_error: float = 0.0
    same: float = 1.0
    opposite: int = 0
    rare: float = 0.0

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        """The equation that `measure_equation` described."""
        return cls(**{each.name: stored[each.name] for each in fields(cls)})

    def risk(self, log_odds: Floats, variance: Floats) -> Floats:
        """From the two `Effects.totals`."""
        moved = log_odds + self.d + self.e * _levelled(variance)
        return expit(
            moved / (1 + self.a * variance / np.sqrt(self.b + self.c * variance + moved**2))
        )

    @property
    def has_ends(self) -> bool:
        """Whether a case's lowest and highest risks differ from its risk."""
        return any((self.below, self.below_doubt, self.above, self.above_doubt, self.margin))

    def decide(self, log_odds: Floats, variance: Floats, cuts: Thresholds) -> np.ndarray:
        """The decision of each case that the model has a basis for."""
        risk = self.risk(log_odds, variance)
        sd, margin = np.sqrt(variance), self.margin * _levelled(variance)
        lowest = expit(logit(risk) - self.below - self.below_doubt * sd - margin)
        highest = expit(logit(risk) + self.above + self.above_doubt * sd + margin)
        clear = [
            (risk < cuts.low) & (highest < cuts.high),
            (risk > cuts.high) & (lowest > cuts.low),
        ]
        return np.select(clear, [NEGATIVE, POSITIVE], REFER)


def _fit_constants(log_odds: Floats, variance: Floats, exact: Floats) -> Equation:
    from scipy.optimize import least_squares

    def errors(constants: Floats) -> Floats:
        # On this scale an error counts for more among small risks, where a threshold often lies.
        found = Equation(*constants).risk(log_odds, variance)
        return np.arcsin(np.sqrt(found)) - np.arcsin(np.sqrt(exact))

    # The loss is robust, so that a few cases with a rare value do not cost all the others.
    bounds = [0, 0.1, 0, -9, -9], [np.inf, np.inf, np.inf, 9, 9]
    best = least_squares(
        errors, [0.5, 4, 1, 0, 0], bounds=bounds, loss="soft_l1", f_scale=3e-4, max_nfev=30
    ).x
    a, b, c, d, e = map(_short, best)
    return Equation(a, b, c, d, e)


def _fit_ends(
    found: Floats, variance: Floats, exact: RiskSummary, cuts: Thresholds
) -> dict[str, Any]:
    """The constants of the lowest and highest risks, from the cases near the thresholds."""
    from scipy.optimize import nnls

    low, high, ends = logit(cuts.low), logit(cuts.high), {}
    if cuts.straddle is not None:
        for name, end in (("below", logit(exact.low)), ("above", logit(exact.high))):
            near = _nearest(end, low)
            terms = np.column_stack([np.ones(len(near)), np.sqrt(variance[near])])
            ends[name], ends[f"{name}_doubt"] = nnls(terms, np.abs(end - logit(found))[near])[0]
    elif len(cuts.calls) == 2:
        errors = (logit(found) - logit(exact.mean)) / (_levelled(variance) + 1e-9)
        near = _nearest(logit(exact.mean), (low + high) / 2)
        slope = MARGIN_IN_ERRORS * np.sqrt(np.mean(errors[near] ** 2))
        if slope > high - low:
            ends = {"margin": slope}
    return {name: _short(value) for name, value in ends.items()}


def _fit(
    totals: tuple[Floats, Floats], exact: RiskSummary, cuts: Thresholds, real: int
) -> Equation:
    """The constants for these `Effects.totals`, and how they do on the first ``real`` cases."""
    equation = _fit_constants(*totals, exact.mean)
    found = equation.risk(*totals)
    equation = replace(equation, **_fit_ends(found, totals[1], exact, cuts))
    ours, errors = equation.decide(*totals, cuts)[:real], np.abs(found - exact.mean)[:real]
    theirs = cuts.decide(exact.mean, np.column_stack([exact.low, exact.high]))[:real]
    return replace(
        equation,
        cases=real,
        mean_error=_short(errors.mean()),
        largest_error=_short(errors.max()),
        same=_short(np.mean(ours == theirs)),
        opposite=int(np.sum((ours != theirs) & (ours != REFER) & (theirs != REFER))),
    )


def measure_equation(model: FittedModel, thresholds: Thresholds, X: Any) -> dict[str, Any]:
    """The `Equation` that follows ``model`` on the cases ``X``, with no more overlaps than it
    needs, in JSON's types."""
    if len(X) > MOST_CASES:
        X = X.take(np.random.default_rng(0).choice(len(X), MOST_CASES, replace=False), axis=0)
    real, effects = model.design.encoder.read(X), Effects.of(model)
    cases = _with_blends(real)
    exact = model.risk_interval(cases, thresholds.straddle or 0.95)
    # An error in the variance matters most at a middling risk, and where the variance is small.
    importance = exact.mean * (1 - exact.mean) / (1 + model.log_odds(cases).var(axis=1)) ** 2
    overlaps, signs = effects.find_overlaps(cases, importance + 1e-12)
    for number in OVERLAPS:
        kept = {"overlaps": overlaps[:number].tolist(), "signs": signs[:number].tolist()}
        equation = _fit(effects.with_overlaps(kept).totals(cases), exact, thresholds, len(real))
        if equation.mean_error <= CLOSE_ERROR and equation.same >= CLOSE_SAME:
            break
    rare = np.zeros(len(real), bool)
    for code in model.design.encoder.codes_:
        if isinstance(code, LevelCode) and code.pooled:
            rare |= real[code.name].values == len(code.levels)
    return asdict(replace(equation, rare=_short(rare.mean()))) | kept


def is_sound(stored: dict[str, Any], weights: int) -> bool:
    """Whether `measure_equation` could have said this of a model with so many weights."""
    overlaps = np.reshape(stored["overlaps"], (len(stored["signs"]), weights))
    numbers = [*astuple(Equation.from_dict(stored)), *stored["signs"], *overlaps.flat]
    return bool(np.isfinite(numbers).all())


def _with_blends(cases: CodedRows) -> CodedRows:
    """These cases, and then twice as many blends of them, up to `MOST_CASES` in all.

    A fit pushes its own rows away from the thresholds, and is surer of them than of new ones. In a
    blend, each value's rank is between those of two rows, so the columns still go together.
    """
    rng, rows = np.random.default_rng(0), len(cases)
    parents = rng.integers(rows, size=(2, min(2 * rows, max(MOST_CASES - rows, 0))))
    columns = {}
    for name, coded in cases.columns.items():
        order = np.lexsort((rng.random(rows), coded.values))
        ranks = order.argsort()[parents].sum(axis=0).argsort(kind="stable").argsort()
        taken = np.append(np.arange(rows), order[ranks * rows // max(len(ranks), 1)])
        columns[name] = Coded(coded.values[taken], coded.blank[taken])
    return CodedRows(columns, rows + len(parents.T))


def made_up_cases(model: FittedModel) -> CodedRows:
    """Stand-ins for the training rows, for a model file that was written with no equation."""
    rng, columns = np.random.default_rng(0), {}
    for code in model.design.encoder.codes_:
        first, last = code.points[[0, -1]]
        if code.reading.kind == "number" and first < code.typical < last:
            z = rng.normal(size=MOST_CASES).clip(-3, 3) / 3
            values = np.interp(z, [-1, 0, 1], [first, code.typical, last])
        else:
            usual = rng.random(MOST_CASES) < 0.5
            values = np.where(usual, code.typical, rng.choice(code.points, MOST_CASES))
        columns[code.name] = Coded(values, np.zeros(MOST_CASES, bool))
    return CodedRows(columns, MOST_CASES)


def _levelled(variance: Floats) -> Floats:
    return variance / (3 + variance)


def _nearest(values: Floats, to: Any) -> np.ndarray:
    """The positions of the log-odds within 1 of ``to``, if they are neither too few nor many."""
    away = np.abs(values - to)
    return np.argsort(away)[: max(FEWEST_NEAR, min(np.sum(away < 1), int(SHARE_NEAR * len(away))))]


def _short(value: Any) -> float:
    return float(f"{round(value, 9):.4g}")
