"""With many channels a fit is free to find features in noise. It must neither keep nor believe them."""

import numpy as np
import pytest
from mixtures import fit, mix, true_sir
from scipy import signal


def resonances(rng, count, samples):
    angles = np.pi * (np.arange(count) + 0.5) / count
    return np.column_stack(
        [signal.lfilter([1], [1, -1.9 * np.cos(angle), 0.9], rng.normal(size=samples)) for angle in angles]
    )


@pytest.mark.parametrize(("freedom", "shape"), [(10, (20000, 48)), (30, (300000, 24))])
def test_weak_sources_come_out_as_well_as_by_cumulants_and_as_predicted(freedom, shape):
    data = mix(np.random.default_rng(0).standard_t(freedom, shape))
    ours, cumulants = fit(data.x), fit(data.x, "cubica34")
    sir = true_sir(ours, data.mixing)
    assert sir.mean() > true_sir(cumulants, data.mixing).mean() - 0.5
    assert abs(np.median(ours.predicted_sir_ - sir)) < 3
    assert not ours.arbitrary_.any()


@pytest.mark.parametrize("method", ["adaptive", "auto"])
def test_many_gaussians_are_flagged_and_nothing_else(method):
    rng = np.random.default_rng(1)
    data = mix(np.column_stack([rng.laplace(size=(20000, 16)), rng.normal(size=(20000, 32))]))
    model = fit(data.x, method)
    gaussian = np.abs(model.components_ @ data.mixing).argmax(1) >= 16
    assert model.converged_
    assert (model.arbitrary_ > 0).tolist() == gaussian.tolist()
    assert true_sir(model, data.mixing)[~gaussian].min() > 22


def test_slow_noise_is_not_predicted_to_be_well_separated():
    noise = signal.lfilter([1], [1, -0.9], np.random.default_rng(2).normal(size=(20000, 40)), axis=0)
    assert np.median(fit(mix(noise).x, "adaptive").predicted_sir_) < 12


@pytest.mark.parametrize("channels", [4, 32])
@pytest.mark.parametrize("samples", [20480 + rest for rest in (0, 1, 32, 300)])
def test_white_noise_shows_no_structure_in_time(channels, samples):
    x = mix(np.random.default_rng(3).normal(size=(samples, channels))).x
    assert fit(x).chosen_ == "adaptive"
    assert fit(x, "spectral").arbitrary_.all()


def test_auto_finds_many_spectra_although_their_mixtures_are_white():
    data = mix(resonances(np.random.default_rng(4), 80, 30000))
    model = fit(data.x)
    assert model.chosen_ == "spectral"
    assert np.median(true_sir(model, data.mixing)) > 20


@pytest.mark.parametrize("method", ["infomax", "picard", "fastica"])
def test_sources_too_weak_for_a_subsample_are_found_on_all_samples(method):
    data = mix(np.random.default_rng(5).standard_t(30, (300000, 24)))
    assert true_sir(fit(data.x, method), data.mixing).min() > 14
