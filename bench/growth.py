"""How a fit's time and memory grow with samples and channels, for every instantaneous method.

Each fit runs in a process of its own, on one thread. A cell is its processor time, how far its resident
size rose above that with the input alone, and the median SIR.
"""

import argparse
import os
import re
import signal
import time
import warnings
from pathlib import Path

from inputs import Mixture, mixture

from cubica import ICA, _core

SHAPES = [(4, 50_000), (32, 50_000), (32, 500_000), (128, 50_000)]
WIDE_SHAPES = [(256, 300_000), (512, 300_000)]
SOURCES = {"cubica3": "skewed", "sobi": "filtered", "sons": "filtered", "spectral": "filtered"}


def kind_of_source(method: str) -> str:
    return SOURCES.get(method, "independent")


def status_megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure(method: str, data: Mixture) -> str:
    before, start = status_megabytes("VmRSS"), time.process_time()
    try:
        ica = ICA(method=method, threads=1).fit(data.x)
    except (ValueError, MemoryError):
        return "refused"
    seconds, growth = time.process_time() - start, status_megabytes("VmHWM") - before
    sir = f"{data.sir(ica.components_):.0f} dB{'' if ica.converged_ else ', unconverged'}"
    return f"{seconds:.3f} s, {growth:.0f} MiB, {sir}"


def measure_apart(method: str, data: Mixture, limit: float) -> str:
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            signal.setitimer(signal.ITIMER_PROF, limit)
            os.write(writing, measure(method, data).encode())
        finally:
            os._exit(0)
    os.close(writing)
    status = os.waitpid(child, 0)[1]
    with os.fdopen(reading) as pipe:
        return f"over {limit:g} s" if os.WTERMSIG(status) == signal.SIGPROF else pipe.read() or "failed"


def main() -> None:
    instantaneous = [name for name, convolutive in _core.method_table().items() if not convolutive]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=instantaneous)
    parser.add_argument("--limit", type=float, default=300, help="seconds after which a fit is given up")
    parser.add_argument("--wide", action="store_true", help="256 and 512 channels, which take minutes")
    arguments = parser.parse_args()
    shapes = WIDE_SHAPES if arguments.wide else SHAPES
    warnings.simplefilter("ignore")
    print("| method |", " | ".join(f"{channels} x {samples:,}" for channels, samples in shapes), "|")
    print("|---" * (1 + len(shapes)) + "|")
    cells: dict[str, list[str]] = {method: [] for method in arguments.methods}
    for shape in shapes:
        for method in sorted(cells, key=kind_of_source):  # only the last input is kept
            data = mixture(kind_of_source(method), *shape, 0)
            cells[method].append(measure_apart(method, data, arguments.limit))
    for method, row in cells.items():
        print(f"| {method} |", " | ".join(row), "|")


if __name__ == "__main__":
    main()
