"""``demur fit``: write a model and its referral rule to one file, and say what they promise."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

from demur.commands.terminal import left_out, tell, what_was_read
from demur.parallel import workers
from demur.referral.classifier import ReferralClassifier
from demur.referral.model_file import check_replaceable, save_model
from demur.referral.options import referral_for
from demur.tables.cards import card_from_arguments, input_files
from demur.tables.leaks import leak_warnings
from demur.tables.table import Table, load_table
from demur.writing import check_output


def _what_was_learned(table: Table, referral: ReferralClassifier) -> Iterator[str]:
    yield from left_out(referral.model_.encoder_.dropped_)
    yield ""
    yield f"Rule ({type(referral.rule_).__name__}): {referral.rule_.describe()}"
    yield referral.basis()
    if table.groups is not None:
        yield f"Each of the {table.groups.max() + 1:,} groups counts as one case in any test."
    yield f"Thresholds: {referral.thresholds_.describe()}"
    rows = "Out of fold" if referral.holdout is None else "In the hold-out"
    yield f"{rows}, {referral.tally_.referred_share:.1%} of cases were referred."
    yield referral.tally_.describe()
    if referral.tally_.referred_share < 1:
        yield f"Of the decided cases, {referral.tally_.error_share:.1%} were wrong."
    for sentence in referral.thresholds_.shortfall:
        yield f"Shortfall: {sentence}"


def _widths(table: Table) -> tuple[int, ...]:
    """With no header, a column is known by its place: only a last one may be absent later."""
    width = table.X.shape[1] + len(table.dropped) + 1
    if not {table.target, *table.X, *table.dropped} <= {str(at + 1) for at in range(width)}:
        return ()
    return (width - 1, width) if table.target == str(width) else (width,)


def run(arguments: Namespace) -> None:
    """Fit, save, and tell the user on standard error."""
    card = card_from_arguments(arguments.data, arguments)
    referral = referral_for(card)
    check_output(arguments.out, input_files(arguments.data, card))
    check_replaceable(arguments.out)
    table = load_table(card)
    tell([*what_was_read(table), *leak_warnings(table.leaks)], sys.stderr)
    with workers(card.jobs, card.scheduler):
        referral.fit(table.X, table.y, table.groups)
    decider = replace(
        referral.decider_,
        event=f"{table.target} = {table.positive}",
        id_columns=tuple(table.id_columns),
        widths=_widths(table),
    )
    save_model(decider, arguments.out)
    tell([*_what_was_learned(table, referral), "", f"Wrote {arguments.out}"], sys.stderr)
