"""Runs the program named by CUBICA_BIN in a scratch folder."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
BINARY = Path(os.environ.get("CUBICA_BIN", ROOT / "build/cubica")).absolute()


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


@pytest.fixture(scope="session")
def build():
    """The program's build folder, and Meson's options there."""
    folder = BINARY.resolve().parents[1]
    listing = folder / "meson-info/intro-buildoptions.json"
    if not listing.exists():
        pytest.skip("CUBICA_BIN is not in a build folder")
    return folder, {option["name"]: option["value"] for option in json.loads(listing.read_text())}


@pytest.fixture(scope="session")
def unsanitized(build):
    if build[1]["b_sanitize"] not in ("none", []):
        pytest.skip("sanitizers need memory and libraries of their own")


@pytest.fixture(scope="session")
def prefix(build, unsanitized, tmp_path_factory):
    """Where `make install` has put everything."""
    folder, options = build
    scratch = tmp_path_factory.mktemp("prefix")
    try:
        subprocess.run(["make", "-C", ROOT, "install", f"BUILD={folder}", f"PREFIX={scratch}"], check=True)
    finally:
        subprocess.run(["meson", "configure", folder, "--prefix", options["prefix"]], check=True)
    return scratch


@pytest.fixture
def shell(cubica, prefix):
    """Runs a script as a user of the installation would, and returns what it prints."""
    libraries = next(prefix.rglob("libcubica.so")).parent
    environment = os.environ | {
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(libraries / "pkgconfig"),
        "LD_LIBRARY_PATH": str(libraries),
    }

    def run(script):
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script], env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{script}\n{done.stderr}"
        return done.stdout

    return run
