"""The whole book, and a whole report on an awkward table, as Chromium shows them.

Set DEMUR_BOOK to a book that is already built, to save building it again.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

import nbformat
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright

from demur.errors import DemurError
from demur.publishing.contents import book_contents, page_names, report_contents
from demur.publishing.printing import QUIET, find_chromium

NUMBERS = ["<img src=x onerror=alert(1)>", "{{x}}", "$a$", "_b", "a`b|c", "âge 年齢"]
LEVELS = ["<b>bold</b>", "*star*", r"\(x\)"]
TITLE = "<u>étude {x} $a$"

INSPECT = Path(__file__).with_name("inspect.js").read_text(encoding="utf-8")
CUT_OFF = """() => {
    const frame = document.querySelector("svg").getBoundingClientRect();
    return [...document.querySelectorAll("text")].filter(words => {
        const box = words.getBoundingClientRect();
        const over = [frame.left - box.left, box.right - frame.right, frame.top - box.top];
        return Math.max(...over, box.bottom - frame.bottom) > 3;
    }).map(words => words.textContent);
}"""


def demur(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "demur", *arguments, "--offline"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return Path(done.stdout.splitlines()[0]).parent


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    built = os.environ.get("DEMUR_BOOK")
    return Path(built) if built else demur("book", "--out", tmp_path_factory.mktemp("book"))


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(50, 10, (200, len(NUMBERS))).round(5), columns=NUMBERS)
    log_odds = (frame - 50).sum(axis=1) / 10
    frame["ward"] = rng.choice(LEVELS, len(frame))
    frame["<u>ill</u>"] = np.where(rng.logistic(size=len(frame)) < log_odds, "a=$1$", "<s>no")
    frame.loc[::9, "_b"] = np.nan
    frame["patient id"] = [f"PRIVATE{number:05}" for number in rng.permutation(len(frame))]
    frame["notes"] = [f"PRIVATE remark number {row} about the stay here" for row in frame.index]
    return frame


@pytest.fixture(scope="module")
def report(tmp_path_factory, table):
    folder = tmp_path_factory.mktemp("dossier é {out}")
    path = folder / f"{TITLE}.csv"
    table.to_csv(path, index=False)
    options = ["--target", "<u>ill</u>", "--positive", "a=$1$", "--max-missed", "0.2"]
    return demur("report", path, *options, "--out", folder / "my {report}")


@pytest.fixture(params=["book", "report"])
def site(request):
    contents = book_contents() if request.param == "book" else report_contents()
    folder = request.getfixturevalue(request.param)
    return [folder / f"{name}.html" for name in ["index", *page_names(contents)]]


@pytest.fixture(scope="module")
def browser():
    try:
        chromium = find_chromium()
    except DemurError:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


def test_every_page_is_whole_and_asks_for_nothing_outside(site, browser):
    faults = []
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))
        page.on("requestfailed", lambda request: faults.append(f"failed: {request.url}"))
        page.on("pageerror", lambda error: faults.append(f"script: {error}"))
        page.on("dialog", lambda dialog: (faults.append("a name ran as script"), dialog.dismiss()))
        formulas = 0
        for path in site:
            page.goto(path.as_uri())
            for width in (1280, 375):
                page.set_viewport_size({"width": width, "height": 800})
                faults += [f"{path.name} at {width}: {fault}" for fault in page.evaluate(INSPECT)]
            formulas += page.locator("mjx-container svg").count()
    assert not faults, "\n".join(faults)
    assert formulas > 100


def test_every_link_leads_somewhere(site):
    soups = {path: BeautifulSoup(path.read_bytes(), "html.parser") for path in site}
    anchors = {
        path: {"", *(tag["id"] for tag in soup.select("[id]"))} for path, soup in soups.items()
    }
    for path, soup in soups.items():
        for link in (urlsplit(tag["href"]) for tag in soup.select("a[href]")):
            if not link.scheme:
                target = (path.parent / unquote(link.path)).resolve() if link.path else path
                assert target.exists(), (path.name, link)
                assert target not in anchors or unquote(link.fragment) in anchors[target], link


def test_names_show_as_they_were_typed(report, browser):
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto((report / "data.html").as_uri())
        page.evaluate(INSPECT)
        text = page.inner_text("article")
        assert [name for name in [*NUMBERS, *LEVELS, "<u>ill</u>"] if name not in text] == []
        assert page.inner_text(".navbar-brand .title").startswith(TITLE)
        assert TITLE in page.title()
    for path in report.glob("*.html"):
        assert not BeautifulSoup(path.read_bytes(), "html.parser").select("u, s, [onerror]"), path
    figures = [ElementTree.parse(path) for path in report.glob("_images/*.svg")]
    drawn = "\n".join(text.text or "" for svg in figures for text in svg.iterfind(".//{*}text"))
    assert [name for name in NUMBERS[1:] if name not in drawn] == []


def test_a_report_leaks_no_row_or_path_and_does_not_mention_the_demonstration(report, table):
    # The smallest and largest values are left out, since a column's range may be stated.
    inner = table[NUMBERS[0]].sort_values().iloc[1:-1]
    values = [str(value) for value in inner if len(str(value)) == 8]
    paths = [report.parent, Path(tempfile.gettempdir()) / "demur-", Path.cwd(), sys.prefix]
    secrets = ["PRIVATE", report.parent.name[:7], *map(str, paths)]
    for path in (path for path in report.rglob("*") if path.is_file()):
        text = path.read_text(encoding="utf-8", errors="replace")
        assert [secret for secret in secrets if secret in text] == [], path
        if "_static" not in path.parts:  # MathJax and the icon font each have a heart.
            assert not re.search(r"\bheart", text, re.IGNORECASE), path
        if path.suffix in {".html", ".json", ".yml"}:
            assert [value for value in values if value in text] == [], path


def test_the_notebooks_beside_a_report_were_run_on_its_table_with_its_options(report, table):
    findings = json.loads((report / "findings.json").read_text(encoding="utf-8"))
    assert findings["rows"] == len(table)
    assert findings["events"] == (table["<u>ill</u>"] == "a=$1$").sum()
    assert set(findings["dropped"]) == {"patient id", "notes"}
    assert "20%" in findings["rule"]
    notebooks = [nbformat.read(path, as_version=4) for path in report.glob("notebooks/*.ipynb")]
    assert len(notebooks) >= 8
    for notebook in notebooks:
        nbformat.validate(notebook)
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        kinds = {output.get("name", output.output_type) for output in outputs}
        assert {"display_data"} <= kinds <= {"display_data", "stdout"}
        prose = " ".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
        assert re.findall(r"\{(?:cite|term|admonition|bibliography)|\.md\b", prose) == []
        assert "DEMUR_FOR_PHONES" not in json.dumps(notebook)


def test_no_words_of_a_figure_are_cut_off(site, browser):
    with browser.new_context(offline=True) as context:
        page, cut = context.new_page(), []
        figures = sorted(site[0].parent.glob("_images/*.svg"))
        for path in figures:
            page.set_content(path.read_text(encoding="utf-8"))
            cut += [(path.name, words) for words in page.evaluate(CUT_OFF)]
    assert (len(figures) > 60, cut) == (True, [])
