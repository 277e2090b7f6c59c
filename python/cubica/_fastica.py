"""Stand-ins for scikit-learn's FastICA and fastica. The same seed gives the same components."""

import math
import warnings
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import decomposition
from sklearn.utils.validation import check_is_fitted

from . import _dropin
from ._signals import Floats
from ._validation import fitting_input, later_input
from ._warnings import ConvergenceWarning, RankWarning


class FastICA(decomposition.FastICA):
    """`sklearn.decomposition.FastICA` on cubica's engine, with the same parameters and attributes.

    Both values of `whiten_solver` give the same result, X is never changed, and deflation too warns when
    it does not converge.
    """

    # A copy, because python-picard's estimator edits the original.
    _parameter_constraints: ClassVar[dict[str, Any]] = dict(decomposition.FastICA._parameter_constraints)

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Fit the model to X, samples x features. `y` is ignored."""
        self._learn(X)
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> Floats:
        """Fit the model and return the sources in X."""
        return self._sources(self._learn(X))

    def transform(self, X: ArrayLike, copy: bool = True) -> Floats:
        """The sources in X. `copy` is ignored."""
        check_is_fitted(self)
        return self._sources(later_input(self, X))

    def _sources(self, x: NDArray[Any]) -> Floats:
        return _dropin.unmix(x, self.components_, self.mean_ if self.whiten else np.zeros(x.shape[1]))

    def _learn(self, X: ArrayLike) -> NDArray[Any]:
        """Set the fitted attributes, and return X as an array."""
        self._validate_params()
        x = fitting_input(self, X)
        options = self._solver_options()
        components = self._component_count(x)
        start = _dropin.starting_matrix(self.w_init, components, self.random_state)
        whitening = self._whitening(x, components) if self.whiten else None
        solution = _dropin.solve(whitening.apply(x) if whitening else x, start, options)
        if not solution.converged:
            warnings.warn(
                "FastICA did not converge. "
                "Consider increasing tolerance or the maximum number of iterations.",
                ConvergenceWarning,
                stacklevel=3,
            )
        self.n_iter_ = solution.iterations
        self._store(solution.rotation, whitening, x)
        return x

    def _solver_options(self) -> dict[str, Any]:
        arguments = self.fun_args or {}
        alpha = arguments.get("alpha", 1.0)
        if not 1 <= alpha <= 2:
            raise ValueError("alpha must be in [1,2]")
        # scikit-learn bounds 1 - cos(step), which is 2 sin(step / 2)^2.
        step = 2 * math.asin(math.sqrt(min(self.tol, 1) / 2))
        options = {
            "method": "fastica",
            "algorithm": "symmetric" if self.algorithm == "parallel" else "deflation",
            "centre": False,
            "tolerance": step or _dropin.UNREACHABLE_TOLERANCE,
            "max_iterations": self.max_iter,
        }
        if callable(self.fun):
            score = partial(self.fun, **arguments)
            one_at_a_time = self.algorithm == "deflation"
            return options | {"score": _dropin.score_callback(_by_rows(score) if one_at_a_time else score)}
        return options | {"nonlinearity": self.fun, "alpha": alpha if self.fun == "logcosh" else None}

    def _component_count(self, x: NDArray[Any]) -> int:
        if not self.whiten:
            if self.n_components is not None:
                warnings.warn("Ignoring n_components with whiten=False.", stacklevel=4)
            return x.shape[1]
        most = min(x.shape)
        if self.n_components is not None and self.n_components > most:
            warnings.warn(f"n_components is too large: it will be set to {most}", stacklevel=4)
        return min(self.n_components or most, most)

    def _whitening(self, x: NDArray[Any], components: int) -> _dropin.Whitening:
        whitening = _dropin.whiten(x, components, centre=True)
        rounding = 10 * np.finfo(_dropin.result_type(x)).eps * whitening.deviations[0]
        if whitening.deviations[-1] < rounding:
            warnings.warn(
                "There are some small singular values, so some components are rounding noise. "
                "Lower n_components, or use cubica.ICA, which finds the rank.",
                RankWarning,
                stacklevel=4,
            )
        return whitening.signed_by(whitening.axes[:, 0])

    def _store(self, rotation: Floats, whitening: _dropin.Whitening | None, x: NDArray[Any]) -> None:
        dtype = _dropin.result_type(x)
        components, mixing = rotation, np.linalg.inv(rotation)
        if whitening is not None:
            # scikit-learn's whitening gives each signal unit norm rather than unit variance.
            norm = math.sqrt(len(x))
            gain = norm if self.whiten == "unit-variance" else 1.0
            self.mean_ = whitening.mean.astype(dtype)
            self.whitening_ = (whitening.matrix / norm).astype(dtype)
            rotation = rotation * gain
            components = rotation @ whitening.matrix / norm
            mixing = whitening.inverse @ mixing * (norm / gain)
        self._unmixing = rotation.astype(dtype)
        self.components_ = components.astype(dtype)
        self.mixing_ = mixing.astype(dtype)


def _by_rows(score: Any) -> Any:
    """In deflation, scikit-learn hands the user's function one source as a vector."""

    def score_rows(y: Floats) -> tuple[Floats, Floats]:
        scores, slopes = zip(*map(score, y), strict=True)
        return np.array(scores), np.array(slopes)

    return score_rows


def fastica(
    X: ArrayLike,
    n_components: int | None = None,
    *,
    return_X_mean: bool = False,
    compute_sources: bool = True,
    return_n_iter: bool = False,
    **parameters: Any,
) -> list[Any]:
    """`sklearn.decomposition.fastica` on cubica's engine. `parameters` are those of `FastICA`.

    Returns the whitening matrix, the unmixing matrix and the sources; then, if asked for, the mean and
    the number of iterations.
    """
    estimator = FastICA(n_components, **parameters)
    x = estimator._learn(X)
    results = [
        getattr(estimator, "whitening_", None),
        estimator._unmixing,
        estimator._sources(x) if compute_sources else None,
    ]
    if return_X_mean:
        results.append(getattr(estimator, "mean_", None))
    if return_n_iter:
        results.append(estimator.n_iter_)
    return results
