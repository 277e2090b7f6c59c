"""NPY against NumPy, and sound against SciPy."""

from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f4", ">f8", "i1", ">i2", "<u4", "<i8", "?"])
def test_npy_of_any_type_and_order(cubica, dtype, order):
    x = np.asarray(np.random.default_rng(0).integers(0, 100, (70000, 5)), dtype, order)
    np.save("x.npy", x)
    np.testing.assert_array_equal(cubica.values("x.npy"), x)
    np.testing.assert_array_equal(cubica.values("x.npy", "--channels", "4-5,1"), x[:, [3, 4, 0]])
    np.save("x.npy", x.T)
    np.testing.assert_array_equal(cubica.values("x.npy", "--transpose"), x)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((9, 2), complex), "descr"),
        (np.zeros((9, 2, 2)), "3 dimensions"),
        (np.zeros((0, 2)), "no samples"),
    ],
)
def test_an_unusable_array_is_refused(cubica, array, cause):
    np.save("x.npy", array)
    assert cause in cubica.refusal("info", "x.npy")


@pytest.mark.parametrize("extension", ["npy", "wav", "aiff", "flac", "w64", "rf64", "ogg", "edf"])
def test_a_cut_file_is_refused(cubica, mixture, extension):
    name = Path(f"cut.{extension}")
    np.save("long.npy", np.tile(mixture, (8, 1)))
    cubica("convert", "long.npy", "--rate", 8000, "-o", name)
    name.write_bytes(name.read_bytes()[: name.stat().st_size // 2])
    assert "cut short" in cubica.refusal("convert", name, "-o", "y.npy")


@pytest.mark.parametrize("extension", ["wav", "flac", "aiff"])
def test_sound_keeps_its_samples(cubica, extension):
    x = np.random.default_rng(0).integers(-32768, 32768, (3000, 2), dtype=np.int16)
    wavfile.write("x.wav", 8000, x)
    cubica("convert", "x.wav", "-o", f"y.{extension}")
    np.testing.assert_array_equal(cubica.values(f"y.{extension}"), x / 32768)


def test_sound_never_passes_full_scale(cubica, mixture):
    assert "divided by 16" in cubica("convert", "x.npy", "--rate", 8000, "-o", "x.wav").stdout
    np.testing.assert_array_equal(wavfile.read("x.wav")[1] * 16, mixture.astype(np.float32))
    cubica("separate", "x.wav", "-o", "sources/")
    peaks = [abs(wavfile.read(f"sources/source{i}.wav")[1]).max() for i in (1, 2, 3)]
    np.testing.assert_allclose(peaks, 0.9, rtol=1e-6)


def test_sound_needs_a_rate_and_files_the_same_one(cubica, mixture):
    assert "--rate" in cubica.refusal("convert", "x.npy", "-o", "x.wav")
    for name, rate in [("a.wav", 8000), ("b.wav", 16000)]:
        wavfile.write(name, rate, mixture[:, 0])
    assert "16000 Hz and a.wav at 8000 Hz" in cubica.refusal("separate", "a.wav", "b.wav", "-o", "s/")


@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
def test_real_wav_files(cubica, real_data):
    paths = [path for path in (real_data / "formats/wav").iterdir() if "ulaw" not in path.name]
    assert paths
    for path in paths:
        x = wavfile.read(path)[1]
        full_scale = 1 if x.dtype.kind == "f" else 2.0 ** (8 * x.itemsize - 1)
        expected = x.reshape(len(x), -1) / full_scale - (x.dtype.kind == "u")
        np.testing.assert_allclose(cubica.values(path), expected, atol=1e-7, err_msg=path.name)
