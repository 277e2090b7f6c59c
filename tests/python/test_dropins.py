"""The stand-ins beside their originals: the same seed gives the same components."""

import importlib
import inspect
import itertools
import warnings

import numpy as np
import picard
import pytest
from mixtures import separable, varied
from sklearn import decomposition
from sklearn.utils.estimator_checks import parametrize_with_checks

import cubica

SKLEARN_TESTS = importlib.import_module("sklearn.decomposition.tests.test_fastica")


def sklearn_cases():
    """Each of scikit-learn's tests with each set of its parameters and fixtures."""
    fixtures = {"global_random_seed": [42], "global_dtype": [np.float64, np.float32]}
    for name, test in inspect.getmembers(SKLEARN_TESTS, inspect.isfunction):
        if not name.startswith("test_"):
            continue
        wanted = inspect.signature(test).parameters
        axes = [[{key: value} for value in values] for key, values in fixtures.items() if key in wanted]
        for mark in getattr(test, "pytestmark", []):
            if mark.name == "parametrize":
                keys, rows = mark.args[0].replace(" ", "").split(","), mark.args[1]
                axes.append([dict(zip(keys, row if len(keys) > 1 else [row], strict=True)) for row in rows])
        for parts in itertools.product(*axes):
            yield pytest.param(test, {key: value for part in parts for key, value in part.items()}, id=name)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("test", "arguments"), list(sklearn_cases()))
def test_scikit_learns_own_tests_pass_with_ours_in_place(test, arguments, monkeypatch):
    monkeypatch.setattr(SKLEARN_TESTS, "FastICA", cubica.FastICA)
    monkeypatch.setattr(SKLEARN_TESTS, "fastica", cubica.fastica)
    test(**arguments)


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([cubica.FastICA(max_iter=5)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def assert_close(ours, theirs, tolerance):
    if theirs is None:
        assert ours is None
        return
    assert np.shape(ours) == np.shape(theirs)
    assert np.asarray(ours).dtype == np.asarray(theirs).dtype
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max() + 1e-13)


def assert_same_fastica(x, **parameters):
    ours, theirs = cubica.FastICA(**parameters), decomposition.FastICA(**parameters)
    sources = theirs.fit_transform(x)
    tolerance = 1e-3 if x.dtype == np.float32 else 1e-4
    assert_close(ours.fit_transform(x), sources, tolerance)
    assert_close(ours.inverse_transform(sources), theirs.inverse_transform(sources), tolerance)
    assert ours.n_iter_ == theirs.n_iter_
    for name in ("components_", "mixing_", "mean_", "whitening_"):
        assert_close(getattr(ours, name, None), getattr(theirs, name, None), tolerance)


def softsign(y, width):
    return y / (width + np.abs(y)), (width / (width + np.abs(y)) ** 2).mean(-1)


@pytest.mark.parametrize("algorithm", ["parallel", "deflation"])
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"fun": "exp"},
        {"fun": "cube"},
        {"fun_args": {"alpha": 1.7}},
        {"fun": softsign, "fun_args": {"width": 2}},
        {"n_components": 3},
        {"whiten": "arbitrary-variance"},
        {"whiten_solver": "eigh", "tol": 1e-9},
        {"w_init": np.eye(5) + 0.3},
    ],
)
def test_fastica_takes_scikit_learns_steps(algorithm, parameters):
    assert_same_fastica(varied(5).x, algorithm=algorithm, random_state=3, **parameters)


@pytest.mark.parametrize("algorithm", ["parallel", "deflation"])
def test_fastica_takes_scikit_learns_steps_without_whitening(algorithm):
    white = decomposition.PCA(whiten=True).fit_transform(varied(5).x)
    assert_same_fastica(white, algorithm=algorithm, whiten=False, random_state=1)


def test_fastica_keeps_float32():
    assert_same_fastica(varied(5).x.astype(np.float32), random_state=1)


def test_fastica_takes_more_features_than_samples():
    images = varied(3, 300).sources @ np.random.default_rng(0).normal(size=(3, 5000))
    assert_same_fastica(images, n_components=3, random_state=0)


def test_the_fastica_function_returns_what_scikit_learns_does():
    arguments = {"n_components": 3, "random_state": 0, "return_X_mean": True, "return_n_iter": True}
    x = varied().x
    for ours, theirs in zip(
        cubica.fastica(x, **arguments), decomposition.fastica(x, **arguments), strict=True
    ):
        assert_close(ours, theirs, 1e-4)


class Logistic:
    def log_lik(self, y):
        return 2 * np.logaddexp(y / 2, -y / 2)

    def score_and_der(self, y):
        return np.tanh(y / 2), (1 - np.tanh(y / 2) ** 2) / 2


def assert_same_picard(x, **parameters):
    parameters |= {"random_state": 2, "return_X_mean": True, "return_n_iter": True}
    *ours, our_steps = cubica.picard(x, **parameters)
    *theirs, their_steps = picard.picard(x, **parameters)
    for our_result, their_result in zip(ours, theirs, strict=True):
        assert_close(our_result, their_result, 1e-5)
    # A density object gets the cheaper of Picard's two preconditioners.
    assert abs(our_steps - their_steps) <= (6 if isinstance(parameters.get("fun"), Logistic) else 2)


@pytest.mark.parametrize("ortho", [True, False])
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"extended": True},
        {"extended": False},
        {"n_components": 3},
        {"centering": False},
        {"fastica_it": 3},
        {"fun": Logistic()},
        {"m": 3, "ls_tries": 5, "lambda_min": 0.1, "tol": 1e-5},
        {"w_init": np.linalg.qr(np.eye(5) + 0.3)[0]},
    ],
)
def test_picard_takes_python_picards_steps(ortho, parameters):
    assert_same_picard(separable(5, 4000).x.T, ortho=ortho, **parameters)


@pytest.mark.parametrize("fun", ["exp", "cube"])
def test_picards_other_densities(fun):
    assert_same_picard(varied(4).x.T, fun=fun)


@pytest.mark.parametrize("ortho", [True, False])
def test_picard_as_mne_calls_it(ortho):
    white = decomposition.PCA(whiten=True).fit_transform(varied(6).x)
    assert_same_picard(white[:, :5].T, whiten=False, ortho=ortho, extended=True)


def test_picard_has_python_picards_signature():
    ours, theirs = (inspect.signature(function).parameters for function in (cubica.picard, picard.picard))
    assert [(p.name, p.default) for p in ours.values()] == [(p.name, p.default) for p in theirs.values()]


def test_picard_stops_and_says_so_when_its_line_search_can_gain_no_more():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        steps = cubica.picard(varied().x.T, tol=0, random_state=0, return_n_iter=True)[-1]
    assert [warning.category for warning in caught] == [cubica.ConvergenceWarning]
    assert steps < 100


def test_picard_refuses_a_density_whose_derivative_is_wrong():
    class Wrong(Logistic):
        def log_lik(self, y):
            return y**2

    with pytest.raises(ValueError, match="Wrong score"):
        cubica.picard(varied().x.T, fun=Wrong())
