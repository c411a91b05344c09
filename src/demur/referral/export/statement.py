"""The whole model in Markdown, as a paper's supplement would state it."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from demur.arrays import Floats
from demur.model.fitted import BLANK
from demur.model.risk import interval
from demur.referral.export.columns import Column, figure
from demur.referral.export.description import Description
from demur.referral.export.effects import DECIMALS, Table
from demur.tables.codes import Code, Coded, CodedRows
from demur.words import one_line

_MARKUP = re.compile(r"[\\`*\[\]|#~${}@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def _literal(value: Any) -> str:
    """Markdown that shows whatever a template is given, and does nothing else."""
    if isinstance(value, float):
        return figure(value)
    text = one_line(value).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _MARKUP.sub(r"\\\g<0>", text)


def _fixed(value: float) -> str:
    return f"{value:z.{DECIMALS}f}"


def _with_intervals(means: Floats, draws: Floats) -> list[str]:
    """Each mean, with the interval of its row of ``draws`` unless they are all one."""
    return [
        f"{_fixed(mean)} ({low:z.2f} to {high:z.2f})" if low < high else _fixed(mean)
        for mean, low, high in zip(means, *interval(draws, 0.95, "equal-tailed"), strict=True)
    ]


def _labels(model: Description, code: Code) -> list[str]:
    return model.columns[model.place(code)].labels + [BLANK] * bool(code.blanks)


def _rows(model: Description, table: Table) -> Iterator[tuple[str, ...]]:
    effect, *others = model.effects.entries[table].T
    cells = [_with_intervals(effect, table.basis @ table.weights.T)]
    cells += [list(map(_fixed, entries)) for entries in others]
    return zip(_labels(model, table.code), *cells, strict=False)


def _made_up_value(column: Column, turn: int) -> float:
    """A value near the middle, above and below it by turns; for a number, between two knots."""
    code = column.code
    if not column.is_number:
        return float(turn % (len(code.points) - code.is_site))
    at = int(np.clip(len(code.points) // 2 + (1 if turn % 2 else -2), 0, len(code.points) - 1))
    knots = code.points[at : at + 2]
    whole = np.ptp(knots) <= 1 and not (code.points % 1).any()
    value = knots[turn % len(knots)] if whole else knots.mean()
    return float(figure(float(np.clip(value, *column.valid))))


def _worked_case(model: Description) -> dict[str, Any]:
    values = [_made_up_value(column, turn) for turn, column in enumerate(model.columns)]
    coded = (Coded(np.array([value]), np.array([False])) for value in values)
    case = CodedRows(dict(zip(model.decider.encoder.needed_, coded, strict=True)), rows=1)
    effects, totals = model.effects, model.effects.totals(case)
    return {
        "labels": [column.label(v) for column, v in zip(model.columns, values, strict=True)],
        "found": [table.at(entries, case)[0] for table, entries in effects.entries.items()],
        "sums": effects.sums(case)[0],
        "variance": totals[1][0],
        "risk": model.equation.risk(*totals)[0],
        "decision": model.equation.decide(*totals, model.decider.thresholds)[0],
        "exact": model.decider.model.risk(case)[0],
    }


def statement(model: Description) -> str:
    """The text."""
    (intercept,) = _with_intervals(model.effects.start[:1], model.effects.intercept[None].copy())
    helpers = {"rows": _rows, "labels": _labels, "fixed": _fixed, "intercept": intercept}
    return model.render(
        "statement.md.j2", {"finalize": _literal}, case=_worked_case(model), **helpers
    )
