"""The benchmark's tables. Each yields its rows: a name, and a function that measures the row's cells."""

import multiprocessing
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import inputs
import numpy as np
import peers
from sklearn import decomposition

import cubica


@dataclass(frozen=True)
class Settings:
    seed: int
    budget: float  # seconds to spend repeating each timing
    with_peers: bool


Cells = dict[str, str]
Rows = Iterator[tuple[str, Callable[[Settings], Cells]]]


@dataclass(frozen=True)
class Peer:
    name: str
    solve: Callable[[np.ndarray], Any]
    most_channels: int  # beyond which it takes minutes
    times_itself: bool = False


SKLEARN = Peer("scikit-learn FastICA", peers.fastica, 256)
PAPER = Peer("the paper's schedule in NumPy", peers.paper_schedule, 64)
PEERS = {
    "cubica34": [PAPER, SKLEARN],
    "picard": [Peer("python-picard", peers.picard, 64)],
    "infomax": [
        Peer("MNE", peers.infomax, 64),
        Peer("python-picard", partial(peers.picard, ortho=False), 64),
    ],
    "jade": [Peer("R JADE", partial(peers.r_jade, "JADE(x)"), 32, times_itself=True)],
    "sobi": [Peer("R SOBI", partial(peers.r_jade, "SOBI(x, 50)"), 64, times_itself=True)],
    "sons": [Peer("R NSS.TD.JD", partial(peers.r_jade, "NSS.TD.JD(x)"), 64, times_itself=True)],
}
# Where a peer's defaults differ from ours, we take the peer's.
OPTIONS: dict[str, dict[str, Any]] = {
    "sobi": {"lags": range(1, 51)},
    "sons": {"lags": range(12), "windows": 12},
}
INPUTS = {"cubica3": "skewed", "sobi": "coloured", "sons": "coloured", "spectral": "coloured"}
MOST_CHANNELS = {"jade": 64}

MAIN_METHODS = [
    "cubica34",
    "fastica",
    "picard",
    "infomax",
    "jade",
    "sobi",
    "sons",
    "adaptive",
    "spectral",
    "auto",
]
VARIANTS = ["cubica34a", "cubica4", "cubica4a", "cubica3", "comon"]
USUAL_SHAPES = [(4, 160_000), (32, 50_000), (64, 300_000), (256, 300_000)]
AWKWARD_SHAPES = [(3, 2000), (2, 5_000_000), (5, 10_007), (19, 30_001), (33, 70_001), (129, 100_003)]


def timed(work: Callable[[], Any], settings: Settings) -> tuple[float, Any]:
    """The least wall time of as many runs as fit the budget, and the result."""
    time.sleep(0.2)  # lets the last contender's threads stop spinning
    times: list[float] = []
    while sum(times) <= settings.budget and len(times) < 200:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def versus(ours: float, peer: str, theirs: float) -> Cells:
    return {"peer": peer, "peer's time": duration(theirs), "speed-up": f"{theirs / ours:.1f}"}


def input_for(method: str, shape: tuple[int, int], settings: Settings) -> inputs.Mixture:
    return inputs.mixture(INPUTS.get(method, "independent"), *shape, settings.seed)


def estimator(method: str, **options: Any) -> cubica.ICA:
    return cubica.ICA(method=method, **OPTIONS.get(method, {}), **options)


def race(method: str, shape: tuple[int, int], peer: Peer, settings: Settings) -> Cells:
    data = input_for(method, shape, settings)
    seconds, ica = timed(lambda: estimator(method).fit(data.x), settings)
    cells = {"time": duration(seconds), "SIR, dB": f"{data.sir(ica.components_):.1f}"}
    cells["steps"] = f"{ica.n_iter_}{'' if ica.converged_ else ', not converged'}"
    if not settings.with_peers or shape[0] > peer.most_channels:
        return cells
    try:
        theirs, unmixing = (
            peer.solve(data.x) if peer.times_itself else timed(lambda: peer.solve(data.x), settings)
        )
    except (peers.Unavailable, ImportError):
        return cells | {"peer": f"{peer.name} is not installed"}
    except subprocess.CalledProcessError:
        return cells | {"peer": f"{peer.name} failed"}
    return cells | versus(seconds, peer.name, theirs) | {"peer's SIR": f"{data.sir(unmixing):.1f}"}


def cases(names: list[str], shapes: list[tuple[int, int]]) -> Iterator[tuple[str, str, tuple[int, int]]]:
    for channels, samples in shapes:
        for method in names:
            if channels <= MOST_CHANNELS.get(method, channels):
                yield f"{method} {channels}x{samples}", method, (channels, samples)


def methods() -> Rows:
    """Every method beside its peers, on channels x samples in float64."""
    for name, method, shape in cases(MAIN_METHODS + VARIANTS, USUAL_SHAPES):
        for index, peer in enumerate(PEERS.get(method, [SKLEARN])):
            if index == 0 or shape[0] <= peer.most_channels:
                yield name, partial(race, method, shape, peer)


def shapes() -> Rows:
    """Tiny and long inputs, and channel counts that fill no vector."""
    for name, method, shape in cases(MAIN_METHODS, AWKWARD_SHAPES):
        yield name, partial(race, method, shape, PEERS.get(method, [SKLEARN])[-1])


def scaling(method: str, shape: tuple[int, int], settings: Settings) -> Cells:
    x, cores = input_for(method, shape, settings).x, os.cpu_count() or 1
    one, every = (timed(partial(estimator(method, threads=n).fit, x), settings)[0] for n in (1, cores))
    return {"1 thread": duration(one), f"{cores} threads": duration(every), "speed-up": f"{one / every:.2f}"}


def threads() -> Rows:
    """One thread beside all."""
    for name, method, shape in cases(MAIN_METHODS, [(32, 100_000), (64, 300_000)]):
        yield name, partial(scaling, method, shape)


def _resident_bytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s+(\d+) kB", Path("/proc/self/status").read_text())[0]) * 1024


def _measure_memory(method: str, shape: tuple[int, int], settings: Settings) -> Cells:
    x, ica = input_for(method, shape, settings).x, estimator(method)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = _resident_bytes("VmRSS")
    ica.fit(x)
    peak, copy = (_resident_bytes("VmHWM") - before) / 1e6, x.size * 4 / 1e6
    return {"peak, MB": f"{peak:.0f}", "a float32 copy, MB": f"{copy:.0f}", "beyond it": f"{peak - copy:.0f}"}


def peak_memory(method: str, shape: tuple[int, int], settings: Settings) -> Cells:
    with multiprocessing.get_context("spawn").Pool(1) as fresh_process:
        return fresh_process.apply(_measure_memory, (method, shape, settings))


def memory() -> Rows:
    """How far a fit raises the resident size of a new process that holds the input. Linux only."""
    for name, method, shape in cases(MAIN_METHODS, [(4, 5_000_000), (64, 300_000)]):
        yield name, partial(peak_memory, method, shape)


def race_in_room(method: str, microphones: int, seconds: int, rate: int, settings: Settings) -> Cells:
    def quality(estimates: np.ndarray) -> str:
        return f"{cubica.metrics.bss_eval(voices[: 10 * rate], estimates[: 10 * rate]).sdr.mean():.1f}"

    x, voices = inputs.room(microphones, seconds, rate, settings.seed)
    ours, estimates = timed(lambda: cubica.IVA(sample_rate=rate, method=method).fit_transform(x), settings)
    cells = {"time": duration(ours), "x real time": f"{seconds / ours:.0f}", "SDR, dB": quality(estimates)}
    if not settings.with_peers or seconds > 10:
        return cells
    theirs, estimates = timed(lambda: peers.ilrma(x), settings)
    return cells | versus(ours, "pyroomacoustics ILRMA", theirs) | {"peer's SDR": quality(estimates)}


def room() -> Rows:
    """Synthetic voices with echoes. SDR is of the first ten seconds."""
    for microphones, seconds, rate in [(2, 10, 16_000), (4, 10, 16_000), (8, 10, 16_000), (2, 600, 48_000)]:
        for method in ("ilrma", "auxiva"):
            name = f"{method} {microphones} microphones, {seconds} s at {rate} Hz"
            yield name, partial(race_in_room, method, microphones, seconds, rate)


Calls = tuple[Callable[[], Any], str, Callable[[], Any]]


def _transforms(x: np.ndarray) -> Calls:
    ours, theirs = cubica.ICA(method="fastica").fit(x[:20_000]), decomposition.FastICA().fit(x[:20_000])
    return partial(ours.transform, x), "scikit-learn", partial(theirs.transform, x)


def _fastica_drop_ins(x: np.ndarray) -> Calls:
    ours, theirs = cubica.FastICA(random_state=0), decomposition.FastICA(random_state=0)
    return partial(ours.fit_transform, x), "scikit-learn", partial(theirs.fit_transform, x)


def _picard_drop_ins(x: np.ndarray) -> Calls:
    return partial(cubica.picard, x.T, random_state=0), "python-picard", partial(peers.picard, x)


def _bss_evals(x: np.ndarray) -> Calls:
    estimates = x + 0.1 * x[:, ::-1] + 0.1 * x[::-1]
    return partial(cubica.metrics.bss_eval, x, estimates), "mir_eval", partial(peers.bss_eval, x, estimates)


def _imports(x: np.ndarray) -> Calls:
    def run(code: str) -> Callable[[], Any]:
        return partial(subprocess.run, [sys.executable, "-c", code], check=True)

    return run("from cubica import ICA"), "scikit-learn", run("from sklearn.decomposition import FastICA")


def race_calls(prepare: Callable[[np.ndarray], Calls], shape: tuple[int, int], settings: Settings) -> Cells:
    our_call, peer, their_call = prepare(inputs.mixture("independent", *shape, settings.seed).x)
    ours = timed(our_call, settings)[0]
    cells = {"time": duration(ours)}
    return cells | versus(ours, peer, timed(their_call, settings)[0]) if settings.with_peers else cells


def calls() -> Rows:
    """The other public functions."""
    for name, prepare, sizes in (
        ("transform", _transforms, [(3, 2000), (64, 300_000)]),
        ("FastICA drop-in", _fastica_drop_ins, [(3, 2000), (32, 100_000)]),
        ("picard drop-in", _picard_drop_ins, [(3, 2000), (32, 100_000)]),
        ("bss_eval", _bss_evals, [(2, 16_000), (4, 160_000)]),
    ):
        for shape in sizes:
            yield f"{name} {shape[0]}x{shape[1]}", partial(race_calls, prepare, shape)
    yield "start Python and import", partial(race_calls, _imports, (2, 100))


TABLES = [methods, shapes, threads, memory, room, calls]
