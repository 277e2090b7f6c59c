"""Sample numbers and counts above 2^31, from a reader that makes its samples up."""

import numpy as np
import pytest
from mixtures import worst_sir

from cubica import _core

EDGE, PERIOD = 1 << 31, 1 << 18
MIXING = np.array([[2, 1], [1, -3]])


class Endless:
    """One period again and again. From EDGE on, the first channel is higher by 1."""

    def __init__(self):
        period = np.random.default_rng(0).integers(-20, 21, (PERIOD, 2)) @ MIXING.T
        self.mean = period.mean(0)
        self._twice = np.tile(period.astype(np.int8), (2, 1))

    def __len__(self):
        return EDGE + 4 * PERIOD

    def read(self, first, count):
        block = self._twice[first % PERIOD :][:count]
        if first + count > EDGE:
            block = block.copy()
            block[max(EDGE - first, 0) :, 0] += 1
        return block


def test_a_span_across_the_edge():
    x = Endless()
    model = _core.fit(x, {"method": "adaptive", "exclude": np.array([[0, EDGE - PERIOD]])})
    assert model["samples"] == 5 * PERIOD
    np.testing.assert_allclose(model["mean"], x.mean + np.array([0.8, 0]), atol=1e-9)


@pytest.mark.slow
def test_every_sample_counts():
    x = Endless()
    model = _core.fit(x, {"method": "cubica4", "memory": 64 << 20})
    assert model["samples"] == len(x)
    np.testing.assert_allclose(model["mean"], x.mean + np.array([4 * PERIOD / len(x), 0]), atol=1e-9)
    assert worst_sir(model["unmixing"], MIXING) > 40
