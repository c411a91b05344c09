from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.linalg import null_space
from scipy.special import expit

from demur import BayesianLogisticRegression
from demur.likelihood import Likelihood
from demur.priors import Flat, Laplace, Normal, Shrinkage, StudentT, WeightPrior
from demur.samplers.hmc.coordinates import Coordinates
from demur.samplers.hmc.kernel import potential
from demur.samplers.hmc.sketch import make_sketch
from demur.samplers.posterior import Posterior

STEP = 1e-5


@pytest.fixture
def bent():
    """Every kind of prior and of row at once, in coordinates with every part at work."""
    rng = np.random.default_rng(0)
    design = np.column_stack([np.ones(600), rng.normal(size=(600, 6))])
    trials = rng.choice([1, 3, 1000], 600, p=[0.9, 0.09, 0.01])
    events = rng.binomial(trials, expit(design @ rng.normal(size=7)))
    own = {0: Laplace(location=1.0), 1: StudentT(0.1), 2: Flat()}
    prior = WeightPrior.of(Shrinkage(0.2), 6, own)
    posterior = Posterior(Likelihood(design, 1.0 * events, 1.0 * trials), prior, ())
    coordinates = Coordinates.at_peak(posterior)
    funnel = coordinates.funnel._replace(stretch=0.05, bend=(0.1, 0.4, -0.5))
    mixing = np.eye(8) + rng.normal(size=(8, 8)) / 10
    coordinates = replace(coordinates, funnel=funnel).reframed(rng.normal(size=8) / 10, mixing)
    return posterior, coordinates, rng.normal(size=(5, 8))


def energy(coordinates, positions):
    parts = (coordinates.sketch, coordinates.terms, coordinates.funnel, coordinates.frame)
    return potential(*parts, positions, True)


def steered(coordinates, tolerance):
    return replace(coordinates, sketch=make_sketch(coordinates.cases, tolerance))


@pytest.mark.parametrize("tolerance", [0, np.inf], ids=["every row steers", "few do"])
def test_the_compiled_energy_is_minus_the_log_density(bent, tolerance):
    posterior, coordinates, positions = bent
    coordinates = steered(coordinates, tolerance)
    sketch = coordinates.sketch
    assert 0 < sketch.simple < len(sketch.others.design) if tolerance else not sketch.simple

    def parameters(position):
        return np.column_stack(coordinates.weights(position, np.random.default_rng(0)))

    expected = []
    for position in positions:
        *weights, scale = parameters(position[None])[0]
        nudges = STEP * np.eye(8)
        jacobian = (parameters(position + nudges) - parameters(position - nudges)) / (2 * STEP)
        expected.append(
            posterior.likelihood.log_likelihood(np.array(weights))
            + posterior.prior.given(scale).log_density(np.array(weights))
            - 3 * np.log(scale)
            + stats.t.logpdf(scale, 3, scale=0.2)
            + np.linalg.slogdet(jacobian).logabsdet
        )
    assert np.ptp(expected) > 1
    assert np.ptp(energy(coordinates, positions)[0] + expected) < 1e-3


def test_the_compiled_gradient_is_that_of_the_energy(bent):
    _, coordinates, positions = bent
    coordinates = steered(coordinates, 0)
    gradient = energy(coordinates, positions)[1]
    for axis, nudge in enumerate(0.02 * np.eye(8)):
        above, below = (energy(coordinates, positions + sign * nudge)[0] for sign in (1, -1))
        assert (above - below) / 0.04 == pytest.approx(gradient[:, axis], abs=0.02)


def test_a_sketch_of_a_long_table_gives_nearly_its_gradient():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(8000, 5)), np.arange(8000) < 6])
    y = X[:, 0] + rng.logistic(size=8000) > 1
    model = BayesianLogisticRegression(sampler="laplace").fit(X, y)
    coordinates, positions = Coordinates.at_peak(model.posterior_), rng.normal(size=(20, 8))
    assert coordinates.sketch.steering.trials.sum() < 400
    # The rows of the rare flag are far from parabolas, so each stands for itself alone.
    assert np.count_nonzero(coordinates.sketch.emphasis == 1) == 6
    sketched, whole = (
        energy(each, positions)[1] for each in (coordinates, steered(coordinates, 0))
    )
    assert np.abs(sketched - whole).mean() < 0.03 * np.abs(whole).mean()


def test_axes_that_no_row_sees_are_drawn_from_the_prior():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10, 30))
    model = BayesianLogisticRegression(standardize=False, random_state=0).fit(X, X[:, 0] > 0)
    assert Coordinates.at_peak(model.posterior_).unseen.shape == (31, 19)
    multiples = model.draws_[..., 1:] @ null_space(X) / model.scale_draws_[..., None]
    assert np.cov(multiples.reshape(-1, 20).T) == pytest.approx(np.eye(20), abs=0.1)


def awkward_tables():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 5))
    y = X[:, 0] + rng.logistic(size=120) > 0
    yield "separated", X, X[:, 0] > 0
    yield "noise", X, rng.random(120) < 0.5
    yield "one event", X, np.arange(120) == 0
    yield "two rows", X[:2], [0, 1]
    yield "twins", np.column_stack([X, X[:, 0], X[:, 1] + X[:, 2], np.ones(120)]), y
    yield "wild units", X * [1e-6, 1, 1e4, 1e7, 1] + [0, 2020, 0, 0, 0], y
    long = rng.normal(size=(700, 2))
    yield "long and separated", long, long[:, 0] > 0
    yield "long, with one event", long, np.arange(700) == 0
    yield "outlier", np.vstack([X[:-1], 1e4 * X[-1]]), y


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("prior", [Shrinkage(), Normal(), Laplace(), StudentT()], ids=str)
def test_awkward_tables_converge_without_a_handover(prior, standardize):
    for name, X, y in awkward_tables():
        model = BayesianLogisticRegression(prior, standardize=standardize, random_state=0)
        diagnostics = model.fit(X, y).diagnostics_
        assert (diagnostics.sampler, diagnostics.converged) == ("hmc", True), name
