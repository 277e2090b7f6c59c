"""The package installs, in each way that users get it, and runs away from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "-q"]
# Unoptimised, to be quick; and from what is installed, to need no network.
HERE = ["--no-build-isolation", "--no-deps", "--no-index", "--no-cache-dir", "-Csetup-args=-Dbuildtype=plain"]

USE = """
import sys
sys.modules["dask"] = sys.modules["mne"] = None  # the extras must not be needed
import numpy as np, cubica
mixing = np.array([[1, 0.5], [0.4, 1]])
ica = cubica.ICA().fit(np.random.default_rng(0).laplace(size=(5000, 2)) @ mixing.T)
assert min(cubica.metrics.score_gain(ica.components_, mixing).sir) > 25
print(cubica.__file__)
"""


def run(*command, cwd, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path} | variables
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="an sdist is made from a Git checkout")
def test_a_wheel_from_the_sdist_and_a_git_url_install_and_run(tmp_path):
    pytest.importorskip("mesonpy")
    run("git", "clone", "-q", ROOT, "clone", cwd=tmp_path)
    run(sys.executable, "-c", "import mesonpy; mesonpy.build_sdist('..')", cwd=tmp_path / "clone")
    run(*PIP, "wheel", *HERE, *tmp_path.glob("cubica-*.tar.gz"), cwd=tmp_path)
    (wheel,) = tmp_path.glob("cubica-*-abi3-*.whl")
    for name, source in {"wheel": wheel, "git": f"git+{(tmp_path / 'clone').as_uri()}"}.items():
        target = tmp_path / name
        run(*PIP, "install", *HERE, "--target", target, source, cwd=tmp_path)
        used = run(sys.executable, "-c", USE, cwd=tmp_path, PYTHONPATH=str(target))
        assert Path(used.strip()).is_relative_to(target)
        assert {"py.typed", "_core.pyi"} <= {path.name for path in (target / "cubica").iterdir()}
