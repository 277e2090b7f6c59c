"""The commands from end to end."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy.io import wavfile

QUICK = ("--method", "cubica34")


def saved_model(path="m.json"):
    return {key: np.array(value) for key, value in json.loads(Path(path).read_text()).items()}


def test_separate_finds_the_sources_and_apply_repeats_it(cubica, sources, mixture):
    result = cubica.json("separate", "x.npy", "-o", "s.npy", "--model", "m.json")
    found, model = np.load("s.npy"), saved_model()
    assert result["converged"]
    assert abs(np.corrcoef(found.T, sources.T)[:3, 3:]).max(axis=0).min() > 0.995
    np.testing.assert_allclose(found, (mixture - model["mean"]) @ model["unmixing"].T, atol=1e-9)
    cubica("apply", "m.json", "x.npy", "-o", "again.npy")
    assert Path("again.npy").read_bytes() == Path("s.npy").read_bytes()
    table = cubica("apply", "m.json", "x.npy", "-o", "-").stdout.splitlines()
    np.testing.assert_array_equal(np.loadtxt(table, delimiter=",", skiprows=1), found)


def test_apply_matches_channels_by_name(cubica, mixture):
    np.savetxt("x.csv", mixture, delimiter=",", header="a,b,c", comments="")
    np.savetxt("y.csv", mixture[:, ::-1], delimiter=",", header="c,B,a", comments="")
    cubica("separate", "x.csv", "-o", "s.npy", "--model", "m.json")
    cubica("apply", "m.json", "y.csv", "-o", "t.npy")
    np.testing.assert_allclose(np.load("t.npy"), np.load("s.npy"), atol=1e-12)
    np.savetxt("y.csv", mixture, delimiter=",", header="a,b,d", comments="")
    assert 'channel "c"' in cubica.refusal("apply", "m.json", "y.csv", "-o", "u.npy")


@pytest.mark.parametrize("extension", ["csv", "edf", "bdf", "vhdr"])
def test_removal_changes_only_the_models_channels(cubica, mixture, extension):
    table = np.column_stack([mixture, np.arange(len(mixture)) % 5])
    np.savetxt("table.csv", table, delimiter=",", header="a,b,c,Status", comments="")
    cubica("convert", "table.csv", "--rate", 100, "-o", f"x.{extension}")
    result = cubica.json("separate", f"x.{extension}", "--model", "m.json")
    assert result["left_out"] == [{"name": "Status", "reason": "trigger"}]
    cubica("apply", "m.json", f"x.{extension}", "--remove", "1,3", "-o", f"y.{extension}")
    x, y, model = cubica.values(f"x.{extension}"), cubica.values(f"y.{extension}"), saved_model()
    removed = (x[:, :3] - model["mean"]) @ (model["mixing"][:, ::2] @ model["unmixing"][::2]).T
    np.testing.assert_allclose(y[:, :3], x[:, :3] - removed, atol=2e-4)
    np.testing.assert_array_equal(y[:, 3], table[:, 3])


def test_runs_and_excluded_spans(cubica, mixture):
    spoilt = mixture.copy()
    spoilt[1000:1500] *= 1e3
    np.save("first.npy", spoilt[:3000])
    np.save("second.npy", spoilt[3000:])
    np.save("kept.npy", np.delete(mixture, slice(1000, 1500), axis=0))
    cubica("separate", "kept.npy", "--model", "kept.json", *QUICK)
    for spans in ("1001-1500", "10-12s,12s-15s"):
        words = ("first.npy", "second.npy", "--rate", 100, "--exclude", spans, "--model", "m.json")
        assert cubica.json("separate", *words, *QUICK)["runs"] == 2
        assert saved_model()["samples"] == 5500
        np.testing.assert_allclose(saved_model()["unmixing"], saved_model("kept.json")["unmixing"], atol=2e-3)


def test_lag_ranges(cubica, mixture):
    for name, lags in [("a.json", "1-3,10-30:10"), ("b.json", "1,2,3,10,20,30"), ("c.json", "1-3")]:
        cubica("separate", "x.npy", "--method", "sobi", "--lags", lags, "--model", name)
    assert Path("a.json").read_text() == Path("b.json").read_text() != Path("c.json").read_text()


def test_eeglab_matrices_give_the_sources(cubica, mixture):
    Path("x.csv").write_text(
        "EOG,a,b,c\nmV,mV,mV,mV\n" + "".join(f"{b},{a},{b},{c}\n" for a, b, c in mixture)
    )
    cubica("separate", "x.csv", "-o", "s.npy", "--eeglab", "x_")
    weights, sphere, numbers = (np.loadtxt(f"x_ica{name}.txt") for name in ("weights", "sphere", "chansind"))
    activations = 1000 * mixture @ (weights @ sphere).T
    np.testing.assert_allclose(activations - activations.mean(axis=0), np.load("s.npy"), atol=1e-6)
    assert list(numbers) == [2, 3, 4]


def test_mix(cubica, sources):
    for j, length in enumerate([6000, 5000, 5500]):
        np.save(f"s{j}.npy", sources[:length, j])
    Path("A.csv").write_text("1,2,3\n0.5,1,0\n")
    words = ("mix", "s0.npy", "s1.npy", "s2.npy", "-o", "x.npy")
    assert "cut to the 5000 of s1.npy" in cubica(*words, "--matrix", "A.csv").stdout
    np.testing.assert_allclose(
        np.load("x.npy"), sources[:5000] @ np.loadtxt("A.csv", delimiter=",").T, atol=1e-12
    )
    matrix = np.array(cubica.json(*words, "--snr", 20, "--seed", 3)["matrix"])
    clean = sources[:5000] @ matrix.T
    np.testing.assert_allclose((np.load("x.npy") - clean).std(axis=0) / clean.std(axis=0), 0.1, rtol=0.05)
    assert np.linalg.cond(matrix) <= 3
    assert cubica.json(*words, "--seed", 4)["matrix"] != matrix.tolist()


def test_score_and_compare(cubica, sources):
    np.save("s.npy", sources - sources.mean(axis=0))
    noise = np.random.default_rng(5).normal(size=sources.shape) * sources.std(axis=0) / 10
    np.save("e.npy", -3 * (np.load("s.npy") + noise)[:, [2, 0, 1]])
    scores = cubica.json("score", "--reference", "s.npy", "--estimate", "e.npy")
    assert scores["permutation"] == [2, 3, 1]
    np.testing.assert_allclose(scores["si_sdr"], 20, atol=0.3)
    cubica("mix", "s.npy", "-o", "x.npy", "--save-matrix", "A.csv")
    cubica("separate", "x.npy", "--model", "m.json")
    assert (
        min(
            cubica.json("score", "--model", "m.json", "--matrix", "A.csv", "--reference", "s.npy")["gain_sir"]
        )
        > 20
    )
    rows = cubica.json("compare", "x.npy", "--reference", "s.npy", "--methods", "cubica34,comon")["methods"]
    assert [row["si_sdr"] > 20 for row in rows] == [True, True]


def test_info(cubica, sources):
    np.save("s.npy", np.column_stack([sources, sources.sum(axis=1)]))
    info = cubica.json("info", "s.npy")
    assert (info["channels"], info["samples"], info["sample_rate"], info["rank"]) == (4, 6000, None, 3)
    assert info["class"][:2] == ["super-Gaussian", "sub-Gaussian"]
    assert info["kurtosis"][1] == pytest.approx(-1.2, abs=0.05)


def test_demo(cubica):
    assert min(cubica.json("demo")["sir"]) > 25
    assert len(list(Path("cubica-demo").rglob("*.wav"))) == 12
    assert "<svg" in Path("cubica-demo/report.html").read_text()


def test_the_manuals_round_trip(cubica):
    page = (Path(__file__).parents[2] / "docs/command-line.md").read_text()
    path = f"{Path(cubica.path).parent}:{os.environ['PATH']}"
    subprocess.run(
        ["sh", "-ec", page.split("```sh")[1].split("```")[0]], env=os.environ | {"PATH": path}, check=True
    )
    assert wavfile.read("rest.wav")[1].shape == (128000, 4)


def test_four_voices_come_back(cubica, real_data):
    clips = sorted((real_data / "speech").iterdir())[::3]
    cubica("mix", *clips, "-o", "party.wav")
    cubica("separate", "party.wav", "-o", "voices/")
    found = np.array([wavfile.read(path)[1] for path in Path("voices").iterdir()])
    true = np.array([wavfile.read(path)[1][: found.shape[1]] for path in clips])
    shared = (np.corrcoef(found, true)[:4, 4:] ** 2).max(axis=0)
    assert min(10 * np.log10(shared / (1 - shared))) > 25


@pytest.mark.parametrize(
    "words",
    [
        "",
        "unmix",
        "separate",
        "separate x.npy",
        "separate x.npy -o s.xyz",
        "separate x.npy -o s.npy --method best",
        "separate x.npy -o s.npy --components two",
        "separate x.npy -o s.npy --components 0",
        "separate x.npy -o s.npy --method cubica34 --lags 1-5",
        "separate x.npy -o s.npy --exclude 9-3",
        "separate x.npy -o s.npy --memory lots",
        "separate x.npy -o - --json",
        "info x.npy --method jade",
        "score --estimate x.npy",
    ],
)
def test_bad_usage(cubica, mixture, words):
    assert "--help" in cubica.refusal(*words.split(), status=2)


def test_help_lists_the_librarys_tables(cubica):
    text = cubica("separate", "--help").stdout
    assert all(word in text for word in ("cubica34", "--max-iterations N", "--lags LIST"))


def test_bad_samples_are_placed(cubica, mixture):
    mixture[41, 2] = np.nan
    np.save("x.npy", mixture)
    message = cubica.refusal("separate", "x.npy", "-o", "s/")
    assert all(word in message for word in ("x.npy", "42", "3", "NaN"))
    np.save("x.npy", mixture[:20].T)
    assert "--transpose" in cubica.refusal("separate", "x.npy", "-o", "s/")


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"format": 2}, "format"), ({"mean": [0, 0]}, "m.json"), ({"unmixing": [[1, 2, 3], [4]]}, "unmixing")],
)
def test_a_damaged_model_is_refused(cubica, mixture, change, cause):
    cubica("separate", "x.npy", "--model", "m.json", *QUICK)
    Path("m.json").write_text(json.dumps(json.loads(Path("m.json").read_text()) | change))
    assert cause in cubica.refusal("apply", "m.json", "x.npy", "-o", "s.npy")


def test_inputs_are_never_overwritten(cubica, mixture):
    os.link("x.npy", "alias.npy")
    assert "overwrite" in cubica.refusal("separate", "x.npy", "-o", "alias.npy")
    assert "overwrite" in cubica.refusal("separate", "x.npy", "-o", "s.npy", "--model", "./x.npy")
    np.testing.assert_array_equal(np.load("x.npy"), mixture)


@pytest.mark.parametrize("output", ["s.npy", "s.csv", "s.wav", "s.flac", "s.edf", "s.vhdr", "new/folder/"])
def test_a_full_disk_leaves_nothing(cubica, mixture, output):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    words = ("separate", "x.npy", "--rate", 8000, "-o", output, "--model", "m.json", *QUICK)
    assert "too large" in cubica.refusal(*words, preexec_fn=limit)


def test_an_interrupt_leaves_nothing(cubica, mixture):
    words = [cubica.path, "separate", "x.npy", "-o", "-", "--model", "m.json", *QUICK]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore it
    with subprocess.Popen(words, stdout=subprocess.PIPE, preexec_fn=heed) as process:
        process.stdout.read(1)  # The model is under its temporary name, and the pipe is about to fill.
        time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        process.stdout.read()
    assert process.returncode == -signal.SIGINT
    assert os.listdir() == ["x.npy"]


def test_a_recording_streams_within_its_memory(cubica, mixture):
    if b"__asan_init" in Path(cubica.path).read_bytes():
        pytest.skip("a sanitizer holds memory of its own")
    np.save("long.npy", np.tile(mixture.astype(np.float32), (1200, 1)))
    words = [cubica.path, "separate", "long.npy", "-o", "s.npy", "--memory", "48M", *QUICK]
    # A child's peak starts from its parent's size, so a small parent measures it.
    script = (
        "import os,sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    )
    kibibytes = subprocess.check_output([sys.executable, "-S", "-c", script, *words], text=True).split()[-1]
    assert int(kibibytes) <= 48 * 1024
    cubica("separate", "x.npy", "-o", "short.npy", *QUICK)
    np.testing.assert_allclose(np.load("s.npy", mmap_mode="r")[-6000:], np.load("short.npy"), atol=0.02)
