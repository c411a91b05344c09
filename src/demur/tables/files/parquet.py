"""Parquet files, read a batch at a time."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

import pandas as pd

from demur.errors import DemurError
from demur.tables.cards import Card
from demur.tables.files.layout import Source, find_layout


def open_parquet(path: Path, card: Card, expected: Collection[str]) -> Source:
    """A Parquet file. Its floats stay floats, and the rest becomes text, as in any other file."""
    import pyarrow as pa
    from pyarrow import parquet

    def cells(column: pa.Array) -> pd.Series:
        if column.type == pa.float64():
            return column.to_pandas()
        # By way of text, a short float's 0.1 is 0.1 and not 0.10000000149.
        if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
            return column.cast(pa.string()).cast(pa.float64()).to_pandas()
        if pa.types.is_nested(column.type) or pa.types.is_binary(column.type):
            column = pa.array([str(cell or "") for cell in column.to_pylist()], pa.string())
        return pd.Series(column.cast(pa.string()).fill_null(""), dtype="str")

    def chunks(rows: int) -> Iterator[pd.DataFrame]:
        for batch in file.iter_batches(rows):
            yield pd.DataFrame(dict(enumerate(map(cells, batch.columns))))

    try:
        file = parquet.ParquetFile(path)
    except pa.ArrowInvalid:
        raise DemurError(f"{path.name} is not a whole Parquet file. Export it again.") from None
    header = [re.sub(r"^__index_level_\d+__$", "", name) for name in file.schema_arrow.names]
    return Source(find_layout([header], expected, card.no_header), file.metadata.num_rows, chunks)
