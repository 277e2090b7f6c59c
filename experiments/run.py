"""Repeat the experiments of both papers, and put their tables and figures into docs/papers.md.

Needs the cubica package, matplotlib and soundfile.
"""

import argparse
import warnings
from pathlib import Path

import blaschke
import naik
import numpy as np
from page import Page
from sounds import Sounds

import cubica

PARTS = {
    "errors": blaschke.errors,
    "times": blaschke.times,
    "skewness": blaschke.skewness,
    "rotations": blaschke.rotations,
    "lengths": blaschke.lengths,
    "crossing": naik.crossing,
    "densities": naik.densities,
    "noise": naik.noise,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sounds", type=Path, help="a folder that holds speech/ and music/")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the parts to run")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--draws", type=int, default=10, help="fresh sources and matrices for each number")
    parser.add_argument("--out", type=Path, help="a folder for the page and figures; default: docs/")
    arguments = parser.parse_args()
    if arguments.draws < 1 or arguments.seed < 0:
        parser.error("--draws must be positive, and --seed not negative")
    try:
        sounds = Sounds(arguments.sounds, seconds=naik.SECONDS, samples=blaschke.LENGTH)
    except ValueError as error:
        parser.exit(1, f"{error}\n")

    page = Page(arguments.out)
    # Methods that cannot separate a set are part of the experiments.
    warnings.simplefilter("ignore", cubica.CubicaWarning)
    for name in arguments.only:
        PARTS[name](page, sounds, np.random.default_rng(arguments.seed), arguments.draws)


if __name__ == "__main__":
    main()
