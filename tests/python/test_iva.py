"""`IVA` as a Python object, on a synthetic room."""

import pickle

import numpy as np
import pytest
from mixtures import fit
from scipy import signal
from sklearn.base import clone

import cubica
from cubica import metrics

RATE = 8000
OPTIONS = {"sample_rate": RATE, "frame_seconds": 0.064}


@pytest.fixture(scope="module")
def room():
    """Two bursty noises through short echoes: the microphones, and each source at the first."""
    rng = np.random.default_rng(0)
    samples = 8 * RATE
    images = []
    for delays in ((0, 3), (4, 0)):
        source = rng.normal(size=samples) * np.repeat(rng.exponential(size=samples // 1000) ** 1.5, 1000)
        responses = 0.15 * rng.normal(size=(60, 2)) * np.exp(-np.arange(60) / 15)[:, None]
        responses[delays, (0, 1)] += 1
        images.append(signal.fftconvolve(source[:, None], responses, axes=0)[:samples])
    return sum(images), np.column_stack([image[:, 0] for image in images])


@pytest.mark.parametrize("method", ["ilrma", "auxiva"])
def test_gives_each_source_as_the_first_microphone_heard_it(room, method):
    x, images = room
    iva = cubica.IVA(method=method, **OPTIONS)
    sources = iva.fit_transform(x)
    assert metrics.match(images, sources).snr.min() > 12
    assert metrics.match(images, fit(x, "fastica").transform(x)).si_sdr.min() < 6
    np.testing.assert_allclose(iva.inverse_transform(sources), x, atol=0.2 * np.abs(x).max())
    np.testing.assert_allclose(iva.remove(x, 0)[:, 0], x[:, 0] - sources[:, 0], atol=1e-4 * np.abs(x).max())


def test_clones_pickles_and_files_give_the_same_bits(room, tmp_path):
    x = room[0].astype(np.float32)
    iva = cubica.IVA(max_iter=5, threads=2, **OPTIONS).fit(x)
    sources = iva.transform(x)
    assert sources.dtype == np.float32
    iva.save(tmp_path / "room.json")
    refitted = clone(iva).set_params(threads=1).fit(x)
    for other in (refitted, pickle.loads(pickle.dumps(iva)), cubica.IVA.load(tmp_path / "room.json")):
        np.testing.assert_array_equal(other.transform(x), sources)
    with pytest.raises(ValueError, match="IVA"):
        cubica.ICA.load(tmp_path / "room.json")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "jade"}, "ICA"),
        ({"method": "auxiva", "bases": 3}, "bases"),
        ({"sample_rate": None}, "rate"),
    ],
)
def test_bad_options_are_refused(room, options, message):
    with pytest.raises(ValueError, match=message):
        cubica.IVA(**OPTIONS | options).fit(room[0])


@pytest.mark.parametrize("rate", [8000, 11025, 16000])
def test_the_default_frame_suits_any_rate(room, rate):
    x, images = room
    assert metrics.match(images, cubica.IVA(sample_rate=rate).fit_transform(x)).snr.min() > 6
