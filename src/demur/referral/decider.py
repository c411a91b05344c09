"""All that it takes to decide new cases, with none of the machinery that learned it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from demur.arrays import Floats
from demur.model.explanation import explain
from demur.model.fitted import FittedModel
from demur.referral.batch import FileFault, file_faults, survey
from demur.rules import Rule
from demur.rules.thresholds import REFER, Thresholds
from demur.tables.encoding import Encoder

COLUMNS = ("risk", "risk_low", "risk_high", "decision", "reason")


@dataclass(frozen=True, eq=False, repr=False)
class Decider:
    """A fitted model and its thresholds: the contents of a model file.

    Attributes:
        rule: the rule that gave the thresholds.
        promise: what was tested of that rule, and how, in words.
        target: the outcome's column, if it had a name.
        positive: the event's label, and ``negative`` the other one, where that is known.
        cautions: what anyone who acts on the decisions should be told.
        rows: how many rows the model learned from, and how many ``events``; 0 if unknown.
        grouped: whether the promise counts each group of rows once.
        prevalence: the population's share of events, if the rows were sampled by outcome.
        parent: the SHA-256 of the model file that this one was updated from.
        agreement: the exports' equation, and how closely it followed the risks.
        id_columns: the names of the columns that `demur predict` copies to its output.
        widths: if the training file had no header, the numbers of columns that a new one may have.
    """

    model: FittedModel
    thresholds: Thresholds
    rule: Rule | None = None
    promise: str = ""
    target: str = ""
    positive: str = "1"
    negative: str = ""
    cautions: tuple[str, ...] = ()
    rows: int = 0
    events: int = 0
    grouped: bool = False
    prevalence: float | None = None
    parent: str | None = None
    agreement: dict[str, Any] = field(default_factory=dict)
    id_columns: tuple[str, ...] = ()
    widths: tuple[int, ...] = ()

    @property
    def event(self) -> str:
        """What the risks are risks of."""
        return f"{self.target} = {self.positive}" if self.target else self.positive

    @property
    def encoder(self) -> Encoder:
        """What was learned about each column."""
        return self.model.design.encoder

    @property
    def draws(self) -> Floats:
        """Of the weights, shaped (draws, weights), intercept first."""
        return self.model.draws

    def decide(
        self, X: Any, *, explained: bool = False, faults: list[FileFault] | None = None
    ) -> pd.DataFrame:
        """One row for each of ``X``: its risk, credible interval, decision and reason.

        A row that the model has no basis for is referred, whatever its risk, and so are the rows
        of a table with a column in another unit, or blank throughout. Where ``X`` is only part of
        a file, ``faults`` are those of the whole. ``explained`` adds the columns of `explain`.
        """
        cases, codes = self.encoder.read(X), self.encoder.codes_
        objections = self.encoder.objections(cases)
        for fault in file_faults(codes, survey(codes, cases)) if faults is None else faults:
            rows = fault.rows(cases)
            others = np.where(objections[rows] == "", "", "; " + objections[rows])
            objections[rows] = fault.reason + others
        risk = self.model.risk_interval(cases, self.thresholds.straddle or 0.95)
        decisions = self.thresholds.decide(risk.mean, np.column_stack([risk.low, risk.high]))
        reasons = pd.Series(decisions).map(self.thresholds.reasons())
        objected = objections != ""
        columns = (
            *risk,
            np.where(objected, REFER, decisions),
            np.where(objected, objections, reasons),
        )
        index = X.index if isinstance(X, pd.DataFrame) else None
        table = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)), index=index)
        return pd.concat([table, explain(self.model, X, cases)], axis=1) if explained else table

    def explain(self, X: Any) -> pd.DataFrame:
        """For each row: ``base``, the log-odds of a typical case; an ``effect: COLUMN`` for each
        column or pair; ``log_odds``, their sum; and ``why``, the leading ones in words."""
        return explain(self.model, X)
