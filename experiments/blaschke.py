"""Blaschke and Wiskott (2004), CuBICA: Table I and Figures 1 to 3."""

import time
from typing import Any

import numpy as np
from numpy.random import Generator
from page import Page, panels
from scipy import stats
from sounds import Sounds, standardised

from cubica import ICA, metrics

LENGTH = 44218
SETS = ("i", "ii", "iii", "iv", "v")
SET_NAMES = [f"({name})" for name in SETS]
NONLINEARITIES = ("logcosh", "exp", "cube", "skew")

# Table I: each method's unmixing errors, then its seconds in Matlab on a Pentium 4.
PAPER = {
    "cubica34": ((0.017, 0.039, 0.041, 0.038, 0.039), (1.5, 1.4, 2.8, 10.1, 230.3)),
    "cubica34a": ((0.018, 0.040, 0.042, 0.038, 0.038), (1.4, 1.4, 2.7, 9.8, 227.6)),
    "cubica4": ((0.016, 0.31, 0.11, 0.035, 0.039), (1.4, 1.4, 2.7, 10.0, 222.8)),
    "cubica4a": ((0.017, 0.32, 0.12, 0.036, 0.038), (1.4, 1.4, 2.6, 9.8, 218.8)),
    "comon": ((0.017, 0.25, 0.14, 0.049, 0.061), (2.4, 2.3, 4.3, 14.1, 300.2)),
    "jade": ((0.016, 0.30, 0.11, 0.035, 0.10), (0.7, 0.7, 1.1, 5.4, 404.6)),
    "infomax": ((0.018, 0.47, 0.17, 0.043, 0.035), (48.1, 49.3, 57.8, 112.1, 512.3)),
    "fastica": ((0.016, 0.040, 0.11, 0.042, 0.037), (1.7, 0.5, 0.5, 6.2, 16.8)),
}
# Not in the paper: what a user of this library gets.
EXTRA = {"cubica34, default schedule": {"method": "cubica34"}, "auto": {"method": "auto"}}


def skew_normal(rng: Generator, *shapes: float) -> list[np.ndarray]:
    return [stats.skewnorm.rvs(shape, size=LENGTH, random_state=rng) for shape in shapes]


def draw_set(rng: Generator, sounds: Sounds, name: str) -> np.ndarray:
    """The sources of Table I's caption. It gives no shape parameters, so these are ours."""
    if name == "v":
        ten = (10, LENGTH)
        kinds = rng.beta(2, 2, ten), rng.standard_cauchy(ten), rng.laplace(size=ten), rng.standard_t(5, ten)
        return standardised(list(np.concatenate(kinds)))
    rows = [rng.normal(size=LENGTH)]
    if name == "i":
        rows += sounds.draw(rng, "speech", 5, LENGTH)
    elif name == "ii":
        rows += skew_normal(rng, 1.5, -2, 2.5, -3, 4)
    elif name == "iii":
        rows += sounds.draw(rng, "music", 3, LENGTH) + skew_normal(rng, 1.5, -2, 3)
    else:
        rows += sounds.draw(rng, "speech", 3, LENGTH) + sounds.draw(rng, "music", 3, LENGTH)
        rows += [*rng.laplace(size=(3, LENGTH)), *skew_normal(rng, 3), np.sin(0.05 * np.arange(LENGTH))]
    return standardised(rows)


def mixed(rng: Generator, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mixing = rng.uniform(-1, 1, (sources.shape[1],) * 2)
    return sources @ mixing.T, mixing


def as_in_paper(method: str, channels: int) -> dict[str, Any]:
    if method.startswith("cubica") or method == "comon":
        return {"method": method, "schedule": "pairwise", "sweeps": round(1 + channels**0.5)}
    return {"method": method}


def error_of(x: np.ndarray, mixing: np.ndarray, options: dict[str, Any]) -> float:
    return metrics.unmixing_error(ICA(x.shape[1], **options).fit(x).components_, mixing)


def entrants(x: np.ndarray, mixing: np.ndarray) -> dict[str, dict[str, Any]]:
    """Each row's options. As in the paper, FastICA gets the nonlinearity that errs least on x."""
    options = {method: as_in_paper(method, x.shape[1]) for method in PAPER}
    candidates = [{"method": "fastica", "nonlinearity": name} for name in NONLINEARITIES]
    options["fastica"] = min(candidates, key=lambda candidate: error_of(x, mixing, candidate))
    return options | EXTRA


def errors(page: Page, sounds: Sounds, rng: Generator, draws: int) -> None:
    rows = {label: [label] for label in (*PAPER, *EXTRA)}
    for column, name in enumerate(SETS):
        training, *trials = (mixed(rng, draw_set(rng, sounds, name)) for _ in range(draws + 1))
        for label, options in entrants(*training).items():
            mean = np.mean([error_of(x, mixing, options) for x, mixing in trials])
            paper = f" ({PAPER[label][0][column]:.3f})" if label in PAPER else ""
            rows[label].append(f"{mean:.3f}{paper} {options.get('nonlinearity', '')}".strip())
    page.table("errors", ["E", *SET_NAMES], rows.values())


def times(page: Page, sounds: Sounds, rng: Generator, draws: int) -> None:
    rows = {label: [label] for label in (*PAPER, *EXTRA)}
    for column, name in enumerate(SETS):
        x, mixing = mixed(rng, draw_set(rng, sounds, name))
        for label, options in entrants(x, mixing).items():
            seconds = []
            for _ in range(draws):
                start = time.perf_counter()
                ICA(**options).fit(x)
                seconds.append(time.perf_counter() - start)
            paper = f" ({PAPER[label][1][column]} s)" if label in PAPER else ""
            rows[label].append(f"{1e3 * min(seconds):.1f}{paper}")
    page.table("times", ["ms", *SET_NAMES], rows.values())


def skewness(page: Page, sounds: Sounds, rng: Generator, draws: int) -> None:
    """Set (ii) again, for the shape parameter that the paper does not give."""
    rows = []
    methods = ("cubica34", "cubica4", "jade")
    for shape in (1, 1.5, 2, 3, 5, 10):
        trials = [mixed(rng, standardised(skew_normal(rng, 0, *[shape] * 5))) for _ in range(draws)]
        means = [
            np.mean([error_of(*trial, as_in_paper(method, 6)) for trial in trials]) for method in methods
        ]
        moments = stats.skewnorm.stats(shape, moments="sk")
        rows.append([f"{shape}", *(f"{m:.2f}" for m in moments), *(f"{mean:.3f}" for mean in means)])
    page.table("skewness", ["Shape", "Skewness", "Kurtosis", *(f"E, {method}" for method in methods)], rows)


def traced(x: np.ndarray, method: str) -> ICA:
    return ICA(**as_in_paper(method, x.shape[1]), trace=True).fit(x)


def error_after_each_rotation(fit: ICA, mixing: np.ndarray) -> list[float]:
    unmixing, found = fit.trace_start_.copy(), []
    for first, second, angle, _, _ in fit.trace_:
        pair, cosine, sine = [int(first), int(second)], np.cos(angle), np.sin(angle)
        unmixing[pair] = np.array([[cosine, sine], [-sine, cosine]]) @ unmixing[pair]
        found.append(metrics.unmixing_error(unmixing, mixing))
    return found


def rotations(page: Page, sounds: Sounds, rng: Generator, draws: int) -> None:
    """Figures 1 and 2."""
    figure, (*scatters, course) = panels(3)
    mixtures = {name: mixed(rng, draw_set(rng, sounds, name)) for name in ("v", "ii")}
    rows = []
    for axes, name, method in zip(scatters, mixtures, ("cubica4", "cubica34"), strict=True):
        a4, a8 = traced(mixtures[name][0], method).trace_[:, 3:].T
        ends = np.array([a4.min(), a4.max()])
        axes.loglog(a4, a8, ".", markersize=2 if len(a4) > 1000 else 5, rasterized=True)
        axes.loglog(ends, 0.1 * ends, "k", linewidth=0.8, label="A8 = 0.1 A4")
        axes.set(xlabel="A4", ylabel="A8", title=f"Set ({name}), {method}")
        axes.minorticks_off()
        axes.legend()
        shares = (f"{100 * np.mean(a8 > limit * a4):.1f}%" for limit in (0.1, 0.25))
        rows.append([f"({name}), {method}", f"{len(a4)}", f"{np.median(a8 / a4):.3f}", *shares])
    page.table("amplitudes", ["Set", "Rotations", "Median A8 / A4", "Above 0.1", "Above 0.25"], rows)

    x, mixing = mixtures["v"]
    fit = traced(x, "cubica34")
    found = np.array(error_after_each_rotation(fit, mixing))
    course.plot(np.arange(1, len(found) + 1) * fit.sweeps / len(found), found)
    course.set(xlabel="Sweeps", ylabel="E", title="Set (v), cubica34", ylim=(0, None))
    page.figure("rotations", figure)
    by_sweep = found.reshape(fit.sweeps, -1)[:, -1]
    page.table(
        "sweeps", ["Sweep", *map(str, range(1, fit.sweeps + 1))], [["E", *(f"{e:.3f}" for e in by_sweep)]]
    )


def lengths(page: Page, sounds: Sounds, rng: Generator, draws: int) -> None:
    """Figure 3. It starts at 80 samples: the paper's 40, once centred, span only 39 dimensions."""
    sources = draw_set(rng, sounds, "v")
    sizes = [80 << step for step in range(9)]
    figure, (means, spreads) = panels(2)
    rows = []
    for method in ("cubica34", "cubica4", "jade", "infomax", "fastica"):
        options = as_in_paper(method, sources.shape[1])
        mean, spread = [], []
        for size in sizes:
            pieces = [standardised(list(sources[i * size : (i + 1) * size].T)) for i in range(2)]
            found = np.array(
                [[error_of(*mixed(rng, s), options) for _ in range(max(draws // 5, 2))] for s in pieces]
            )
            mean.append(found.mean())
            spread.append(np.sqrt(found.var(1, ddof=1).mean()))
        means.loglog(sizes, mean, marker=".", label=method)
        spreads.semilogx(sizes, spread, marker=".")
        rows.append([method, *(f"{e:.3f}" for e in mean[::2]), f"{max(spread):.3f}"])
    means.set(xlabel="Samples", ylabel="Mean E")
    spreads.set(xlabel="Samples", ylabel="Deviation of E over mixing matrices")
    means.legend()
    page.figure("lengths", figure)
    page.table("lengths", ["E", *(f"T = {size}" for size in sizes[::2]), "Greatest deviation"], rows)
