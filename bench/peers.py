"""Other implementations, each with its own defaults. They take samples x channels."""

import os
import shutil
import subprocess
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy import signal


class Unavailable(Exception):
    """The peer is not installed."""


def _whiten(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    variances, axes = np.linalg.eigh(np.cov(x.T, bias=True))
    whitening = axes.T / np.sqrt(variances)[:, None]
    return whitening, whitening @ (x - x.mean(0)).T


def fastica(x: np.ndarray) -> np.ndarray:
    from sklearn.decomposition import FastICA

    return FastICA(max_iter=1000, random_state=0).fit(x).components_


def picard(x: np.ndarray, ortho: bool = True) -> np.ndarray:
    import picard

    whitening, rotation, _ = picard.picard(x.T, ortho=ortho, extended=True, random_state=0)
    return rotation @ whitening


def infomax(x: np.ndarray) -> np.ndarray:
    from mne.preprocessing import infomax

    whitening, z = _whiten(x)
    return infomax(z.T, extended=True, max_iter=500, rng=0, verbose="error") @ whitening


def paper_schedule(x: np.ndarray) -> np.ndarray:
    """CuBICA34 as Blaschke and Wiskott schedule it: 1 + sqrt(N) sweeps over pairs, on 1000 angles."""
    unmixing, y = _whiten(x)
    angles = np.linspace(-np.pi / 4, np.pi / 4, 1000)
    c, s = np.cos(angles), np.sin(angles)
    # Each rotated signal's third and fourth moments are linear in the pair's.
    rows = ((c, s), (-s, c))
    third = np.array([[a**3, 3 * a * a * b, 3 * a * b * b, b**3] for a, b in rows])
    fourth = np.array([[a**4, 4 * a**3 * b, 6 * (a * b) ** 2, 4 * a * b**3, b**4] for a, b in rows])
    for _ in range(round(1 + len(y) ** 0.5)):
        for pair in map(list, combinations(range(len(y)), 2)):
            u, v = y[pair[0]], y[pair[1]]
            u2, v2, uv = u * u, v * v, u * v
            skewness = np.array([u2 @ u, u2 @ v, v2 @ u, v2 @ v]) / len(x) @ third
            kurtosis = np.array([u2 @ u2, u2 @ uv, uv @ uv, v2 @ uv, v2 @ v2]) / len(x) @ fourth - 3
            best = (skewness**2 / 6 + kurtosis**2 / 24).sum(0).argmax()
            rotation = np.array([[c[best], s[best]], [-s[best], c[best]]])
            y[pair], unmixing[pair] = rotation @ y[pair], rotation @ unmixing[pair]
    return unmixing


def ilrma(x: np.ndarray) -> np.ndarray:
    """pyroomacoustics, with 10 bases, 100 iterations and frames of 4096. Returns the separated signals."""
    from pyroomacoustics import bss

    frames = {"nperseg": 4096, "noverlap": 3072}
    np.random.seed(0)
    spectra = bss.ilrma(signal.stft(x.T, **frames)[2].T, n_iter=100, n_components=10)
    return signal.istft(spectra.T, **frames)[1][:, : len(x)].T


def bss_eval(references: np.ndarray, estimates: np.ndarray) -> np.ndarray:
    from mir_eval.separation import bss_eval_sources

    return bss_eval_sources(references.T, estimates.T)[0]


_R_PROGRAM = """
if (!requireNamespace("JADE", quietly = TRUE)) quit(status = 3)
x <- t(matrix(readBin("in", "double", {size}), nrow = {channels}))
seconds <- system.time(unmixing <- JADE::{call}$W)[["elapsed"]]
writeBin(c(seconds, unmixing), "out")
"""


def r_jade(call: str, x: np.ndarray) -> tuple[float, np.ndarray]:
    """A function of R's JADE package, timed inside R. The variable RSCRIPT may name Rscript."""
    rscript = shutil.which(os.environ.get("RSCRIPT", "Rscript"))
    if rscript is None:
        raise Unavailable
    program = _R_PROGRAM.format(size=x.size, channels=x.shape[1], call=call)
    with tempfile.TemporaryDirectory() as folder:
        x.tofile(Path(folder) / "in")
        finished = subprocess.run([rscript, "-e", program], cwd=folder)
        if finished.returncode == 3:
            raise Unavailable
        finished.check_returncode()
        seconds, *unmixing = np.fromfile(Path(folder) / "out")
    return seconds, np.reshape(unmixing, (x.shape[1], -1), order="F")
