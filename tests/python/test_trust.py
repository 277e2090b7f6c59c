"""Predicted SIR, arbitrary rotations, stability and warnings, against simulations whose truth is known."""

import warnings

import numpy as np
import pytest
from mixtures import METHODS, fit, mix, separable, true_sir, varied

import cubica


@pytest.mark.parametrize(
    ("method", "options"), [(name, {}) for name in METHODS] + [("fastica", {"algorithm": "deflation"})]
)
def test_predicted_sir_is_within_3_db_in_the_median(method, options):
    errors = []
    for seed in range(16):
        data = separable(channels=6, seed=seed)
        model = fit(data.x, method, **options)
        errors.extend(model.predicted_sir_ - true_sir(model, data.mixing))
    assert np.median(np.abs(errors)) < 3


@pytest.mark.parametrize("method", METHODS)
def test_ordinary_data_raise_no_warning(method):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        models = [cubica.ICA(method=method).fit(separable(seed=seed).x) for seed in range(5)]
    assert not any(model.arbitrary_.any() for model in models)


def with_two_gaussians(seed):
    sources = separable(channels=4, seed=seed).sources.copy()
    sources[:, 1:3] = np.random.default_rng(seed).normal(size=(len(sources), 2))
    return mix(sources, seed)


def gaussian_outputs(model, data):
    return np.isin(np.abs(model.components_ @ data.mixing).argmax(1), [1, 2])


@pytest.mark.parametrize("method", METHODS)
def test_two_white_gaussians_are_flagged_and_nothing_else(method):
    for seed in range(5):
        data = with_two_gaussians(seed)
        with pytest.warns(cubica.ArbitraryRotationWarning):
            model = cubica.ICA(method=method).fit(data.x)
        assert model.arbitrary_.tolist() == gaussian_outputs(model, data).astype(int).tolist()


def test_a_method_is_flagged_for_what_it_cannot_see():
    data = mix(np.random.default_rng(0).beta(2, 5.509, (20000, 2)))  # skewed and white, with no kurtosis
    assert [fit(data.x, method).arbitrary_.all() for method in ("cubica34", "cubica4", "sobi")] == [
        False,
        True,
        True,
    ]


@pytest.mark.parametrize("method", ["auto", "cubica34", "sobi"])
def test_the_bootstrap_finds_gaussians_unstable(method):
    data = with_two_gaussians(0)
    model = fit(data.x, method, bootstrap=20)
    gaussian = gaussian_outputs(model, data)
    assert model.stability_[~gaussian].min() > 0.95 > 0.9 > model.stability_[gaussian].max()
    np.testing.assert_array_equal(model.components_, fit(data.x, method).components_)


def test_clipping_is_named_by_channel():
    x = varied().x
    x[:, 2] = x[:, 2].clip(max=np.quantile(x[:, 2], 0.98))
    with pytest.warns(cubica.ClippingWarning, match="in channel 2: up to 2.0%"):
        cubica.ICA().fit(x)


def test_too_few_samples_are_warned_of():
    with pytest.warns(cubica.CubicaWarning) as caught:
        cubica.ICA().fit(varied(channels=16, samples=200).x)
    assert cubica.FewSamplesWarning in [warning.category for warning in caught]
