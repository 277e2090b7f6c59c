"""Times whole commands on files beside MNE and NumPy, and prints a Markdown table.

    python bench/files.py                               on a generated recording
    python bench/files.py --edf mine.edf --blinks Fp1   on your own

cubica's time is that of a new process. A peer's is that of calls in a Python that has already imported it.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path

import mne
import numpy as np
from scipy import signal

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests/cli"))

from simulated import Head, electrodes  # noqa: E402

PROGRAM = Path(os.environ.get("CUBICA_BIN", ROOT / "build/cubica")).absolute()


def cubica(*words: str | Path) -> None:
    subprocess.run([PROGRAM, *words], check=True, capture_output=True)


def milliseconds(work: Callable[[], object], budget: float = 0.5) -> float:
    """The best of as many runs as fit the budget; of three at least, unless they take over ten budgets."""
    times: list[float] = []
    while sum(times) <= (budget if len(times) >= 3 else 10 * budget):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def generate(channels: int, samples: int) -> Path:
    caps = [mne.channels.make_standard_montage(cap).ch_names for cap in ("biosemi16", "biosemi64")]
    names = list(dict.fromkeys([*caps[0], *caps[1], *electrodes()]))
    head = Head(names[: max(channels, 8)], seconds=samples // 250)
    x = head.with_artifacts("blink", "eye movement", "muscle")
    head.save("x.edf", x[:, :channels], names=names[:channels])
    return Path("x.edf")


def clean_with_mne(edf: Path, blinks: str) -> None:
    raw = mne.io.read_raw_edf(edf, preload=True)
    filtered = raw.copy().filter(1, None)
    ica = mne.preprocessing.ICA(method="picard", rng=0).fit(filtered)
    ica.exclude = ica.find_bads_eog(filtered, ch_name=channel_named(raw, blinks))[0]
    mne.export.export_raw("theirs.edf", ica.apply(raw), overwrite=True)


def channel_named(raw: mne.io.BaseRaw, name: str) -> str:
    for channel in raw.ch_names:
        if channel.strip(". ").lower() == name.strip(". ").lower():
            return channel
    sys.exit(f"There is no channel {name}; choose from {', '.join(raw.ch_names)}.")


def power(edf: Path | str, channel: str, low: float, high: float) -> float:
    raw = mne.io.read_raw_edf(edf)
    rate = raw.info["sfreq"]
    hertz, spectrum = signal.welch(
        raw.get_data(channel_named(raw, channel))[0], rate, nperseg=round(4 * rate)
    )
    return float(spectrum[(hertz >= low) & (hertz <= high)].sum())


def races(edf: Path, blinks: str) -> Iterator[tuple[str, list[str | Path], str, Callable[[], object]]]:
    Path("nowhere.npy").symlink_to(os.devnull)
    x = 1e6 * mne.io.read_raw_edf(edf).get_data().T
    read = partial(mne.io.read_raw_edf, edf, preload=True)
    yield f"Read EDF, {x.shape[1]} x {len(x)}", ["convert", edf, "-o", "nowhere.npy"], "MNE", read
    for digits, style in (("3 decimals", "%.3f"), ("19 digits", "%.18e")):
        np.savetxt("x.csv", x[:50_000], style, ",")
        read = partial(np.loadtxt, "x.csv", delimiter=",")
        yield f"Read CSV, {digits}", ["convert", "x.csv", "-o", "nowhere.npy"], "numpy.loadtxt", read
    np.save("x.npy", x[:50_000])
    write = partial(np.savetxt, "theirs.csv", x[:50_000], delimiter=",")
    yield "Write CSV", ["convert", "x.npy", "-o", "ours.csv"], "numpy.savetxt", write
    yield "Clean", ["clean", edf, "-o", "ours.edf"], "MNE with Picard", partial(clean_with_mne, edf, blinks)


def compare(edf: Path, blinks: str, alpha: str) -> None:
    print("| Work | cubica, ms | Peer | Peer, ms | Speed-up |\n|---|---|---|---|---|")
    for name, words, peer, work in races(edf, blinks):
        ours, theirs = milliseconds(partial(cubica, *words)), milliseconds(work)
        print(f"| {name} | {ours:.1f} | {peer} | {theirs:.1f} | {theirs / ours:.1f} |", flush=True)
    for who, cleaned in (("cubica", "ours.edf"), ("MNE", "theirs.edf")):
        slow, rhythm = (
            power(cleaned, *band) / power(edf, *band) for band in ((blinks, 1, 5), (alpha, 8, 12))
        )
        print(f"\n{who} keeps {slow:.1%} of 1-5 Hz at {blinks}, and {rhythm:.1%} of 8-12 Hz at {alpha}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--edf", type=lambda path: Path(path).absolute(), help="a recording of your own")
    parser.add_argument("--blinks", default="Fpz", help="the channel in which MNE looks for blinks")
    parser.add_argument("--alpha", default="Oz", help="a channel whose alpha rhythm should stay")

    arguments = parser.parse_args()
    mne.set_log_level("error")
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        compare(arguments.edf or generate(64, 20_000), arguments.blinks, arguments.alpha)


if __name__ == "__main__":
    main()
