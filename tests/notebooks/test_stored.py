"""nbval passes a notebook that is stale or was never run. These do not."""

from pathlib import Path

import nbformat
import pytest

from demur.publishing.chapters import has_code, read_chapter

HERE = Path(__file__).parent
PAGES = {
    path.stem: read_chapter(path)
    for path in sorted(HERE.parents[1].glob("book/*.md"))
}
CHAPTERS = {name: page for name, page in PAGES.items() if has_code(page)}


def written(notebook):
    return [
        (cell.id, cell.source, cell.metadata.get("tags", []))
        for cell in notebook.cells
    ]


def test_every_chapter_and_nothing_else_is_stored():
    assert {path.stem for path in HERE.glob("*.ipynb")} == set(CHAPTERS), (
        "run `make notebooks`"
    )


@pytest.mark.parametrize("name", CHAPTERS)
def test_the_stored_notebook_is_the_chapter_as_it_now_stands(name):
    stored = nbformat.read(HERE / f"{name}.ipynb", as_version=4)
    assert written(stored) == written(CHAPTERS[name]), (
        f"run `make notebooks CHAPTERS={name}`"
    )


@pytest.mark.parametrize("name", CHAPTERS)
def test_it_was_run_and_showed_no_warning_or_repr(name):
    stored = nbformat.read(HERE / f"{name}.ipynb", as_version=4)
    cells = [cell for cell in stored.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(
        range(1, len(cells) + 1)
    )
    kinds = {
        output.get("name", output.output_type)
        for cell in cells
        for output in cell.outputs
    }
    assert {"display_data"} <= kinds <= {"display_data", "stdout"}


@pytest.mark.parametrize("name", CHAPTERS)
def test_every_chapter_takes_the_same_parameters_first(name):
    first = next(
        cell for cell in CHAPTERS[name].cells if cell.cell_type == "code"
    )
    assert "parameters" in first.metadata.tags
    names = [line.partition(" = ")[0] for line in first.source.splitlines()]
    assert names[:4] == ["data", "target", "positive", "seed"]


@pytest.mark.parametrize(
    ("stored", "computed", "expected"),
    [
        ("AUC 0.921", "AUC 0.922", True),
        ("AUC 0.921", "AUC 0.923", False),
        ("a gap of -0.00", "a gap of 0.01", True),
        ("a gap of 0.04", "a gap of 0.06", False),
        ("a weight of -1.20", "a weight of 1.20", False),
        ("ESS 3,410", "ESS 3,395", True),
        (r"1\,000 draws", "999 draws", True),
        ("12% referred", "13% referred", True),
        ("12% referred", "14% referred", False),
        ("3 columns", "4 columns", False),
        ("x1 leads", "x2 leads", False),
        ("a tie, at 0.5", "a win, at 0.5", False),
    ],
)
def test_the_tolerance_forgives_a_last_digit_and_no_more(
    agree, stored, computed, expected
):
    assert agree(stored, computed) is expected


def test_words_still_count_where_numbers_vary(agree):
    assert agree("took 1.2 s", "took 30.5 s", numbers_vary=True)
    assert not agree("converged in 1.2 s", "failed in 1.2 s", numbers_vary=True)
