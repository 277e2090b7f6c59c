"""A stand-in for python-picard's function. The same seed gives the same components."""

import warnings
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from . import _dropin
from ._signals import Floats
from ._validation import as_matrix
from ._warnings import ConvergenceWarning

# python-picard's densities: FastICA's name for the same score, and alpha.
_DENSITIES = {"tanh": ("logcosh", None), "exp": ("exp", 0.1), "cube": ("cube", None)}


class Density(Protocol):
    def log_lik(self, Y: Floats) -> Floats:
        """Minus the log of the density, at each entry."""

    def score_and_der(self, Y: Floats) -> tuple[Floats, Floats]:
        """The first two derivatives of `log_lik`."""


def _check_derivatives(density: Density) -> None:
    y, step = np.linspace(-2.1, 2.3, 10), 1e-5
    below, above = ([density.log_lik(at), density.score_and_der(at)[0]] for at in (y - step, y + step))
    claims = zip(("score", "score derivative"), density.score_and_der(y), below, above, strict=True)
    for name, claimed, low, high in claims:
        if not np.allclose(claimed, (high - low) / (2 * step), rtol=1e-5, atol=1e-6):
            raise ValueError(f"Wrong {name}: it differs from the finite differences of the density")


def _score_options(fun: str | Density, check: bool) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options that give FastICA, and then Picard, the density's score."""
    if isinstance(fun, str):
        if fun not in _DENSITIES:
            raise ValueError(f"fun must be 'tanh', 'exp', 'cube' or a density object, not {fun!r}")
        nonlinearity, alpha = _DENSITIES[fun]
        return {"nonlinearity": nonlinearity, "alpha": alpha}, {"density": fun, "alpha": alpha}
    if check:
        _check_derivatives(fun)
    options = {"score": _dropin.score_callback(fun.score_and_der, fun.log_lik)}
    return options, options


class _IterationPrinter:
    def __init__(self) -> None:
        self._printed = 0

    def __call__(self, stage: str, iteration: int, fraction: float) -> None:
        if iteration > self._printed:
            self._printed = iteration
            print(f"iteration {iteration}")


def picard(
    X: ArrayLike,
    fun: str | Density = "tanh",
    n_components: int | None = None,
    ortho: bool = True,
    extended: bool | None = None,
    whiten: bool = True,
    return_X_mean: bool = False,
    return_n_iter: bool = False,
    centering: bool = True,
    max_iter: int = 500,
    tol: float = 1e-7,
    m: int = 7,
    ls_tries: int = 10,
    lambda_min: float = 0.01,
    check_fun: bool = True,
    w_init: ArrayLike | None = None,
    fastica_it: int | None = None,
    random_state: int | np.random.RandomState | None = None,
    verbose: bool = False,
) -> tuple[Any, ...]:
    """`picard.picard` on cubica's engine, with the same parameters. X is **channels x samples**.

    Returns the whitening matrix K (None without whitening), the unmixing matrix W and the sources
    ``W @ K @ (X - mean)``; then, if asked for, the mean and the number of iterations.
    """
    x = as_matrix(X).T
    fastica_score, picard_score = _score_options(fun, check_fun)
    whitening = _whitening(x, n_components, whiten, centering)
    white = whitening.apply(x) if whitening else x
    start = _dropin.starting_matrix(w_init, white.shape[1], random_state)
    if w_init is None or fastica_it is not None:
        start = _dropin.nearest_rotation(start)
    if fastica_it:
        steps = {"max_iterations": fastica_it, "tolerance": _dropin.UNREACHABLE_TOLERANCE}
        options = {"method": "fastica", "centre": centering} | steps | fastica_score
        start = _dropin.solve(white, start, options).rotation

    options = {
        "method": "picard",
        "orthogonal": bool(ortho),
        "extended": bool(ortho if extended is None else extended),
        "centre": centering,
        "max_iterations": max_iter,
        "tolerance": tol or _dropin.UNREACHABLE_TOLERANCE,
        "history": m,
        "line_searches": ls_tries,
        "curvature_floor": lambda_min,
        "progress": _IterationPrinter() if verbose else None,
    }
    solution = _dropin.solve(white, start, options | picard_score)
    if not solution.converged:
        warnings.warn(
            f"Picard did not converge to the requested tolerance, {tol:.4g}. "
            "Consider increasing the number of iterations or the tolerance.",
            ConvergenceWarning,
            stacklevel=2,
        )

    mean, rotation = (whitening or solution).mean, solution.rotation
    dtype = _dropin.result_type(x) if whitening else np.float64
    sources = _dropin.unmix(white, rotation, solution.mean)
    return (
        whitening.matrix.astype(dtype) if whitening else None,
        rotation.astype(dtype),
        sources.T.astype(dtype, copy=False),
        *([mean.astype(dtype)] if return_X_mean else []),
        # python-picard counts from 0.
        *([solution.iterations - 1] if return_n_iter else []),
    )


def _whitening(x: Floats, n_components: int | None, whiten: bool, centre: bool) -> _dropin.Whitening | None:
    if not whiten:
        if n_components is not None:
            warnings.warn("Whiten is set to false, ignoring parameter n_components", stacklevel=3)
        return None
    most = min(x.shape)
    if n_components is not None and not 1 <= n_components <= most:
        raise ValueError(f"n_components must be from 1 to {most}, not {n_components}")
    whitening = _dropin.whiten(x, n_components or most, centre)
    axes = whitening.axes
    return whitening.signed_by(axes[np.arange(len(axes)), np.abs(axes).argmax(1)])
