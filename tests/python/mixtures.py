"""Seeded mixtures, and measures of a separation that owe nothing to the library."""

import os
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from scipy import signal

import cubica

HIGHER_ORDER = [
    "cubica34",
    "cubica34a",
    "cubica4",
    "cubica4a",
    "comon",
    "jade",
    "fastica",
    "infomax",
    "picard",
]
TEXTBOOK = [*HIGHER_ORDER, "cubica3", "sobi", "sons"]
METHODS = [*TEXTBOOK, "adaptive", "spectral", "auto"]


class Mixture(NamedTuple):
    x: np.ndarray
    sources: np.ndarray
    mixing: np.ndarray


def mix(sources, seed=0):
    sources = (sources - sources.mean(0)) / sources.std(0)
    count = sources.shape[1]
    rng = np.random.default_rng(seed)
    left, _, right = np.linalg.svd(rng.normal(size=(count, count)))
    mixing = left * rng.uniform(1, 4, count) @ right
    return Mixture(sources @ mixing.T + rng.normal(size=count), sources, mixing)


def varied(channels=4, samples=5000, seed=0):
    """Independent samples: super-Gaussian, sub-Gaussian and skewed sources in turn."""
    rng = np.random.default_rng(seed)
    draws = (rng.laplace, rng.uniform, rng.exponential)
    return mix(np.column_stack([draws[i % 3](size=samples) for i in range(channels)]), seed)


def separable(channels=4, samples=12000, seed=0):
    """Skewed, heavy-tailed sources with distinct spectra, which every method can separate."""
    rng = np.random.default_rng(seed)
    poles = np.linspace(-0.7, 0.7, channels)
    sources = [signal.lfilter([1], [1, -pole], rng.gamma(0.4, size=samples)) for pole in poles]
    return mix(np.column_stack(sources), seed)


def fit(x, method="auto", *, segments=None, exclude=None, **options):
    """A fit whose warnings are not what the test is about."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cubica.CubicaWarning)
        return cubica.ICA(method=method, **options).fit(x, segments=segments, exclude=exclude)


def worst_sir(unmixing, mixing):
    """In dB. Minus infinity if two outputs hold the same source."""
    power = (unmixing @ mixing) ** 2
    if len(set(power.argmax(1))) < len(power):
        return -np.inf
    best = power.max(1)
    return 10 * np.log10((best / (power.sum(1) - best + 1e-300)).min())


def true_sir(model, mixing):
    power = (model.components_ @ mixing) ** 2
    return 10 * np.log10(power.max(1) / (power.sum(1) - power.max(1)))


def distance(first, second):
    """How far two unmixing matrices are from the same components, whatever their order, sign and scale."""
    gain = np.abs(first @ np.linalg.pinv(second))
    if len(set(gain.argmax(1))) < len(gain):
        return np.inf
    return np.sort(gain / gain.max(1, keepdims=True), axis=1)[:, -2].max()


def real_data(folder):
    if "CUBICA_DATA" not in os.environ:
        pytest.skip("CUBICA_DATA is not set")
    return Path(os.environ["CUBICA_DATA"], folder)
