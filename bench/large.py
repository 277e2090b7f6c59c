"""Fits a long float32 recording in memory, from its file, and on two Dask workers.

python bench/large.py write big.npy
python bench/large.py memory big.npy     (or: mapped, dask, pass, round-trip)
"""

import argparse
import time
import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
import psutil

from cubica import ICA, _core, metrics

CHANNELS, SAMPLES, BLOCK = 64, 1 << 23, 1 << 19
MIXING = np.random.default_rng(0).normal(size=(CHANNELS, CHANNELS))


def write(path: str) -> None:
    """Half of the sources are Laplacian, and half uniform."""
    x = np.lib.format.open_memmap(path, "w+", np.float32, (SAMPLES, CHANNELS))
    rng, shape = np.random.default_rng(1), (BLOCK, CHANNELS // 2)
    for first in range(0, SAMPLES, BLOCK):
        sources = np.hstack([rng.laplace(0, 0.5**0.5, shape), rng.uniform(-(3**0.5), 3**0.5, shape)])
        x[first : first + BLOCK] = sources @ MIXING.T


def processor_seconds() -> float:
    """Of this process and its workers."""
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(process.cpu_times().user + process.cpu_times().system for process in processes)


def time_fit(x: object) -> None:
    start, used = time.perf_counter(), processor_seconds()
    ica = ICA().fit(x)
    print(f"{time.perf_counter() - start:.1f} s, {processor_seconds() - used:.1f} s of processor time")
    print(f"{ica.n_iter_} steps, unmixing error {metrics.unmixing_error(ica.components_, MIXING):.2g}")


def read_block(path: str, length: int, block_id: tuple[int, int]) -> np.ndarray:
    return np.array(np.load(path, mmap_mode="r")[block_id[0] * length :][:length])


def time_round_trip(x: object) -> None:
    """A rank is one pass, once the blocks are in place; these blocks are so short that it is all waiting."""
    from cubica._dask import Blocks

    blocks, times = Blocks(x, None, None), []
    for _ in range(20):
        start = time.perf_counter()
        _core.rank(blocks, {})
        times.append(time.perf_counter() - start)
    print(f"{1e3 * np.median(times):.0f} ms for a pass over {len(blocks.edges) - 1} blocks")


def time_pass(path: str) -> None:
    block = read_block(path, BLOCK, (0, 0))
    best = min(timeit.repeat(partial(_core.rank, block, {"threads": 1}), timer=time.process_time, number=1))
    print(f"{1e3 * best:.0f} ms of processor time for a pass over {block.nbytes >> 20} MiB")


def on_workers(path: str, length: int, action: Callable[[object], None]) -> None:
    import dask.array as da
    from distributed import Client, wait

    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"):
        chunks = ((length,) * (SAMPLES // BLOCK), (CHANNELS,))
        x = da.map_blocks(partial(read_block, path, length), chunks=chunks, meta=np.empty((0, 0), "f4"))
        x = x.persist()
        wait(x)
        action(x)


ACTIONS = {
    "write": write,
    "memory": lambda path: time_fit(np.load(path)),
    "mapped": lambda path: time_fit(np.load(path, mmap_mode="r")),
    "dask": lambda path: on_workers(path, BLOCK, time_fit),
    "pass": time_pass,
    "round-trip": lambda path: on_workers(path, 4096, time_round_trip),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=ACTIONS)
    parser.add_argument("path")
    arguments = parser.parse_args()
    ACTIONS[arguments.action](arguments.path)
