"""CuBICA against the paper."""

import definitions
import numpy as np
import pytest
from mixtures import distance, fit, mix, separable, varied, worst_sir
from scipy import stats

VARIANTS = {
    "cubica34": {},
    "cubica34a": {"approximate": True},
    "cubica4": {"third": 0},
    "cubica4a": {"third": 0, "approximate": True},
    "cubica3": {"fourth": 0},
    "comon": {"third": 0},
}


@pytest.mark.parametrize("schedule", ["matrix", "pairwise"])
@pytest.mark.parametrize("method", VARIANTS)
def test_reaches_the_optimum_of_the_papers_schedule(method, schedule):
    x = separable(4, 3000).x
    ours = fit(x, method, schedule=schedule, tol=1e-6)
    assert ours.converged_
    assert distance(ours.components_, definitions.cubica(x, sweeps=5, **VARIANTS[method])) < 2e-4


@pytest.mark.parametrize("channels", [2, 7, 19])
def test_default_contrast_is_the_papers(channels):
    x = varied(channels, 3000).x
    paper = definitions.cubica(x, sweeps=round(1 + channels**0.5)) @ (x - x.mean(0)).T
    ours = fit(x, "cubica34").transform(x).T
    assert definitions.contrast(ours) > 0.9999 * definitions.contrast(paper)


@pytest.mark.parametrize("method", VARIANTS)
def test_each_traced_rotation_maximises_equation_6(method):
    x = separable(4, 2000).x
    ica = fit(x, method, schedule="pairwise", sweeps=2, trace=True, precision="double")
    assert ica.n_iter_ == 2
    assert len(ica.trace_) == 2 * 6
    weights = {key: value for key, value in VARIANTS[method].items() if key != "approximate"}
    unmixing = ica.trace_start_.copy()
    for first, second, angle, a4, a8 in ica.trace_:
        pair = [int(first), int(second)]
        y = unmixing[pair] @ (x - x.mean(0)).T
        assert [a4, a8] == pytest.approx(np.abs(definitions.pair_harmonics(y, **weights)), abs=1e-9)
        assert angle == pytest.approx(definitions.best_angle(y, **VARIANTS[method]), abs=1e-4)
        unmixing[pair] = definitions.givens(angle) @ unmixing[pair]
    assert distance(ica.components_, unmixing) < 1e-9


def test_no_pair_is_left_with_an_angle_above_the_tolerance():
    x = varied(9, 4000).x
    y = fit(x, "cubica34", tol=1e-3).transform(x).T
    assert max(abs(definitions.best_angle(y[[i, j]])) for i in range(9) for j in range(i)) < 1.1e-3


def test_third_order_separates_skewed_sources_that_fourth_order_cannot():
    rng = np.random.default_rng(1)
    # This beta distribution is skewed, with an excess kurtosis of zero.
    data = mix(stats.beta.rvs(2, 5.55, size=(40000, 4), random_state=rng))
    assert worst_sir(fit(data.x, "cubica34").components_, data.mixing) > 25
    assert worst_sir(fit(data.x, "cubica4").components_, data.mixing) < 15
