"""A fit of a Dask array is the local fit, on real worker processes and on Dask's threads."""

import os
import signal
import time

import numpy as np
import pytest
from mixtures import METHODS, fit, separable, varied, worst_sir

import cubica

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

# Edges off the tiles, on them, a chunk too short to stand alone, and an empty one.
CHUNKS = ((9001, 7383, 30, 0, 12000, 11586), -1)
SAMPLES = sum(CHUNKS[0])


@pytest.fixture(scope="module")
def cluster():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(
            **settings, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def client(cluster):
    cluster.wait_for_workers(2)
    with cluster.as_current():
        yield cluster


def assert_same_model(found, expected, tolerance=1e-6):
    gain = found.components_ @ expected.mixing_
    np.testing.assert_allclose(gain, np.eye(len(gain)), atol=tolerance)
    np.testing.assert_allclose(found.mean_, expected.mean_, atol=1e-9)
    np.testing.assert_allclose(found.predicted_sir_, expected.predicted_sir_, atol=0.05)
    for field in ("samples", "iterations", "chosen", "warnings", "notes"):
        assert found.model_.get(field) == expected.model_.get(field)


@pytest.mark.parametrize("method", METHODS)
def test_workers_give_the_local_model(client, method):
    x, _, mixing = separable(samples=SAMPLES)
    with distributed.get_task_stream(client) as stream:
        found = fit(da.from_array(x, CHUNKS), method)
    assert_same_model(found, fit(x, method))
    assert worst_sir(found.components_, mixing) > 20
    assert len({task["worker"] for task in stream.data if "cubica_sum" in str(task["key"])}) == 2


def test_a_worker_is_killed_during_the_fit(client):
    x = separable(samples=SAMPLES).x
    killed = []

    def kill_a_holder_of_tiles(stage, iteration, fraction):
        holders = [worker for worker, keys in client.has_what().items() if "cubica_pack" in str(keys)]
        if holders and not killed:
            killed.append(client.run(os.getpid, workers=holders[:1])[holders[0]])
            os.kill(killed[0], signal.SIGKILL)

    found = cubica.ICA(method="infomax").fit(da.from_array(x, CHUNKS), progress=kill_a_holder_of_tiles)
    assert killed
    assert_same_model(found, fit(x, "infomax"))


def test_a_fit_leaves_nothing_on_the_workers(client):
    fit(da.from_array(varied(samples=SAMPLES).x, CHUNKS), "infomax")
    deadline = time.monotonic() + 20
    while any(client.has_what().values()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not any(client.has_what().values())


def test_few_samples_travel(monkeypatch):
    from cubica._dask import Blocks

    fetch, counts = Blocks._fetch, []
    monkeypatch.setattr(Blocks, "_fetch", lambda self, at: counts.append(len(at)) or fetch(self, at))
    x = varied(samples=1_000_000).x
    assert_same_model(fit(da.from_array(x, (250_001, -1)), "infomax"), fit(x, "infomax"))
    assert 0 < sum(counts) < len(x) / 15


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("sobi", {"lags": [1, 2, 700, 5000]}),
        ("sobi", {"segments": [(10, 9000), (9003, 17000), (20000, SAMPLES)], "decimate": 3}),
        ("sons", {"exclude": [(8990, 9010), (16000, 16384)], "windows": 7}),
        ("spectral", {"exclude": [(100, 333)], "decimate": 2}),
        ("fastica", {"algorithm": "deflation", "n_components": 3}),
        ("picard", {"precision": "double"}),
        ("infomax", {"bootstrap": 3}),
    ],
)
def test_options_that_move_the_tiles(method, options):
    x = separable(samples=SAMPLES).x
    assert_same_model(fit(da.from_array(x, CHUNKS), method, **options), fit(x, method, **options))


def test_silence_and_wild_values_across_an_edge_are_left_out_alike():
    x = varied(samples=SAMPLES).x
    x[8000:10000] = 0
    x[16383:16385] = [900, -400, 50, 700]
    found, expected = fit(da.from_array(x, CHUNKS)), fit(x)
    assert_same_model(found, expected)
    assert len(expected.left_out_) == 2
    np.testing.assert_array_equal(found.left_out_, expected.left_out_)


@pytest.mark.parametrize("dtype", ["f4", "i2", ">f8", "f2"])
@pytest.mark.parametrize("chunks", [(100, 2), (-1, -1)])
def test_any_type_and_chunks(dtype, chunks):
    x = (varied(samples=12_000).x * 100).astype(dtype)
    lazy = da.from_array(x, chunks)
    found = fit(lazy, "adaptive")
    assert_same_model(found, fit(x, "adaptive"))
    np.testing.assert_array_equal(found.transform(lazy).compute(), found.transform(x), strict=True)


def test_unknown_chunk_lengths_and_no_room_to_keep_them():
    x = varied(samples=SAMPLES).x
    lazy = da.from_array(x, CHUNKS)
    found = fit(lazy[lazy[:, 0] < 5], "infomax", memory="1M")
    assert_same_model(found, fit(x[x[:, 0] < 5], "infomax"), 1e-3)


def test_transforms_are_lazy_and_equal(client):
    x = varied(samples=SAMPLES).x
    ica, lazy = fit(x, n_components=3), da.from_array(x, CHUNKS)
    sources = ica.transform(lazy)
    assert isinstance(sources, da.Array)
    assert (sources.shape, sources.dtype) == ((SAMPLES, 3), np.float64)
    np.testing.assert_array_equal(sources, ica.transform(x))
    np.testing.assert_array_equal(ica.inverse_transform(sources), ica.inverse_transform(ica.transform(x)))
    np.testing.assert_array_equal(ica.remove(lazy, [1]), ica.remove(x, [1]))
    assert not np.array_equal(fit(x, "jade", n_components=3).transform(lazy).compute(), sources.compute())


@pytest.mark.parametrize("sample", [5, 9000, 25_000])
def test_nan_is_named_by_its_place_in_the_whole(sample):
    x = varied(samples=SAMPLES).x
    ica = fit(x, "jade")
    x[[sample, 39_000], 2] = np.nan
    lazy = da.from_array(x, CHUNKS)
    with pytest.raises(ValueError, match=f"sample {sample} of channel 2 is NaN"):
        fit(lazy)
    with pytest.raises(ValueError, match=f"sample {sample} of channel 2 is NaN"):
        ica.transform(lazy[:26_000]).compute()


def test_a_worker_refuses_what_does_not_match(monkeypatch):
    from cubica import _core

    run_block, calls = _core.run_block, []
    monkeypatch.setattr(_core, "run_block", lambda *given: calls.append(given) or run_block(*given))
    fit(da.from_array(varied(samples=SAMPLES).x, CHUNKS), "jade")
    index, x, _, dataset, options, request, count = calls[0]
    for message, given in {
        "same version": (index, x, None, dataset.replace(b"cubica", b"cubicb"), options, request, count),
        "cut short": (index, x, None, dataset, options, request[:-1], count),
        "no block 99": (99, x, None, dataset, options, request, count),
        "was said to have": (index, x[1:], None, dataset, options, request, count),
        "tiles of block": (index, None, np.zeros(64, np.uint8), dataset, options, request, count),
        "sums in this pass": (index, x, None, dataset, options, request, count - 1),
    }.items():
        with pytest.raises(ValueError, match=message):
            run_block(*given)


def fail(block):
    raise OSError("the disk is gone")


def test_refusals_come_before_any_computing(client):
    broken = da.zeros((SAMPLES, 4), chunks=CHUNKS).map_blocks(fail, meta=np.empty((0, 0)))
    ica = fit(varied().x, "jade")
    for message, call in {
        "pairwise": lambda: fit(broken, "cubica34", schedule="pairwise"),
        "IVA needs": lambda: cubica.IVA(sample_rate=8000).fit(broken),
        "complex": lambda: fit(broken.astype(complex)),
        "samples x channels": lambda: fit(broken[:, 0]),
        "has 4 channels": lambda: ica.transform(broken[:, :3]),
        "no component 9": lambda: ica.remove(broken, 9),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(OSError, match="the disk is gone"):
        fit(broken)
