"""Each allocation of a command fails in turn. The command then does all its work, or says why not and leaves
nothing: no file, and no more memory than it keeps anyway."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

COMMANDS = [
    "convert x.csv -o out/y.edf --drop-missing",
    "convert x.edf -o out/y.vhdr",
    "convert x.vhdr -o out/y.csv",
    "convert x.edf x.edf -o out/y.bdf",
    "convert x.npy --rate 100 -o out/parts/ --format wav",
    "convert x.wav -o out/y.npy",
    "apply m.json x.csv --drop-missing --remove 1 -o out/y.csv",
    "apply m.json x.vhdr --remove 1 -o out/y.vhdr",
    "separate x.edf --method sobi --lags 1 -o out/y.npy --model out/m.json --eeglab out/e_",
    "clean x.edf --model m.json --remove 1 -o out/cleaned/",
    "mix x.npy --snr 20 -o out/y.npy",
    "info x.edf --json",
]


@pytest.fixture(scope="module")
def failing_malloc(tmp_path_factory):
    library = tmp_path_factory.mktemp("preload") / "failing_malloc.so"
    source = Path(__file__).with_name("failing_malloc.c")
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", library], check=True)
    return library


@pytest.fixture
def recordings(cubica):
    x = np.random.default_rng(0).uniform(-0.9, 0.9, (200, 2))
    rows = [f"{t / 100},{a:.3f},{'' if t == 100 else round(b, 3)}\n" for t, (a, b) in enumerate(x)]
    Path("x.csv").write_text("A title\ntime,Fz,Cz\n" + "".join(rows))
    for extension in ("edf", "vhdr", "npy", "wav"):
        cubica("convert", "x.csv", "--drop-missing", "-o", f"x.{extension}")
    cubica("separate", "x.edf", "--method", "cubica4", "--model", "m.json")


def run(cubica, words, library, failing):
    """The exit status, the message, the files made, and the allocations asked for and still held."""
    Path("out").mkdir()
    environment = os.environ | {"LD_PRELOAD": str(library), "FAILING_ALLOCATION": str(failing)}
    done = subprocess.run([cubica.path, *words], env=environment, capture_output=True, text=True)
    made = {path: path.is_file() and path.read_bytes() for path in Path("out").rglob("*")}
    shutil.rmtree("out")
    assert done.returncode in (0, 1), f"allocation {failing}: {done.stderr}"
    *message, asked, held = done.stderr.split()
    return done.returncode, " ".join(message), made, int(asked), int(held)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_allocation_may_fail(cubica, unsanitized, recordings, failing_malloc, command):
    status, _, expected, allocations, usually_held = run(cubica, command.split(), failing_malloc, -1)
    assert status == 0
    wrong, refusals = [], 0
    for failing in range(allocations):
        status, message, made, _, held = run(cubica, command.split(), failing_malloc, failing)
        refusals += status
        finished = command.startswith("clean") and made == expected  # a batch keeps each file that is done
        right = "memory" in message and (finished or not made) if status else made == expected
        if not right or held > usually_held:
            wrong.append(f"allocation {failing}: {message}; {len(made)} files, {held - usually_held} blocks")
    assert not wrong, "\n".join(wrong)
    assert refusals > 20
