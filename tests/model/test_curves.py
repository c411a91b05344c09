import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from demur import BayesianLogisticRegression
from demur.model.options import model_for
from demur.options import Card


def fit(X, y, sample_weight=None, **options):
    options = {"curves": True, "random_state": 0} | options
    return BayesianLogisticRegression(**options).fit(X, y, sample_weight)


def log_loss(model, X, truth):
    risk = model.predict_risk(X)
    return -np.mean(truth * np.log(risk) + (1 - truth) * np.log1p(-risk))


@pytest.fixture(scope="module")
def skewed():
    rng, rows = np.random.default_rng(0), 800
    X = pd.DataFrame(
        {
            "marker": rng.lognormal(3, 2, rows),
            "noise": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(size=rows)),
            "ward": pd.Categorical(rng.choice(["east", "north", "west"], rows, p=[0.3, 0.5, 0.2])),
            "children": rng.integers(3, size=rows),
        }
    )
    truth = expit(np.log(X["marker"]) - 3.5 + (X["ward"] == "west"))
    return X, rng.binomial(1, truth), truth


@pytest.fixture(scope="module")
def model(skewed):
    return fit(*skewed[:2], interactions=[("noise", "ward")])


def test_a_logarithmic_effect_is_recovered_where_a_line_misses_it(model, skewed):
    X, y, truth = skewed
    low = truth.between(0.01, 0.03)
    assert fit(X, y, curves=False).predict_risk(X[low]).mean() > 0.15
    assert model.predict_risk(X[low]).mean() < 0.06
    ends = model.predict_interval(X)
    assert truth.between(ends[:, 0], ends[:, 1]).mean() > 0.85


def test_an_effect_is_a_band_in_the_columns_own_units(model, skewed):
    effect = model.effect("Marker")[1:-1]
    truth = np.log(effect["value"] / skewed[0]["marker"].median())
    assert np.abs(effect["median"] - truth).mean() < 0.4
    assert ((effect["low"] <= effect["median"]) & (effect["median"] <= effect["high"])).all()
    assert model.effect("noise").index[-1] == "(blank)"


def test_odds_ratios_name_both_ends_of_their_step_and_follow_from_the_risks(model, skewed):
    ratios = model.odds_ratios()
    assert list(ratios.loc["ward"].index) == [("north", "east"), ("north", "west")]
    assert list(ratios.loc["children"].index) == [("0", "2")]
    ((lower, upper),) = ratios.loc["marker"].index
    ends = [float(lower), float(upper)]
    assert ends == pytest.approx(skewed[0]["marker"].quantile([0.25, 0.75]), abs=5)
    draws = logit(model.risk_draws(skewed[0].iloc[[0, 0]].assign(marker=ends)))
    expected = np.exp(np.median(draws[1] - draws[0]))
    assert ratios.xs("marker")["odds_ratio"].item() == pytest.approx(expected)


def test_importance_is_the_spread_of_an_effect_over_the_rows(model, skewed):
    importance, effects = model.importance(), model.explain(skewed[0])
    assert list(importance.index[:2]) == ["marker", "ward"]
    for column in ("marker", "ward"):
        low, high = importance.loc[column, ["low", "high"]]
        assert low < effects[f"effect: {column}"].std() < high


def test_effects_add_up_to_the_mean_log_odds(model, skewed):
    X = skewed[0][:50]
    explained = model.explain(X)
    assert "effect: noise × ward" in explained
    total = explained["base"] + explained.filter(like="effect: ").sum(axis=1)
    assert list(total) == pytest.approx(explained["log_odds"], abs=1e-12)
    assert list(total) == pytest.approx(logit(model.risk_draws(X)).mean(axis=1))
    typical = pd.DataFrame([skewed[0].median(numeric_only=True)]).assign(ward="north")
    assert model.explain(typical)["why"].item() == "much like a typical case"


def test_a_straight_truth_loses_next_to_nothing():
    rng, ratios = np.random.default_rng(0), []
    for rows in (60, 60, 60, 300, 300):
        X = rng.normal(size=(rows + 2000, 5))
        truth = expit(X @ [1, -0.7, 0.5, 0, 0])
        y = rng.binomial(1, truth[:rows])
        curves, lines = (
            log_loss(fit(X[:rows], y, curves=curves), X[rows:], truth[rows:])
            for curves in (True, False)
        )
        ratios.append(curves / lines)
    assert np.mean(ratios) < 1.015


def test_a_few_strong_columns_stand_out_among_many():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2200, 150))
    truth = expit(X[:, :3] @ [1.5, -1.5, 1.5])
    y = rng.binomial(1, truth[:200])
    model, lines = fit(X[:200], y), fit(X[:200], y, curves=False)
    assert set(model.importance().index[:3]) == {"x0", "x1", "x2"}
    assert log_loss(model, X[200:], truth[200:]) < 0.85 * log_loss(lines, X[200:], truth[200:])


def test_every_common_level_of_a_long_category_has_its_own_pooled_effect():
    rng = np.random.default_rng(0)
    effects, level = rng.normal(0, 1.5, 120), np.arange(1800) % 120
    X = pd.DataFrame({"practice": pd.Categorical(level)})
    model = fit(X, rng.binomial(1, expit(effects[level])))
    found = logit(model.predict_risk(X[:120]))
    assert np.corrcoef(found, effects)[0, 1] > 0.85
    assert found.std() < effects.std()


@pytest.mark.parametrize("curves", [True, False])
def test_a_new_site_gets_a_wider_interval_and_no_objection(curves):
    rng = np.random.default_rng(0)
    site, x = np.arange(800) % 8, rng.normal(size=800)
    X = pd.DataFrame({"x": x, "hospital": site})
    y = rng.binomial(1, expit(x + np.linspace(-1, 1, 8)[site]))
    model = fit(X, y, site="hospital", curves=curves)
    cases = pd.DataFrame({"x": 0.0, "hospital": [3, 99]})
    known, new = np.diff(logit(model.predict_interval(cases))).ravel()
    assert new > 2.5 * known
    assert not model.encoder_.objections(cases).any()


def test_a_case_control_sample_gives_the_populations_risks():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 2))
    truth = expit(X @ [1, 0.5] - 2.3)
    y = rng.binomial(1, truth)
    rows = np.concatenate([np.flatnonzero(y == outcome)[:400] for outcome in (0, 1)])
    risk = fit(X[rows], y[rows], prevalence=y.mean()).predict_risk(X[:3000])
    assert risk.mean() == pytest.approx(truth[:3000].mean(), abs=0.01)
    assert np.abs(risk - truth[:3000]).mean() < 0.02


@pytest.mark.parametrize("curves", [True, False])
def test_counts_give_the_posterior_of_the_repeated_rows(skewed, curves):
    X, y, rng = skewed[0][:60], skewed[1][:60], np.random.default_rng(0)
    counts = rng.integers(4, size=60)
    rows = rng.permutation(np.arange(60).repeat(counts))
    weighted, repeated = fit(X, y, counts, curves=curves), fit(X.iloc[rows], y[rows], curves=curves)
    assert np.array_equal(weighted.draws_, repeated.draws_)


@pytest.mark.parametrize(
    ("options", "curves"),
    [
        ({}, True),
        ({"sampler": "nuts"}, True),
        ({"priors": {"age": "normal(1)"}}, True),
        ({"no_curves": True}, False),
        ({"prior": "shrinkage"}, False),
        ({"sampler": "transport"}, False),
    ],
)
def test_the_commands_have_curves_unless_told_otherwise(options, curves):
    assert model_for(Card(**options)).curves is curves


def test_a_corner_is_found_and_a_columns_effect_averages_over_it():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((1500, 4)), columns=[*"abcd"])
    truth = expit(4.0 * ((X["a"] > 0.6) & (X["b"] < 0.4)) + X["c"] - 2)
    model = BayesianLogisticRegression(curves=True, random_state=0).fit(X, rng.binomial(1, truth))
    assert {"a", "b"} in [set(columns) for columns in model.design_.effects]
    assert np.abs(model.predict_risk(X) - truth).mean() < 0.06
    low, high = (model.fitted_.log_odds(X.assign(a=a)).mean() for a in (0.25, 0.75))
    assert model.odds_ratios().xs("a")["median"].item() == pytest.approx(high - low, abs=0.15)


def test_a_columns_importance_includes_its_average_part_in_a_corner():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(2, size=(4000, 2)), columns=[*"ab"])
    found = fit(X, rng.binomial(1, expit(3 * X["a"] * X["b"] - 2))).importance()["median"]
    # With both centred, 3ab is 1.5a + 1.5b + 3ab, and each part has a standard deviation of 0.75.
    assert found.to_dict() == pytest.approx({"a": 0.75, "b": 0.75, "a × b": 0.75}, abs=0.1)


@pytest.mark.parametrize("seed", range(12))
def test_screening_copes_with_columns_that_hardly_vary(seed):
    rng = np.random.default_rng(seed)
    rows = rng.choice([8, 40, 200])
    y = np.arange(rows) % 2
    columns = {
        "constant": np.ones(rows),
        "one level": ["a"] * rows,
        "another": ["b"] * rows,
        "once": 1.0 * (np.arange(rows) == 3),
        "mostly blank": np.where(np.arange(rows) < 5, np.arange(rows), np.nan),
        "separating": y + rng.random(rows) / 2,
        "levels": rng.choice([*"abc"], rows),
        "number": rng.normal(size=rows),
    }
    X = pd.DataFrame(columns).iloc[:, rng.permutation(len(columns))[: 2 + seed // 2]]
    risk = fit(X, y).predict_risk(X)
    assert risk.mean() == pytest.approx(0.5, abs=0.1)


def test_columns_that_rise_together_share_a_direction_and_others_do_not():
    rng = np.random.default_rng(0)
    noise, factor = rng.normal(size=(80, 8)), rng.normal(size=(80, 1))
    y = rng.binomial(1, expit(2 * factor[:, 0]))
    assert not fit(noise, y).scaling_.common.size
    X = 50 + (noise / 2 + factor) * [1, 1, 1, 1, -1, -1, -10, -100]
    model = fit(X, y)
    scaling, design = model.scaling_, model.posterior_.likelihood.design
    assert list(np.sign(scaling.common[:8, 0] * scaling.common[0, 0])) == [1] * 4 + [-1] * 4
    # The extra weight is shared out among the lines, and no case's log-odds change.
    sampled = rng.normal(size=design.shape[1])
    own = scaling.in_own_units(sampled)
    log_odds = own[0] + model.design_.transform(X) @ own[1:]
    assert np.allclose(np.sort(log_odds), np.sort(design @ sampled))
