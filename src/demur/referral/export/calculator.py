"""A calculator in one page. It carries every draw, so it gives the risks that `predict` gives."""

from base64 import b64encode
from collections.abc import Sequence
from math import isfinite
from typing import Any

import numpy as np

from demur.design.term import Term
from demur.model.explanation import LEAST_EFFECT
from demur.referral.export.columns import Column
from demur.referral.export.description import Description
from demur.referral.export.effects import factors_of


def _column(column: Column) -> dict[str, Any]:
    code, reading = column.code, column.reading
    return {
        "name": column.name,
        "isNumber": column.is_number,
        "points": column.points.tolist(),
        "typical": code.typical,
        "valid": column.valid,
        "declared": [end if isfinite(end) else None for end in reading.range],
        "percent": reading.percent,
        "spellings": [*column.spellings.items()] if column.is_number else [],
        "missing": column.missing_numbers,
        "neverBlank": "" if code.blanks else column.never_blank,
        "unreadable": column.unreadable,
        "outside": column.outside if column.is_number else "",
    }


def _term(term: Term, own: slice) -> dict[str, Any]:
    """Each row of a table lists only its entries that are not zero, as most of a category's are."""
    tables = [
        [[(int(at), float(row[at])) for at in np.flatnonzero(row)] for row in table]
        for table in factors_of(term)
    ]
    size = own.stop - own.start
    return {"start": own.start, "size": size, "extrapolates": term.extrapolates, "tables": tables}


def calculator(model: Description, notice: str = "", path: Sequence[Sequence[float]] = ()) -> str:
    """The page, headed by a ``notice``. If there is a ``path`` of cases, a slider fills it from
    them: each has a number, or a level's position, for every column."""
    fitted, cuts, names = (
        model.decider.model,
        model.decider.thresholds,
        model.decider.encoder.needed_,
    )
    # Measured from a typical case, no large effects cancel, and single precision is enough.
    draws = fitted.draws.copy()
    draws[:, 0] = fitted.log_odds(fitted.typical_case)[0]

    def entered(case: Sequence[float]) -> list[str]:
        pairs = zip(model.columns, case, strict=True)
        return [
            column.label(value) if column.is_number else f"{value:.0f}" for column, value in pairs
        ]

    data = {
        "columns": list(map(_column, model.columns)),
        "effects": [
            {"columns": list(map(names.index, columns)), "terms": [_term(*each) for each in terms]}
            for columns, terms in fitted.design.effects.items()
        ],
        "rule": {"low": cuts.low, "high": cuts.high, "straddle": cuts.straddle, **cuts.reasons()},
        "leastEffect": LEAST_EFFECT,
        "typical": entered([column.code.typical for column in model.columns]),
        "path": list(map(entered, path)),
        "count": len(draws),
        "draws": b64encode(draws.T.astype("<f4").tobytes()).decode(),
    }
    return model.render("calculator.html.j2", {"autoescape": True}, data=data, notice=notice)
