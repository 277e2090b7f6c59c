"""Each page's Python examples run, one after another, in a process of their own."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# What a page may take for granted: a recording, samples x channels, under any of these names.
GIVEN = """
import numpy as np
import cubica
x = X = microphones = np.random.default_rng(0).laplace(size=(48_000, 2)) @ [[1, 0.5], [0.4, 1]]
"""


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


PAGES = [page for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")]) if examples(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_example_runs(page, tmp_path):
    # With -c, as in a notebook, worker processes have no script to import again.
    program = "\n".join([GIVEN, *examples(page)])
    run = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
