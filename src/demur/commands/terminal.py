"""What the commands tell a person at a terminal."""

from collections.abc import Iterable, Iterator
from typing import TextIO

from demur.tables.table import Table
from demur.words import printable


def tell(lines: Iterable[str], stream: TextIO) -> None:
    """Print the lines, without any escape sequence that a name in them might carry."""
    print(*map(printable, lines), sep="\n", file=stream)


def what_was_read(table: Table) -> Iterator[str]:
    """The event, the rows and columns that were left out, and the reader's notes."""
    yield (
        f"The event is {table.target} = {table.positive} (against {table.negative}), in "
        f"{table.y.sum():,} of {len(table.y):,} rows ({table.y.mean():.1%})."
    )
    if table.rows_without_outcome:
        yield f"Rows left out for having no outcome: {table.rows_without_outcome:,}."
    yield from left_out(table.dropped)
    yield from table.notes


def left_out(reasons: dict[str, str]) -> list[str]:
    """A line for each column, with its reason."""
    return [f"Left out {column!r}: {reason}." for column, reason in reasons.items()]
