"""Runs, spans left out, and decimation."""

import definitions
import numpy as np
import pytest
from mixtures import METHODS, TEXTBOOK, distance, fit, separable, worst_sir


@pytest.mark.parametrize("method", METHODS)
def test_what_is_left_out_has_no_effect(method):
    x = separable().x
    spoilt = x.copy()
    spoilt[1000:1300] = 1e9
    spoilt[7001:7003] = np.nan
    exclude = [(7001, 7003), (1000, 1200), (1100, 1300)]
    ica = fit(spoilt, method, exclude=exclude)
    assert ica.n_samples_ == len(x) - 302
    np.testing.assert_array_equal(ica.components_, fit(x, method, exclude=exclude).components_)


@pytest.mark.parametrize("method", [name for name in TEXTBOOK if name not in ("sobi", "sons")])
def test_segments_and_decimation_equal_a_fit_of_those_samples(method):
    x = separable().x
    runs = fit(x, method, segments=[(5, 3000), (3500, 9001)], tol=1e-7)
    assert (
        distance(runs.components_, fit(np.r_[x[5:3000], x[3500:9001]], method, tol=1e-7).components_) < 1e-5
    )
    decimated = fit(x, method, decimate=3, tol=1e-7)
    assert distance(decimated.components_, fit(x[::3], method, tol=1e-7).components_) < 1e-5


def test_lags_cross_no_edge_of_a_run_or_of_a_span_left_out():
    x, lags = separable().x, [1, 2, 20]
    epochs = [(start, start + 50) for start in range(0, 6000, 50)]
    ours = fit(x, "sobi", lags=lags, tol=1e-8, segments=[*epochs, (6000, 9000)], exclude=[(7000, 7001)])
    runs = [x[start:stop] for start, stop in [*epochs, (6000, 7000), (7001, 9000)]]
    assert distance(ours.components_, definitions.sobi(runs, lags)) < 1e-6


@pytest.mark.parametrize("method", ["sobi", "sons", "adaptive", "spectral", "auto"])
def test_methods_that_use_time_separate_decimated_epochs(method):
    data = separable(3, 60000)
    epochs = [(start, start + 2990) for start in range(0, 60000, 3000)]
    assert worst_sir(fit(data.x, method, segments=epochs, decimate=3).components_, data.mixing) > 15


@pytest.mark.parametrize(
    "spans",
    [
        {"segments": [(0, 20000)]},
        {"segments": [(500, 100)]},
        {"segments": [(0, 600), (500, 900)]},
        {"segments": []},
        {"segments": [(0.5, 100.5)]},
        {"exclude": [(-5, 10)]},
        {"exclude": [(0, 12000)]},
        {"exclude": [3, 4]},
    ],
)
def test_bad_spans_are_refused(spans):
    with pytest.raises(ValueError, match=r"segment|exclude|span|samples"):
        fit(separable().x, "cubica34", **spans)
