"""Fitting MNE's Raw and Epochs into a real `mne.preprocessing.ICA`."""

from copy import deepcopy
from typing import Any

import mne
import numpy as np
from mne.io.pick import _picks_to_idx
from numpy.typing import NDArray

from . import _core, _dropin
from ._ica import ICA
from ._signals import Floats

__all__ = ["fit_ica"]


def fit_ica(
    inst: mne.io.BaseRaw | mne.BaseEpochs,
    n_components: int | float | None = None,
    *,
    method: str = "adaptive",
    picks: Any = None,
    noise_cov: mne.Covariance | None = None,
    reject_by_annotation: bool = True,
    **options: Any,
) -> mne.preprocessing.ICA:
    """Fit as `mne.preprocessing.ICA(...).fit(inst)` would, with one of cubica's methods.

    Bad channels are left out, active projectors apply, and each type of channel gets its own scale.
    Lags never cross the edge of an epoch, a joined run or a bad span. High-pass the data first.

    Parameters
    ----------
    inst : the recording. It is not changed.
    n_components : a count, or the share of variance to keep. Default: the rank of the data.
    method, options : as for `cubica.ICA`. ICLabel expects ``method="infomax"``.
    picks : channels, as anywhere in MNE. Default: the good data channels.
    noise_cov : pre-whiten with this instead of scaling by channel type.
    reject_by_annotation : leave out a Raw's spans whose annotation starts with "bad".
    """
    if not isinstance(inst, mne.io.BaseRaw | mne.BaseEpochs):
        raise TypeError(f"inst must be Raw or Epochs, not {type(inst).__name__}")
    picks = _picks_to_idx(inst.info, picks, allow_empty=False, with_ref_meg=False)
    is_raw = isinstance(inst, mne.io.BaseRaw)
    data, edges = _raw_samples(inst, picks, reject_by_annotation) if is_raw else _epoch_samples(inst, picks)

    # The constructor refuses methods that are not MNE's, but the attribute may name any.
    ica = mne.preprocessing.ICA(n_components, noise_cov=noise_cov, method="infomax")
    ica.info = mne.pick_info(inst.info, picks)
    with ica.info._unlock():
        ica.info["comps"] = []
    ica.ch_names = ica.info["ch_names"]
    _refuse_non_finite(data, ica.ch_names)
    ica._compute_pre_whitener(data)
    if not np.any(ica.pre_whitener_, axis=1).all() and noise_cov is None:
        raise ValueError("all channels of one type are flat; mark them as bad or leave them out of picks")

    estimator = ICA(method=method, sample_rate=inst.info["sfreq"], **options)
    _decompose(ica, ica._pre_whiten(data).T, estimator, np.column_stack([edges[:-1], edges[1:]]))
    ica.method = method
    ica.fit_params = _fit_parameters(estimator)
    ica.current_fit = "raw" if is_raw else "epochs"
    ica.reject_ = None if is_raw else deepcopy(inst.reject)
    return ica


def _raw_samples(raw: mne.io.BaseRaw, picks: NDArray[Any], omit_bad: bool) -> tuple[Floats, NDArray[Any]]:
    """Channels x samples, and the edges of the unbroken stretches in them."""
    data, times = raw.get_data(picks, reject_by_annotation="omit" if omit_bad else None, return_times=True)
    if data.shape[1] == 0:
        raise ValueError("every sample is annotated as bad")
    rate = raw.info["sfreq"]
    kept = np.round(times * rate)
    notes = raw.annotations
    is_joint = [text.lower().startswith("edge") or "boundary" in text.lower() for text in notes.description]
    joints = np.round((notes.onset[is_joint] - raw.first_time) * rate)
    gaps = np.flatnonzero(np.diff(kept) > 1) + 1
    return data, np.unique([0, *gaps, *np.searchsorted(kept, joints), len(kept)])


def _epoch_samples(epochs: mne.BaseEpochs, picks: NDArray[Any]) -> tuple[Floats, NDArray[Any]]:
    data = epochs.get_data(picks=picks)
    if len(data) == 0:
        raise ValueError("there are no epochs to fit")
    return np.hstack(data), np.arange(len(data) + 1) * data.shape[2]


def _refuse_non_finite(data: Floats, names: list[str]) -> None:
    """Checked here because scaling by type would spread one NaN over all channels."""
    for name, channel in zip(names, data, strict=True):
        if not np.isfinite(channel).all():
            raise ValueError(f'channel "{name}" holds NaN or infinity; annotate that span or channel as bad')


def _component_count(requested: int | float | None, x: Floats, variances: Floats) -> int:
    rank = _core.rank(x, {})
    if isinstance(requested, float):
        return min(int(np.searchsorted(np.cumsum(variances) / variances.sum(), requested)) + 1, rank)
    if requested is not None and not 1 <= requested <= rank:
        raise ValueError(f"n_components must be from 1 to {rank}, the rank of the data, not {requested}")
    return requested or rank


def _decompose(ica: mne.preprocessing.ICA, x: Floats, estimator: ICA, segments: NDArray[Any]) -> None:
    """Fill in the decomposition. MNE keeps a full basis of principal axes, and unmixes the leading ones."""
    mean, axes, deviations = _core.principal_axes(x, {"threads": estimator.threads})
    count = _component_count(ica.n_components, x, deviations**2)
    estimator.set_params(n_components=count)
    unmixing: Floats
    if count == len(axes):
        unmixing = estimator.fit(x, segments=segments).components_ @ axes.T
    else:
        leading = _dropin.unmix(x, axes[:count], np.zeros_like(mean))
        unmixing = estimator.fit(leading, segments=segments).components_

    ica.pca_mean_ = mean
    ica.pca_components_ = axes
    ica.pca_explained_variance_ = deviations**2 * len(x) / (len(x) - 1)
    ica.unmixing_matrix_ = unmixing
    ica.n_components_ = count
    ica.n_samples_ = estimator.n_samples_
    ica.n_iter_ = estimator.n_iter_
    ica._update_mixing_matrix()
    ica._update_ica_names()


def _fit_parameters(estimator: ICA) -> dict[str, Any]:
    """The options that were set, in types that MNE can save. ICLabel looks for `extended` and `ortho`."""
    options = estimator.get_params()
    parameters = {name: np.asarray(value).tolist() for name, value in options.items() if value is not None}
    del parameters["method"]
    if estimator.method in ("infomax", "picard"):
        parameters.setdefault("extended", True)
        parameters["ortho"] = parameters.pop("orthogonal", estimator.method == "picard")
    return parameters
