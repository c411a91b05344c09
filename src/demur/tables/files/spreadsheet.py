"""CSV that a spreadsheet shows and does not run."""

import pandas as pd

_FORMULA = r"\s*[=+\-@＝＋－＠]|[\t\r]"
_NUMBER = r" *[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)? *"


def defused(cells: pd.Series) -> pd.Series:
    """Text cells, with an apostrophe before each that would start a formula. Numbers get none."""
    formula = cells.str.match(_FORMULA) & ~cells.str.fullmatch(_NUMBER)
    return cells.mask(formula, "'" + cells)


def as_csv(frame: pd.DataFrame, header: bool) -> bytes:
    """The rows in UTF-8. Floats are written in full, so that they read back as they were."""
    safe = frame.apply(lambda cells: defused(cells) if cells.dtype == "str" else cells)
    names = list(defused(pd.Series(frame.columns, dtype="str")))
    return safe.to_csv(header=header and names, index=False, lineterminator="\n").encode()
