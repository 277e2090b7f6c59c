"""`ICA` as a Python object: input, parameters, errors, warnings and files."""

import inspect
import json
import os
import pickle
import subprocess
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from mixtures import METHODS, fit, mix, varied
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

import cubica
from cubica import _core, _estimator


@pytest.mark.filterwarnings("ignore::cubica.CubicaWarning")
@parametrize_with_checks([cubica.ICA(), cubica.ICA(method="cubica34")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_signatures_offer_the_option_table_and_nothing_else():
    parameters = {*inspect.signature(cubica.ICA).parameters, *inspect.signature(cubica.IVA).parameters}
    offered = {_estimator._OPTIONS[name] for name in parameters - {"sample_rate", "memory", "method"}}
    table = _core.option_table()
    assert offered >= {name for name, for_libraries in table.items() if not for_libraries}
    assert all(f'"{method}"' in cubica.ICA.__doc__ for method in METHODS)


def unaligned(x):
    array = np.empty(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    array[...] = x
    return array


LAYOUTS = {
    "fortran": np.asfortranarray,
    "every other": lambda x: np.repeat(np.repeat(x, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "swapped bytes": lambda x: x.astype(x.dtype.newbyteorder()),
    "read-only": lambda x: np.broadcast_to(x, x.shape),
}
TYPES = ["f2", "f4", "f8", "g", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]


@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_and_layout_gives_the_result_of_its_values(dtype):
    x = np.round(varied(3, 1500).x * 3 + 64)
    expected = fit(x, "cubica34")
    for name, layout in LAYOUTS.items():
        stored = layout(x.astype(dtype))
        ica = fit(stored, "cubica34")
        np.testing.assert_allclose(ica.components_, expected.components_, atol=1e-7, err_msg=name)
        sources = ica.transform(stored)
        assert sources.dtype == (np.float32 if dtype in ("f2", "f4") else np.float64)
        np.testing.assert_allclose(sources, expected.transform(x), atol=1e-4, err_msg=name)


@pytest.mark.parametrize("wrap", [np.asarray, np.asfortranarray, pd.DataFrame, lambda x: x[::2, ::-1]])
@pytest.mark.parametrize("dtype", ["f8", "f4", "i2"])
def test_the_input_is_neither_copied_nor_changed(wrap, dtype):
    x = (varied(4, 200000).x * 100).astype(dtype)
    given = wrap(x.copy())
    fit(given, "cubica34")  # the first call may import modules
    tracemalloc.start()
    fit(given, "cubica34")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 8
    np.testing.assert_array_equal(given, wrap(x))


def test_data_frames_keep_their_names():
    frame = pd.DataFrame(varied(3).x, columns=["Fz", "Cz", "µV"], index=np.arange(5000) / 100)
    ica = cubica.ICA().set_output(transform="pandas").fit(frame)
    sources = ica.transform(frame)
    assert list(sources.columns) == ["ica0", "ica1", "ica2"]
    assert sources.index.equals(frame.index)
    assert ica.model_["names"] == ["Fz", "Cz", "µV"]
    with pytest.raises(ValueError, match="feature names"):
        ica.remove(frame[["Cz", "Fz", "µV"]], 0)
    frame.iloc[1204, 1] = np.nan
    with pytest.raises(ValueError, match=r"1204.*Cz|Cz.*1204"):
        ica.fit(frame)


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "inf"), (-np.inf, "inf")])
def test_a_value_that_is_not_finite_is_located(value, word):
    x = varied().x
    ica = fit(x, "cubica34")
    x[4321, 2] = value
    for call in (ica.transform, ica.inverse_transform, lambda x: ica.remove(x, 0), ica.fit):
        with pytest.raises(ValueError, match=word) as caught:
            call(x)
        assert "4321" in str(caught.value)


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (varied(4, 500).x.T, "transpos"),
        (varied(4, 9000).x.T, "transpos"),
        (np.ones((100, 3)), "flat|constant"),
        (np.arange(100.0), "2D"),
        (varied().x + 0j, "Complex"),
        (np.ma.masked_greater(varied().x, 3), "masked"),
    ],
)
def test_bad_input_is_refused_with_its_cause(x, message):
    with pytest.raises(ValueError, match=message):
        cubica.ICA().fit(x)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "fastICA!"}, "fastICA!"),
        ({"method": "ilrma"}, "IVA"),
        ({"method": "jade", "lags": [1]}, "lags"),
        ({"method": "sobi", "lags": 50}, "list"),
        ({"method": "sobi", "lags": [1.5]}, "lag"),
        ({"method": "fastica", "nonlinearity": "sine"}, "logcosh"),
        ({"method": "picard", "extended": "no"}, "True"),
        ({"n_components": 0}, "positive"),
        ({"n_components": 2.5}, "integer"),
        ({"n_components": 5}, "4"),
        ({"max_iter": 2**40}, "integer"),
        ({"tol": float("nan")}, "positive"),
        ({"sample_rate": -1}, "sample_rate"),
        ({"memory": "plenty"}, "256M"),
    ],
)
def test_bad_options_are_refused_with_their_cause(options, message):
    with pytest.raises(ValueError, match=message):
        cubica.ICA(**options).fit(varied().x)


@pytest.mark.parametrize("components", [[4], [-1], [0.5], [True, False, False, False], "1"])
def test_removal_refuses_what_is_no_component(components):
    x = varied().x
    with pytest.raises(ValueError, match="component"):
        fit(x, "cubica34").remove(x, components)


def test_a_failed_fit_leaves_no_stale_model():
    ica = fit(varied().x, "cubica34")
    with pytest.raises(ValueError, match="NaN"):
        ica.fit(np.full((50, 2), np.nan))
    with pytest.raises(NotFittedError):
        ica.transform(varied().x)


def test_edited_matrices_take_effect():
    x = varied().x
    ica = fit(x, "cubica34")
    sources = ica.transform(x)
    ica.components_ = -ica.components_
    np.testing.assert_array_equal(ica.transform(x), -sources)


def test_ordinary_data_raise_no_warning_and_carry_a_prediction():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        ica = cubica.ICA().fit(varied().x)
    assert (ica.predicted_sir_ > 20).all()
    assert not ica.arbitrary_.any()
    assert not hasattr(ica, "stability_")


def test_gaussian_sources_are_flagged_as_arbitrary_and_unstable():
    gaussians = np.random.default_rng(5).normal(size=(5000, 2))
    data = mix(np.hstack([varied(2).sources, gaussians]))
    with pytest.warns(cubica.ArbitraryRotationWarning):
        ica = cubica.ICA(method="cubica34", bootstrap=12).fit(data.x)
    is_gaussian = np.abs(ica.components_ @ data.mixing).argmax(1) >= 2
    np.testing.assert_array_equal(ica.arbitrary_ > 0, is_gaussian)
    assert ica.stability_[~is_gaussian].min() > max(0.9, ica.stability_[is_gaussian].max())


def test_clipping_and_few_samples_have_their_own_warnings():
    with pytest.warns(cubica.ClippingWarning):
        cubica.ICA(method="cubica34").fit(varied().x.clip(-4, 4))
    with pytest.warns(cubica.CubicaWarning) as caught:
        cubica.ICA(method="cubica34").fit(varied(20, 100).x)
    assert cubica.FewSamplesWarning in {warning.category for warning in caught}


def test_pickles_and_files_restore_the_same_bits(tmp_path):
    frame = pd.DataFrame(varied(3).x * 1e-7, columns=["a", 'b"', "µ"])
    ica = fit(frame, sample_rate=250)
    ica.save(tmp_path / "model.json")
    assert [file.name for file in tmp_path.iterdir()] == ["model.json"]
    for restored in (pickle.loads(pickle.dumps(ica)), cubica.ICA.load(tmp_path / "model.json")):
        np.testing.assert_equal(restored.model_, ica.model_)
        np.testing.assert_array_equal(restored.transform(frame), ica.transform(frame))
        assert restored.sample_rate == 250


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 99}, "format|version"),
        ({"mean": [0, 0]}, "mean|mixing"),
        ({"mixing": [[1, 2], [3]]}, "mixing"),
        ({"unmixing": None}, "unmixing"),
        ({"mean": [float("nan")] * 4}, "mean"),
    ],
)
def test_a_damaged_model_is_refused_by_field(tmp_path, change, message):
    path = tmp_path / "model.json"
    fit(varied().x, "cubica34").save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ValueError, match=rf"model\.json.*({message})"):
        cubica.ICA.load(path)


@pytest.mark.skipif("CUBICA_BIN" not in os.environ, reason="CUBICA_BIN is not set")
def test_models_pass_to_and_from_the_command_line(tmp_path):
    def run(*arguments):
        subprocess.run([os.environ["CUBICA_BIN"], *arguments], cwd=tmp_path, check=True, capture_output=True)

    x = varied().x
    np.save(tmp_path / "x.npy", x)
    run("separate", "x.npy", "-o", "theirs.npy", "--model", "theirs.json")
    theirs = cubica.ICA.load(tmp_path / "theirs.json")
    np.testing.assert_allclose(theirs.transform(x), np.load(tmp_path / "theirs.npy"), atol=1e-5)
    ours = fit(x, "jade")
    ours.save(tmp_path / "ours.json")
    run("apply", "ours.json", "x.npy", "-o", "ours.npy")
    np.testing.assert_allclose(ours.transform(x), np.load(tmp_path / "ours.npy"), atol=1e-5)
