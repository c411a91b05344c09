import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot

from demur import ReferralClassifier
from demur.referral.export.description import Description
from demur.referral.export.sql import query
from demur.rules import Costs


def in_sqlite(text, cases):
    with closing(sqlite3.connect(":memory:")) as database:
        cases.to_sql("cases", database, index=False)
        return pd.read_sql(text, database)


def in_duckdb(text, cases):
    with duckdb.connect(config={"threads": 2}) as database:
        database.register("cases", cases)
        return database.sql(text).df()


@pytest.fixture(params=[in_sqlite, in_duckdb])
def run(request):
    return lambda decider, cases: request.param(query(Description(decider)), cases)


def test_it_is_one_select(decider):
    (statement,) = sqlglot.parse(query(Description(decider)))
    assert isinstance(statement, sqlglot.exp.Select)


def test_it_returns_the_rows_in_order_with_the_risks_and_decisions_of_predict(
    run, decider, new_cases
):
    cases = pd.concat([new_cases, new_cases[:20]]).assign(id=np.arange(1020)[::-1])
    found, expected = run(decider, cases), decider.decide(cases)
    assert list(found["id"]) == list(cases["id"])
    assert np.abs(found["risk"] - expected["risk"].to_numpy()).mean() < 0.005
    assert np.mean(found["decision"] == expected["decision"].to_numpy()) >= 0.98
    model = Description(decider)
    equation = model.equation.risk(*model.effects.totals(decider.encoder.read(cases)))
    assert np.allclose(found["risk"], equation, atol=1e-6)


def test_it_refers_the_cells_that_predict_refers(run, decider, odd_cases):
    cases, expected = odd_cases
    found = run(decider, cases)
    assert list(found["decision"]) == list(expected["decision"])
    assert set(expected["decision"]) == {"positive", "refer"}
    assert found["reason"][0] == expected["reason"][0]


@pytest.mark.parametrize("threshold", [0.15, 0.5, 0.8])
def test_with_no_band_between_the_decisions_none_is_reversed(ruled_by, new_cases, threshold):
    decider = ruled_by(threshold, threshold)
    found = in_sqlite(query(Description(decider)), new_cases)["decision"]
    expected = decider.decide(new_cases)["decision"]
    assert set(found[found != expected]) <= {"refer"}
    assert np.mean(found == expected) >= 0.98


def test_it_keeps_up_where_the_classes_are_all_but_separated():
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(1300, 1)) + rng.normal(size=(1300, 8))
    table = pd.DataFrame(np.exp(0.7 * logs)).add_prefix("x")
    y = logs.sum(axis=1) + rng.logistic(size=1300) > 1
    decider = ReferralClassifier(Costs(2, 1, 5), random_state=0).fit(table[:300], y[:300]).decider_
    assert decider.thresholds.high - decider.thresholds.low < 0.01
    cases = table[300:].reset_index(drop=True)
    found, expected = in_sqlite(query(Description(decider)), cases), decider.decide(cases)
    assert set(found["decision"][found["decision"] != expected["decision"]]) <= {"refer"}
    assert np.mean(found["decision"] == expected["decision"]) >= 0.98
    assert np.abs(found["risk"] - expected["risk"]).mean() < 0.005


def test_a_rule_on_intervals_is_followed(run, ruled_by, new_cases):
    decider = ruled_by(0.4, 0.4, straddle=0.95)
    found, expected = run(decider, new_cases), decider.decide(new_cases)
    assert np.mean(expected["decision"] == "refer") > 0.1
    assert np.mean(found["decision"] == expected["decision"]) > 0.95


def test_a_version_1_model(run, version_1):
    decider, cases = version_1
    found, expected = run(decider, cases), decider.decide(cases)
    assert list(found["decision"]) == list(expected["decision"])
    assert np.abs(found["risk"] - expected["risk"])[expected["decision"] != "refer"].max() < 0.01


def test_per_cents_rare_levels_and_a_column_named_risk(run):
    rng = np.random.default_rng(0)
    share = rng.integers(20, 80, 200)
    table = pd.DataFrame({"risk": [f"{it}%" for it in share], "job": ["cook", "clerk"] * 100})
    table.loc[:2, "job"] = "astronaut"
    y = rng.random(200) < (share - 20) / 60
    decider = ReferralClassifier(random_state=0).fit(table, y).decider_
    jobs = ["cook", "cook", "astronaut", "(other)"]
    cases = pd.DataFrame({"risk": ["79%", "79", "79%", "79%"], "job": jobs})
    found, expected = run(decider, cases), decider.decide(cases)
    assert list(found["decision"]) == ["positive", "refer", "refer", "positive"]
    assert np.allclose(found["risk"][[0, 3]], expected["risk"][[0, 2]], atol=0.01)
    assert "astronaut" not in query(Description(decider))
