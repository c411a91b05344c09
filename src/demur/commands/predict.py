"""``demur predict``: a risk, an interval and a decision for each row, a chunk at a time."""

import sys
from argparse import Namespace
from collections import Counter
from contextlib import nullcontext

import pandas as pd

from demur.commands.terminal import tell
from demur.errors import DemurError
from demur.referral.decider import COLUMNS, Decider
from demur.referral.model_file import is_model, load_model
from demur.rules.thresholds import NEGATIVE, POSITIVE, REFER
from demur.tables.cards import Card, card_from_arguments, input_files
from demur.tables.columns import names_an_id
from demur.tables.files.reading import read_chunks
from demur.tables.files.spreadsheet import as_csv
from demur.tables.spelling import find, key
from demur.writing import check_output, replacing


def _ids(cells: pd.DataFrame, decider: Decider, card: Card) -> pd.DataFrame:
    """The columns that ``--id``, the model or their own names say are ids."""
    wanted = {key(find(name, cells.columns)) for name in card.id} | {*map(key, decider.id_columns)}
    used = {*map(key, decider.encoder.columns_)}
    wanted |= {key(name) for name in cells.columns if names_an_id(name)} - used
    ids = cells[[name for name in cells.columns if key(name) in wanted]]
    return ids.rename(columns={name: f"{name} (id)" for name in COLUMNS})


def _output(cells: pd.DataFrame, decider: Decider, card: Card) -> pd.DataFrame:
    numbered = list(cells.columns) == [str(at + 1) for at in range(cells.shape[1])]
    if numbered and decider.widths and cells.shape[1] not in decider.widths:
        raise DemurError(
            f"The model was fitted on a file of {decider.widths[-1]} columns and no header, "
            f"and this one has {cells.shape[1]}. Keep every column in its place."
        )
    return pd.concat([_ids(cells, decider, card), decider.decide(cells)], axis=1)


def run(arguments: Namespace) -> None:
    """Write the CSV, and a count of each decision to standard error."""
    decider = load_model(arguments.model)
    card, out = card_from_arguments(arguments.data, arguments), arguments.out
    if out:
        check_output(out, [arguments.model, *input_files(arguments.data, card)])
        if is_model(out):
            raise DemurError(f"{out} is a model file. Choose another --out.")
    counts: Counter[str] = Counter()
    with replacing(out) if out else nullcontext(sys.stdout.buffer) as stream:
        for number, cells in enumerate(read_chunks(card, expected=decider.encoder.needed_)):
            decided = _output(cells, decider, card)
            stream.write(as_csv(decided, header=number == 0))
            counts.update(decided["decision"].value_counts().to_dict())
        stream.flush()
    totals = (
        f"Risk of {decider.event}: {counts[POSITIVE]:,} positive, {counts[NEGATIVE]:,} negative, "
        f"{counts[REFER]:,} referred."
    )
    tell([*cells.attrs["notes"], totals], sys.stderr)
