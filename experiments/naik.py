"""Naik (2012), sub- and super-Gaussian sources and mixing matrices: Tables 2 to 4, densities, and noise."""

from collections.abc import Iterable
from itertools import product

import numpy as np
from numpy.random import Generator
from page import Page, panels
from scipy import signal, stats
from sounds import Sounds, excerpt, standardised

from cubica import ICA, metrics

SECONDS = 10
SOURCES = 4
KINDS = ("equation 5", "sawtooth", "music", "Laplace", "speech")
METHODS = ("fastica", "jade", "sobi", "sons", "cubica34")
LAGS_MS = np.linspace(4, 200, 50)

TABLE_1 = {
    "Table 1, sub": np.array(
        [
            [-1.0000, -1.0000, 1.0000, -1.0000],
            [-0.5250, -3.4057, 0.1582, -2.6094],
            [-1.0000, -1.0000, 1.0000, 1.0000],
            [2.2949, -1.1210, 0.8096, -3.9043],
        ]
    ),
    "Table 1, super": np.array(
        [
            [0.0790, 0.0309, 0.0049, 0.0012],
            [0.0111, 0.0444, 0.1000, 0.1778],
            [0.0309, 0.2086, 0.0000, 0.0790],
            [0.3568, 0.2420, 0.1494, 0.0790],
        ]
    ),
}
MATRICES = (*TABLE_1, "Random, sub", "Random, super")

# His sub-Gaussian sources are music, and his super-Gaussian ones speech.
TABLE_2 = {"music": ("13", "15"), "speech": ("20", "26")}
TABLE_3_SOURCES = {"music": "-11.6 to -6.1", "speech": "4.1 to 12.4"}
TABLE_3_SEPARATED = {
    "music": ("5.4", "4.7", "3.5", "3.7"),
    "speech": ("10.7", "10.9", "10.0", "10.5"),
}  # means
TABLE_4 = {"music": ("20.9", "20.0", "12.8", "13.6"), "speech": ("26.3", "26.2", "20.7", "21.1")}


def equation_5(rng: Generator, shape: tuple[int, int]) -> np.ndarray:
    return rng.choice([-1, 1], shape) + rng.normal(size=shape)


def draw_sources(rng: Generator, sounds: Sounds, kind: str) -> np.ndarray:
    samples = SECONDS * sounds.rate
    if kind == "equation 5":
        rows = equation_5(rng, (SOURCES, samples))
    elif kind == "sawtooth":
        turns = np.outer(rng.uniform(100, 500, SOURCES), np.arange(samples) / sounds.rate)
        rows = signal.sawtooth(2 * np.pi * (turns + rng.random((SOURCES, 1))))
    elif kind == "music":
        flattest = sorted(sounds.clips["music"], key=stats.kurtosis)[:SOURCES]
        rows = [excerpt(rng, clip, samples) for clip in flattest]
    elif kind == "Laplace":
        rows = rng.laplace(size=(SOURCES, samples))
    else:
        rows = sounds.draw(rng, "speech", SOURCES, samples)
    return standardised(list(rows))


def draw_matrices(rng: Generator) -> list[np.ndarray]:
    return [*TABLE_1.values(), equation_5(rng, (SOURCES, SOURCES)), rng.laplace(size=(SOURCES, SOURCES))]


def fitted(x: np.ndarray, method: str, rate: int) -> ICA:
    lags = LAGS_MS if method in ("sobi", "sons") else None
    return ICA(SOURCES, method=method, sample_rate=rate, lags_ms=lags).fit(x)


def mean_sir(fit: ICA, mixing: np.ndarray) -> float:
    return float(np.mean(metrics.score_gain(fit.components_, mixing).sir))


def kurtoses(x: np.ndarray) -> np.ndarray:
    return metrics.describe(x).kurtosis


def beside(values: Iterable[float], paper: tuple[str, ...], digits: int) -> list[str]:
    """Ours, followed in brackets by the paper's as far as it has any."""
    return [f"{v:.{digits}f}" + (f" ({paper[i]})" if i < len(paper) else "") for i, v in enumerate(values)]


def crossing(page: Page, sounds: Sounds, rng: Generator, draws: int) -> None:
    """Tables 2 to 4."""
    by_matrix, by_method, shapes = [], [], []
    for kind in KINDS:
        sir, after = np.empty((2, draws, len(MATRICES), len(METHODS)))
        before, between = np.empty((draws, SOURCES)), np.empty((draws, len(MATRICES)))
        for draw in range(draws):
            sources = draw_sources(rng, sounds, kind)
            before[draw] = kurtoses(sources)
            for m, mixing in enumerate(draw_matrices(rng)):
                x = sources @ mixing.T
                between[draw, m] = kurtoses(x).mean()
                for k, method in enumerate(METHODS):
                    fit = fitted(x, method, sounds.rate)
                    sir[draw, m, k] = mean_sir(fit, mixing)
                    after[draw, m, k] = kurtoses(fit.transform(x)).mean()
        gaps = np.abs(sir[:, 0] - sir[:, 1])
        gap = f"{np.median(gaps):.3f} / {gaps.max():.3f}"
        by_matrix.append([kind, *beside(sir[..., :4].mean((0, 2)), TABLE_2.get(kind, ()), 2), gap])
        by_method.append([kind, *beside(sir.mean((0, 1)), TABLE_4.get(kind, ()), 1)])
        truth = beside(
            [before.mean(), between.mean()], (TABLE_3_SOURCES[kind],) if kind in TABLE_4 else (), 2
        )
        shapes.append([kind, *truth, *beside(after.mean((0, 1)), TABLE_3_SEPARATED.get(kind, ()), 2)])
    page.table("matrices", ["SIR, dB", *MATRICES, "Gap in Table 1"], by_matrix)
    page.table("kurtosis", ["Kurtosis", "Sources", "Mixtures", *METHODS], shapes)
    page.table("methods", ["SIR, dB", *METHODS], by_method)


def densities(page: Page, sounds: Sounds, rng: Generator, draws: int) -> None:
    """Figures 4 and 6 to 10: one source, one mixture, and that source as FastICA finds it."""
    figure, all_axes = panels(len(KINDS), height=2.3)
    for axes, kind in zip(all_axes, KINDS, strict=True):
        sources = draw_sources(rng, sounds, kind)
        x = sources @ TABLE_1["Table 1, sub"].T
        found = fitted(x, "fastica", sounds.rate).transform(x)
        alike = sources[:, 0] @ found
        best = np.abs(alike).argmax()
        shown = np.column_stack([sources[:, 0], x[:, 0], found[:, best] * np.sign(alike[best])])
        centres, (source, mixture, separated) = metrics.density(shown, bins=50, reach=4)
        axes.fill_between(centres, source, color="#c5d6ee", label="source")
        axes.plot(centres, mixture, color="#e58a5c", label="mixture")
        axes.plot(centres, separated, color="#2f62b8", label="separated")
        axes.plot(centres, stats.norm.pdf(centres), "k:", linewidth=0.8, label="Gaussian")
        axes.set(title=kind, yticks=[], ylim=(0, None))
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    page.figure("densities", figure)


def noise(page: Page, sounds: Sounds, rng: Generator, draws: int) -> None:
    """White noise of one power on every sensor, which the paper leaves as future work."""
    levels, kinds = (60, 40, 30, 20, 10, 0), tuple(TABLE_4)
    sir, si_sdr = np.zeros((2, len(kinds), len(TABLE_1), len(levels), len(METHODS)))
    for s, _ in product(range(len(kinds)), range(draws)):
        sources = draw_sources(rng, sounds, kinds[s])
        hiss = rng.normal(size=sources.shape)
        for (m, mixing), (n, level) in product(enumerate(TABLE_1.values()), enumerate(levels)):
            clean = sources @ mixing.T
            x = clean + hiss * clean.std() * 10 ** (-level / 20)
            for k, method in enumerate(METHODS):
                fit = fitted(x, method, sounds.rate)
                sir[s, m, n, k] += mean_sir(fit, mixing) / draws
                si_sdr[s, m, n, k] += metrics.match(sources, fit.transform(x)).si_sdr.mean() / draws

    figure, all_axes = panels(len(kinds) * len(TABLE_1), sharey=True)
    rows = []
    cases = product(enumerate(kinds), enumerate(TABLE_1))
    for axes, ((s, kind), (m, matrix)) in zip(all_axes, cases, strict=True):
        axes.plot(levels, sir[s, m], marker=".", label=METHODS)
        axes.set(title=f"{kind}; {matrix}", xlabel="SNR, dB")
        cells = zip(sir[s, m, :, 0], si_sdr[s, m, :, 0], strict=True)
        condition = f"{np.linalg.cond(TABLE_1[matrix]):.1f}"
        rows.append([kind, matrix, condition, *(f"{a:.1f} / {b:.1f}" for a, b in cells)])
    all_axes[0].set(ylabel="SIR, dB")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(METHODS))
    page.figure("noise", figure)
    page.table("noise", ["Sources", "Matrix", "Condition", *(f"{level} dB" for level in levels)], rows)
