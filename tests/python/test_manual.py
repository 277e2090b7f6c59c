"""The manual's examples run, one after another."""

import re
from pathlib import Path

import pytest

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"


@pytest.mark.filterwarnings("ignore::cubica.CubicaWarning")
def test_every_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL):
        exec(example, names)
    assert names["cleaned"].shape == names["x"].shape
    assert names["fitted"].n_components_ == 4
