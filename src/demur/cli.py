"""The command line: its options, and how a failure is told. Imports no numerical library."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from demur import __version__
from demur.errors import DemurError
from demur.samplers import SAMPLERS

DATA_HELP = "a table, a card, or the name of a bundled card"


def _file_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("reading the file").add_argument
    add("--no-header", action="store_true", default=None, help="name the columns 1, 2, ...")
    add("--sheet", help="the workbook's sheet")
    add("--sep", help="the separator between cells")
    add("--decimal", help="the decimal mark: . or ,")
    add("--encoding", help="the text encoding, such as cp1252")
    add("--id", action="append", metavar="COLUMN", help="a column that names the rows")


def _table_options(command: argparse.ArgumentParser) -> None:
    _file_options(command)
    add = command.add_argument_group("the columns").add_argument
    add("--target", metavar="COLUMN", help="the outcome")
    add("--positive", metavar="LABEL", help="the outcome's label that counts as the event")
    add("--drop", action="append", metavar="COLUMN", help="leave this column out")
    add("--known", action="append", metavar="COLUMN", help="known before the outcome: no leak")
    add("--categorical", action="append", metavar="COLUMN", help="read its numbers as levels")
    add("--ordinal", action="append", metavar="COLUMN=low,mid,high", help="levels in order")
    add("--numeric", action="append", metavar="COLUMN", help="a measurement; other text is blank")
    add("--missing", action="append", metavar="COLUMN=-9,999", help="codes for 'not measured'")
    add("--group", metavar="COLUMN", help="rows that share this value stay together")


def _run_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("running").add_argument
    add("--seed", type=int, help="the random seed (default 0)")
    add("--jobs", type=int, help="how many cores to use; the results do not depend on it")
    add("--scheduler", metavar="ADDRESS", help="send the fits to this Dask cluster")


def _model_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("the model").add_argument
    add("--prior", help="shrinkage (default), normal, laplace, student-t or flat; or 'normal(1)'")
    add("--sampler", choices=SAMPLERS, help="default hmc")
    _run_options(command)


def _rule_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("the referral rule").add_argument
    for name, metavar, meaning in (
        ("--max-missed", "SHARE", "of all events, sent away as negative (default 0.1)"),
        ("--max-false-alarms", "SHARE", "of all non-events, flagged (default 0.1)"),
        ("--max-error", "SHARE", "of the decided cases, wrong"),
        ("--confidence", "LEVEL", "with which the promise holds (default 0.9)"),
        ("--budget", "SHARE", "of all cases, referred"),
        ("--cost-missed", "COST", "of a missed event"),
        ("--cost-false-alarm", "COST", "of a false alarm"),
        ("--cost-review", "COST", "of asking a person"),
        ("--reviewer-error", "SHARE", "of referred cases that the person gets wrong"),
        ("--threshold", "RISK", "between negative and positive; alone, it picks Straddle"),
    ):
        add(name, type=float, metavar=metavar, help=meaning)
    add("--holdout", type=float, metavar="SHARE", help="certify exactly, on this share of rows")


def build_parser() -> argparse.ArgumentParser:
    """The parser of every command. Options left out are ``None``, so that a card's value holds."""
    parser = argparse.ArgumentParser(
        prog="demur", description="How far each prediction can be trusted, and when to refer."
    )
    parser.add_argument("--version", action="version", version=f"demur {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.add_argument("--offline", action="store_true", help="forbid downloads")
        return added

    book = command("book", "build the whole book, on the heart data")
    book.add_argument("--out", type=Path, default=Path("_build/book"), metavar="DIR")
    _run_options(book)

    report = command("report", "run the chapters on your table, and build them into a book")
    report.add_argument("data", nargs="+", metavar="DATA", help=DATA_HELP)
    report.add_argument("--out", type=Path, required=True, metavar="DIR")
    for publisher in (book, report):
        publisher.add_argument("--pdf", action="store_true", help="also print it, with Chromium")

    evaluate = command("evaluate", "print cross-validated figures, with no book")
    evaluate.add_argument("data", metavar="DATA", help=DATA_HELP)

    fit = command("fit", "write a model and its referral rule to one file")
    fit.add_argument("data", metavar="DATA", help=DATA_HELP)
    fit.add_argument("--out", type=Path, required=True, metavar="MODEL")

    for learner in (report, evaluate, fit):
        _table_options(learner)
        _model_options(learner)
    for referrer in (report, fit):
        _rule_options(referrer)

    predict = command("predict", "write a risk, an interval and a decision for each row")
    predict.add_argument("model", type=Path, metavar="MODEL")
    predict.add_argument("data", metavar="DATA", help=DATA_HELP)
    predict.add_argument("--out", type=Path, metavar="CSV", help="default: standard output")
    _file_options(predict)

    reproduce = command("reproduce", "print a thesis's tables beside ours")
    reproduce.add_argument("thesis", choices=("fontes", "shin"))
    reproduce.add_argument("data", nargs="*", metavar="DATA", help="default: the thesis's own")
    reproduce.add_argument("--sampler", choices=SAMPLERS, help="the Bayesian arm's sampler")
    _table_options(reproduce)
    _run_options(reproduce)

    for printer in (evaluate, reproduce):
        printer.add_argument("--json", action="store_true", help="print JSON")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    arguments = build_parser().parse_args(argv)
    if arguments.offline:
        os.environ["DEMUR_OFFLINE"] = "1"
    name = f"reproduce_{arguments.thesis}" if "thesis" in arguments else arguments.command
    try:
        import_module(f"demur.commands.{name}").run(arguments)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (DemurError, OSError) as error:
        print(f"demur: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("demur: interrupted", file=sys.stderr)
        return 130
    return 0
