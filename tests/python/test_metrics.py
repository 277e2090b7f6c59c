"""The measures against mir_eval, SciPy and their formulas."""

import numpy as np
import pytest
from mir_eval.separation import bss_eval_sources
from mixtures import separable, varied
from scipy import signal, stats

from cubica import metrics

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def imperfect(sources, order):
    """The sources in another order, with leakage, a short filter and noise."""
    rng = np.random.default_rng(0)
    count = sources.shape[1]
    leaked = sources @ (np.eye(count) + 0.1 * rng.normal(size=(count, count)))
    filtered = signal.lfilter([1, 0.3, -0.1], [1], leaked, axis=0)
    return (filtered + 0.05 * rng.normal(size=sources.shape))[:, order]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_bss_eval_is_mir_evals(dtype):
    references = separable(3, 6000).sources.astype(dtype)
    estimates = imperfect(references, [2, 0, 1]).astype(dtype)
    ours = metrics.bss_eval(references, estimates)
    *ratios, permutation = bss_eval_sources(references.T.astype(float), estimates.T.astype(float))
    np.testing.assert_allclose([ours.sdr, ours.sir, ours.sar], ratios, atol=0.01)
    assert list(ours.permutation) == list(permutation) == [1, 2, 0]


def test_a_single_reference_has_an_sdr_and_explains_its_missing_sir():
    reference = separable(2, 4000).sources[:, :1]
    estimate = imperfect(reference, [0])
    with pytest.warns(UserWarning, match="single reference"):
        ours = metrics.bss_eval(reference[:, 0], estimate[:, 0])
    assert ours.sdr == pytest.approx(bss_eval_sources(reference.T, estimate.T)[0], abs=0.01)
    assert np.isnan(ours.sir).all()


@pytest.mark.parametrize("measure", [metrics.bss_eval, metrics.match])
def test_silent_unequal_or_transposed_signals_are_refused(measure):
    sources = varied(2).sources
    with pytest.raises(ValueError, match="silent"):
        measure(sources * [1, 0], sources)
    with pytest.raises(ValueError, match="4999"):
        measure(sources, sources[1:])
    with pytest.raises(ValueError, match="transpos"):
        measure(sources.T, sources.T)


def test_match_is_its_formulas():
    references = varied(3).sources
    estimates = imperfect(references, [2, 0, 1]) * [-1, 1, 3]
    ours = metrics.match(references, estimates)
    matched = estimates[:, ours.permutation]
    correlation = np.diag(np.corrcoef(references.T, matched.T), 3)
    assert list(ours.permutation) == [1, 2, 0]
    np.testing.assert_allclose(ours.correlation, correlation, atol=1e-9)
    np.testing.assert_allclose(ours.si_sdr, 10 * np.log10(correlation**2 / (1 - correlation**2)), atol=1e-6)
    np.testing.assert_allclose(ours.snr, -10 * np.log10(((matched - references) ** 2).mean(0)), atol=1e-6)


def test_gain_scores_of_a_known_leak():
    mixing = varied(2).mixing
    unmixing = np.array([[0.1, -1], [1, 0.1]]) @ np.linalg.inv(mixing)
    scores = metrics.score_gain(unmixing, mixing)
    assert list(scores.permutation) == [1, 0]
    np.testing.assert_allclose(scores.sir, 20)
    assert metrics.unmixing_error(unmixing, mixing) == pytest.approx(0.4 / 2**2)
    assert metrics.amari_index(unmixing, mixing) == pytest.approx(0.4 / (2 * 2))
    np.testing.assert_allclose(metrics.score_gain(unmixing, mixing, [1, 2]).sir, 20 * np.log10([5, 20]))


@pytest.mark.parametrize(
    "arguments",
    [(np.eye(2), np.eye(3)), (np.eye(3)[:2], np.eye(3)), ([1, 2], np.eye(2)), (np.eye(2), np.eye(2), [1])],
)
def test_matrices_that_do_not_fit_together_are_refused(arguments):
    with pytest.raises(ValueError, match=r"unmixing|deviations"):
        metrics.score_gain(*arguments)


def test_statistics_are_scipys():
    x = np.column_stack([varied(2, 20000).sources * 3 + 1, np.random.default_rng(9).normal(size=20000)])
    ours = metrics.describe(x)
    np.testing.assert_allclose([ours.mean, ours.least, ours.greatest], [x.mean(0), x.min(0), x.max(0)])
    np.testing.assert_allclose(ours.deviation, x.std(0), rtol=1e-6)
    np.testing.assert_allclose([ours.skewness, ours.kurtosis], [stats.skew(x), stats.kurtosis(x)], atol=1e-5)
    assert list(ours.kind) == ["super-Gaussian", "sub-Gaussian", "Gaussian"]


def test_the_density_of_a_gaussian():
    centres, densities = metrics.density(np.random.default_rng(0).normal(3, 2, 200000), bins=40, reach=4)
    np.testing.assert_allclose(densities[0], stats.norm.pdf(centres), atol=0.01)


def test_mutual_information_of_correlated_gaussians():
    mixing = np.linalg.cholesky([[1, 0.8, 0], [0.8, 1, 0], [0, 0, 1]])
    x = np.random.default_rng(0).normal(size=(100000, 3)) @ mixing.T
    bits = -np.log2(1 - 0.8**2) / 2
    np.testing.assert_allclose(metrics.dependence(x), [[0, bits, 0], [bits, 0, 0], [0, 0, 0]], atol=0.04)
    assert metrics.mutual_information_reduction(x, np.linalg.inv(mixing)) == pytest.approx(bits, abs=0.02)
    assert metrics.rank(np.column_stack([x, x.sum(1)])) == 3
