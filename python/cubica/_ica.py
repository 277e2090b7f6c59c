"""The estimator for instantaneous mixtures."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ._estimator import Field, Separator
from ._signals import Floats


class ICA(Separator):
    """Independent component analysis: ``sources = (X - mean_) @ components_.T``.

    Every fit is deterministic. Sources have unit variance and come in order of the variance that they
    explain. None always means the method's default; an option that the method does not use is an error.

    Parameters
    ----------
    n_components : how many sources to find. Default: the rank of the data.
    method : "auto", "adaptive", "spectral", "cubica34", "cubica34a", "cubica4", "cubica4a", "cubica3",
        "comon", "jade", "fastica", "infomax", "picard", "sobi" or "sons".
    sample_rate : in hertz, for `lags_ms` and the report.
    tol : the largest step, in radians, that counts as converged.
    max_iter : the most steps or sweeps to take.
    precision : "single" or "double" samples in a pass. Default: what `tol` needs.
    decimate : fit on every n-th sample.
    bootstrap : refit this many block resamples, for `stability_`.
    schedule, sweeps, trace : CuBICA and Comon. "pairwise" is the paper's literal schedule, which can run a
        fixed number of sweeps and keep each rotation in `trace_`.
    algorithm, nonlinearity : FastICA. "symmetric" or "deflation"; "logcosh", "exp", "cube" or "skew".
    density, orthogonal, extended : Infomax and Picard. "tanh", "logistic", "exp", "cube" or "switching";
        whether sources stay uncorrelated; whether each may be sub- or super-Gaussian.
    alpha : the score is ``tanh(alpha y)`` or ``y exp(-alpha y**2 / 2)``.
    lags, lags_ms : SOBI and SONS. A list of lags, in samples or milliseconds.
    windows, robust : SONS. Stretches of time with their own covariances; whitening by lagged covariances.
    threads : results have the same bits for any count. Default: OpenMP's.
    memory : the most that a fit may hold besides X, in bytes or as "2G". Default: what the system has
        free, or 256M for a `numpy.memmap`. For a Dask array, also what its blocks and tiles may keep.

    Attributes
    ----------
    components_, mixing_ : components x channels, and channels x components.
    mean_, explained_variance_ratio_, n_components_, n_samples_, n_iter_, converged_
    predicted_sir_ : each component's signal-to-interference ratio in dB, predicted without references.
    arbitrary_ : 0, or a group number shared by components that are an arbitrary rotation of each other.
    stability_ : with `bootstrap`, Icasso's index.
    chosen_, notes_, left_out_ : what the method decided, why, and which spans of samples it left out.
    trace_, trace_start_ : with `trace`, each rotation and the whitening matrix that they start from.
    model_ : all of these, as a dictionary of the model's fields.
    """

    _convolutive = False

    components_ = Field[Floats]("unmixing")
    mixing_ = Field[Floats]("mixing")
    predicted_sir_ = Field[Floats]("predicted_sir")
    arbitrary_ = Field[NDArray[np.int64]]("arbitrary")
    stability_ = Field[Floats]("stability")
    chosen_ = Field[str]("chosen")
    left_out_ = Field[NDArray[np.int64]]("left_out")
    trace_ = Field[Floats]("trace")
    trace_start_ = Field[Floats]("trace_start")

    def __init__(
        self,
        n_components: int | None = None,
        *,
        method: str = "auto",
        sample_rate: float | None = None,
        tol: float | None = None,
        max_iter: int | None = None,
        precision: str | None = None,
        decimate: int | None = None,
        bootstrap: int | None = None,
        schedule: str | None = None,
        sweeps: int | None = None,
        trace: bool | None = None,
        algorithm: str | None = None,
        nonlinearity: str | None = None,
        density: str | None = None,
        alpha: float | None = None,
        orthogonal: bool | None = None,
        extended: bool | None = None,
        lags: Sequence[int] | NDArray[np.integer] | None = None,
        lags_ms: Sequence[float] | Floats | None = None,
        windows: int | None = None,
        robust: bool | None = None,
        threads: int | None = None,
        memory: int | str | None = None,
    ) -> None:
        self._keep_parameters(locals())
