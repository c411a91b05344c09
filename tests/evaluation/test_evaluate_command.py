"""``demur evaluate``, as a user runs it."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from sklearn.model_selection import cross_validate

from demur import BayesianLogisticRegression
from demur.tables.folds import make_folds


def strict_json(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


def test_the_json_matches_scikit_learns_cross_validation(simulated, run_demur):
    path = simulated(site="north")
    result = run_demur("evaluate", path, "--target", "y", "--json")
    figures, frame = strict_json(result.out), pd.read_csv(path)
    expected = cross_validate(
        BayesianLogisticRegression(random_state=0),
        frame[["a", "b", "c"]],
        frame["y"],
        cv=make_folds(frame["y"].to_numpy()),
        scoring=["roc_auc", "neg_log_loss"],
    )
    assert (result.status, result.err) == (0, "")
    assert (figures["rows"], figures["events"], figures["features"]) == (320, frame["y"].sum(), 3)
    assert list(figures["dropped"]) == ["site"]
    assert figures["auc"] == pytest.approx(expected["test_roc_auc"].mean(), abs=1e-3)
    assert figures["log_loss"] == pytest.approx(-expected["test_neg_log_loss"].mean(), abs=1e-3)


def test_the_text_states_the_event_the_leak_and_what_was_left_out(simulated, run_demur):
    path = simulated(
        site="north",
        bill=lambda t: t["y"] + t["b"] / 10,
        y=lambda t: t["y"].map({0: "well", 1: "ill"}),
    )
    text = run_demur("evaluate", path, "--target", "y", "--positive", "ill").out
    for words in ("The event is y = ill", "Left out 'site'", "Likely leak: bill", "Do not trust"):
        assert words in text


def test_three_events_give_valid_json_and_no_false_comfort(simulated, run_demur):
    path = simulated(rows=60, y=lambda t: (t.index % 20 == 7).astype(int))
    figures = strict_json(run_demur("evaluate", path, "--target", "y", "--json").out)
    assert (figures["events"], figures["verdict"]) == (3, "too little data")


def test_it_imports_no_sampler_library_and_no_plotting():
    script = (
        "import sys; from demur.cli import main; status = main(['evaluate', 'heart']);"
        "heavy = {'pymc', 'arviz', 'matplotlib', 'sklearn.ensemble'} & set(sys.modules);"
        "sys.exit(status or sorted(heavy) or None)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
