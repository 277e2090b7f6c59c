"""Runs the program named by CUBICA_BIN in a scratch folder."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

BINARY = Path(os.environ.get("CUBICA_BIN", Path(__file__).parents[2] / "build/cubica")).absolute()


class Program:
    path = str(BINARY)

    def __call__(self, *words, status=0, **options):
        done = subprocess.run(
            [self.path, *map(str, words)], capture_output=True, text=True, errors="replace", **options
        )
        assert done.returncode == status, done.stderr
        return done

    def json(self, *words):
        return json.loads(self(*words, "--json").stdout)

    def refusal(self, *words, status=1, **options):
        """The message of a run that must fail and leave nothing behind."""
        before = sorted(Path().rglob("*"))
        message = self(*words, status=status, **options).stderr
        assert sorted(Path().rglob("*")) == before
        return message

    def values(self, *words):
        self("convert", *words, "-o", "values.npy")
        return np.load("values.npy")


@pytest.fixture
def cubica(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Program()


@pytest.fixture
def real_data():
    if "CUBICA_DATA" not in os.environ:
        pytest.skip("CUBICA_DATA is not set")
    return Path(os.environ["CUBICA_DATA"])


@pytest.fixture
def sources():
    random = np.random.default_rng(1)
    return np.column_stack(
        [random.laplace(size=6000), random.uniform(-2, 2, 6000), random.exponential(size=6000)]
    )


@pytest.fixture
def mixture(cubica, sources):
    """Also saved as x.npy."""
    x = sources @ np.array([[1, 0.5, 0.2], [0.3, 1, -0.6], [-0.4, 0.4, 1]]).T
    np.save("x.npy", x)
    return x
