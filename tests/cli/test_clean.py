"""cubica clean, on simulated and real EEG."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import edfio
import mne
import numpy as np
import pytest
from scipy import signal
from simulated import Head

KINDS = ["blink", "eye movement", "heartbeat", "muscle", "mains hum"]


@pytest.fixture(scope="module")
def head():
    return Head()


@pytest.fixture
def blinking(cubica, head):
    head.save("x.edf", head.with_artifacts("blink"))


def removed_labels(result):
    return {result["labels"][number - 1] for number in result["removed"]}


@pytest.mark.parametrize("kinds", [*([kind] for kind in KINDS), KINDS], ids=" ".join)
def test_injected_artifacts_go_and_the_brain_stays(cubica, head, kinds):
    x = head.with_artifacts(*kinds)
    head.save("x.edf", x)
    result = cubica.json("clean", "x.edf", "-o", "y.edf", "--remove", "auto")
    assert result["method"] == "adaptive"
    assert removed_labels(result) == set(kinds)
    assert np.var(cubica.values("y.edf") - head.brain) < 0.2 * np.var(x - head.brain)


@pytest.mark.parametrize("extension", ["edf", "bdf", "csv", "npy"])
def test_a_recording_without_artifacts_keeps_every_byte(cubica, head, extension):
    head.save("brain.edf", head.brain)
    cubica("convert", "brain.edf", "-o", f"x.{extension}")
    assert (
        "Removed nothing" in cubica("clean", f"x.{extension}", "--rate", 250, "-o", f"y.{extension}").stdout
    )
    assert Path(f"y.{extension}").read_bytes() == Path(f"x.{extension}").read_bytes()


def test_the_fit_is_high_passed_and_the_output_is_not(cubica, head):
    drift = 500 * np.sin(np.outer(np.arange(len(head.brain)) / 250, np.linspace(0.05, 0.3, 19)))
    head.save("x.edf", head.with_artifacts("blink") + drift)
    result = cubica.json("clean", "x.edf", "-o", "y.npy", "--model", "m.json")
    assert removed_labels(result) == {"blink"}
    model = {key: np.array(value) for key, value in json.loads(Path("m.json").read_text()).items()}
    x, gone = cubica.values("x.edf"), np.array(result["removed"]) - 1
    expected = x - (x - model["mean"]) @ model["unmixing"][gone].T @ model["mixing"][:, gone].T
    np.testing.assert_allclose(np.load("y.npy"), expected, atol=1e-6)


def test_all_else_survives_and_stays_out_of_the_fit(cubica, head):
    x = head.with_artifacts("blink")
    x[:, 14] = 12.5
    x[2500:3000, :14] += np.random.default_rng(0).uniform(-900, 900, (500, 14))
    others = [
        edfio.EdfSignal(np.arange(len(x)) // 500 % 3.0, 250, label="Status"),
        edfio.EdfSignal(np.sin(np.arange(600.0)), 10, label="Resp"),
    ]
    head.save("x.edf", x, others, [(10, 2, "BAD_movement"), (31.5, None, "Übung")])
    result = cubica.json("clean", "x.edf", "-o", "y.edf", "--model", "m.json")
    assert removed_labels(result) == {"blink"}
    assert result["components"] == 18
    assert json.loads(Path("m.json").read_text())["samples"] <= len(x) - 500
    before, after = edfio.read_edf("x.edf"), edfio.read_edf("y.edf")
    header = before.bytes_in_header_record
    assert Path("y.edf").read_bytes()[:header] == Path("x.edf").read_bytes()[:header]
    assert after.annotations == before.annotations
    for label in ("Pz", "Status", "Resp"):
        np.testing.assert_array_equal(after.get_signal(label).digital, before.get_signal(label).digital)


@pytest.mark.parametrize("rate", [125, 250, 500])
def test_eog_and_ecg_channels_are_used_at_any_rate(cubica, head, rate):
    def monitor(label, kind):
        return edfio.EdfSignal(signal.resample_poly(head.courses[kind], rate, 250), rate, label=label)

    monitors = [monitor("HEOG", "eye movement"), monitor("ECG", "heartbeat")]
    head.save(
        "x.edf",
        head.with_artifacts("eye movement", "heartbeat"),
        monitors,
        names=[f"E{i}" for i in range(19)],
    )
    result = cubica.json("clean", "x.edf", "-o", "y.edf")
    evidence = {result["labels"][i - 1]: result["evidence"][i - 1] for i in result["removed"]}
    assert "HEOG" in evidence["eye movement"]
    assert "ECG" in evidence["heartbeat"]


def test_numbers_use_the_saved_model(cubica, head, blinking):
    printed = cubica("clean", "x.edf", "-o", "auto.edf", "--model", "m.json", "--eeglab", "e_").stdout
    assert "removed   1  blink: " in printed
    model = Path("m.json").read_bytes()
    np.testing.assert_array_equal(np.loadtxt("e_icaweights.txt"), json.loads(model)["unmixing"])
    result = cubica.json("clean", "x.edf", "-o", "y.edf", "--model", "m.json", "--remove", 1)
    assert "iterations" not in result
    assert Path("y.edf").read_bytes() == Path("auto.edf").read_bytes()

    head.save("other.edf", Head(seed=1).brain)
    cubica("clean", "other.edf", "-o", "y.edf", "--model", "m.json", "--remove", "1,3", "--report", "r.html")
    cubica("apply", "m.json", "other.edf", "-o", "z.edf", "--remove", "1,3")
    assert Path("y.edf").read_bytes() == Path("z.edf").read_bytes()
    assert Path("m.json").read_bytes() == model


def test_none_labels_and_removes_nothing(cubica, blinking):
    assert "kept      1  blink: " in cubica("clean", "x.edf", "-o", "y.edf", "--remove", "none").stdout
    assert Path("y.edf").read_bytes() == Path("x.edf").read_bytes()


def test_the_report_has_labels_and_before_and_after(cubica, blinking):
    result = cubica.json("clean", "x.edf", "--report", "r.html")
    page = Path("r.html").read_text()
    assert result["evidence"][0][:40] in page
    assert "before and after" in page.lower()


def test_one_bad_file_does_not_stop_the_rest(cubica, head, blinking):
    Path("cut.edf").write_bytes(Path("x.edf").read_bytes()[:9000])
    head.save("short.edf", head.brain[:500])
    cubica("convert", "x.edf", "-o", "z.vhdr")
    words = ["clean", "cut.edf", "x.edf", "short.edf", "z.vhdr", "-o", "out/", "--report", "pages/"]
    done = cubica(*words, "--json", status=1)
    assert ["error" in file for file in json.loads(done.stdout)["files"]] == [True, False, True, False]
    assert all(text in done.stderr for text in ("cut.edf: ", "short.edf: ", "2 of 4 files failed"))
    assert sorted(path.name for path in Path("out").iterdir()) == ["x.edf", "z.eeg", "z.vhdr", "z.vmrk"]
    assert sorted(path.name for path in Path("pages").iterdir()) == ["x.html", "z.html"]
    cubica("clean", "x.edf", "-o", "alone.edf")
    assert Path("alone.edf").read_bytes() == Path("out/x.edf").read_bytes()


def test_a_folder_of_models_is_written_and_read(cubica, blinking):
    cubica("clean", "x.edf", "-o", "a/", "--model", "models/", "--format", "bdf")
    cubica("clean", "x.edf", "-o", "b/", "--model", "models/", "--format", "bdf", "--remove", 1)
    assert Path("a/x.bdf").read_bytes() == Path("b/x.bdf").read_bytes()


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("x.edf", 2, "-o"),
        ("x.edf -o x.edf", 1, "overwrite"),
        ("x.edf -o ./", 1, "overwrite"),
        ("x.edf x.npy -o out/", 2, "same names"),
        ("x.edf y.edf -o z.edf", 2, "folder/"),
        ("x.edf y.edf -o out/ --model m.json", 2, "folder/"),
        ("x.npy -o y.npy", 1, "--rate"),
        ("x.edf -o y.edf --remove blinks", 2, "auto, none"),
        ("x.edf -o y.edf --remove 20", 2, "1 to 19"),
        ("x.edf -o y.edf --remove 1 --model absent.json", 1, "absent.json"),
        ("x.edf -o y.edf --method ilrma", 2, "instantaneous"),
        ("x.edf -o y.edf --highpass 200", 2, "high-pass"),
        ("x.edf -o y.edf --channels Cz", 1, "only one"),
    ],
)
def test_refusals(cubica, blinking, mixture, words, status, cause):
    assert cause in cubica.refusal("clean", *words.split(), status=status)


def test_a_long_recording_streams_within_its_memory(cubica, head, unsanitized):
    head.save("x.edf", np.tile(head.with_artifacts("blink"), (60, 1)))  # 137 MB as doubles
    measure = (
        "import os, subprocess, sys; print(os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)[2].ru_maxrss)"
    )
    words = ["clean", "x.edf", "-o", "y.edf", "--memory", "80M", "--method", "cubica34"]
    command = [sys.executable, "-S", "-c", measure, cubica.path, *words]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "removed   1  blink" in printed
    assert int(printed.split()[-1]) <= 80 * 1024


def test_a_scratch_file_changes_nothing_and_is_not_needed(cubica, head, unsanitized):
    def no_room_for_floats():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3 * x.size, 3 * x.size))

    x = np.tile(head.with_artifacts("blink"), (6, 1))
    head.save("x.edf", x)
    words = ["clean", "x.edf", "--method", "cubica34", "-o"]
    cubica(*words, "held.edf")
    cubica(*words, "spilt.edf", "--memory", "80M")
    cubica(*words, "filtered.edf", "--memory", "80M", preexec_fn=no_room_for_floats)
    assert sorted(os.listdir()) == ["filtered.edf", "held.edf", "spilt.edf", "x.edf"]
    held = cubica.values("held.edf")
    assert np.abs(held - x).max() > 100
    for name in ("spilt.edf", "filtered.edf"):
        np.testing.assert_allclose(cubica.values(name), held, atol=0.07)  # one step of the 16 bits


@pytest.mark.parametrize("name", ["S001R03", "S002R01"])
def test_real_blinks_go_and_alpha_stays(cubica, real_data, name):
    def powers(path):
        raw = mne.io.read_raw_edf(path, verbose="error")
        hertz, (fpz, oz) = signal.welch(raw.get_data(["Fpz.", "Oz.."]), 160, nperseg=640)
        return np.array([fpz[(hertz >= 1) & (hertz <= 5)].sum(), oz[(hertz >= 8) & (hertz <= 12)].sum()])

    cubica("clean", real_data / f"eeg/{name}.edf", "-o", "y.edf", "--remove", "auto")
    blinks, alpha = powers("y.edf") / powers(real_data / f"eeg/{name}.edf")
    assert blinks < 0.15
    assert 0.9 < alpha < 1.1


def test_an_eeglab_set_is_cleaned_into_brainvision(cubica, real_data):
    cubica("clean", real_data / "formats/eeglab/bv_export_bv_txt_bin_multi.set", "-o", "out/")
    assert cubica.values("out/bv_export_bv_txt_bin_multi.vhdr").shape[1] == 34
