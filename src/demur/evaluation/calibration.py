"""Whether risks mean what they say, and whether acting on them does good."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtri

from demur.arrays import Floats
from demur.errors import ImproperPosteriorError
from demur.evaluation.held_out import HeldOut
from demur.evaluation.metrics import (
    NOT_ESTIMABLE,
    SMALLEST_RISK,
    TAILS,
    Estimate,
    bootstrap_band,
    net_benefit,
    proportion,
)
from demur.model.point import PointLogisticRegression


@dataclass(frozen=True)
class Calibration:
    """The slope (ideally 1), the intercept (ideally 0), and the curve, a point per bin of risk."""

    slope: Estimate
    intercept: Estimate
    predicted: list[float]
    observed: list[Estimate]

    def faults(self) -> list[str]:
        """What is off by enough to matter and by more than chance, as clauses."""
        found = []
        if self.slope.against(1) == "below" and self.slope.value < 0.8:
            found.append(f"the risks are too extreme (slope {self.slope.value:.2f}, ideally 1)")
        if self.slope.against(1) == "above" and self.slope.value > 1.25:
            found.append(f"the risks are too cautious (slope {self.slope.value:.2f}, ideally 1)")
        # Where the classes are separated, a shift of the log-odds moves no risk noticeably.
        shifted = np.isfinite(self.slope.value) and self.intercept.against(0) != "tie"
        if shifted and abs(self.intercept.value) > 0.2:
            found.append(
                f"the risks are too {'low' if self.intercept.value > 0 else 'high'} overall"
            )
        # A curve can wind about the diagonal and still have a slope of 1. Three points of risk are
        # a large gap; for a rare outcome, so is a smaller one that is 40% of the odds.
        rarer = 0.5 - abs(np.mean(self.predicted) - 0.5)
        gaps = []
        for risk, seen in zip(self.predicted, self.observed, strict=True):
            nearest = float(np.clip(risk, seen.low, seen.high))
            gap, factor = abs(nearest - risk), abs(logit(nearest) - logit(risk))
            if gap > 0.03 or (gap > 0.06 * rarer and factor > np.log(1.4)):
                gaps.append((gap, risk, seen.value))
        if gaps:
            _, risk, share = max(gaps)
            form = ".0%" if min(risk, share) > 0.05 else ".1%"
            found.append(
                f"of the cases given a risk near {risk:{form}}, {share:{form}} were events"
            )
        return found


def _last_weight(held: HeldOut, design: Floats, fitted: Floats, value: float) -> Estimate:
    """A sandwich interval, which counts a row's repeats, and a group's rows, as one case."""
    repeats, rows = held.risk.shape
    unit = np.tile(np.arange(rows) if held.groups is None else held.groups, repeats)
    information = design.T * (fitted * (1 - fitted)) @ design
    influence = design @ np.linalg.pinv(information)[-1] * (np.tile(held.y, repeats) - fitted)
    margin = float(ndtri(TAILS[1]) * np.linalg.norm(np.bincount(unit, influence)))
    return Estimate(value, value - margin, value + margin)


def calibration(held: HeldOut) -> Calibration:
    """Regress the outcomes on the log-odds of their risks; and compare them in bins of risk.

    The intercept is fitted with the slope held at 1. There is no slope where the risks separate
    the classes.
    """
    y = np.tile(held.y, len(held.risk))
    log_odds = logit(np.clip(held.risk.ravel(), SMALLEST_RISK, 1 - SMALLEST_RISK))
    design = np.column_stack([np.ones(len(y)), log_odds])

    shift = brentq(lambda shift: np.mean(y - expit(log_odds + shift)), -100, 100)
    intercept = _last_weight(held, design[:, :1], expit(log_odds + shift), shift)
    try:
        line = PointLogisticRegression().fit(design[:, 1:], y).weights_
        slope = _last_weight(held, design, expit(design @ line), float(line[1]))
    except ImproperPosteriorError:
        slope = NOT_ESTIMABLE

    bins = int(np.clip(held.rarer_cases() // 10, 3, 10))
    place = np.digitize(held.risk, np.quantile(held.risk, np.arange(1, bins) / bins))
    members = [place == number for number in np.unique(place)]
    shares = [member.mean(axis=0) for member in members]
    return Calibration(
        slope,
        intercept,
        predicted=[float(held.risk[member].mean()) for member in members],
        observed=[proportion(share * held.y, share, held.groups) for share in shares],
    )


@dataclass(frozen=True)
class DecisionCurve:
    """Net benefit at each threshold, of acting on the model's risks and of acting on every case."""

    thresholds: Floats
    model: list[Estimate]
    everyone: Floats

    def helps(self) -> Floats:
        """The thresholds at which the model's whole band is above acting on all, and on none."""
        lows = np.array([benefit.low for benefit in self.model])
        return self.thresholds[lows > np.maximum(self.everyone, 0) + 1e-12]

    def stretches(self) -> list[tuple[float, float]]:
        """The ends of each run of three or more such thresholds. A lone one may well be luck."""
        helping = np.flatnonzero(np.isin(self.thresholds, self.helps()))
        runs = np.split(self.thresholds[helping], np.flatnonzero(np.diff(helping) > 1) + 1)
        return [(run[0], run[-1]) for run in runs if len(run) >= 3]


def decision_curve(held: HeldOut, seed: int = 0) -> DecisionCurve:
    """The curve over thresholds from near 0 to five times the prevalence, or to near 1."""
    thresholds = np.arange(1, 40) / 40 * min(1, 5 * held.y.mean())

    def benefit(counts: Floats) -> Floats:
        return np.mean(
            [net_benefit(held.y, risk, thresholds, counts) for risk in held.risk], axis=0
        )

    def widened(found: Estimate, threshold: float) -> Estimate:
        # No resample holds a false alarm if the cases had none, yet at a high threshold one
        # outweighs dozens of finds. So allow for as many as their exact interval does.
        alarms = proportion(
            np.mean(held.risk >= threshold, axis=0) * (1 - held.y), None, held.groups
        )
        cost = (alarms.high - alarms.value) * threshold / (1 - threshold)
        return Estimate(found.value, min(found.low, found.value - cost), found.high)

    resampled = bootstrap_band(benefit, len(held.y), held.groups, seed=seed)
    band = list(map(widened, resampled, thresholds))
    return DecisionCurve(thresholds, band, net_benefit(held.y, np.ones(len(held.y)), thresholds))
