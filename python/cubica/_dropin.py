"""What the stand-ins for scikit-learn's and python-picard's functions share.

Both whiten by textbook PCA and then iterate from a given matrix. Here `x` is samples x channels.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import linalg
from sklearn.utils import check_random_state

from . import _core
from ._signals import Floats, as_samples

# The C library's options are positive; no step is smaller than this.
UNREACHABLE_TOLERANCE = 1e-300


@dataclass(frozen=True)
class Whitening:
    mean: Floats
    axes: Floats  # one unit vector a row
    deviations: Floats

    @property
    def matrix(self) -> Floats:
        return self.axes / self.deviations[:, None]

    @property
    def inverse(self) -> Floats:
        return self.axes.T * self.deviations

    def apply(self, x: NDArray[Any]) -> Floats:
        return unmix(x, self.matrix, self.mean)

    def signed_by(self, entries: Floats) -> "Whitening":
        """With each axis turned so that its entry in `entries` is positive."""
        return Whitening(self.mean, self.axes * np.where(entries < 0, -1, 1)[:, None], self.deviations)


@dataclass(frozen=True)
class Solution:
    rotation: Floats  # of the whitened signals
    mean: Floats
    iterations: int
    converged: bool


def _is_wide(x: NDArray[Any]) -> bool:
    """The C library takes such an array for a transposed one; the originals accept it, for images."""
    return x.shape[1] >= len(x) or x.shape[1] > _core.MAX_CHANNELS


def result_type(x: NDArray[Any]) -> type[np.floating[Any]]:
    return np.float32 if x.dtype == np.float32 else np.float64


def whiten(x: NDArray[Any], components: int, centre: bool) -> Whitening:
    """The leading principal axes. A missing dimension gets the size of rounding, so that all is finite."""
    if _is_wide(x):
        mean = x.mean(0, dtype=float) if centre else np.zeros(x.shape[1])
        _, singular_values, axes = linalg.svd(x - mean, full_matrices=False)
        deviations = singular_values / np.sqrt(len(x))
    else:
        mean, axes, deviations = _core.principal_axes(as_samples(x), {"centre": centre})
    floor = np.finfo(float).eps * (deviations[0] or 1)
    return Whitening(mean, axes[:components], np.maximum(deviations[:components], floor))


def starting_matrix(w_init: ArrayLike | None, components: int, random_state: Any) -> Floats:
    shape = (components, components)
    if w_init is None:
        return check_random_state(random_state).normal(size=shape)
    if np.shape(w_init) != shape:
        raise ValueError(f"w_init has invalid shape -- should be {shape}")
    return np.asarray(w_init, float)


def nearest_rotation(matrix: Floats) -> Floats:
    """The orthogonal matrix (M M^T)^(-1/2) M."""
    left, _, right = np.linalg.svd(matrix)
    return left @ right


def score_callback(
    score: Callable[[Floats], tuple[ArrayLike, ArrayLike]], loss: Callable[[Floats], ArrayLike] | None = None
) -> Callable[[Floats, bool], tuple[Floats, Floats, Floats | None]]:
    """Adapt a user's functions of rows x samples. A derivative may come as it is, or as each row's mean."""

    def row_sums(values: ArrayLike, y: Floats) -> Floats:
        return np.asarray(values, float).reshape(len(y), -1).mean(1) * y.shape[1]

    def callback(y: Floats, loss_wanted: bool) -> tuple[Floats, Floats, Floats | None]:
        losses = row_sums(loss(y), y) if loss is not None and loss_wanted else None
        scores, slopes = score(y)
        return np.ascontiguousarray(scores, float), row_sums(slopes, y), losses

    return callback


def solve(white: NDArray[Any], start: Floats, options: dict[str, Any]) -> Solution:
    """Take a method's textbook steps from `start`, on signals that are taken to be white."""
    if len(white) <= white.shape[1]:
        # Repeating the samples changes no average.
        white = np.tile(white, (white.shape[1] // len(white) + 1, 1))
    model = _core.fit(as_samples(white), {"start": start, "whiten": False, "canonical": False} | options)
    return Solution(model["unmixing"], model["mean"], model["iterations"], bool(model["converged"]))


def unmix(x: NDArray[Any], unmixing: Floats, mean: Floats) -> Floats:
    """``(x - mean) @ unmixing.T``, in one pass."""
    if _is_wide(x):
        return ((np.asarray_chkfinite(x) - mean) @ unmixing.T).astype(result_type(x))
    model = {
        "format": _core.MODEL_FORMAT,
        "method": "fastica",
        "samples": len(x),
        "converged": 1,
        "iterations": 0,
        "mean": mean,
        "unmixing": unmixing,
        # Required of a model, but not read by a transform.
        "mixing": unmixing.T,
        "variance_shares": np.zeros(len(unmixing)),
    }
    return _core.transform(model, as_samples(x), {})
