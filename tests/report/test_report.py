"""The HTML report, as headless Chromium shows it."""

import base64
import html
import io
import json
import re
import shutil
import subprocess
import wave

import numpy as np
import pytest
from scipy import signal

import cubica

ELECTRODES = ["Fp1.", "FP2", "EEG F7-REF", "f8", "T3", "Cz..", "T4", " O1", "O2"]
HOSTILE = "<img src=x onerror=alert(1)>'\"&amp; µV " + "long" * 30

# The report may run no script, so a page around it looks in.
HARNESS = """<meta charset=utf-8><iframe src=report.html width=%d height=900 style="border:0"></iframe>
<pre id=seen></pre><script>onload = () => {
  const page = frames[0].document, all = selector => [...page.querySelectorAll(selector)];
  const width = page.documentElement.clientWidth, box = node => node.getBoundingClientRect();
  seen.textContent = JSON.stringify({
    text: page.body.innerText,
    sections: Object.fromEntries(all("section").map(node => [node.id, node.innerText])),
    cards: all("article").map(node => node.innerText),
    tags: all("*").map(node => node.localName),
    overflow: page.documentElement.scrollWidth - width,
    charts: all(".chart, .scalp").map(node => Math.min(box(node).width, box(node).height)),
    drawn: all("svg.chart, svg.scalp").map(node => node.getBBox().width),
    images: all("img").map(node => node.naturalWidth),
    players: all("audio").map(node => node.duration),
    requests: frames[0].performance.getEntriesByType("resource").map(entry => entry.name),
  });
}</script>"""


@pytest.fixture
def show(tmp_path):
    browser = shutil.which("chromium")
    if not browser:
        pytest.skip("needs Chromium")

    def look(report, width=1200):
        report.save(tmp_path / "report.html")
        (tmp_path / "harness.html").write_text(HARNESS % width)
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
        flags += ["--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
        command = [browser, *flags, (tmp_path / "harness.html").as_uri()]
        dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
        seen = json.loads(html.unescape(re.search(r'<pre id="seen">(.*?)</pre>', dom, re.DOTALL)[1]))
        assert seen["overflow"] == 0
        assert seen["requests"] == []
        assert min(seen["charts"]) >= 50
        assert min(seen["drawn"]) > 0
        assert 0 not in seen["images"]
        assert not re.search(r"\b(nan|null)\b", seen["text"], re.IGNORECASE)
        return seen

    return look


def mixture(channels, samples):
    rng = np.random.default_rng(0)
    sources = rng.laplace(size=(samples, channels))
    return sources @ rng.normal(size=(channels, channels)), sources


def fitted(x, sample_rate=None, **fields):
    ica = cubica.ICA(method="cubica34", sample_rate=sample_rate).fit(x)
    ica.model_.update(fields)
    return ica


def embedded(report, kind):
    return [
        base64.b64decode(data, validate=True)
        for data in re.findall(f"data:{kind};base64,(.*?)'", report.html)
    ]


@pytest.mark.parametrize("width", [1200, 340])
def test_sound_has_scores_and_players(show, width):
    x, sources = mixture(3, 24000)
    ica = fitted(x, 8000)
    seen = show(ica.report(x, references=sources), width)
    assert next(iter(seen["sections"].values())).startswith("All 3 sources are well separated.")
    assert seen["players"] == [3] * 6
    for sdr in cubica.metrics.bss_eval(sources, ica.transform(x)).sdr:
        assert f"{sdr:.1f}" in seen["sections"]["scores"]
    shapes = cubica.metrics.describe(ica.transform(x))
    for card, kurtosis, share in zip(
        seen["cards"], shapes.kurtosis, ica.explained_variance_ratio_, strict=True
    ):
        assert f"{kurtosis:.2f}" in card
        assert f"{100 * share:.{1 if share >= 0.01 else 2}f}%" in card
        assert "super-Gaussian" in card


def test_players_hold_the_mixtures_and_the_sources():
    x, _ = mixture(2, 9001)
    ica = fitted(x, 11025)
    for data, expected in zip(embedded(ica.report(x), "audio/wav"), [*x.T, *ica.transform(x).T], strict=True):
        with wave.open(io.BytesIO(data)) as sound:
            assert sound.getframerate() == 11025
            samples = np.frombuffer(sound.readframes(sound.getnframes()), "<i2")
        assert np.corrcoef(samples, expected)[0, 1] > 0.99999
        assert 0.89 < np.abs(samples).max() / 32768 < 0.91


def test_a_convolutive_model_has_spectrograms_and_players(show):
    rng = np.random.default_rng(1)
    voices = rng.normal(size=(32000, 2)) * rng.exponential(size=(40, 2)).repeat(800, axis=0)
    x = voices + signal.lfilter([0, 0, 0.5, 0.2], [1], voices[:, ::-1], axis=0)
    seen = show(cubica.IVA(sample_rate=8000, frame_seconds=0.064).fit(x).report(x, references=voices))
    assert seen["players"] == [4] * 4
    assert seen["text"].count("Spectrogram") == 4
    assert "SI-SDR" not in seen["text"]
    assert "Both sources are well separated." in seen["sections"]["verdict"]


@pytest.mark.parametrize("width", [1200, 340])
def test_eeg_has_maps_labels_and_the_removal(show, width):
    x, _ = mixture(len(ELECTRODES), 5000)
    labels = ["", "", "eye movement", *[""] * 6]
    seen = show(fitted(x, 250, names=ELECTRODES).report(x, labels=labels, removed=[2]), width)
    assert seen["sections"]["verdict"].startswith("Removed 1 of 9 components")
    assert re.match(r"Component 2\s+eye movement\s+removed", seen["cards"][0])
    assert seen["tags"].count("image") == 9
    assert {"removal", "scalp"} <= set(seen["sections"])
    assert seen["players"] == []


def test_a_scalp_map_is_reddest_at_its_electrode():
    x, _ = mixture(len(ELECTRODES), 2000)
    ica = fitted(x, names=ELECTRODES, mixing=np.eye(9), unmixing=np.eye(9))
    turns = np.radians([-18, 18, -54, 54, -90, 0, 90, -162, 162])
    places = 0.9 * np.array([np.cos(turns), np.sin(turns)]) * (turns != 0)  # forwards, to the right
    for own, data in enumerate(embedded(ica.report(x), "image/bmp")[:9]):
        start, width = (int.from_bytes(data[at : at + 4], "little") for at in (10, 18))
        shades = np.frombuffer(data[start:], np.uint8).reshape(width, width)
        weights = shades[tuple(((places + 1) * width / 2).astype(int))] / 32 - 1
        np.testing.assert_allclose(weights, np.eye(9)[own], atol=0.15)


@pytest.mark.parametrize("width", [1200, 340])
def test_users_text_stays_text(show, width):
    x, _ = mixture(2, 2000)
    ica = fitted(
        x, names=[HOSTILE, "</svg><script>"], notes=[HOSTILE], warnings=[HOSTILE], warning_kinds=["rank"]
    )
    seen = show(ica.report(x, title=HOSTILE, labels=[HOSTILE] * 2, removed=[0]), width)
    assert HOSTILE in seen["sections"]["warnings"]
    assert HOSTILE in seen["sections"]["removal"]
    assert all(HOSTILE in card and "</svg><script>" in card for card in seen["cards"])
    assert "script" not in seen["tags"]
    assert len(seen["images"]) == 1


def test_trust_is_shown(show):
    x, _ = mixture(3, 2000)
    fields = {"predicted_sir": [31.0, 2.0, 3.0], "arbitrary": [0, 1, 1], "stability": [0.98, 0.51, 0.52]}
    seen = show(fitted(x, notes=["A note."], **{k: np.array(v) for k, v in fields.items()}).report(x))
    assert seen["sections"]["verdict"].startswith("1 of 3 components is well separated.")
    assert "2 components are arbitrary" in seen["sections"]["verdict"]
    assert "A note." in seen["text"]
    assert all(words in seen["cards"][0] for words in ("31 dB", "0.98"))
    assert ["arbitrary" in card for card in seen["cards"]] == [False, True, True]


def test_the_verdict_owns_up_to_failure():
    x, sources = mixture(3, 4000)
    assert "did not converge" in fitted(x, converged=0).report(x).html
    unmixing = np.linalg.solve(np.linalg.lstsq(sources, x, rcond=None)[0], 1 - 2 * np.eye(3)).T
    assert "were not separated" in fitted(x, unmixing=unmixing).report(x, references=sources).html


def test_size_does_not_grow_with_the_recording():
    x, _ = mixture(128, 20000)
    ica = cubica.ICA(method="fastica", sample_rate=256).fit(x)
    sizes = [len(ica.report(part).html) for part in (x, np.tile(x.astype(np.float32), (10, 1)))]
    assert sizes[1] < 1.1 * sizes[0] < 1.5e6


@pytest.mark.parametrize("samples", [2, 3, 31, 299, 301])
@pytest.mark.parametrize("sample_rate", [None, 0.01, 48000])
def test_short_and_silent_input_gives_finite_numbers(samples, sample_rate):
    x, _ = mixture(2, 2000)
    ica = fitted(x, sample_rate)
    for part in (x[:samples], np.zeros((samples, 2))):
        markup = re.sub("base64,.*?'", "", ica.report(part, removed=[1]).html)
        assert not re.search(r"\b(nan|inf)\b|\d{15}", markup)


def test_any_thread_count_writes_the_same_page():
    x, _ = mixture(12, 70000)
    ica = fitted(x, 16000)
    assert ica.set_params(threads=1).report(x) == ica.set_params(threads=3).report(x)


def test_bad_requests_are_explained():
    x, sources = mixture(2, 2000)
    ica = fitted(x)
    with pytest.raises(ValueError, match="no component 2"):
        ica.report(x, removed=[2])
    with pytest.raises(ValueError, match="sample rate"):
        ica.report(x, sound=True)
    with pytest.raises(ValueError, match="same length"):
        ica.report(x, references=sources[:-1])
