"""scikit-learn's rules for an estimator's input, with a short cut for plain arrays."""

from typing import Any

from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from ._signals import is_real_matrix, refuse_masked


def as_matrix(x: Any, min_samples: int = 1) -> NDArray[Any]:
    """Any array-like as a real matrix. The C library looks for NaN itself, and says where it is."""
    if not is_real_matrix(x):
        refuse_masked(x)
        x = check_array(x, ensure_all_finite=False, ensure_min_samples=min_samples)
    return x


def note_unnamed_channels(estimator: BaseEstimator, count: int) -> None:
    vars(estimator).pop("feature_names_in_", None)
    estimator.n_features_in_ = count


def fitting_input(estimator: BaseEstimator, x: Any) -> NDArray[Any]:
    """Check the input of a fit, and note its number of channels and their names on the estimator."""
    array = as_matrix(x, min_samples=2)
    if is_real_matrix(x):
        note_unnamed_channels(estimator, array.shape[1])
    else:
        validate_data(estimator, x, skip_check_array=True)
    return array


def later_input(estimator: BaseEstimator, x: Any) -> NDArray[Any]:
    """Check that the input has the channels that the estimator was fitted on."""
    if is_real_matrix(x) and x.shape[1] == estimator.n_features_in_ and not channel_names(estimator):
        return x
    refuse_masked(x)
    return validate_data(estimator, x, reset=False, ensure_all_finite=False)


def channel_names(estimator: BaseEstimator) -> list[str] | None:
    names = getattr(estimator, "feature_names_in_", None)
    return None if names is None else names.tolist()
