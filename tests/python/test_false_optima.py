"""Sources that lead a fit to a false optimum, such as those without skewness or kurtosis."""

import numpy as np
import pytest
from mixtures import fit, mix, worst_sir
from scipy import signal, stats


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


def close_tones(rng, samples):
    return np.sin(np.outer(np.arange(samples), [0.31, 0.313]) + rng.uniform(0, 6, 2))


def like_spectra(rng, samples):
    return signal.lfilter([1], [1, -0.7], rng.laplace(size=(samples, 2)), axis=0)


@pytest.mark.parametrize("draw", [close_tones, like_spectra])
def test_a_refit_for_some_sources_does_not_mix_the_others_again(draw):
    """The resonances need time-frequency models, under which the drawn pair is alike."""
    for seed in range(8):
        rng, samples = np.random.default_rng(seed), 30000
        resonances = [
            signal.lfilter([1], [1, -1.98 * np.cos(angle), 0.98], rng.normal(size=samples))
            for angle in (0.7, 1.2, 1.9, 2.5)
        ]
        data = mix(np.column_stack([draw(rng, samples), *resonances]), seed)
        assert worst_sir(fit(data.x).components_, data.mixing) > 20
