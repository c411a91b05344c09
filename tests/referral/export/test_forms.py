from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from demur import BayesianLogisticRegression
from demur.referral.export import forms
from demur.referral.export.description import Description
from demur.referral.export.effects import Effects


def test_the_tables_add_up_to_the_mean_log_odds(decider, new_cases):
    cases = decider.encoder.read(new_cases)
    log_odds, _ = Description(decider).effects.totals(cases)
    assert np.allclose(log_odds, decider.model.log_odds(cases).mean(axis=1), atol=0.002)


def test_all_the_overlaps_give_the_variance_of_columns_that_nearly_repeat_each_other():
    rng = np.random.default_rng(0)
    first = rng.integers(2, size=(400, 1))
    X = np.where(rng.random((400, 4)) < 0.05, 1 - first, first)
    model = BayesianLogisticRegression(random_state=0).fit(X, rng.random(400) < 0.2 + X[:, 0] / 2)
    cases, effects = model.encoder_.read(X), Effects.of(model.fitted_)
    exact = model.fitted_.log_odds(cases).var(axis=1)
    assert np.median(effects.totals(cases)[1] / exact) > 2
    overlaps, signs = effects.find_overlaps(cases, np.ones(len(X)))
    mended = effects.with_overlaps({"overlaps": overlaps, "signs": signs})
    assert np.allclose(mended.totals(cases)[1], exact, rtol=0.01)


def test_the_stored_agreement_is_that_of_the_training_rows(decider, training):
    model = Description(decider)
    totals = model.effects.totals(decider.encoder.read(training))
    exact = decider.model.risk(training)
    error = np.abs(model.equation.risk(*totals) - exact).mean()
    assert decider.agreement["cases"] == len(training)
    assert decider.agreement["mean_error"] == pytest.approx(error, rel=0.01)
    assert error < np.abs(1 / (1 + np.exp(-totals[0])) - exact).mean() / 6


@pytest.mark.parametrize("suffix", [".md", ".html", ".SQL"])
def test_an_export_replaces_only_an_unedited_export(run_demur, model_file, tmp_path, suffix):
    out = tmp_path / f"model{suffix}"
    for _ in range(2):
        assert run_demur("export", model_file, "--out", out).status == 0
    out.write_bytes(edited := b"Our notes\n" + out.read_bytes())
    assert "--force" in run_demur("export", model_file, "--out", out).err
    assert out.read_bytes() == edited
    assert run_demur("export", model_file, "--out", out, "--force").status == 0


def test_refusals(run_demur, model_file, tmp_path, monkeypatch):
    assert (
        ".xlsx for a workbook" in run_demur("export", model_file, "--out", tmp_path / "a.pdf").err
    )
    monkeypatch.setitem(forms.FORMS, ".sql", replace(forms.FORMS[".sql"], most_columns=7))
    refused = run_demur("export", model_file, "--out", tmp_path / "a.sql")
    assert refused.status == 1
    assert "too wide for a query: it has 8 columns, and the limit is 7" in refused.err
    assert not list(tmp_path.iterdir())


def test_no_export_holds_an_id_a_remark_or_a_value_that_one_row_has(fitted, ward, tmp_path):
    lactate = ward["lactate"].dropna()
    for suffix in (".md", ".html", ".sql"):
        model = forms.export(fitted.decider_, path := tmp_path / f"model{suffix}")
        text = path.read_text(encoding="utf-8")
        assert not any(cell in text for cell in pd.concat([ward["patient_id"], ward["note"]]))
    (points,) = (column.points for column in model.columns if column.name == "lactate")
    assert lactate.max() not in points
