"""The user's recordings, as sources."""

from pathlib import Path

import numpy as np
import soundfile

FEWEST = {"speech": 5, "music": 4}


def standardised(rows: list[np.ndarray]) -> np.ndarray:
    """Samples x sources, each with zero mean and unit variance."""
    sources = np.array(rows).T
    return (sources - sources.mean(0)) / sources.std(0)


class Sounds:
    """The first channel of each file that is at least `seconds` and `samples` long."""

    def __init__(self, folder: Path, seconds: float, samples: int) -> None:
        self.clips: dict[str, list[np.ndarray]] = {kind: [] for kind in FEWEST}
        rates = set()
        for kind, fewest in FEWEST.items():
            for path in sorted((folder / kind).glob("*")):
                if path.suffix[1:].upper() in soundfile.available_formats():
                    clip, rate = soundfile.read(path, always_2d=True)
                    if len(clip) >= max(seconds * rate, samples):
                        self.clips[kind].append(clip[:, 0])
                        rates.add(rate)
            if len(self.clips[kind]) < fewest:
                raise ValueError(f"{folder / kind} needs {fewest} sound files of {seconds} s or more")
        if len(rates) > 1:
            raise ValueError(f"the sounds must share one sample rate, but have {sorted(rates)} Hz")
        self.rate: int = rates.pop()

    def draw(self, rng: np.random.Generator, kind: str, count: int, samples: int) -> list[np.ndarray]:
        """Excerpts from different files."""
        chosen = rng.choice(len(self.clips[kind]), count, replace=False)
        return [excerpt(rng, self.clips[kind][index], samples) for index in chosen]


def excerpt(rng: np.random.Generator, clip: np.ndarray, samples: int) -> np.ndarray:
    start = rng.integers(len(clip) - samples + 1)
    return clip[start : start + samples]
