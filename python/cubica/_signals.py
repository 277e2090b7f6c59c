"""Arrays and spans in the form that the C library reads, without copying samples."""

import mmap
import sys
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]

_NATIVE_TYPES = frozenset(np.dtype(code) for code in "df?bhilqBHILQ")


def native_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type in which C reads samples of this type."""
    dtype = dtype.newbyteorder("=")
    return dtype if dtype in _NATIVE_TYPES else np.dtype(np.float32 if dtype.itemsize < 4 else np.float64)


class Stream(Protocol):
    """Samples that C asks for when it needs them."""

    shape: tuple[int, ...]

    def __len__(self) -> int: ...
    def read(self, first: int, count: int) -> NDArray[Any]: ...


class Reader:
    """Hands over an array block by block: one mapped from a file, or of a type that C does not read."""

    # A mapped file's pages are dropped whenever this much may have become resident. The system maps
    # pages in clusters, so even a short read counts for one cluster.
    _RESIDENT_BYTES = 16 << 20
    _CLUSTER_BYTES = 256 << 10

    def __init__(self, array: NDArray[Any], mapping: mmap.mmap | None) -> None:
        self.shape = array.shape
        self.mapping = mapping
        self._array = array
        self._resident = 0
        self.dtype = native_type(array.dtype)

    def __len__(self) -> int:
        return len(self._array)

    def read(self, first: int, count: int) -> NDArray[Any]:
        block = self._array[first : first + count]
        if self.mapping is not None:
            self._resident += max(count * abs(block.strides[0]), block.nbytes, self._CLUSTER_BYTES)
            if self._resident >= self._RESIDENT_BYTES:
                self.mapping.madvise(mmap.MADV_DONTNEED)
                self._resident = 0
        return np.ascontiguousarray(block, self.dtype)


Samples: TypeAlias = NDArray[Any] | Stream


def _shared_mapping(array: object) -> mmap.mmap | None:
    """The file mapping behind an array, unless it is copy-on-write: dropping those pages would lose edits."""
    while isinstance(array, np.ndarray):
        if isinstance(array, np.memmap) and isinstance(array.base, mmap.mmap):
            return None if array.mode == "c" else array.base
        array = array.base
    return None


def is_real_matrix(x: object) -> bool:
    """Whether `x` needs no conversion. On small input scikit-learn's checks take as long as a fit."""
    if type(x) is not np.ndarray and type(x) is not np.memmap:
        return False
    return x.ndim == 2 and x.dtype.kind in "fiub" and len(x) > 1 and x.size > 0


def is_dask_array(x: object) -> bool:
    """Never imports Dask, which is optional."""
    return isinstance(x, getattr(sys.modules.get("dask.array"), "Array", ()))


def refuse_masked(x: object) -> None:
    """NumPy's conversions drop a mask, which would let the values under it into the result."""
    if isinstance(x, np.ma.MaskedArray) and np.ma.is_masked(x):
        raise ValueError("the array has masked values; fill them, or leave their rows out")


def as_samples(array: NDArray[Any]) -> Samples:
    """A real samples x channels array as C takes it."""
    mapping = _shared_mapping(array)
    if mapping is None and array.dtype in _NATIVE_TYPES:
        return array
    return Reader(np.asarray(array), mapping)


def as_spans(spans: ArrayLike | None, name: str) -> NDArray[np.int64] | None:
    """Pairs (start, stop) of sample numbers."""
    if spans is None:
        return None
    pairs = np.asarray(spans)
    if pairs.size == 0:
        return np.empty((0, 2), np.int64)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu":
        raise ValueError(f"{name} must be pairs (start, stop) of whole sample numbers, such as [(0, 500)]")
    return pairs.astype(np.int64)
