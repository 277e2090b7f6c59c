"""The examples in README.md and docs/ run against an installation.

A page's `sh` and `c` blocks run in order in one scratch folder. Commands that belong in the checkout, such as
`make`, go in a `bash` block, which is not run. A `c` block is a whole program; it is saved as example.c. Each
WAV, EDF, BDF, CSV or NPY file that a page names, without a folder, is generated beforehand.
"""

import re
from pathlib import Path

import pytest
from scipy.io import wavfile
from simulated import Head, room_responses, voices

ROOT = Path(__file__).parents[2]


def examples(page):
    return re.findall(r"^```(sh|c)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


BUILD_AND_RUN = "cc -Wall -Werror example.c $(pkg-config --cflags --libs cubica-io) -lm -o example; ./example"
PAGES = [page for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")]) if examples(page)]


def provide(cubica, name, seed):
    """Sound is two voices mixed, but voice*.wav is one, and response*.wav is a room's."""
    if not name.endswith(".wav"):
        head = Head(seconds=30, seed=seed)
        head.save(".eeg.edf", head.with_artifacts("blink"))
        cubica("convert", ".eeg.edf", "-o", name)
        return
    if name.startswith("response"):
        sound = room_responses()[seed % 2]
    else:
        sound = voices(seed=seed) @ ([1, 0] if name.startswith("voice") else [[1, 0.5], [0.4, 1]])
    wavfile.write(name, 16000, sound.astype("float32"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_example_runs(cubica, shell, page):
    text = "".join(example for _, example in examples(page))
    for seed, name in enumerate(
        sorted(set(re.findall(r"""(?<=[\s"'])[\w-]+\.(?:wav|edf|bdf|csv|npy)\b""", text)))
    ):
        provide(cubica, name, seed)
    shell('mkdir build && ln -s "$(command -v cubica)" build/')
    for language, example in examples(page):
        if language == "c":
            Path("example.c").write_text(example)
        shell(BUILD_AND_RUN if language == "c" else example)
