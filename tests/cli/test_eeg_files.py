"""EDF, BDF, BrainVision and EEGLAB, against MNE and against files that are put together here."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io

mne = pytest.importorskip("mne")
mne.set_log_level("error")

DIGITAL = np.random.default_rng(0).integers(-2000, 2000, (60, 3))
PHYSICAL = DIGITAL / 10


def edf(records=6, duration=0.5, variant="", labels=("Fz", "Cz", "Pz"), lists=None, pad=b" ", **changes):
    """DIGITAL in records of 10 samples, with a list of annotations for each record if they are given."""
    labels = [*labels, "EDF Annotations"] if lists else labels
    n = len(labels)
    each = {"unit": "\xb5V", "low": -200, "high": 200, "digital_low": -2000, "digital_high": 2000} | changes
    fields = [(8, 0), (80, "Zo\xeb"), (80, ""), (8, "02.03.04"), (8, "05.06.07"), (8, 256 * (n + 1))]
    fields += [(44, variant), (8, records), (8, duration), (4, changes.get("signals", n))]
    fields += [(16, label) for label in labels] + [(80, "")] * n
    for key in ("unit", "low", "high", "digital_low", "digital_high"):
        fields += [(8, each[key])] * n
    fields += [(80, "")] * n + [(8, changes.get("per_record", 10))] * 3 + [(8, 40)] * (n - 3) + [(32, "")] * n
    contents = b"".join(str(value).encode("latin-1").ljust(width, pad) for width, value in fields)
    for i in range(6):
        contents += DIGITAL[10 * i : 10 * i + 10].T.astype("<i2").tobytes()
        contents += lists[i].encode().ljust(80, b"\0") if lists else b""
    return contents


@pytest.mark.parametrize(
    ("contents", "samples"),
    [
        (edf(), 60),
        (edf(records=-1), 60),
        (edf()[:-7], 50),
        (edf() + b"end", 60),
        (edf(pad=b"\0"), 60),
        (edf(labels=["Fz"] * 3), 60),
        (edf(duration="0,5"), 60),
    ],
    ids=["plain", "no count", "cut last record", "trailing bytes", "NUL padding", "repeated labels", "comma"],
)
def test_irregular_edf(cubica, contents, samples):
    Path("x.edf").write_bytes(contents)
    np.testing.assert_allclose(cubica.values("x.edf"), PHYSICAL[:samples], atol=1e-12)
    info = cubica.json("info", "x.edf")
    assert (info["sample_rate"], info["units"][0], len(set(info["names"]))) == (20, "µV", 3)


@pytest.mark.parametrize(
    ("contents", "field"),
    [
        (edf(records=99999999), "number of data records"),
        (edf(duration=0), "duration of a data record"),
        (edf(signals=9999), "number of signals"),
        (edf(per_record=99999999), "number of samples in a record"),
        (edf(per_record=-1), "number of samples in a record"),
        (edf(high="high"), "physical maximum of signal 1"),
        (b"RIFF" + edf(), "version"),
        (edf()[:100], "header"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_edf_names_the_field(cubica, contents, field):
    Path("x.edf").write_bytes(contents)
    assert field in cubica.refusal("info", "x.edf")


@pytest.mark.parametrize(("gap", "runs"), [(0, 1), (100, 2)])
def test_discontinuous_edf(cubica, gap, runs):
    lists = [f"+{i / 2 + gap * (i > 2)}\x14\x14\0" for i in range(6)]
    lists[4] += f"+{gap + 2.25}\x150.5\x14BAD_zähne\x14\0"
    Path("x.edf").write_bytes(edf(variant="EDF+D", lists=lists))
    info = cubica.json("info", "x.edf")
    assert (info["runs"], info["bad_spans"]) == (runs, 1)
    assert info["annotations"][0] == {"onset": 2.25, "duration": 0.5, "text": "BAD_zähne"}
    cubica("convert", "x.edf", "-o", "y.edf")
    assert Path("y.edf").read_bytes() == Path("x.edf").read_bytes()


@pytest.mark.parametrize("extension", ["edf", "bdf", "vhdr"])
def test_mne_reads_what_is_written(cubica, extension):
    lists = [f"+{i / 2}\x14\x14\0+{i / 2}\x150.25\x14go, {i}\x14\0" for i in range(6)]
    Path("x.edf").write_bytes(edf(variant="EDF+C", lists=lists))
    cubica("convert", "x.edf", "--channels", "Pz,Fz", "-o", f"y.{extension}")
    raw = mne.io.read_raw(f"y.{extension}")
    assert (raw.ch_names, raw.info["sfreq"], raw.info["meas_date"].year) == (["Pz", "Fz"], 20, 2004)
    np.testing.assert_allclose(raw.get_data().T * 1e6, PHYSICAL[:, [2, 0]], atol=0.004)
    assert [text.removeprefix("Comment/") for text in raw.annotations.description] == [
        f"go, {i}" for i in range(6)
    ]
    np.testing.assert_allclose(raw.annotations.onset, np.arange(6) / 2)


@pytest.mark.parametrize("rate", [512, 1017.25, 0.1])
def test_edf_holds_any_scale_and_more_than_640_signals(cubica, rate):
    x = np.random.default_rng(1).normal(size=(1001, 700)) * np.logspace(-15, 15, 700)
    x[:, 0], x[:, 1], x[:, 2] = 0.3, 0, np.arange(1001) % 7
    np.save("x.npy", x)
    cubica("convert", "x.npy", "--rate", rate, "-o", "x.edf")
    y = cubica.values("x.edf")[:1001]
    assert np.all(abs(y - x) <= abs(x).max(axis=0) * 2e-5)
    np.testing.assert_array_equal(y[:, 2], x[:, 2])
    assert cubica.json("info", "x.edf", "--channels", 5)["sample_rate"] == pytest.approx(rate, rel=1e-12)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("NumberOfChannels=3", "NumberOfChannels=4", "lacks Ch4"),
        ("NumberOfChannels=3", "NumberOfChannels=3000000000", "NumberOfChannels"),
        ("NumberOfChannels=3", "NumberOfChannels=3\nDataPoints=7000", "DataPoints"),
        ("SamplingInterval=", "SamplingInterval=-", "SamplingInterval"),
        ("IEEE_FLOAT_32", "FLOAT_8", "BinaryFormat"),
        ("x.eeg", "gone.dat", "DataFile"),
    ],
)
def test_damaged_brainvision_names_the_field(cubica, mixture, old, new, cause):
    cubica("convert", "x.npy", "--rate", 300, "-o", "x.vhdr")
    Path("x.vhdr").write_text(Path("x.vhdr").read_text().replace(old, new))
    assert cause in cubica.refusal("info", "x.vhdr")


def test_renamed_brainvision_files_open(cubica, mixture):
    cubica("convert", "x.npy", "--rate", 300, "-o", "x.vhdr")
    for extension in ("vhdr", "vmrk", "eeg"):
        Path(f"x.{extension}").rename(f"y.{extension}")
    np.testing.assert_array_equal(cubica.values("y.vhdr"), mixture.astype(np.float32))
    assert cubica.json("info", "y.vhdr")["sample_rate"] == 300


@pytest.mark.parametrize("nested", [True, False])
def test_eeglab_epochs(cubica, nested):
    fields = {"nbchan": 3, "pnts": 20, "trials": 3, "srate": 100.0, "data": PHYSICAL.reshape(3, 20, 3).T}
    fields["chanlocs"] = np.array(
        [("Fz", ""), ("Öz", ""), ("E3", "EOG")], [("labels", object), ("type", object)]
    )
    fields["event"] = np.array([(7, 31.0)], [("type", object), ("latency", object)])
    scipy.io.savemat("x.set", {"EEG": fields} if nested else fields, do_compression=nested)
    np.testing.assert_array_equal(cubica.values("x.set"), PHYSICAL)
    info = cubica.json("info", "x.set")
    assert (info["runs"], info["names"][1], info["kinds"][2]) == (3, "Öz", "EOG")
    assert info["annotations"][0] == {"onset": 0.3, "duration": 0, "text": "7"}
    scipy.io.savemat("x.set", fields | {"pnts": 2e9})
    assert "EEG.pnts" in cubica.refusal("info", "x.set")


def read_with_mne(path, names):
    if "epoched" in path.name:
        epochs = mne.read_epochs_eeglab(path)
        return np.hstack(epochs.get_data()), None
    choice = {"include": names} if len(names) < 7 and "duplicate" not in path.name else {}
    raw = mne.io.read_raw(path.with_name(path.name.replace("txt_vector", "txt_multi")), **choice)
    return raw.get_data(), raw.annotations


def test_real_files_open_as_in_mne(cubica, real_data):
    paths = [
        path for path in real_data.glob("formats/*/*") if path.suffix in (".edf", ".bdf", ".vhdr", ".set")
    ]
    assert paths
    for path in paths:
        if "Hypnogram" in path.name:
            assert "no signals" in cubica.refusal("info", path)
            continue
        info = cubica.json("info", path)
        kept = [i for i, rate in enumerate(info["sample_rates"]) if rate == info["sample_rate"]]
        expected, annotations = read_with_mne(path, [info["names"][i] for i in kept])
        for ours, theirs, i in zip(cubica.values(path).T, expected, kept, strict=True):
            if info["kinds"][i] != "trigger":  # MNE masks their bits
                scale = {"uV": 1e-6, "µV": 1e-6, "uS": 1e-6, "µS": 1e-6, "mV": 1e-3}.get(info["units"][i], 1)
                np.testing.assert_allclose(ours * scale, theirs, 1e-6, 1e-12, err_msg=f"{path.name} {i}")
        if annotations is not None:
            ours = sorted(info["annotations"], key=lambda annotation: annotation["onset"])
            assert sorted(annotation["text"] for annotation in ours) == sorted(annotations.description), (
                path.name
            )
            np.testing.assert_allclose(
                [annotation["onset"] for annotation in ours], annotations.onset, atol=2e-6
            )
