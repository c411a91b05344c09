"""What the referral rule did to held-out cases: in all, and from one refit to the next."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from demur.arrays import Integers
from demur.evaluation.metrics import Estimate, proportion
from demur.rules.thresholds import NEGATIVE, POSITIVE, REFER


@dataclass(frozen=True)
class Rates:
    """Shares of all cases (the first three); of events; of non-events; and of those so decided."""

    referred: Estimate
    missed: Estimate
    false_alarms: Estimate
    events_missed: Estimate
    events_referred: Estimate
    non_events_flagged: Estimate
    non_events_referred: Estimate
    decided_wrongly: Estimate
    flagged_wrongly: Estimate
    events_among_negative: Estimate
    events_among_referred: Estimate
    events_among_positive: Estimate


def rates(decisions: NDArray[np.str_], y: Integers, groups: Integers | None = None) -> Rates:
    """Average ``decisions`` (repeats, rows) over the repeats; each case still counts once."""
    event = y == 1
    referred = np.mean(decisions == REFER, axis=0)
    negative, positive = (np.mean(decisions == call, axis=0) for call in (NEGATIVE, POSITIVE))
    missed, flagged = negative * event, positive * ~event
    return Rates(
        referred=proportion(referred, None, groups),
        missed=proportion(missed, None, groups),
        false_alarms=proportion(flagged, None, groups),
        events_missed=proportion(missed, event, groups),
        events_referred=proportion(referred, event, groups),
        non_events_flagged=proportion(flagged, ~event, groups),
        non_events_referred=proportion(referred, ~event, groups),
        decided_wrongly=proportion(missed + flagged, 1 - referred, groups),
        flagged_wrongly=proportion(flagged, positive, groups),
        events_among_negative=proportion(missed, negative, groups),
        events_among_referred=proportion(referred * event, referred, groups),
        events_among_positive=proportion(positive * event, positive, groups),
    )


def flips(decisions: NDArray[np.str_], groups: Integers | None = None) -> tuple[Estimate, Estimate]:
    """How often two refits disagree on a case at all; and how often one says yes, the other no."""
    first, second = np.swapaxes(list(combinations(decisions, 2)), 0, 1)
    changed = first != second
    opposed = changed & (first != REFER) & (second != REFER)
    return (
        proportion(changed.mean(axis=0), None, groups),
        proportion(opposed.mean(axis=0), None, groups),
    )
