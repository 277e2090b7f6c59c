"""Sources without skewness or kurtosis, which a start from cumulants leaves at a chance rotation."""

import numpy as np
import pytest
from mixtures import fit, mix, worst_sir
from scipy import stats


def three_levels(rng, shape):
    return rng.choice([-1, 0, 1], p=[1 / 6, 2 / 3, 1 / 6], size=shape) + 0.15 * rng.normal(size=shape)


def two_humps(rng, shape):
    return rng.choice([-1, 1], size=shape) * rng.gamma(2.303, size=shape)


@pytest.mark.parametrize("draw", [three_levels, two_humps])
@pytest.mark.parametrize("shape", [(1000, 2), (30000, 6), (10000, 10), (100000, 20)])
def test_the_default_separates_them(draw, shape):
    for seed in range(5):
        data = mix(draw(np.random.default_rng(seed), shape), seed)
        assert abs(stats.kurtosis(data.sources).mean()) < 0.3
        assert worst_sir(fit(data.x).components_, data.mixing) > 20


def test_they_are_found_among_strong_weak_and_gaussian_sources():
    rng, samples = np.random.default_rng(0), 60000
    kinds = [two_humps(rng, (samples, 5)), rng.laplace(size=(samples, 5)), rng.standard_t(12, (samples, 4))]
    data = mix(np.column_stack([*kinds, rng.normal(size=samples)]))
    assert worst_sir(fit(data.x).components_, data.mixing) > 20
