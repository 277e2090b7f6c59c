"""What holds for every method, and each against its peer or definition."""

import definitions
import numpy as np
import picard
import pytest
from mixtures import METHODS, TEXTBOOK, distance, fit, mix, separable, varied, worst_sir
from sklearn.decomposition import FastICA

import cubica
from cubica import _core

every_method = pytest.mark.parametrize("method", METHODS)


def test_these_tests_know_every_method():
    assert {name for name, convolutive in _core.method_table().items() if not convolutive} == set(METHODS)


@every_method
def test_separates(method):
    data = separable()
    ica = fit(data.x, method)
    assert ica.converged_
    assert worst_sir(ica.components_, data.mixing) > 20


@every_method
def test_sources_have_unit_variance_and_a_fixed_order_and_sign(method):
    x = separable().x
    ica = fit(x, method)
    sources = ica.transform(x)
    np.testing.assert_allclose(sources.mean(0), 0, atol=1e-6)
    np.testing.assert_allclose(sources.std(0), 1, atol=1e-4)
    np.testing.assert_allclose(ica.components_ @ ica.mixing_, np.eye(4), atol=1e-10)
    shares = (ica.mixing_**2).sum(0) / x.var(0).sum()
    np.testing.assert_allclose(ica.explained_variance_ratio_, shares, rtol=1e-3)
    assert (np.diff(shares) <= 0).all()
    assert (ica.mixing_.max(0) > -ica.mixing_.min(0)).all()


@every_method
def test_is_equivariant(method):
    x = separable().x
    remix = np.random.default_rng(1).normal(size=(4, 4))
    options = {"tol": 1e-6} if method in TEXTBOOK else {}
    plain, remixed = fit(x, method, **options), fit(x @ remix.T + 7, method, **options)
    assert distance(remixed.components_ @ remix, plain.components_) < (1e-4 if options else 5e-3)


@every_method
def test_has_the_same_bits_for_any_thread_count_and_on_every_run(method):
    x = separable(12, 40000).x
    first, *others = (fit(x, method, threads=threads) for threads in (1, 2, 2, 5))
    for other in others:
        np.testing.assert_array_equal(other.components_, first.components_)
        np.testing.assert_array_equal(other.transform(x), first.transform(x))


@pytest.mark.parametrize("method", ["cubica34", "jade", "fastica", "infomax", "picard", "sobi", "adaptive"])
def test_a_fit_cut_short_says_so(method):
    x = separable(8).x
    with pytest.warns(cubica.CubicaWarning) as caught:
        ica = cubica.ICA(method=method, max_iter=1, tol=1e-10).fit(x)
    assert any(issubclass(warning.category, cubica.ConvergenceWarning) for warning in caught)
    assert not ica.converged_
    assert np.isfinite(ica.components_).all()


@pytest.mark.parametrize("nonlinearity", ["logcosh", "exp", "cube"])
def test_fastica_finds_scikit_learns_fixed_point(nonlinearity):
    x = varied(6).x
    peer = FastICA(fun=nonlinearity, tol=1e-14, random_state=0).fit(x)
    assert (
        distance(fit(x, "fastica", nonlinearity=nonlinearity, tol=1e-7).components_, peer.components_) < 1e-5
    )


@pytest.mark.parametrize("options", [{"algorithm": "deflation"}, {"nonlinearity": "skew"}])
def test_fastica_variants_separate(options):
    data = separable()
    assert worst_sir(fit(data.x, "fastica", **options).components_, data.mixing) > 20


@pytest.mark.parametrize("orthogonal", [True, False])
@pytest.mark.parametrize("extended", [True, False])
def test_the_likelihood_has_python_picards_optimum(orthogonal, extended):
    x = (varied(6) if extended else separable(5)).x
    whitening, rotation, _ = picard.picard(x.T, ortho=orthogonal, extended=extended, random_state=0)
    ours = fit(x, "infomax", orthogonal=orthogonal, extended=extended, tol=1e-7)
    assert distance(ours.components_, rotation @ whitening) < 1e-5


@pytest.mark.parametrize("method", ["fastica", "infomax", "picard", "jade", "cubica34"])
def test_one_gaussian_source_leads_to_no_poor_optimum(method):
    for seed in range(5):
        gaussian = np.random.default_rng(seed + 100).normal(size=(20000, 1))
        data = mix(np.hstack([varied(5, 20000, seed).sources, gaussian]), seed)
        assert worst_sir(fit(data.x, method).components_, data.mixing) > 20


@pytest.mark.parametrize("channels", [2, 5, 9])
def test_jade_is_its_definition(channels):
    x = varied(channels, 3000).x
    assert distance(fit(x, "jade", tol=1e-8).components_, definitions.jade(x)) < 1e-6


def test_jade_refuses_what_cannot_fit_in_memory():
    with pytest.raises(MemoryError, match="use cubica"):
        fit(varied(100, 500).x, "jade", memory="20M")


@pytest.mark.parametrize("lags", [range(1, 13), [1, 7, 300]])
def test_sobi_is_its_definition(lags):
    x = separable(5, 3000).x
    assert distance(fit(x, "sobi", lags=lags, tol=1e-8).components_, definitions.sobi([x], lags)) < 1e-6


def test_lags_in_milliseconds_need_the_sample_rate():
    x = separable().x
    timed = fit(x, "sobi", lags_ms=[4, 8, 20], sample_rate=250)
    np.testing.assert_array_equal(timed.components_, fit(x, "sobi", lags=[1, 2, 5]).components_)
    with pytest.raises(ValueError, match="rate"):
        fit(x, "sobi", lags_ms=[4])


def test_sons_is_its_definition():
    x = separable(5, 6000).x
    ours = fit(x, "sons", lags=range(4), windows=6, robust=False, tol=1e-8)
    assert distance(ours.components_, definitions.sons(x, range(4), 6)) < 1e-6
