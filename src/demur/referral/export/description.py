"""The one description of a saved model from which every form is written."""

from functools import cached_property
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from demur import __version__
from demur.referral.decider import Decider
from demur.referral.export.columns import Column
from demur.referral.export.effects import Effects
from demur.referral.export.equation import Equation, made_up_cases, measure_equation
from demur.rules.thresholds import REFER
from demur.tables.codes import POOLED, Code
from demur.tables.spelling import key

RESULTS = ("risk", "decision", "reason")


class Description:
    """A model's columns and their tables, its equation, and what must be said with them."""

    def __init__(self, decider: Decider) -> None:
        self.decider, self.thresholds, self.version = decider, decider.thresholds, __version__
        self.columns = list(map(Column, decider.encoder.codes_))

    @cached_property
    def _measured(self) -> dict[str, Any]:
        """As in the fit, or else now."""
        model = self.decider.model
        return self.decider.agreement or measure_equation(
            model, self.thresholds, made_up_cases(model)
        )

    @cached_property
    def effects(self) -> Effects:
        """The tables that a case is looked up in."""
        return Effects.of(self.decider.model).with_overlaps(self._measured)

    @cached_property
    def equation(self) -> Equation:
        """From the tables' totals to a risk and a decision."""
        return Equation.from_dict(self._measured)

    def place(self, code: Code) -> int:
        """A column's position among `columns`."""
        return self.decider.encoder.needed_.index(code.name)

    @property
    def reasons(self) -> dict[str, str]:
        """Why the equation gives each decision."""
        reasons = self.thresholds.reasons()
        if self.equation.has_ends and self.thresholds.straddle is None:
            reasons[REFER] = "risk between the thresholds, or too close to call"
        return reasons

    @property
    def origin(self) -> str:
        """What the model is, in a sentence."""
        decider = self.decider
        rows = f" It learned from {decider.rows:,} cases, with {decider.events:,} events."
        population = f" Risks are for a population with {decider.prevalence or 0:.3%} events."
        return (
            f"A Bayesian logistic regression, with {decider.model.design.describe()}."
            + rows * bool(decider.rows)
            + population * bool(decider.prevalence)
        )

    @property
    def agreement(self) -> str:
        """How closely the equation follows `predict`, in words."""
        equation = self.equation
        cases = "training cases"
        if not self.decider.agreement:
            cases = "made-up cases (this model file has no measurement on real ones)"
        sentences = [
            f"The equation stands in for an average over {len(self.decider.draws):,} posterior "
            f"draws. On {equation.cases:,} {cases}, its risk differed from that of demur predict "
            f"by {equation.mean_error:.4f} on average and {equation.largest_error:.4f} at most. "
            f"It gave the same decision for {equation.same:.1%} of them, and the opposite one for "
            f"{equation.opposite or 'none'}."
        ]
        if self.reasons != self.thresholds.reasons():
            sentences.append("It also refers a case that its own error could carry to either side.")
        if equation.rare:
            sentences.append(
                f"Of those cases, {equation.rare:.1%} had a level too rare to name here, and count "
                f"as entered as {POOLED}. Under its own name such a level is taken as unseen."
            )
        return " ".join(sentences)

    @property
    def notes(self) -> list[str]:
        """What goes with the equation, wherever it is used."""
        decider = self.decider
        cautions = [f"Caution: {caution}" for caution in decider.cautions]
        heading = f"The risk of {decider.event}, exported by Demur {self.version}."
        decisions = self.thresholds.describe()
        return [heading, self.origin, decisions, decider.promise, *cautions, self.agreement]

    def render(self, template: str, options: dict[str, Any], **values: Any) -> str:
        """One of the templates, under Jinja's ``options`` for making text safe in that form."""
        environment = Environment(
            loader=PackageLoader(__package__),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            **options,
        )
        return environment.get_template(template).render(model=self, **values)


def input_name(name: str) -> str:
    """A column's name where it stands beside the `RESULTS`."""
    return f"{name} (input)" if key(name) in RESULTS else name
