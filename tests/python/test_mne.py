"""`fit_ica`, through MNE itself."""

import matplotlib
import matplotlib.pyplot as plt
import mne
import numpy as np
import pytest
from mixtures import distance, fit, real_data, separable, varied, worst_sir

from cubica.mne import fit_ica

mne.set_log_level("error")
matplotlib.use("agg")

NAMES = ["Fp1", "Fp2", "C3", "Cz", "C4", "Oz"]
RATE = 100


def make_raw(x, types="eeg", names=NAMES):
    return mne.io.RawArray(x.T.copy(), mne.create_info(names, RATE, types), first_samp=1234)


def unmixing_of(ica):
    return ica.unmixing_matrix_ @ ica.pca_components_[: ica.n_components_] / ica.pre_whitener_.T


def test_sources_removal_and_the_fif_round_trip(tmp_path):
    data = varied(6, 10000)
    raw = make_raw(data.x * 1e-5)
    ica = fit_ica(raw)
    assert type(ica) is mne.preprocessing.ICA
    np.testing.assert_array_equal(raw.get_data().T, data.x * 1e-5)
    assert worst_sir(unmixing_of(ica), data.mixing) > 25
    np.testing.assert_allclose(ica.get_sources(raw).get_data().std(1), 1, atol=1e-4)
    np.testing.assert_allclose(ica.apply(raw.copy()).get_data(), raw.get_data(), atol=1e-17)

    reference = fit(data.x * 1e-5, "adaptive")
    cleaned = ica.apply(raw.copy(), exclude=[1]).get_data().T
    np.testing.assert_allclose(cleaned, reference.remove(data.x * 1e-5, 1), atol=2e-7)

    ica.save(tmp_path / "x-ica.fif")
    restored = mne.preprocessing.read_ica(tmp_path / "x-ica.fif")
    assert restored.method == "adaptive"
    np.testing.assert_allclose(restored.apply(raw.copy(), exclude=[1]).get_data().T, cleaned, atol=1e-17)


@pytest.mark.parametrize("n_components", [None, 4, 0.9])
def test_agrees_with_mnes_own_fit_on_mixed_channel_types(n_components):
    types = ["eeg"] * 2 + ["mag"] * 2 + ["grad"] * 2
    raw = make_raw(varied(6, 10000).x * np.repeat([1e-5, 1e-13, 1e-11], 2), types)
    theirs = mne.preprocessing.ICA(n_components, method="picard", rng=0).fit(raw)
    ours = fit_ica(raw, n_components, method="picard", tol=1e-7)
    assert ours.n_components_ == theirs.n_components_
    np.testing.assert_allclose(ours.pre_whitener_, theirs.pre_whitener_)
    np.testing.assert_allclose(ours.pca_explained_variance_, theirs.pca_explained_variance_)
    np.testing.assert_allclose(np.abs(ours.pca_components_ @ theirs.pca_components_.T), np.eye(6), atol=1e-7)
    # With fewer components than sources, the optimum depends on the start.
    if n_components is None:
        assert (
            distance(
                ours.unmixing_matrix_ @ ours.pca_components_, theirs.unmixing_matrix_ @ theirs.pca_components_
            )
            < 1e-4
        )
    np.testing.assert_allclose(
        np.cov(ours.get_sources(raw).get_data(), bias=True), np.eye(ours.n_components_), atol=1e-4
    )
    np.testing.assert_allclose(ours.apply(raw.copy()).get_data(), raw.get_data(), rtol=1e-7)


def test_picks_and_bad_channels():
    raw = make_raw(varied(6).x, ["eeg"] * 4 + ["eog", "stim"])
    raw.info["bads"] = ["Fp2"]
    assert fit_ica(raw).ch_names == ["Fp1", "C3", "Cz"]
    assert fit_ica(raw, picks=["eeg", "eog"]).ch_names == ["Fp1", "C3", "Cz", "C4"]


def test_an_active_projector_lowers_the_rank_and_survives_removal():
    raw = make_raw(varied(6).x * 1e-5).set_eeg_reference(projection=True)
    assert fit_ica(raw, method="cubica34").n_components_ == 6
    ica = fit_ica(raw.apply_proj(), method="cubica34")
    assert ica.n_components_ == 5
    np.testing.assert_allclose(ica.apply(raw.copy(), exclude=[0]).get_data().sum(0), 0, atol=1e-17)
    with pytest.raises(ValueError, match="rank"):
        fit_ica(raw, 6)


def test_bad_spans_are_left_out_and_lags_stop_at_them_and_at_joints():
    x = separable(6, 6000).x
    spoilt = x.copy()
    spoilt[1000:1200] = np.nan
    raw = mne.concatenate_raws([make_raw(spoilt[:3000]), make_raw(spoilt[3000:])])
    raw.annotations.append(raw.first_time + 10, 2, "BAD_motion")
    options = {"lags": [1, 2, 30], "tol": 1e-8}
    ica = fit_ica(raw, method="sobi", **options)
    expected = fit(x, "sobi", segments=[(0, 1000), (1200, 3000), (3000, 6000)], **options)
    assert ica.n_samples_ == 5800
    assert distance(unmixing_of(ica), expected.components_) < 1e-6
    with pytest.raises(ValueError, match=r"Fp1.*NaN"):
        fit_ica(raw, reject_by_annotation=False)


def test_epochs_are_segments(tmp_path):
    x = separable(6, 6000).x
    epochs = mne.make_fixed_length_epochs(make_raw(x), duration=1, preload=True)
    options = {"lags": range(1, 30), "tol": 1e-8}
    ica = fit_ica(epochs, method="sobi", **options)
    expected = fit(x, "sobi", segments=[(start, start + RATE) for start in range(0, 6000, RATE)], **options)
    assert ica.current_fit == "epochs"
    assert distance(unmixing_of(ica), expected.components_) < 1e-6
    assert ica.get_sources(epochs).get_data().shape == (60, 6, RATE)
    ica.save(tmp_path / "x-ica.fif")
    assert mne.preprocessing.read_ica(tmp_path / "x-ica.fif").fit_params["lags"] == list(range(1, 30))


def test_blinks_are_found_and_the_plots_draw():
    data = varied(6, 6000)
    blinks = np.exp(-(((np.arange(6000) % 370 - 100) / 10) ** 2))
    sources = np.column_stack([blinks / blinks.std(), data.sources[:, 1:]])
    raw = make_raw(
        np.column_stack([sources @ data.mixing.T, blinks]) * 1e-5, ["eeg"] * 6 + ["eog"], [*NAMES, "EOG"]
    )
    raw.set_montage("easycap-M1")
    ica = fit_ica(raw, method="infomax")
    found, _ = ica.find_bads_eog(raw, measure="correlation", threshold=0.9)
    assert found == [np.abs(unmixing_of(ica) @ data.mixing[:, 0]).argmax()]
    assert ica.fit_params["extended"]
    assert "infomax" in repr(ica) and "infomax" in ica._repr_html_()
    assert len(ica.plot_components(show=False).axes) >= 6
    assert ica.plot_overlay(raw, exclude=found, show=False).axes
    plt.close("all")


def test_real_eeg_with_an_average_reference():
    raw = mne.io.read_raw_edf(real_data("eeg") / "S001R01.edf", preload=True)
    raw.crop(tmax=59).filter(1, None).set_eeg_reference()
    ica = fit_ica(raw, method="cubica34")
    assert ica.n_components_ == 63
    np.testing.assert_allclose(ica.apply(raw.copy()).get_data(), raw.get_data(), atol=1e-15)
