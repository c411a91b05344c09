"""The equation as live formulas: a row for each case, and the tables that they look it up in."""

import re
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name, xl_range_abs, xl_rowcol_to_cell

from demur.arrays import Floats
from demur.model.fitted import BLANK
from demur.referral.export.columns import Column
from demur.referral.export.description import RESULTS, Description, input_name
from demur.referral.export.equation import SUREST
from demur.words import one_line

MOST_ROWS, MOST_FORMULAS = 500, 100_000
STEPS = ("read", "spelling", "value", "row", "fault")
_ROW = "{row}"  # Stands in a formula for the number of its own row. No user's text is in one.
_DIGITS = '{"0","1","2","3","4","5","6","7","8","9","."}'
_AS_TEXT = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
_HOW = (
    "Type or paste one case to a row on the sheet Cases. For more rows, copy a whole row down. The "
    "working is in the folded columns to the right, and reads the sheets Effects and Spellings."
)


class _Tables:
    """A sheet of tables, one under another."""

    def __init__(self, book: Workbook, name: str) -> None:
        self.sheet, self.row = book.add_worksheet(name), 0
        self.bold = book.add_format({"bold": True, "bottom": 1})
        self.sheet.set_column(0, 0, 30, book.add_format({"align": "left"}))
        self.sheet.set_column(1, 30, 14)

    def add(self, columns: list[tuple[str, list[Any]]]) -> list[str]:
        """Write the columns under their headings, and return the address of each."""
        first, last = self.row + 1, self.row + max(len(cells) for _, cells in columns)
        for at, (heading, cells) in enumerate(columns):
            self.sheet.write_string(self.row, at, heading, self.bold)
            for row, cell in enumerate(cells, first):
                write = (
                    self.sheet.write_string if isinstance(cell, str) else self.sheet.write_number
                )
                write(row, at, cell)
        self.row = last + 2
        return [
            f"{self.sheet.name}!{xl_range_abs(first, at, last, at)}" for at in range(len(columns))
        ]


def _add_table(effects: _Tables, column: Column, entries: dict[str, Floats]) -> list[str]:
    """Write a row for each of a column's points. Return the address of those, and of each entry."""
    labels = column.points.tolist() if column.is_number else column.labels
    listed = [(heading, each.tolist()) for heading, each in entries.items()]
    return effects.add([(column.name, [*labels, BLANK]), *listed])


def _look_up(entries: str, row: str) -> str:
    share = f"MOD({row},1)"
    return f"(INDEX({entries},INT({row}))*(1-{share})+INDEX({entries},ROUNDUP({row},0))*{share})"


def _column_formulas(
    column: Column, cell: str, at: dict[str, str], points: str, spellings: _Tables
) -> dict[str, str]:
    """From a ``cell`` to its row among the ``points``. ``at`` has the address of each step."""
    known = {text: "blank" if v is None else v for text, v in column.spellings.items() if text}
    above = f"Spellings!$A${spellings.row + 1}"
    texts, meanings = spellings.add([(column.name, [*known]), ("meaning", [*known.values()])])
    faults = [column.never_blank, column.unreadable, column.outside]
    (whys,) = spellings.add([("Reasons", [one_line(f"{column.name} {why}") for why in faults])])

    bare = f"TRIM({cell})"
    tidy = f'IFERROR({bare if column.reading.keep_case else f"LOWER({bare})"},"")'
    read, spelling, value = (at[step] for step in STEPS[:3])
    (low, high), last = map(float, column.valid), len(column.points)
    given = f"IF(ISNUMBER({value}),{value},{float(column.unknown)!r})"
    place, otherwise = f"{given}+1", '"?"'
    if column.is_number:
        # A number may be stored as text. But a spreadsheet would make a number of 1/2 as well.
        digits = f'SUMPRODUCT(LEN({bare})-LEN(SUBSTITUTE({bare},{_DIGITS},"")))'
        plain = f'AND({digits}>0,{digits}+IF(LEFT({bare},1)="-",1,0)=LEN({bare}))'
        typed = f'IFERROR(IF({plain},0+_xlfn.NUMBERVALUE({bare},".",","),{tidy}),{tidy})'
        tidy = f"IF(ISNUMBER({cell}),0+{cell},{typed})"
        otherwise = f'IF(ISNUMBER({read}),{read},"?")'
        first, final = column.points[[0, -1]].tolist()
        knots = re.sub(r"\d+$", lambda end: str(int(end[0]) - 1), points)
        before = f"MATCH({given},{knots},1)"
        start, stop = f"INDEX({knots},{before})", f"INDEX({knots},{before}+1)"
        between = f"{before}+({given}-{start})/({stop}-{start})"
        place = f"IF({given}<={first!r},1,IF({given}>={final!r},{last},{between}))"
    formulas = {
        "read": tidy,
        "spelling": f'SUMPRODUCT(EXACT({texts},{read}&"")*(ROW({texts})-ROW({above})))',
        "value": f'IF({read}="","blank",IF({spelling}>0,INDEX({meanings},{spelling}),{otherwise}))',
        "row": f'IF({value}="blank",{last + 1},{place})',
    }
    blank = '""' if column.code.blanks else f"INDEX({whys},1)"
    unread = f"INDEX({whys},2)" if column.unreadable else '""'
    outside = f'IF(OR({value}<{low!r},{value}>{high!r}),INDEX({whys},3),"")'
    formulas["fault"] = f'IF({value}="blank",{blank},IF(ISNUMBER({value}),{outside},{unread}))'
    return formulas


def _formulas(model: Description, effects: _Tables, spellings: _Tables) -> list[tuple[str, str]]:
    """The heading and the formula of each column to the right of the inputs."""
    equation, cuts, width = model.equation, model.thresholds, len(model.columns)
    headings, tables = model.effects.headings, model.effects.tables
    constants = {f"intercept's {h}": v for h, v in zip(headings, model.effects.start, strict=True)}
    constants |= {"low": cuts.low, "high": cuts.high}
    names = [*"abcde"]
    names += ["below", "below_doubt", "above", "above_doubt", "margin"] * equation.has_ends
    constants |= {name: getattr(equation, name) for name in names}
    effects.add([("The equation", [*constants]), ("value", [*constants.values()])])
    constant = {
        name: f"Effects!{xl_rowcol_to_cell(row, 1, True, True)}"
        for row, name in enumerate(constants, 1)
    }

    # Like steps stand side by side, so that a total is the sum of one range however wide the model.
    parts = [table.name for table in tables[:width]]
    parts += [f"{table.name} ({number})" for number, table in enumerate(tables[width:], 1)]
    order: list[Any] = [*RESULTS, "log-odds", "variance"]
    order += [(step, at) for step in STEPS for at in range(width)]
    order += [(heading, at) for heading in headings for at in range(len(tables))]
    cell = {name: xl_col_to_name(at) + _ROW for at, name in enumerate(order, width)}
    formulas: dict[Any, str] = {}
    for at, table in enumerate(tables):
        place, score = model.place(table.code), ""
        column, entries = model.columns[place], model.effects.entries[table].T
        points, *ranges = _add_table(effects, column, dict(zip(headings, entries, strict=True)))
        if table.partner is None:
            steps = {step: cell[step, at] for step in STEPS}
            own = _column_formulas(column, xl_col_to_name(at) + _ROW, steps, points, spellings)
            formulas |= {(step, at): formula for step, formula in own.items()}
        else:
            other, heading = model.place(table.partner[0]), "score, for the table above"
            _, scores = _add_table(effects, model.columns[other], {heading: table.partner[1]})
            score = "*" + _look_up(scores, cell["row", other])
        for heading, its in zip(headings, ranges, strict=True):
            formulas[heading, at] = _look_up(its, cell["row", place]) + score

    def span(step: str) -> str:
        return f"{cell[step, 0]}:{cell[step, (width if step in STEPS else len(tables)) - 1]}"

    def risk(log_odds: str) -> str:
        return f"1/(1+EXP(MIN({SUREST},-({log_odds}))))".format(**constant, row=_ROW)

    effect, doubt, *overlaps = (f"{constant[f"intercept's {h}"]},{span(h)}" for h in headings)
    signed = zip(model.effects.signs, overlaps, strict=True)
    squares = "".join(f"{sign:+.0f}*SUM({overlap})^2" for sign, overlap in signed)
    formulas |= {"log-odds": f"SUM({effect})", "variance": f"ABS(SUMSQ({doubt}){squares})"}
    variance = cell["variance"]
    levelled = f"{variance}/(3+{variance})"
    total = f"({cell['log-odds']}+{{d}}+{{e}}*{levelled})"
    low, high = constant["low"], constant["high"]
    shrunk = f"{total}/(1+{{a}}*{variance}/SQRT({{b}}+{{c}}*{variance}+{total}^2))"
    negative, positive = f"{cell['risk']}<{low}", f"{cell['risk']}>{high}"
    if equation.has_ends:
        lowest = risk(f"{shrunk}-{{below}}-{{below_doubt}}*SQRT({variance})-{{margin}}*{levelled}")
        highest = risk(f"{shrunk}+{{above}}+{{above_doubt}}*SQRT({variance})+{{margin}}*{levelled}")
        negative, positive = f"AND({negative},{highest}<{high})", f"AND({positive},{lowest}>{low})"
    called = f'IF({negative},"negative",IF({positive},"positive","refer"))'
    faulty, why = f"SUMPRODUCT(LEN({span('fault')}))>0", model.reasons
    decisions, reasons = effects.add([("decision", [*why]), ("reason", [*why.values()])])
    results = {
        "risk": risk(shrunk),
        "decision": f'IF({faulty},"refer",{called})',
        "reason": f'IF({faulty},INDEX({span("fault")},1,MATCH("?*",{span("fault")},0)),'
        f"INDEX({reasons},MATCH({cell['decision']},{decisions},0)))",
    }
    unused = f"COUNTA(A{_ROW}:{xl_col_to_name(width - 1)}{_ROW})=0"
    formulas |= {name: f'IF({unused},"",{formula})' for name, formula in results.items()}
    titles = (name if isinstance(name, str) else f"{name[0]}: {parts[name[1]]}" for name in order)
    return [(title, formulas[name]) for title, name in zip(titles, order, strict=True)]


def workbook(model: Description, rows: int | None = None) -> bytes:
    """The file, with formulas ready in so many ``rows``."""
    stream, width = BytesIO(), len(model.columns)
    with Workbook(stream, _AS_TEXT) as book:
        cases = book.add_worksheet("Cases")
        formulas = _formulas(model, _Tables(book, "Effects"), _Tables(book, "Spellings"))
        rows = rows or min(MOST_ROWS, MOST_FORMULAS // len(formulas))
        bold = book.add_format({"bold": True, "bottom": 1, "text_wrap": True})
        headings = [input_name(column.name) for column in model.columns]
        for at, heading in enumerate(headings + [heading for heading, _ in formulas]):
            cases.write_string(0, at, heading, bold)
        for at, (_, formula) in enumerate(formulas, width):
            for row in range(1, rows + 1):
                cases.write_formula(row, at, formula.replace(_ROW, str(row + 1)), None, "")
        text = book.add_format({"num_format": "@"})  # Or 1-2 would turn into a date, and 01 into 1.
        for at, column in enumerate(model.columns):
            cases.set_column(at, at, 14, None if column.is_number else text)
        shaded = {"bg_color": "#EAF2F8"}
        cases.set_column(width, width, 10, book.add_format(shaded | {"num_format": "0.0000"}))
        cases.set_column(width + 1, width + 1, 10, book.add_format(shaded | {"indent": 1}))
        cases.set_column(width + 2, width + 2, 55, book.add_format(shaded))
        folded = {"level": 1, "hidden": True}
        cases.set_column(width + len(RESULTS), width + len(formulas) - 1, 14, None, folded)
        cases.freeze_panes(1, 0)

        about = book.add_worksheet("About")
        about.set_column(0, 0, 110, book.add_format({"text_wrap": True, "valign": "top"}))
        for row, note in enumerate([*model.notes, _HOW]):
            about.write_string(2 * row, 0, note)
    with ZipFile(stream, "a") as archive:
        archive.comment = _mark(archive)
    return stream.getvalue()


def _mark(archive: ZipFile) -> bytes:
    checksums = repr([member.CRC for member in archive.infolist()]).encode()
    return f"Written by demur export ({sha256(checksums).hexdigest()[:12]})".encode()


def is_unedited(path: Path) -> bool:
    """Whether the file is a workbook as `workbook` wrote it, and so holds nobody's cases."""
    try:
        with ZipFile(path) as archive:
            return archive.comment == _mark(archive)
    except BadZipFile:
        return False
