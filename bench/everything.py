"""Times every command and Python function on simulated EEG of awkward shapes, and prints one Markdown table.

A cell is milliseconds. Where the processor has AVX-512, a second figure is with AVX2.
"""

import os
import tempfile
import warnings
from collections.abc import Callable
from contextlib import chdir
from functools import partial

import mne
import numpy as np
from files import cubica as command
from files import generate, milliseconds

from cubica import ICA, IVA, _core, metrics

SHAPES = [(5, 5000), (5, 500_000), (19, 200_000), (33, 100_000), (129, 30_000)]
COMMANDS = {
    "info": "info x.edf",
    "convert EDF to NPY": "convert x.edf -o y.npy",
    "convert NPY to EDF": "convert x.npy --rate 250 -o y.edf",
    "convert to BrainVision": "convert x.edf -o y.vhdr",
    "convert from BrainVision": "convert y.vhdr -o y.npy",
    "convert to WAV": "convert x.edf -o y.wav",
    "convert from WAV": "convert y.wav -o y.npy",
    "convert to CSV": "convert x.edf -o y.csv",
    "convert from CSV": "convert y.csv -o y.npy",
    "mix --snr": "mix x.edf -o y.edf --snr 30",
    "separate": "separate x.edf -o s.edf --model m.json",
    "apply --remove": "apply m.json x.edf --remove 1 -o y.edf",
    "clean": "clean x.edf -o y.edf",
}
# BSS Eval and the room methods are meant for a few sounds.
FEW_CHANNELS = 8
COMMANDS_FOR_FEW = {"score": "score --reference x.edf --estimate y.edf", "compare": "compare x.edf"}

Works = dict[str, Callable[[], object]]


def commands(channels: int) -> Works:
    chosen = COMMANDS | (COMMANDS_FOR_FEW if channels <= FEW_CHANNELS else {})
    return {f"`cubica {name}`": partial(command, *words.split()) for name, words in chosen.items()}


def functions(x: np.ndarray) -> Works:
    ica = ICA(method="adaptive", sample_rate=250).fit(x)
    y = ica.transform(x)
    noisy = y + 0.1 * np.random.default_rng(0).normal(size=y.shape)
    works: Works = {
        "ICA.fit": partial(ICA().fit, x),
        "transform": partial(ica.transform, x),
        "inverse_transform": partial(ica.inverse_transform, y),
        "remove": partial(ica.remove, x, [0, 1]),
        "report": partial(ica.report, x),
        "save": partial(ica.save, "saved.json"),
        "load": partial(ICA.load, "saved.json"),
        "rank": partial(metrics.rank, x),
        "describe": partial(metrics.describe, x),
        "density": partial(metrics.density, x),
        "dependence": partial(metrics.dependence, x),
        "mutual_information_reduction": partial(metrics.mutual_information_reduction, x, ica.components_),
        "score_gain": partial(metrics.score_gain, ica.components_, ica.mixing_),
        "match": partial(metrics.match, y, noisy),
    }
    if x.shape[1] <= FEW_CHANNELS:
        works["bss_eval"] = partial(metrics.bss_eval, y, noisy)
        works["IVA.fit_transform"] = partial(IVA(sample_rate=4000).fit_transform, x)
    return {f"`{name}`": work for name, work in works.items()}


def cell(work: Callable[[], object]) -> str:
    times = [milliseconds(work, 0.3)]
    if _core.INSTRUCTION_SET == "avx512":
        os.environ["CUBICA_ISA"] = "avx2"
        times.append(milliseconds(work, 0.3))
        del os.environ["CUBICA_ISA"]
    return " / ".join(f"{time:.0f}" if time >= 10 else f"{time:.2g}" for time in times)


def main() -> None:
    mne.set_log_level("error")
    warnings.simplefilter("ignore")
    columns = []
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for channels, samples in SHAPES:
            command("convert", generate(channels, samples), "-o", "x.npy")
            works = commands(channels) | functions(np.load("x.npy"))
            columns.append({name: cell(work) for name, work in works.items()})
    print("| |", " | ".join(f"{channels} x {samples:,}" for channels, samples in SHAPES), "|")
    print("|---" * (len(SHAPES) + 1) + "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(column.get(name, "") for column in columns), "|")


if __name__ == "__main__":
    main()
