"""Seeded inputs, samples x channels, each with a way to score its separation."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import signal


@dataclass(frozen=True)
class Mixture:
    x: np.ndarray
    mixing: np.ndarray

    def sir(self, unmixing: np.ndarray) -> float:
        """The median signal-to-interference ratio of the outputs, in dB."""
        power = np.sort((unmixing @ self.mixing) ** 2, axis=1)
        return float(np.median(10 * np.log10(power[:, -1] / power[:, :-1].sum(1))))


def _independent(rng: np.random.Generator, index: int, count: int, samples: int) -> np.ndarray:
    """Laplace, uniform and gamma sources in turn."""
    if index % 3 == 0:
        return rng.laplace(size=samples)
    return rng.uniform(size=samples) if index % 3 == 1 else rng.gamma(4, size=samples)


def _skewed(rng: np.random.Generator, index: int, count: int, samples: int) -> np.ndarray:
    return rng.gamma(1 + index % 4, size=samples)


def _coloured(rng: np.random.Generator, index: int, count: int, samples: int) -> np.ndarray:
    """A Gaussian resonance at a frequency of its own."""
    frequency, radius = np.pi * (index + 0.5) / count, 0.95
    return signal.lfilter([1], [1, -2 * radius * np.cos(frequency), radius**2], rng.normal(size=samples))


def _filtered(rng: np.random.Generator, index: int, count: int, samples: int) -> np.ndarray:
    """Gaussian noise through a random filter. Unlike resonances, many of these are no more alike than few."""
    return np.convolve(rng.normal(size=samples), rng.normal(size=16), "same")


_SOURCES = {"independent": _independent, "skewed": _skewed, "coloured": _coloured, "filtered": _filtered}


@lru_cache(maxsize=1)
def mixture(kind: str, channels: int, samples: int, seed: int) -> Mixture:
    rng = np.random.default_rng(seed)
    sources = np.array([_SOURCES[kind](rng, index, channels, samples) for index in range(channels)])
    mixing = rng.normal(size=(channels, channels))
    return Mixture((sources.T / sources.std(1)) @ mixing.T, mixing)


def _voice(rng: np.random.Generator, samples: int, rate: int) -> np.ndarray:
    """Syllables of harmonics on a wandering pitch, with breath noise."""
    time = np.arange(samples) / rate
    knots = np.arange(0, time[-1] + 0.2, 0.2)
    pitch = rng.uniform(100, 220) * np.interp(time, knots, rng.uniform(0.8, 1.25, len(knots)))
    loudness = np.interp(time, knots, rng.exponential(size=len(knots)) ** 2)
    buzz = signal.sawtooth(2 * np.pi * np.cumsum(pitch) / rate)
    return loudness * (buzz + 0.1 * rng.normal(size=samples))


@lru_cache(maxsize=1)
def room(microphones: int, seconds: int, rate: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """As many voices as microphones, with echoes: what each microphone hears, and each voice at the first."""
    rng = np.random.default_rng(seed)
    samples, taps = seconds * rate, rate // 8
    x, voices = np.zeros((samples, microphones)), np.empty((samples, microphones))
    for talker in range(microphones):
        responses = rng.normal(size=(taps, microphones)) * np.exp(-7 * np.arange(taps) / taps)[:, None]
        responses *= 0.5 / np.linalg.norm(responses, axis=0)
        responses[rng.integers(rate // 500, size=microphones), np.arange(microphones)] += 1
        heard = signal.oaconvolve(_voice(rng, samples, rate)[:, None], responses, axes=0)[:samples]
        x += heard
        voices[:, talker] = heard[:, 0]
    return x, voices
