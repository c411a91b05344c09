"""Everything that the validation shows, gathered and weighed for a report's first page."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from demur.evaluation.calibration import Calibration, calibration
from demur.evaluation.decisions import Rates, rates
from demur.evaluation.learning import LearningCurve, learning_curve
from demur.evaluation.metrics import Estimate
from demur.evaluation.subgroups import Subgroup, subgroups, underserved
from demur.evaluation.verdict import Verdict, boosting_wins, judge
from demur.rules import MaxError, MaxMissed
from demur.tables.leaks import leak_warnings

if TYPE_CHECKING:
    from demur.evaluation.study import Study


@dataclass(frozen=True)
class Evidence:
    """The held-out results. ``cautions`` and ``next_steps`` are sentences, the weightiest first."""

    verdict: Verdict
    calibration: Calibration
    rates: Rates
    subgroups: list[Subgroup]
    learning: LearningCurve
    boosting_wins: bool
    cautions: list[str]
    next_steps: list[str]


def promises(rule: object, found: Rates) -> list[tuple[str, float, Estimate]]:
    """Each error rate that ``rule`` limits: its name, the limit, and the held-out rate."""
    if isinstance(rule, MaxMissed):
        return [
            ("events were missed", rule.missed, found.events_missed),
            ("non-events were flagged", rule.false_alarms, found.non_events_flagged),
        ]
    if isinstance(rule, MaxError):
        return [("decided cases were wrong", rule.error, found.decided_wrongly)]
    return []


def rule_warnings(rule: object, found: Rates) -> list[str]:
    """Where held-out decisions broke the rule's promise, gave up on a class, or decided few."""
    warnings = [
        f"The promise did not hold in testing: {rate:.1%} of {name}; the limit is {limit:.1%}."
        for name, limit, rate in promises(rule, found)
        if rate.against(limit) == "above"
    ]
    if found.events_missed.value > 0.5:
        warnings.append(f"The rule sends most events away: {found.events_missed:.0%} are missed.")
    if found.non_events_flagged.value > 0.5:
        warnings.append(f"The rule flags most non-events: {found.non_events_flagged:.0%}.")
    if found.flagged_wrongly.low > 0.5:
        warnings.append(f"Most flags are false alarms: {found.flagged_wrongly:.0%} of them.")
    if found.referred.value > 0.75:
        warnings.append(
            f"The rule referred {found.referred.value:.0%} of the cases in testing, so it saves "
            "little work."
        )
    return warnings


def weigh(study: Study) -> Evidence:
    """Draw the conclusions from the study's validation."""
    validation, leaks = study.validation, study.table.leaks
    held, scores = validation.held_out["bayesian"], validation.scores
    ours, boosting = scores["bayesian"], scores["boosting"]
    verdict = judge(held, ours["auc"], validation.gains["prevalence"]["log_loss"], leaks)
    testable = verdict.level != "too little data"
    calibrated, learning = calibration(held), study.shared(learning_curve)
    found, parts = rates(validation.decisions, held.y, held.groups), subgroups(validation)
    beaten = (
        testable
        and boosting["log_loss"].value < scores["prevalence"]["log_loss"].value
        and boosting_wins(validation.gains["boosting"], ours["log_loss"].value)
    )

    cautions = leak_warnings(leaks) + rule_warnings(study.referral.rule_, found)
    steps = [verdict.advice]
    if beaten:
        cautions.append(
            f"Gradient boosting, a more flexible model, did clearly better (AUC "
            f"{boosting['auc'].value:.2f} against {ours['auc'].value:.2f}; log loss "
            f"{boosting['log_loss'].value:.3f} against {ours['log_loss'].value:.3f})."
        )
        steps.append(
            "The table may hold curved or combined effects that a logistic regression misses. "
            "Add them as columns, or use the more flexible model."
        )
    elif verdict.level == "useless":
        steps.append("Look for columns that say more about the outcome.")
    # The slope of risks that say nothing is itself noise.
    if verdict.ranks_cases and (faults := calibrated.faults()):
        cautions.append(f"Calibration is off: {'; '.join(faults)}.")
        steps.append("Use the risks to rank cases, but do not quote them as probabilities.")
    if verdict.has_signal and (gaps := underserved(parts, found)):
        cautions.append(f"Errors fall unevenly: {'; '.join(gaps[:2])}.")
    if verdict.has_signal:
        steps.append(learning.answer())
    return Evidence(verdict, calibrated, found, parts, learning, beaten, cautions, steps)
