"""The two rules that promise an error rate, with a stated confidence.

Both learn from risks that a model gave to cases it was not fitted on. If those cases are
independent and the same model goes on to decide new ones, the promise is exact.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np
from numpy.typing import ArrayLike

from demur.arrays import Booleans, Floats, Integers
from demur.rules.binomial import BinomialTest
from demur.rules.checks import check_share, risks_and_events
from demur.rules.thresholds import CLEARANCE, Thresholds, percent

# MaxError's candidates decide 2%, 4%, ... of the cases.
_DECIDED_SHARES = np.linspace(0.02, 1, 50)


def _least_favourable(readings: Floats, event: Booleans) -> Floats:
    """Of each case's readings, the risk furthest from its outcome."""
    return np.where(event, readings.min(axis=0), readings.max(axis=0))


def _units(chosen: Booleans, groups: ArrayLike | None) -> Integers:
    """The chosen rows, or one of them from each group, since a group's rows are not independent.

    It is picked at random, because a group's first or last row may be unlike its others.
    """
    rows = np.flatnonzero(chosen)
    if groups is None:
        return rows
    rows = np.random.default_rng(0).permutation(rows)
    return rows[np.unique(np.asarray(groups)[rows], return_index=True)[1]]


def _more(growth: float, tested: int, groups: ArrayLike | None, training: Floats | None) -> str:
    """The rows that would make the table ``growth`` times as large, rounded up, in words."""
    more = max(2, ceil((growth - 1) * (tested + (0 if training is None else len(training)))))
    step = 10 ** max(0, len(str(more)) - 2)
    return (
        f"about {ceil(more / step) * step:,} more rows{'' if groups is None else ' in new groups'}"
    )


@dataclass(frozen=True)
class MaxMissed:
    """Miss at most this share of all events, and flag at most this share of all non-events.

    ``confidence`` is the chance that both hold at once.
    """

    missed: float = 0.1
    false_alarms: float = 0.1
    confidence: float = 0.9

    def __post_init__(self) -> None:
        check_share(self.missed, "The share of events missed (--max-missed)")
        check_share(self.false_alarms, "The share of false alarms (--max-false-alarms)")
        check_share(self.confidence, "The confidence (--confidence)")

    def describe(self) -> str:
        """The promise, in a sentence."""
        return (
            f"With {percent(self.confidence)} confidence, at most {percent(self.missed)} of all "
            f"events are sent away as negative and at most {percent(self.false_alarms)} of all "
            "non-events are flagged; the rest are referred."
        )

    def thresholds(
        self,
        risk: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        training: Floats | None = None,
    ) -> Thresholds:
        """The widest thresholds that the cases certify.

        Args:
            risk: of cases that the model did not see, shaped (rows,). Given several readings,
                shaped (readings, rows) with the best first, a case counts at its least favourable.
            y: their 0/1 outcomes.
            groups: their groups, if any.
            training: where those cases are a hold-out, the risks of the table's other rows.
        """
        readings, event = risks_and_events(risk, y)
        cuts, shortfall = [], []
        # Flagging is sending away in a mirror: there, a non-event is wrong if its score is low.
        for scores, chosen, limit, decision, kind in (
            (readings, event, self.missed, "negative", "events"),
            (1 - readings, ~event, self.false_alarms, "positive", "non-events"),
        ):
            # Either statement can break the promise, so each gets half of the chance allowed.
            test = BinomialTest(limit, (1 - self.confidence) / 2)
            tested = scores[:, _units(chosen, groups)]
            allowed = test.errors_allowed(tested.shape[1])
            # Errors only grow with the cut, so the sequence of tests ends at an order statistic.
            cut = np.sort(tested.min(axis=0))[allowed] - CLEARANCE if allowed >= 0 else 0
            cuts.append(float(cut) if cut > scores[0].min() else 0.0)
            if not cuts[-1]:
                unit = kind if groups is None else f"groups with {kind}"
                rows_for = partial(_more, tested=len(event), groups=groups, training=training)
                cause = _why_uncertified(test, tested[0], unit, rows_for)
                shortfall.append(f"No case is called {decision}: {cause}")
        return Thresholds(*_uncross(cuts[0], 1 - cuts[1], float(event.mean())), tuple(shortfall))


def _why_uncertified(
    test: BinomialTest, scores: Floats, unit: str, rows_for: Callable[[float], str]
) -> str:
    """Why no cut on one class's ``scores`` passes, and what it would take."""
    cases, allowed, limit = len(scores), test.errors_allowed(len(scores)), percent(test.limit)
    if allowed < 0:
        fewest = test.fewest_cases()
        rows = f", or {rows_for(fewest / cases)}," if cases else ""
        return (
            f"a limit of {limit} takes {fewest:,} {unit} to test, not {cases:,}. That is "
            f"{fewest - cases:,} more{rows} to make a start; deciding many cases takes more still."
        )
    rate = np.mean(scores <= np.sort(scores)[allowed] + CLEARANCE)
    needed = float(test.cases_needed(rate))
    cause = f"even the strictest threshold is wrong for {rate:.0%} of the {unit}"
    if np.isinf(needed):
        return f"{cause}. At that rate no number of rows would do: it takes better features."
    return (
        f"{cause}, and {cases:,} are too few to show that the true share is under {limit}. At that "
        f"rate it would take {needed - cases:,.0f} more of them, or {rows_for(needed / cases)}."
    )


def _uncross(low: float, high: float, prevalence: float) -> tuple[float, float]:
    """Draw the thresholds in where the limits leave room to spare. That only removes errors.

    The prevalence is the single cut at which the two classes' error rates have their least sum.
    """
    if low > high:
        cut = min(max(prevalence, high), low)
        return cut, cut
    # With one side uncertified, the other would spend its whole allowance on obvious cases.
    if low == 0:
        return low, max(high, prevalence)
    if high == 1:
        return min(low, prevalence), high
    return low, high


@dataclass(frozen=True)
class MaxError:
    """Be wrong in at most this share of the decided cases.

    On a rare outcome, calling every case negative can do that: look at the errors of each class.
    """

    error: float = 0.1
    confidence: float = 0.9

    def __post_init__(self) -> None:
        check_share(self.error, "The error rate (--max-error)")
        check_share(self.confidence, "The confidence (--confidence)")

    def describe(self) -> str:
        """The promise, in a sentence."""
        return (
            f"With {percent(self.confidence)} confidence, at most {percent(self.error)} of the "
            "decided cases are wrong; the rest are referred."
        )

    def thresholds(
        self,
        risk: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        training: Floats | None = None,
    ) -> Thresholds:
        """The last of a fixed sequence of ever wider thresholds to pass its binomial test.

        The sequence starts where the model's own risks promise the most power. It is planned on
        ``training`` if that is given, and so without a look at the hold-out. The arguments are
        those of `MaxMissed.thresholds`.
        """
        readings, event = risks_and_events(risk, y)
        risk = _least_favourable(readings, event)
        test = BinomialTest(self.error, 1 - self.confidence)
        units = _units(np.ones_like(event), groups)

        planned = risk if training is None else training
        doubt = np.sort(np.minimum(planned, 1 - planned))
        cuts = np.quantile(doubt, _DECIDED_SHARES, method="inverted_cdf") + CLEARANCE
        cuts = np.unique(np.minimum(cuts, 0.5))
        counts = np.searchsorted(doubt, cuts)
        expected = np.cumsum(doubt)[counts - 1] / np.maximum(counts, 1)
        failing = test.chance_of_failing(counts * len(units) // len(doubt), expected)
        start = np.flatnonzero(failing == failing.min())[-1]

        tested = np.minimum(risk, 1 - risk)[units]
        wrong = ((risk > 0.5) != event)[units]
        decided = np.searchsorted(np.sort(tested), cuts)
        errors = np.searchsorted(np.sort(tested[wrong]), cuts)
        passed = np.logical_and.accumulate((errors <= test.errors_allowed(decided))[start:]).sum()
        if passed:
            cut = float(cuts[start + passed - 1])
            return Thresholds(cut, 1 - cut)

        # The gloomier of two estimates, or a lucky few cases would promise too much.
        rates = np.maximum(expected, errors / np.maximum(decided, 1))
        growths = test.cases_needed(rates) / np.maximum(decided, 1)
        growth = growths[growths > 1].min(initial=np.inf)
        if np.isinf(growth):
            remedy = (
                f"Even the surest cases are wrong about {rates.min():.0%} of the time. At that "
                "rate no number of rows would do: it takes a better model or a higher limit."
            )
        else:
            remedy = f"At these rates it would take {_more(growth, len(event), groups, training)}."
        cause = f"the data do not show an error rate under {percent(self.error)}"
        return Thresholds(0.0, 1.0, (f"No case is decided: {cause}. {remedy}",))
