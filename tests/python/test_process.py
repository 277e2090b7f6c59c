"""Living in a Python process: imports, threads, forks, Ctrl-C and memory."""

import multiprocessing
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata, resources

import numpy as np
import pytest
from mixtures import distance, fit, varied
from threadpoolctl import threadpool_info, threadpool_limits

import cubica
from cubica._signals import Reader

# Minutes of work, unless something stops it.
ENDLESS = {"method": "cubica34", "schedule": "pairwise", "sweeps": 10_000}


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout


def test_importing_loads_nothing_heavy():
    assert (
        run_python("import sys, cubica; print({'numpy', 'sklearn', 'mne'} & set(sys.modules))") == "set()\n"
    )


def test_the_package_has_its_names_version_and_types():
    assert all(hasattr(cubica, name) for name in dir(cubica))
    assert cubica.__version__ == metadata.version("cubica")
    assert resources.files("cubica").joinpath("py.typed").is_file()


def fit_on_two_threads(x):
    return fit(x, "fastica", threads=2).components_


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_fit_after_its_parent_used_threads():
    x = varied(16, 50000).x
    expected = fit_on_two_threads(x)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(fit_on_two_threads, [x]).get(timeout=60), expected)


def test_fits_in_several_threads_agree():
    x = varied(16, 20000).x
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: cubica.ICA(method="fastica").fit(x).components_, range(8)))
    for result in results:
        np.testing.assert_array_equal(result, results[0])


def test_the_blas_thread_count_neither_matters_nor_changes():
    x = varied(150, 3000).x
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads, "blas"):
            before = threadpool_info()
            results.append(fit(x, "fastica", max_iter=3).components_)
            assert threadpool_info() == before
    np.testing.assert_array_equal(*results)


def test_another_thread_runs_during_a_fit_and_its_ctrl_c_stops_it():
    x = varied(32, 50000).x
    ica = cubica.ICA(**ENDLESS)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    # A shell starts its background jobs with this signal ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        ica.fit(x)
    signal.signal(signal.SIGINT, previous)


def test_progress_is_reported_and_its_exception_stops_the_fit():
    def stop_at_the_third(stage, iteration, fraction):
        if iteration == 3:
            raise LookupError(stage)

    with pytest.raises(LookupError, match="cubica34"):
        cubica.ICA(**ENDLESS).fit(varied().x, progress=stop_at_the_third)


def test_a_failure_while_reading_keeps_its_exception(monkeypatch):
    read = Reader.read

    def fail_late(self, first, count):
        if first + count > 90000:
            raise ZeroDivisionError
        return read(self, first, count)

    monkeypatch.setattr(Reader, "read", fail_late)
    with pytest.raises(ZeroDivisionError):
        fit(varied(8, 100000).x.astype(np.float16), "cubica34")


def test_calls_hold_no_reference_to_their_arguments():
    x, lags = varied().x, np.array([1.0, 2.0])
    before = sys.getrefcount(x), sys.getrefcount(lags)
    fit(x, "sobi", lags=lags).remove(x, 0)
    assert (sys.getrefcount(x), sys.getrefcount(lags)) == before


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("mode", ["r", "r+", "c"])
def test_a_mapped_file_gives_the_arrays_result_and_keeps_its_edits(tmp_path, mode, order):
    x = varied(8, 300000).x
    np.save(tmp_path / "x.npy", np.asarray(x, order=order))
    mapped = np.load(tmp_path / "x.npy", mmap_mode=mode)
    if mode != "r":
        mapped[:1000] = x[:1000] = x[1000:2000]
    ica = fit(mapped[5:, :6], "cubica34")
    assert distance(ica.components_, fit(x[5:, :6], "cubica34").components_) < 1e-6
    np.testing.assert_array_equal(mapped, x)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_mapped_file_is_never_resident_whole(tmp_path):
    data = varied(16, 100000)
    np.save(tmp_path / "x.npy", np.tile(data.x.astype(np.float32), (30, 1)))
    output = run_python(f"""
import numpy as np, cubica
def peak():
    return int(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]) * 1024
ica = cubica.ICA(method="cubica34", memory="32M")
x = np.load({str(tmp_path / "x.npy")!r}, mmap_mode="r")
before = peak()
ica.fit(x)
print((peak() - before) / x.nbytes, *ica.components_.flat)
""")
    share, *components = map(float, output.split())
    assert share < 0.4
    assert distance(np.reshape(components, (16, 16)), fit(data.x, "cubica34").components_) < 2e-3
