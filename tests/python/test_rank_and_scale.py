"""Missing dimensions give no ghost components, and units change nothing."""

import numpy as np
import pytest
from mixtures import distance, fit, mix, real_data, varied, worst_sir

import cubica
from cubica import _core


def average_referenced(samples=8000):
    data = varied(5, samples)
    mixing = np.random.default_rng(2).normal(size=(6, 5))
    mixing -= mixing.mean(0)
    return data.sources @ mixing.T, mixing


STORAGE = {
    "float64": lambda x: x,
    "float32": lambda x: x.astype(np.float32),
    "float32 values in float64": lambda x: x.astype(np.float32).astype(float),
    "int16": lambda x: np.round(x * 1000).astype(np.int16),
    "int16 values in volts": lambda x: np.round(x * 1000) * 1.3e-7,
    "tiny": lambda x: x * 1e-30,
    "huge": lambda x: x * 1e200,
}


@pytest.mark.parametrize("storage", STORAGE)
def test_an_average_reference_gives_no_ghost_however_it_is_stored(storage):
    x, mixing = average_referenced()
    ica = fit(STORAGE[storage](x), "cubica34")
    assert ica.n_components_ == 5
    assert worst_sir(ica.components_ / np.abs(ica.components_).max(), mixing) > 20


@pytest.mark.parametrize("extra", [lambda x: 0 * x[:, 0], lambda x: 0 * x[:, 0] + 3.3, lambda x: x[:, 1]])
def test_a_flat_or_repeated_channel_adds_no_component(extra):
    x = varied().x
    wider = np.column_stack([extra(x), x])
    ica = fit(wider, "cubica34")
    assert ica.n_components_ == 4
    np.testing.assert_allclose(ica.inverse_transform(ica.transform(wider)), wider, atol=1e-9)


@pytest.mark.parametrize("scales", [1e-30, 1e200, 1e-200, [1e-13, 1e-5, 1, 1e6]])
@pytest.mark.parametrize("method", ["cubica34", "auto"])
def test_units_change_nothing(method, scales):
    x = varied().x
    scaled = fit(x * scales, method)
    assert distance(scaled.components_ * scales, fit(x, method).components_) < 2e-3
    np.testing.assert_allclose(scaled.transform(x * scales).std(0), 1, atol=1e-4)


def test_a_large_offset_changes_nothing():
    x = varied().x
    assert distance(fit(x + 1e8, "cubica34").components_, fit(x, "cubica34").components_) < 1e-4


def test_a_nearly_singular_mixture_keeps_its_weak_source():
    data = varied(4, 10000)
    left, _, right = np.linalg.svd(data.mixing)
    mixing = left * [1, 1e-2, 1e-5, 1e-9] @ right
    ica = fit(data.sources @ mixing.T, "cubica34")
    assert ica.n_components_ == 4
    assert worst_sir(ica.components_, mixing) > 20


def test_fewer_components_keep_the_principal_subspace():
    x = varied(6).x
    ica = fit(x, "cubica34", n_components=3)
    centred = x - x.mean(0)
    leading = np.linalg.svd(centred, full_matrices=False)[2][:3]
    rebuilt = ica.inverse_transform(ica.transform(x)) - x.mean(0)
    np.testing.assert_allclose(rebuilt, centred @ leading.T @ leading, atol=1e-5)


def test_more_components_than_the_rank_give_no_ghost():
    try:
        with pytest.warns(cubica.RankWarning):
            assert cubica.ICA(6, method="cubica34").fit(average_referenced()[0]).n_components_ == 5
    except ValueError as error:
        assert "5" in str(error)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_removal_keeps_the_reference_and_lowers_the_rank_of_a_second_fit(dtype):
    x = average_referenced()[0].astype(dtype)
    ica = fit(x, "cubica34")
    np.testing.assert_array_equal(ica.remove(x, []), x)
    cleaned = ica.remove(x, [0, 3])
    np.testing.assert_allclose(cleaned.sum(1), 0, atol=1e-4)
    assert fit(cleaned, "cubica34").n_components_ == 3


def test_removal_keeps_the_dimensions_outside_the_model():
    x = varied(6).x
    ica = fit(x, "cubica34", n_components=3)
    expected = x - np.outer(ica.transform(x)[:, 1], ica.mixing_[:, 1])
    np.testing.assert_allclose(ica.remove(x, 1), expected, atol=1e-10)


@pytest.mark.parametrize("method", ["cubica34", "jade", "fastica", "infomax", "picard", "adaptive", "auto"])
def test_float32_survives_heavy_tails(method):
    data = mix(np.random.default_rng(3).standard_cauchy((50000, 4)))
    assert worst_sir(fit(data.x.astype(np.float32), method).components_, data.mixing) > 25


@pytest.mark.parametrize("method", ["cubica34", "jade", "fastica", "infomax", "picard", "sobi", "auto"])
def test_one_spike_in_silence_is_not_blamed_on_the_input(method):
    x = np.zeros((3000, 3))
    x[[10, 700, 2000], [0, 1, 2]] = 1
    assert np.isfinite(fit(x @ varied(3).mixing.T, method).components_).all()


def test_principal_axes_are_the_singular_vectors():
    x = varied(7).x
    mean, axes, deviations = _core.principal_axes(x, {})
    _, values, vectors = np.linalg.svd(x - x.mean(0), full_matrices=False)
    np.testing.assert_allclose(mean, x.mean(0), atol=1e-12)
    np.testing.assert_allclose(deviations, values / len(x) ** 0.5, rtol=1e-9)
    np.testing.assert_allclose(np.abs(axes @ vectors.T), np.eye(7), atol=1e-8)


def test_a_real_12_lead_ecg_has_8_dimensions():
    leads = np.fromfile(real_data("ecg") / "s0010_re.dat", "<i2").reshape(-1, 12)
    assert fit(leads, "cubica34").n_components_ == 8
