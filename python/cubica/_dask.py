"""Dask arrays. A fit sends each pass to the blocks as one task a block, and gets sums back.

Blocks and their tiles are ordinary results of tasks, so Dask counts them against its workers' memory, spills
them, makes them again if a worker dies, and drops them when the fit ends.
"""

import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Generic, TypeVar
from uuid import uuid4

import numpy as np
from dask.array import Array, from_array
from dask.base import compute, get_scheduler, persist
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray

from . import _core
from ._signals import Floats, native_type, refuse_masked

T = TypeVar("T")

# Shorter chunks are merged: a task costs about a millisecond, and the tile at each edge has to travel.
_LEAST_BLOCK_BYTES = 32 << 20
_LEAST_BLOCK_SAMPLES = 4096
_BLOCKS_WANTED = 16
_GATHERED_BYTES = 64 << 20
_TILE_ALIGNMENT = 64
# Workers start to spill at 0.6 of their limit.
_SHARE_OF_WORKERS_MEMORY = 0.5


class _Recent(Generic[T]):
    """The values used last, as many as fit `room` bytes and `most` entries."""

    def __init__(self, room: float, most: int) -> None:
        self._room, self._most = room, most
        self._entries: dict[bytes, tuple[T, int]] = {}

    def get(self, key: bytes, size: int, make: Callable[[], T]) -> T:
        entry = self._entries.pop(key, None)
        while self._entries and (len(self._entries) >= self._most or self._size() + size > self._room):
            del self._entries[next(iter(self._entries))]
        self._entries[key] = entry or (make(), size)
        return self._entries[key][0]

    def _size(self) -> int:
        return sum(size for _, size in self._entries.values())


def whole_rows(x: Array) -> Array:
    """A real matrix whose chunks have known lengths, and hold every channel."""
    if x.ndim != 2 or x.dtype.kind not in "fiub":
        raise ValueError(
            f"expected real samples x channels, but got a Dask array of {x.dtype} with shape {x.shape}"
        )
    if np.isnan(x.shape).any():
        x = x.copy().compute_chunk_sizes()
    return x.rechunk({1: -1})


def _merged(lengths: Iterable[int], least: int) -> tuple[int, ...]:
    merged = [0]
    for length in lengths:
        if merged[-1] >= least:
            merged.append(0)
        merged[-1] += length
    return tuple(merged)


def _block_samples(block: Any) -> NDArray[Any]:
    refuse_masked(block)
    return np.asarray(block, native_type(block.dtype))


def _pack(index: int, size: int, dataset: bytes, options: dict[str, Any], block: Any) -> NDArray[np.uint8]:
    room = np.empty(size + _TILE_ALIGNMENT, np.uint8)
    tiles = room[-room.ctypes.data % _TILE_ALIGNMENT :][:size]
    _core.pack_block(index, _block_samples(block), tiles, dataset, options)
    return tiles


def _sum_samples(index: int, task: tuple[Any, ...], block: Any) -> Floats:
    return _core.run_block(index, _block_samples(block), None, *task)


def _sum_tiles(index: int, task: tuple[Any, ...], tiles: NDArray[np.uint8]) -> Floats:
    return _core.run_block(index, None, tiles, *task)


def _take(rows: NDArray[np.int64], block: Any) -> NDArray[Any]:
    refuse_masked(block)
    return np.asarray(block[rows])


def _task(function: Callable[..., Any], *arguments: Any, on: Delayed) -> Delayed:
    """Dask neither hashes nor searches the arguments of a partial function."""
    key = f"cubica{function.__name__}-{uuid4().hex}"
    return delayed(partial(function, *arguments), pure=False)(on, dask_key_name=key)


def _compute(tasks: list[Delayed]) -> list[NDArray[Any]]:
    return list(compute(*tasks, traverse=False, optimize_graph=False))


def _memory_limit(dask_worker: Any) -> int:
    return dask_worker.memory_manager.memory_limit or _core.available_memory()


def _client_of(x: Array) -> Any:
    """The `distributed.Client` that would compute `x`, or None."""
    owner = getattr(get_scheduler(collections=[x]), "__self__", None)
    return owner if hasattr(owner, "scheduler_info") else None


def _block_options(x: Array, threads: int | None) -> dict[str, Any]:
    """Dask runs a task on each core, so a task takes more threads only where cores would be idle."""
    idle = 1 if _client_of(x) else max(1, (os.cpu_count() or 1) // x.numblocks[0])
    return {"threads": idle if threads is None else threads}


class Blocks:
    """A Dask array as the C library's cluster. `memory` bounds what its blocks and tiles may keep."""

    def __init__(self, x: Array, threads: int | None, memory: int | None) -> None:
        self.dtype = native_type(x.dtype)
        self.shape = x.shape
        self._sample_bytes = self.dtype.itemsize * x.shape[1]
        least = min(_LEAST_BLOCK_BYTES // max(self._sample_bytes, 1), len(x) // _BLOCKS_WANTED)
        x = x.rechunk({0: _merged(x.chunks[0], max(least, _LEAST_BLOCK_SAMPLES))})
        client = _client_of(x)
        room: float = memory or _core.available_memory()
        if client and not memory:
            room = _SHARE_OF_WORKERS_MEMORY * sum(client.run(_memory_limit).values())
        # Workers can spill what they have no room for. Without them, such blocks are computed for each pass.
        if client or 2 * x.nbytes <= room:
            x = x.persist()
            room -= x.nbytes
        self.edges = np.cumsum((0, *x.chunks[0]))
        self._array = x  # workers keep its blocks only while it lives
        self._blocks = x.to_delayed().ravel()
        self._options = _block_options(x, threads)
        self._room = room
        self._tiles = _Recent[dict[int, Delayed]](room, most=2)  # all samples, and one subsample
        self._gathered = _Recent[NDArray[Any]](_GATHERED_BYTES, most=16)

    def __len__(self) -> int:
        return self.shape[0]

    def read(self, first: int, count: int) -> NDArray[Any]:
        return self._fetch(np.arange(first, first + count))

    def gather(self, listed: bytes) -> NDArray[Any]:
        samples = np.frombuffer(listed, np.int64)
        return self._gathered.get(listed, len(samples) * self._sample_bytes, partial(self._fetch, samples))

    def run(self, dataset: bytes, request: bytes, shares: list[tuple[int, int, int]]) -> list[Floats]:
        """The sums of each share: a block's number, the size of its tiles, and the number of its sums."""
        tiles = self._kept_tiles(dataset, {index: size for index, size, _ in shares})
        tasks = []
        for index, _, count in shares:
            function, held = (_sum_tiles, tiles[index]) if tiles else (_sum_samples, self._blocks[index])
            tasks.append(_task(function, index, (dataset, self._options, request, count), on=held))
        return _compute(tasks)

    def _kept_tiles(self, dataset: bytes, sizes: dict[int, int]) -> dict[int, Delayed]:
        if not 0 < sum(sizes.values()) <= self._room:
            return {}
        tiles = self._tiles.get(dataset, sum(sizes.values()), dict)
        missing = {
            index: _task(_pack, index, size, dataset, self._options, on=self._blocks[index])
            for index, size in sizes.items()
            if index not in tiles
        }
        if missing:
            tiles.update(zip(missing, persist(*missing.values(), optimize_graph=False), strict=True))
        return tiles

    def _fetch(self, samples: NDArray[np.int64]) -> NDArray[Any]:
        holders = np.searchsorted(self.edges, samples, side="right") - 1
        places = {index: np.flatnonzero(holders == index) for index in np.unique(holders)}
        tasks = [_task(_take, samples[at] - self.edges[i], on=self._blocks[i]) for i, at in places.items()]
        values = np.empty((len(samples), self.shape[1]), self.dtype)
        for at, rows in zip(places.values(), _compute(tasks), strict=True):
            values[at] = rows
        return values


def _apply(name: str, arguments: tuple[Any, ...], options: dict[str, Any], block: Any, origin: Any) -> Floats:
    return getattr(_core, name)(*arguments, _block_samples(block), options, origin.item())


def map_samples(name: str, arguments: tuple[Any, ...], x: Array, threads: int | None) -> Array:
    """Lazily call the library on each block. Its functions go by name, as they cannot be pickled."""
    function = partial(_apply, name, arguments, _block_options(x, threads))
    # An empty block shows the result's type and width, and raises now what is wrong with the arguments.
    empty = function(np.empty((0, x.shape[1]), x.dtype), np.int64(0))
    origins = from_array(np.cumsum((0, *x.chunks[0][:-1]))[:, None], chunks=1)
    return x.map_blocks(function, origins, chunks=(x.chunks[0], empty.shape[1]), meta=empty[:, :0])
