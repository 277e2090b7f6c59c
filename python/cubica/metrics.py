"""How good a separation is: from the true mixing matrix, from the true sources, or blind.

Signals are samples x channels, or a vector for one channel. Ratios are in dB.
"""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._signals import Floats, Samples, as_samples, refuse_masked

__all__ = [
    "BssEval",
    "GainScores",
    "Match",
    "Statistics",
    "amari_index",
    "bss_eval",
    "density",
    "dependence",
    "describe",
    "match",
    "mutual_information_reduction",
    "rank",
    "score_gain",
    "unmixing_error",
]


class GainScores(NamedTuple):
    """Source j is best found in component ``permutation[j]``, with the ratio ``sir[j]``."""

    unmixing_error: float
    amari_index: float
    sir: Floats
    permutation: NDArray[np.intc]


class Match(NamedTuple):
    """Entry j is of reference j and estimate ``permutation[j]``."""

    correlation: Floats
    snr: Floats
    si_sdr: Floats
    permutation: NDArray[np.intc]


class BssEval(NamedTuple):
    """Entry j is of reference j and estimate ``permutation[j]``."""

    sdr: Floats
    sir: Floats
    sar: Floats
    permutation: NDArray[np.intc]


class Statistics(NamedTuple):
    """An entry for each channel. The standard errors allow for correlated samples."""

    mean: Floats
    least: Floats
    greatest: Floats
    deviation: Floats
    skewness: Floats
    skewness_error: Floats
    kurtosis: Floats  # excess: 0 for a Gaussian
    kurtosis_error: Floats
    kurtosis_z: Floats  # the kurtosis in standard errors of a Gaussian's
    kind: NDArray[np.str_]  # "flat", "sub-Gaussian", "Gaussian" or "super-Gaussian"


def _signals(x: ArrayLike) -> Samples:
    refuse_masked(x)
    array = np.asarray(x)
    if array.dtype.kind not in "fiub":
        raise ValueError(f"signals must be real numbers, not {array.dtype}")
    return as_samples(array[:, None] if array.ndim == 1 else array)


def score_gain(unmixing: ArrayLike, mixing: ArrayLike, deviations: ArrayLike | None = None) -> GainScores:
    """Measures of ``unmixing @ mixing``, for sources with these standard deviations (default: all 1)."""
    return GainScores(*_core.score_gain(unmixing, mixing, deviations))


def unmixing_error(unmixing: ArrayLike, mixing: ArrayLike, deviations: ArrayLike | None = None) -> float:
    """E of Blaschke and Wiskott (2004), equation 17. It is 0 for a perfect separation."""
    return score_gain(unmixing, mixing, deviations).unmixing_error


def amari_index(unmixing: ArrayLike, mixing: ArrayLike, deviations: ArrayLike | None = None) -> float:
    """Amari's index of ``unmixing @ mixing``. It is 0 for a perfect separation."""
    return score_gain(unmixing, mixing, deviations).amari_index


def match(references: ArrayLike, estimates: ArrayLike) -> Match:
    """Pair references with estimates by correlation. SI-SDR forgives scale, sign and mean; SNR does not."""
    (correlation, snr, si_sdr), permutation = _core.match(_signals(references), _signals(estimates))
    return Match(correlation, snr, si_sdr, permutation)


def bss_eval(references: ArrayLike, estimates: ArrayLike) -> BssEval:
    """BSS Eval version 3, as mir_eval's `bss_eval_sources` computes it, but on samples x sources."""
    truth = _signals(references)
    alone = truth.shape[1:] == (1,)
    (sdr, sir, sar), permutation = _core.bss_eval(truth, _signals(estimates), not alone)
    if alone:
        warnings.warn("a single reference leaves nothing to interfere, so its SIR is NaN", stacklevel=2)
        sir[:] = np.nan
    return BssEval(sdr, sir, sar, permutation)


def describe(x: ArrayLike) -> Statistics:
    """Each channel's moments, and whether it is sub- or super-Gaussian."""
    return Statistics(*map(np.array, zip(*_core.describe(_signals(x)), strict=True)))


def density(x: ArrayLike, bins: int = 64, reach: float = 5.0) -> tuple[Floats, Floats]:
    """The centres of equal bins from -reach to reach, and each standardised channel's density in a row."""
    densities = _core.density(_signals(x), bins, reach)
    return (np.arange(bins) + 0.5) * (2 * reach / bins) - reach, densities


def dependence(x: ArrayLike) -> Floats:
    """The mutual information of each pair of channels, in bits, with zeros on the diagonal."""
    return _core.dependence(_signals(x))


def mutual_information_reduction(x: ArrayLike, unmixing: ArrayLike) -> float:
    """The mutual information, in bits a sample, that `unmixing` takes out of x."""
    return _core.information_reduction(_signals(x), unmixing)


def rank(x: ArrayLike) -> int:
    """How many components a fit would find: flat, repeated and re-referenced channels add none."""
    return _core.rank(_signals(x), {})
