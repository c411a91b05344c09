"""Spreadsheet workbooks: the right sheet, and its cells as text."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from demur.errors import DemurError
from demur.tables.cards import Card
from demur.tables.files.layout import HEAD_ROWS, Rows, Source, find_layout
from demur.tables.spelling import find, listed


def _cell_text(cell: object, mark: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", mark)
    return str(cell).strip()


def open_workbook(path: Path, card: Card, expected: Collection[str]) -> Source:
    """The named sheet of a workbook, or else the one that holds the expected columns."""
    from python_calamine import CalamineError, CalamineWorkbook

    def texts(cells: list[list]) -> Rows:
        return [[_cell_text(cell, card.decimal or ".") for cell in row] for row in cells]

    try:
        with path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        names = [find(card.sheet, book.sheet_names, "sheet")] if card.sheet else book.sheet_names
        sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    except CalamineError as error:
        raise DemurError(f"{path.name} is not a workbook ({error}). Save it again.") from None
    layouts, refusal = {}, DemurError("The workbook is empty.")
    for sheet in sheets:
        try:
            head = texts(sheet.to_python(nrows=HEAD_ROWS))
            layouts[sheet.name] = find_layout(head, expected, card.no_header)
        except DemurError as error:
            refusal = error if sheet.height else refusal
    if not layouts:
        raise refusal
    merit = {name: (layout.found, len(layout.names) > 1) for name, layout in layouts.items()}
    best = [name for name in merit if merit[name] == max(merit.values())]
    if best[1:] and (merit[best[0]][0] or not expected):
        raise DemurError(f"The table could be on sheets {listed(best)}. Choose one with --sheet.")
    chosen = max(best, key=lambda name: len(layouts[name].names))
    layout = layouts[chosen]
    cells = sheets[names.index(chosen)].to_python()[layout.start :]
    if others := [name for name in layouts if name != chosen]:
        note = f"The table is sheet {listed([chosen])}. Nothing was read from {listed(others)}."
        layout = replace(layout, notes=(note, *layout.notes))

    def chunks(rows: int) -> Iterator[pd.DataFrame]:
        for start in range(0, len(cells), rows):
            yield pd.DataFrame(texts(cells[start : start + rows]), dtype="str")

    return Source(layout, len(cells), chunks)
