"""What every kind of term must do. A new kind is tested here once some column calls for it."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from demur.design.design import Design
from demur.design.tails import with_tails
from demur.design.term import Form, Training
from demur.design.terms import kinds
from demur.priors import Normal
from demur.tables.encoding import Encoder


def design_of(X, y, **form):
    encoder = Encoder().fit(X)
    return Design.choose(encoder, Form(**form), Training.of(encoder, encoder.read(X), y, None))


@pytest.fixture(scope="module")
def table():
    rng, rows = np.random.default_rng(0), 400
    X = pd.DataFrame(
        {
            "dose": np.where(rng.random(rows) < 0.1, np.nan, rng.lognormal(0, 1, rows)),
            "age": rng.integers(20, 80, rows),
            "ward": pd.Categorical(rng.choice(list("abcd"), rows)),
            "smoker": pd.Categorical(rng.choice(["no", "yes"], rows)),
            "pain": pd.Categorical.from_codes(rng.integers(4, size=rows), list("wxyz"), True),
        }
    )
    return X, rng.integers(2, size=rows)


@pytest.fixture(scope="module")
def design(table):
    return design_of(*table, curves=True, interactions=[("dose", "ward")])


def test_the_table_calls_for_every_kind(design):
    assert {type(term).__name__ for term in design.terms} == set(kinds())
    assert len(set(design.names)) == len(design.names) == len(design.prior(Form(True)).family)


def test_a_terms_tables_give_its_basis(design, table):
    cases = design.encoder.read(table[0])
    for term in design.terms:
        product, inside = 1.0, np.ones(len(cases), bool)
        for code, heights in zip(term.codes, term.tables(), strict=True):
            coded = cases[code.name]
            filled = np.transpose([np.interp(coded.values, code.points, h) for h in heights[:-1].T])
            product = product * np.where(coded.blank[:, None], heights[-1], filled)
            inside &= coded.values == coded.values.clip(*code.points[[0, -1]])
        rows = inside | (not term.extrapolates)
        assert product[rows] == pytest.approx(1.0 * term.basis(cases)[rows]), term.names


def test_a_design_is_stored_as_plain_data(design, table):
    again = Design.from_dict(json.loads(json.dumps(design.to_dict(), allow_nan=False)))
    assert again.names == design.names
    assert np.array_equal(again.transform(table[0]), design.transform(table[0]))


def test_past_the_training_range_a_skewed_numbers_effect_stays_level(design, table):
    highest = table[0][:3].assign(dose=table[0]["dose"].max() * np.array([1, 2, 1e6]))
    matrix = design.transform(highest.assign(**table[0].iloc[0].drop("dose")))
    assert np.array_equal(matrix[0], matrix[1])
    assert np.array_equal(matrix[0], matrix[2])


def test_one_wild_value_hardly_changes_the_basis_of_the_others(table):
    X, y = table[0][["age"]].astype(float), table[1]
    X.iloc[0] = X["age"].max()
    wild = X.copy()
    wild.iloc[0] = 99_999_999
    clean, spoilt = (design_of(each, y, curves=True).transform(X[1:]) for each in (X, wild))
    assert np.abs(spoilt - clean)[:, 1:].max() < 0.1 * clean[:, 1:].std(axis=0).max()
    assert np.corrcoef(spoilt[:, 0], clean[:, 0])[0, 1] > 0.995
    whole = design_of(wild, y, curves=True).transform(wild)
    assert np.abs(whole[0]).max() <= np.abs(whole[1:]).max()


def test_only_a_skewed_number_is_softened(design):
    assert {"age", "dose, softened"} <= set(design.names)
    assert {"dose", "age, softened"}.isdisjoint(design.names)


def test_skewed_numbers_stay_straight_where_their_difference_decides():
    rng = np.random.default_rng(0)
    before, change = rng.lognormal(0, 1.5, 300), rng.normal(0, 0.05, 300)
    X = pd.DataFrame({"before": before, "after": before + change})
    design = design_of(X, rng.binomial(1, expit(40 * change)), curves=True)
    assert {"before", "after"} <= set(design.names)


def test_without_curves_the_design_is_the_encoders_features(table):
    design = design_of(*table)
    assert design.names[1:] == tuple(design.encoder.feature_names_)
    assert np.array_equal(design.transform(table[0]), design.encoder.transform(table[0]))


def test_a_feature_with_its_own_prior_stays_a_line(table):
    design = design_of(*table, curves=True, own={"age": Normal()})
    assert [type(term).__name__ for term, _ in design.effects["age",]] == ["Line"]


def test_screening_finds_a_real_pair_and_a_real_curve_and_seldom_a_false_pair():
    rng, false = np.random.default_rng(0), []
    for _ in range(10):
        X = rng.normal(size=(500, 30))
        log_odds = X[:, 0] + X[:, 1] + 1.2 * X[:, 0] * X[:, 1] + 0.8 * (X[:, 29] ** 2 - 1)
        design = design_of(X, rng.binomial(1, expit(log_odds)), curves=True)
        pairs = {columns for columns in design.effects if len(columns) == 2}
        assert ("x0", "x1") in pairs
        assert "x29, wave 1" in design.names
        false.append(len(pairs) - 1)
    assert np.mean(false) < 1


def test_a_rare_sharp_rule_is_found_where_it_turns():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((800, 6)), columns=[*"abcdef"]).assign(a=rng.poisson(1.5, 800))
    inside = (X["a"] >= 4) & (X["b"] < 0.5)
    design = design_of(X, rng.binomial(1, expit(6 * inside - 3)), curves=True)
    ((corner, _),) = design.effects["a", "b"]
    assert np.corrcoef(corner.basis(design.encoder.read(X))[:, 0], inside)[0, 1] > 0.9


def test_two_corners_of_one_pair_have_their_own_names():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((2000, 2)), columns=[*"ab"])
    inside = (X.min(axis=1) > 0.7) | (X.max(axis=1) < 0.3)
    design = design_of(X, rng.binomial(1, expit(6 * inside - 3)), curves=True)
    assert {"a × b", "a × b (2)"} <= set(design.names)


def test_noise_seldom_has_a_corner():
    rng = np.random.default_rng(0)
    tables = [(rng.normal(size=(200, 8)), rng.integers(2, size=200)) for _ in range(40)]
    assert sum(len(design_of(*each, curves=True).effects) > 8 for each in tables) <= 2


@pytest.mark.parametrize(("slopes", "df"), [([1.2] * 3 + [0] * 57, 2), ([0.25, -0.25] * 30, 4)])
def test_the_tails_are_heavier_where_few_columns_matter(slopes, df):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 60))
    encoder, y = Encoder().fit(X), rng.binomial(1, expit(X @ slopes))
    training = Training.of(encoder, encoder.read(X), y, None)
    assert with_tails(Form(curves=True, columns=60), training).tail_df == df
