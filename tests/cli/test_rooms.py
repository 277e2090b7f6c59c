"""Convolutive mixtures: making them, recognising them and separating them."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import signal
from scipy.io import wavfile
from simulated import room_responses, voices

pytestmark = pytest.mark.filterwarnings("ignore:Chunk")  # SciPy does not know the chunk of peaks

RATE = 16000
IN_ROOM = ("mix", "s.wav", "--responses", "r0.npy", "r1.npy")


def write(path, x, rate=RATE):
    wavfile.write(path, rate, x.astype(np.float32))


def read(path):
    return wavfile.read(path)[1]


@pytest.fixture
def images(cubica):
    """Sources x samples x microphones; their sum is in room.wav."""
    sources, responses = voices().astype(np.float32), room_responses()
    write("s.wav", sources)
    for k, response in enumerate(responses):
        np.save(f"r{k}.npy", response)
    cubica(*IN_ROOM, "-o", "room.wav")
    return signal.fftconvolve(sources.T[:, :, None].astype(float), responses, axes=1)[:, : len(sources)]


def test_mix_convolves_and_adds_noise(cubica, images):
    heard = images.sum(axis=0)
    np.testing.assert_allclose(read("room.wav"), heard, atol=1e-6)
    cubica(*IN_ROOM, "-o", "noisy.wav", "--snr", 20)
    np.testing.assert_allclose((read("noisy.wav") - heard).std(axis=0), heard.std(axis=0) / 10, rtol=0.02)


def test_mix_refuses_responses_that_do_not_fit(cubica, images):
    assert "each of the 2 sources" in cubica.refusal(*IN_ROOM[:-1], "-o", "y.wav")
    assert "without a matrix" in cubica.refusal(*IN_ROOM, "-o", "y.wav", "--matrix", "A.csv", status=2)
    np.save("mono.npy", np.ones((9, 1)))
    assert "every microphone" in cubica.refusal(*IN_ROOM[:-1], "mono.npy", "-o", "y.wav")
    write("slow.wav", np.ones((9, 2)), 8000)
    assert "8000 Hz" in cubica.refusal(*IN_ROOM[:-1], "slow.wav", "-o", "y.wav")


def test_a_room_is_recognised_and_its_model_applies(cubica, images):
    done = cubica("separate", "room.wav", "-o", "y.wav", "--model", "m.json", "--report", "r.html")
    assert "The mixture is convolutive" in done.stdout
    assert json.loads(Path("m.json").read_text())["method"] == "ilrma"
    found = read("y.wav")
    errors = ((found.T[:, None] - images[:, :, 0]) ** 2).sum(axis=2) / (images[:, :, 0] ** 2).sum(axis=1)
    assert errors.min(axis=0).max() < 0.03
    assert Path("r.html").read_text().count("<audio") == 4

    cubica("apply", "m.json", "room.wav", "-o", "again.wav", "--report", "again.html")
    np.testing.assert_array_equal(read("again.wav"), found)
    cubica("apply", "m.json", "room.wav", "-o", "rest.wav", "--remove", 1)
    np.testing.assert_allclose(read("rest.wav")[:, 0], read("room.wav")[:, 0] - found[:, 0], atol=1e-5)
    write("slow.wav", read("room.wav"), 8000)
    assert "16000 Hz" in cubica.refusal("apply", "m.json", "slow.wav", "-o", "z.wav")


def test_filters_give_the_same_samples_when_they_stream(cubica, images):
    cubica("separate", "room.wav", "--model", "m.json")
    write("s.wav", np.tile(read("s.wav"), (5, 1)))
    for words in (IN_ROOM, ("apply", "m.json", "s.wav"), ("apply", "m.json", "s.wav", "--remove", 2)):
        cubica(*words, "-o", "whole.npy")
        cubica(*words, "-o", "streamed.npy", "--memory", "32M")
        np.testing.assert_allclose(np.load("streamed.npy"), np.load("whole.npy"), atol=1e-6)


def test_an_instantaneous_mixture_keeps_its_method(cubica, images):
    cubica("mix", "s.wav", "-o", "x.wav")
    result = cubica.json("separate", "x.wav", "-o", "y.wav")
    assert (result["mixture"], result["method"]) == ("instantaneous", "auto")
    assert min(cubica.json("score", "--reference", "s.wav", "--estimate", "y.wav")["si_sdr"]) > 30


@pytest.mark.parametrize("words", [("--method", "auto"), ("--eeglab", "e_"), ("--decimate", 1)])
def test_an_option_that_rules_out_the_room_gets_a_warning(cubica, images, words):
    result = cubica.json("separate", "room.wav", "-o", "y.wav", *words)
    assert result["method"] == "auto"
    assert any("ilrma" in warning for warning in result["warnings"])


@pytest.mark.parametrize("method", [(), ("--method", "ilrma"), ("--method", "auxiva")])
def test_degenerate_sound(cubica, images, method):
    room, words = read("room.wav"), ("separate", "x.wav", "-o", "y.wav", *method)
    for x, components in [
        (room[:, [0, 0]], 1),
        (room * [0, 1], 1),
        (room[:, [0, 1, 1]], 2),
        (np.column_stack([0 * room[:, 0], room]), 2),
    ]:
        write("x.wav", x)
        result = cubica.json(*words)
        assert result["components"] == components
        assert result["warnings"]
        assert result.get("mixture") != "instantaneous" or components == 1
        assert np.isfinite(read("y.wav")).all()
        assert read("y.wav").std(axis=0).min() > 1e-3
    write("x.wav", 0 * room)
    assert any(word in cubica.refusal(*words) for word in ("silen", "flat", "constant"))
    write("x.wav", room[:100])
    if method:
        assert "short" in cubica.refusal(*words)
    else:
        assert cubica.json(*words)["warnings"]


def test_real_talkers_in_a_measured_room(cubica, real_data):
    talkers = sorted((real_data / "speech").glob("*.wav"))[::7][:2]
    cubica(
        "mix",
        *talkers,
        "--responses",
        real_data / "room/azm30.wav",
        real_data / "room/azp45.wav",
        "-o",
        "x.wav",
    )
    assert cubica.json("separate", "x.wav", "-o", "y.wav")["mixture"] == "convolutive"
    assert min(cubica.json("score", "--reference", *talkers, "--estimate", "y.wav")["sir"]) > 12
