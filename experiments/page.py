"""The page of results: its tables lie between named comments, and its figures in a folder beside it."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

PUBLISHED = Path(__file__).resolve().parent.parent / "docs" / "papers.md"

matplotlib.rcParams.update(
    {
        "svg.fonttype": "none",
        "svg.hashsalt": "cubica",  # the same figure gives the same file
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
    }
)


def panels(columns: int, rows: int = 1, height: float = 2.8, **sharing: bool) -> tuple[Figure, np.ndarray]:
    figure = Figure(figsize=(8, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **sharing)


class Page:
    def __init__(self, folder: Path | None) -> None:
        self.path = folder / PUBLISHED.name if folder else PUBLISHED
        self.figures = self.path.with_suffix("")
        self.figures.mkdir(parents=True, exist_ok=True)
        self.text = (self.path if self.path.exists() else PUBLISHED).read_text(encoding="utf-8")

    def table(self, name: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        lines = [header, ["---"] * len(header), *rows]
        table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
        print(f"{name}\n{table}", flush=True)
        place = re.search(f"<!-- {name} -->\n(.*?)<!-- end -->", self.text, re.DOTALL)
        if not place:
            raise ValueError(f"{self.path} has no place for the table {name}")
        self.text = f"{self.text[: place.start(1)]}\n{table}\n{self.text[place.end(1) :]}"
        draft = self.path.with_suffix(".tmp")
        draft.write_text(self.text, encoding="utf-8")
        draft.replace(self.path)

    def figure(self, name: str, figure: Figure) -> None:
        figure.savefig(self.figures / f"{name}.svg", dpi=100, metadata={"Date": None, "Creator": None})
