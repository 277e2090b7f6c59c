"""Separates sound in rooms beside pyroomacoustics' ILRMA, and prints a Markdown table of SDR and time.

The rows named "generated" need no data. The others run if CUBICA_DATA names a folder with 16 kHz WAV files
of ten seconds or more in speech/ and music/, and two-channel impulse responses in room/: azm*.wav from the
left and azp*.wav from the right. Patterns pick rows:

    python bench/room.py measured 'simulated.*speech'
"""

import argparse
import os
import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import inputs
import numpy as np
import peers
from run import describe_machine, markdown
from scipy import signal
from scipy.io import wavfile
from tables import Cells, Settings, duration, timed

import cubica

DATA_RATE = 16_000
SECONDS = 10


class Recording(NamedTuple):
    microphones: np.ndarray
    sources: np.ndarray  # each at the first microphone
    rate: int


def generated(microphones: int, seconds: int, rate: int, seed: int) -> Recording:
    return Recording(*inputs.room(microphones, seconds, rate, seed), rate)


def clips(folder: Path, count: int, rate: int, rng: np.random.Generator) -> list[np.ndarray]:
    files = sorted(folder.glob("*.wav"))
    chosen = [wavfile.read(files[index])[1] for index in rng.choice(len(files), count, replace=False)]
    return [
        signal.resample_poly(clip[: SECONDS * DATA_RATE] / clip.std(), rate, DATA_RATE) for clip in chosen
    ]


def record(sounds: list[np.ndarray], responses: list[np.ndarray], rate: int) -> Recording:
    images = np.array(
        [
            signal.oaconvolve(sound[:, None], response, axes=0)[: len(sound)]
            for sound, response in zip(sounds, responses, strict=True)
        ]
    )
    return Recording(images.sum(0), images[:, :, 0].T, rate)


def measured(data: Path, seed: int) -> Recording:
    rng = np.random.default_rng(seed)
    sides = [sorted((data / "room").glob(pattern)) for pattern in ("azm*.wav", "azp*.wav")]
    responses = [wavfile.read(side[rng.integers(len(side))])[1] for side in sides]
    return record(clips(data / "speech", 2, DATA_RATE, rng), responses, DATA_RATE)


def around(angles: np.ndarray) -> np.ndarray:
    return np.column_stack([np.cos(angles), np.sin(angles), np.zeros(len(angles))])


def simulated(folder: Path, microphones: int, sources: int, rate: int, rt60: float, seed: int) -> Recording:
    """A ring of microphones 12 cm across, with sources 1.2 m away and hiss 45 dB down."""
    import pyroomacoustics

    rng = np.random.default_rng(seed)
    size = rng.uniform([5, 4, 2.6], [8, 6, 3.2])
    absorption, order = pyroomacoustics.inverse_sabine(rt60, size)
    room = pyroomacoustics.ShoeBox(
        size, rate, materials=pyroomacoustics.Material(absorption), max_order=order
    )
    centre = size / 2 + rng.uniform(-0.3, 0.3, 3)
    room.add_microphone_array((centre + 0.06 * around(2 * np.pi * np.arange(microphones) / microphones)).T)
    arc = np.pi if microphones == 2 else 2 * np.pi  # a pair cannot tell front from back
    for direction in around(arc * (np.arange(sources) + rng.uniform(0.25, 0.75, sources)) / sources):
        room.add_source(centre + 1.2 * direction)
    room.compute_rir()
    taps = min(len(response) for heard in room.rir for response in heard)
    responses = [np.column_stack([heard[source][:taps] for heard in room.rir]) for source in range(sources)]
    x, images, _ = record(clips(folder, sources, rate, rng), responses, rate)
    return Recording(x + rng.normal(size=x.shape) * x.std() * 10 ** (-45 / 20), images, rate)


def cases() -> Iterator[tuple[str, Callable[[int], Recording]]]:
    for microphones, seconds, rate in [(2, 10, 16_000), (4, 10, 16_000), (8, 10, 16_000), (2, 600, 48_000)]:
        name = f"generated, {microphones} of {microphones}, {seconds} s, {rate // 1000} kHz"
        yield name, partial(generated, microphones, seconds, rate)
    if "CUBICA_DATA" not in os.environ:
        return
    data = Path(os.environ["CUBICA_DATA"])
    yield "measured, speech, 2 of 2", partial(measured, data)
    for kind, microphones, sources, rate, rt60 in [
        ("speech", 2, 2, 16_000, 0.3),
        ("speech", 2, 2, 16_000, 0.7),
        ("speech", 2, 2, 48_000, 0.3),
        ("music", 2, 2, 16_000, 0.3),
        ("speech", 4, 2, 16_000, 0.3),
        ("speech", 4, 4, 16_000, 0.3),
        ("speech", 8, 3, 16_000, 0.3),
    ]:
        name = f"simulated {rt60} s, {kind}, {sources} of {microphones}, {rate // 1000} kHz"
        yield name, partial(simulated, data / kind, microphones, sources, rate, rt60)


def mean_sdr(recording: Recording, estimates: np.ndarray) -> float:
    """Of the first ten seconds."""
    scored = slice(SECONDS * recording.rate)
    return float(np.mean(cubica.metrics.bss_eval(recording.sources[scored], estimates[scored]).sdr))


def contenders(recording: Recording, with_peers: bool) -> dict[str, Callable[[np.ndarray], np.ndarray]]:
    """The peer needs as many sources as microphones, and would take minutes on a long recording."""
    x, sources, rate = recording
    ours = partial(cubica.IVA, sources.shape[1], sample_rate=rate)
    found = {method: ours(method=method).fit_transform for method in ("ilrma", "auxiva")}
    if with_peers and x.shape == sources.shape and len(x) <= SECONDS * rate:
        found["pyroomacoustics"] = peers.ilrma
    return found


def measure(make: Callable[[int], Recording], trials: int, settings: Settings) -> Cells:
    results: dict[str, list[tuple[float, float]]] = {}
    for trial in range(trials):
        recording = make(settings.seed + trial)
        for name, separate in contenders(recording, settings.with_peers).items():
            seconds, estimates = timed(partial(separate, recording.microphones), settings)
            results.setdefault(name, []).append((mean_sdr(recording, estimates), seconds))
    return {
        name: f"{np.mean([sdr for sdr, _ in runs]):.1f} dB, {duration(np.median([took for _, took in runs]))}"
        for name, runs in results.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("patterns", nargs="*", default=[""], help="regular expressions")
    parser.add_argument("--no-peers", action="store_true", help="time cubica alone")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--trials", type=int, default=3, help="recordings a row: mean SDR, median time")
    arguments = parser.parse_args()
    settings = Settings(arguments.seed, budget=0, with_peers=not arguments.no_peers)
    chosen = [case for case in cases() if re.search("|".join(arguments.patterns), case[0])]
    if not chosen:
        parser.error("no row matches; those with recorded sound need CUBICA_DATA")
    warnings.simplefilter("ignore")
    rows = [{"case": name} | measure(make, arguments.trials, settings) for name, make in chosen]
    print(f"{describe_machine()}\n\n{markdown(rows)}")


if __name__ == "__main__":
    main()
