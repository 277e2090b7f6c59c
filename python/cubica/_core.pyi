"""The C library. Options are keyed by their C names; a model is the dictionary of its fields."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._signals import Floats, Samples

VERSION: str
INSTRUCTION_SET: str
MODEL_FORMAT: int
MAX_CHANNELS: int

def option_table() -> dict[str, bool]:
    """Each option, and whether it only serves the drop-in functions."""

def method_table() -> dict[str, bool]:
    """Each method, and whether it is convolutive."""

def fit(
    x: Samples, options: dict[str, Any], sample_rate: float | None = None, names: list[str] | None = None, /
) -> dict[str, Any]: ...
def rank(x: Samples, options: dict[str, Any], /) -> int: ...
def principal_axes(x: Samples, options: dict[str, Any], /) -> tuple[Floats, Floats, Floats]:
    """The mean, the axes as rows, and the standard deviation along each."""

def check_model(model: dict[str, Any], /) -> dict[str, Any]:
    """The model as a fit would return it: nested lists become arrays."""

def transform(model: dict[str, Any], x: Samples, options: dict[str, Any], origin: int = 0, /) -> Floats:
    """Messages number the samples from `origin`."""

def inverse_transform(
    model: dict[str, Any], sources: Samples, options: dict[str, Any], origin: int = 0, /
) -> Floats: ...
def remove(
    model: dict[str, Any], components: list[int], x: Samples, options: dict[str, Any], origin: int = 0, /
) -> Floats: ...
def pack_block(
    index: int, x: Samples, tiles: NDArray[np.uint8], dataset: bytes, options: dict[str, Any], /
) -> None: ...
def run_block(
    index: int,
    x: Samples | None,
    tiles: NDArray[np.uint8] | None,
    dataset: bytes,
    options: dict[str, Any],
    request: bytes,
    sum_count: int,
    /,
) -> Floats: ...
def available_memory() -> int: ...
def score_gain(
    unmixing: ArrayLike, mixing: ArrayLike, deviations: ArrayLike | None, /
) -> tuple[float, float, Floats, NDArray[np.intc]]: ...
def match(references: Samples, estimates: Samples, /) -> tuple[Floats, NDArray[np.intc]]: ...
def bss_eval(
    references: Samples, estimates: Samples, wants_sir: bool, /
) -> tuple[Floats, NDArray[np.intc]]: ...
def describe(x: Samples, /) -> list[tuple[Any, ...]]: ...
def density(x: Samples, bins: int, reach: float, /) -> Floats: ...
def dependence(x: Samples, /) -> Floats: ...
def information_reduction(x: Samples, unmixing: ArrayLike, /) -> float: ...
def report(
    model: dict[str, Any],
    x: Samples,
    options: dict[str, Any],
    sample_rate: float | None,
    title: str | None,
    sound: bool | None,
    references: Samples | None,
    labels: Sequence[str] | None,
    removed: list[int],
    /,
) -> str: ...
