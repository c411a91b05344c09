"""How a form that has no Demur reads a column's cells, and which it refers."""

import string
from functools import cached_property

import numpy as np
import pandas as pd

from demur.referral.export.effects import points_of
from demur.tables.codes import POOLED, Code, LevelCode, NumberCode
from demur.tables.numbers import NOT_MEASURED, is_number
from demur.tables.spelling import NO, YES, key

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def figure(value: float) -> str:
    """A number with the digits that it needs."""
    return f"{value + 0.0:.12g}"


class Column:
    """The ``points`` at which a column's tables have rows, with its words and its limits."""

    never_blank = "is blank, and never was in training"

    def __init__(self, code: Code) -> None:
        self.code, self.points = code, points_of(code)
        self.name, self.reading = code.name, code.reading

    @property
    def is_number(self) -> bool:
        """Whether it holds numbers, or else levels."""
        return isinstance(self.code, NumberCode)

    @property
    def labels(self) -> list[str]:
        """The points, in words."""
        return list(map(self.label, self.points))

    def label(self, value: float) -> str:
        """A number or a level's position, as a cell would have it."""
        if not self.is_number:
            return self.code.labels[int(value)]
        return figure(100 * value) + "%" if self.reading.percent else figure(value)

    @property
    def valid(self) -> tuple[float, float]:
        """A value outside these is referred."""
        if isinstance(self.code, NumberCode):
            return self.code.floor, self.code.ceiling
        return 0, len(self.code.points) - 1

    @property
    def unknown(self) -> float:
        """The value that stands in for a cell that cannot be read."""
        has_other = isinstance(self.code, LevelCode) and (self.code.site or self.code.pooled)
        return self.valid[1] if has_other else self.code.typical

    @property
    def unreadable(self) -> str:
        """Why such a cell is referred; empty if it is not, as with a new site."""
        if self.is_number:
            return "is not a number as training wrote them"
        return "" if self.code.is_site else "is not a level that the model names"

    @property
    def outside(self) -> str:
        """Why a number past `valid` is referred."""
        return "is outside its valid range of {} to {}".format(*map(self.label, self.valid))

    @property
    def missing_numbers(self) -> list[float]:
        """The numbers that are codes for "not measured"."""
        numbers = pd.to_numeric([key(code) for code in self.reading.missing], errors="coerce")
        return [float(number) for number in numbers if np.isfinite(number)]

    @cached_property
    def spellings(self) -> dict[str, float | None]:
        """The value of each text that is known by name, or None for a blank.

        They are trimmed, and unless case matters in lower case. Demur's own reader is asked what
        each means, so that no form can take a text otherwise than `predict` does.
        """
        code, reading = self.code, self.reading
        words = {*NOT_MEASURED, *YES, *NO, *reading.missing}
        words |= {*code.levels} if isinstance(code, LevelCode) else set()
        for signs, limits in ((("<", "<=", "≤"), reading.below), ((">", ">=", "≥"), reading.above)):
            for limit in map(self.label, limits):
                words |= {sign + space + limit for sign in signs for space in ("", " ")}
        words |= {f(word) for word in words for f in (key, str.lower, str.upper, str.title)}
        words |= {word + ".0" for word in words if word.removeprefix("-").isdecimal()}
        words |= {
            word.replace(".", ",") for word in words if is_number(word) and not self.is_number
        }
        if not reading.keep_case:  # SQLite lowers no other letters.
            words = {word.translate(_ASCII_LOWER) for word in words}
        read = code.apply(pd.Series(texts := sorted(words), dtype="str"), ".")
        sound = np.ones(len(texts), bool) if read.faults is None else read.faults == ""
        if self.is_number:
            sound &= [not is_number(text) for text in texts]
        elif isinstance(code, LevelCode):
            sound &= read.values < len(code.levels)
        known: dict[str, float | None] = {
            text: None if read.blank[at] else float(read.values[at])
            for at, text in enumerate(texts)
            if read.blank[at] or sound[at]
        }
        if isinstance(code, LevelCode) and code.pooled:
            known.setdefault(POOLED, len(code.levels))
        return known
