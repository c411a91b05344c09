"""The equation as one SELECT, in the SQL that databases have in common."""

from collections.abc import Iterable
from itertools import batched, pairwise, product

import numpy as np
from sqlglot import exp

from demur.arrays import Floats
from demur.referral.export.columns import Column
from demur.referral.export.description import Description, input_name
from demur.referral.export.effects import DECIMALS
from demur.referral.export.equation import SUREST
from demur.tables.spelling import key
from demur.words import one_line

# Standard SQL cannot try a cast. So a text is cast only if, with each run of digits made one 0,
# it has one of these shapes.
_SHAPES = ["".join(parts) for parts in product(("0", "0.0", ".0", "0."), ("", "e0", "e-0", "e+0"))]
_TO_SHAPE = [(digit, "0") for digit in "123456789"] + [("0" * n, "0") for n in (8, 4, 2, 2)]


def _text(value: str) -> str:
    return exp.Literal.string(value).sql()


def _name(name: str) -> str:
    return exp.to_identifier(name, quoted=True).sql()


def _number(value: float) -> str:
    return f"({float(value)!r})" if value < 0 else repr(float(value))


def _among(cell: str, texts: list[str]) -> str:
    # DuckDB makes a join of each longer list, and is slow to plan hundreds of them.
    lists = (", ".join(map(_text, some)) for some in batched(texts, 5, strict=False))
    return " OR ".join(f"{cell} IN ({some})" for some in lists)


def _has_shape(cell: str, shapes: list[str]) -> str:
    for old, new in _TO_SHAPE:
        cell = f"REPLACE({cell}, '{old}', '{new}')"
    listed = f"'1{'1'.join(shapes)}1'"  # No shape holds a 1, so that can part them.
    return f"LENGTH(REPLACE({listed}, '1' || {cell} || '1', '')) < {len(listed) - 2}"


def _tidied(column: Column, table: str) -> str:
    text = f"COALESCE(CAST({table}.{_name(column.name)} AS VARCHAR(4000)), '')"
    text = f"TRIM(REPLACE({text}, '  ', ' '))"
    return text if column.reading.keep_case else f"LOWER({text})"


def _spelt(column: Column, value: float | None) -> list[str]:
    return [text for text, meaning in column.spellings.items() if meaning == value]


def _value(column: Column, cell: str) -> list[str]:
    """The branches that give a text its number, or its level's position."""
    values = sorted({value for value in column.spellings.values() if value is not None})
    branches = [f"WHEN {_among(cell, _spelt(column, v))} THEN {_number(v)}" for v in values]
    if not column.is_number:
        return branches
    shapes = [sign + each for sign in ("", "-", "+") for each in _SHAPES]
    if column.reading.percent is not True:
        branches.append(f"WHEN {_has_shape(cell, shapes)} THEN CAST({cell} AS DOUBLE PRECISION)")
    if column.reading.percent is not False:
        shares = [
            sign + each + end for sign in ("", "-") for each in ("0", "0.0") for end in ("%", " %")
        ]
        share = f"CAST(TRIM(REPLACE({cell}, '%', '')) AS DOUBLE PRECISION) / 100"
        branches += [f"WHEN {_has_shape(cell, shares)} THEN {share}", f"WHEN {cell} = '0' THEN 0"]
    return branches


def _is_blank(column: Column, at: int) -> str:
    codes = [f"x{at} = {_number(code)}" for code in column.missing_numbers if column.is_number]
    return " OR ".join([_among(f"t{at}", _spelt(column, None)), *codes])


def _look_up(column: Column, entries: Iterable[float], at: int) -> list[str]:
    """The branches that find a case's entry, given one for each point and then for a blank."""
    *values, blank = entries
    points, x = column.points, f"COALESCE(x{at}, {_number(column.unknown)})"
    branches = [f"WHEN blank{at} = 1 THEN {_number(blank)}"]
    if not column.is_number:
        return branches + [f"WHEN {x} = {row} THEN {_number(v)}" for row, v in enumerate(values)]
    branches.append(f"WHEN {x} <= {_number(points[0])} THEN {_number(values[0])}")
    for (start, low), (stop, high) in pairwise(zip(points, values, strict=True)):
        slope = f"({(high - low) / (stop - start):.8e})"
        line = f"{_number(low)} + ({x} - {_number(start)}) * {slope}"
        branches.append(f"WHEN {x} <= {_number(stop)} THEN {line}")
    return [*branches, f"ELSE {_number(values[-1])}"]


def _rows(entries: Floats) -> list[str]:
    """Each row of a table: its entries, and then how far they rise to those of the next point."""
    rises = np.vstack([np.diff(entries[:-1], axis=0), 0 * entries[-2:]]).round(DECIMALS) + 0.0
    return [", ".join(map(repr, row)) for row in np.hstack([entries, rises]).tolist()]


def _faults(column: Column, at: int) -> list[str]:
    """The branches that say why the model has no basis for a case."""
    faults = {} if column.code.blanks else {f"blank{at} = 1": column.never_blank}
    if column.unreadable:
        faults[f"blank{at} = 0 AND x{at} IS NULL"] = column.unreadable
    if column.is_number:
        low, high = map(_number, column.valid)
        faults[f"blank{at} = 0 AND x{at} NOT BETWEEN {low} AND {high}"] = column.outside
    return [f"WHEN {test} THEN {_text(f'{column.name} {why}')}" for test, why in faults.items()]


def query(model: Description) -> str:
    """The text of a query that reads a table named ``cases``."""
    decider, names = model.decider, model.decider.encoder.needed_
    kept = ["numbered.*"]
    if any(input_name(n) != n for n in (*decider.encoder.columns_, decider.target)):
        # Two columns of one name could be taken for each other.
        kept = [f"numbered.{_name(name)} AS {_name(input_name(name))}" for name in names]
    row = "demur_row"
    while row in map(key, decider.encoder.columns_):
        row += "_"
    helpers = [_text, _number, _tidied, _value, _is_blank, _look_up, _rows, _faults, one_line]
    named = {helper.__name__.lstrip("_"): helper for helper in helpers}
    return model.render("query.sql.j2", {}, kept=kept, row=row, surest=SUREST, **named)
