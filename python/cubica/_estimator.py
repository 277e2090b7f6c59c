"""What ICA and IVA share: a scikit-learn transformer around a model of the C library."""

import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from . import _core
from ._files import write_text
from ._report import Report
from ._signals import Floats, Reader, Samples, as_samples, as_spans, is_dask_array
from ._validation import as_matrix, channel_names, fitting_input, later_input, note_unnamed_channels
from ._warnings import warn_of

T = TypeVar("T")
Progress = Callable[[str, int, float], object]

# Each parameter's option in the C library. Three go by the names that scikit-learn's users know.
_SKLEARN_NAMES = {"components": "n_components", "max_iterations": "max_iter", "tolerance": "tol"}
_OPTIONS = {_SKLEARN_NAMES.get(option, option): option for option in ("method", *_core.option_table())}
_CONVOLUTIVE = _core.method_table()
_MEMORY_FOR_MAPPED_FILES = 256 << 20


class Field(Generic[T]):
    """A fitted attribute that is a field of the model, and is absent when that is."""

    def __init__(self, field: str) -> None:
        self._field = field

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, estimator: "Separator | None", owner: type) -> T:
        if estimator is None:
            return self  # type: ignore[return-value]
        model = estimator._fitted_model()
        if self._field not in model:
            raise AttributeError(f"{self._name} does not apply to this fit")
        return model[self._field]

    def __set__(self, estimator: "Separator", value: T) -> None:
        estimator._fitted_model()[self._field] = value


def _bytes_in(size: int | str | None) -> int | None:
    if not isinstance(size, str):
        return size
    match = re.fullmatch(r"(\d+\.?\d*) ?([KMGT]?)(?:I?B)?", size.upper())
    if not match:
        raise ValueError(f"memory must be a number of bytes or a size such as '256M', not {size!r}")
    return int(float(match[1]) * 1024 ** ["", *"KMGT"].index(match[2]))


def _component_numbers(components: int | Iterable[int]) -> list[int]:
    listed = list(components) if isinstance(components, Iterable) else [components]
    if not all(isinstance(item, int | np.integer) and not isinstance(item, bool) for item in listed):
        raise ValueError(f"components must be given by their numbers, not as {components!r}")
    return [int(item) for item in listed]


class Separator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A subclass's parameters, `sample_rate` aside, are options of the C library."""

    _convolutive: ClassVar[bool]

    method: str
    sample_rate: float | None
    threads: int | None
    memory: int | str | None

    model_: dict[str, Any]
    mean_ = Field[Floats]("mean")
    explained_variance_ratio_ = Field[Floats]("variance_shares")
    n_iter_ = Field[int]("iterations")
    n_samples_ = Field[int]("samples")
    notes_ = Field[list[str]]("notes")

    @property
    def converged_(self) -> bool:
        return bool(self._fitted_model()["converged"])

    @property
    def n_components_(self) -> int:
        return len(self.explained_variance_ratio_)

    def fit(
        self,
        X: ArrayLike,
        y: object = None,
        *,
        segments: ArrayLike | None = None,
        exclude: ArrayLike | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Learn the separation from X, samples x channels. `y` is ignored.

        segments : pairs (start, stop), optional
            The runs or epochs that X holds, in order. Lags never cross their edges.
        exclude : pairs (start, stop), optional
            Spans of samples to leave out.
        progress : callable, optional
            Called with the stage, the iteration and the fraction done (negative if unknown).
            An exception that it raises stops the fit.
        """
        self.__dict__.pop("model_", None)
        self._check_method(self.method)
        x = self._blocks_to_fit(X) if is_dask_array(X) else as_samples(fitting_input(self, X))
        runs = as_spans(segments, "segments")
        if runs is not None and len(runs) == 0:
            raise ValueError("segments is empty, which leaves no samples to fit")
        options = {_OPTIONS[name]: value for name, value in vars(self).items() if name in _OPTIONS}
        options.update(self._resources(x), segments=runs, exclude=as_spans(exclude, "exclude"))
        options["progress"] = progress
        self.model_ = _core.fit(x, options, self.sample_rate, channel_names(self))
        warn_of(self.model_, stacklevel=2)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """The sources in X, samples x components: float32 if X is, else float64. Lazy if X is Dask's."""
        return self._apply("transform", (self._fitted_model(),), X, partial(later_input, self))

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """The channels that the sources X mix to."""
        return self._apply("inverse_transform", (self._fitted_model(),), X, as_matrix)

    def remove(self, X: ArrayLike, components: int | Iterable[int]) -> Floats:
        """X less the given components, numbered from 0. Dimensions outside the model are kept."""
        arguments = (self._fitted_model(), _component_numbers(components))
        return self._apply("remove", arguments, X, partial(later_input, self))

    def report(
        self,
        X: ArrayLike,
        *,
        title: str | None = None,
        references: ArrayLike | None = None,
        labels: Sequence[str] | None = None,
        removed: int | Iterable[int] = (),
        sound: bool | None = None,
    ) -> Report:
        """Describe the components of X in one HTML page, which a notebook shows.

        references : the true sources, to score the components against.
        labels : a name for each component.
        removed : components whose removal is shown before and after.
        sound : whether to add players and spectrograms. Default: from the sample rate.
        """
        model = self._fitted_model()
        x = as_samples(later_input(self, X))
        truth = None if references is None else as_samples(as_matrix(references))
        contents = (title, sound, truth, labels, _component_numbers(removed))
        return Report(_core.report(model, x, self._resources(x), self.sample_rate, *contents))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as the JSON that `load` and the command line read."""
        model = _core.check_model(self._fitted_model())
        write_text(path, json.dumps(model, default=np.ndarray.tolist, ensure_ascii=False) + "\n")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """A fitted estimator from a model that `save` or the command line wrote."""
        try:
            fields = json.loads(Path(path).read_bytes())
            if not isinstance(fields, dict):
                raise ValueError("a model is one JSON object")
            model = _core.check_model(fields)
            cls._check_method(model["method"])
        except ValueError as error:
            raise ValueError(f"{os.fspath(path)}: cannot load the model: {error}") from None
        estimator = cls(method=model["method"], sample_rate=model.get("sample_rate"))
        estimator.model_ = model
        estimator.n_features_in_ = len(model["mean"])
        if "names" in model:
            estimator.feature_names_in_ = np.array(model["names"], dtype=object)
        return estimator

    def _keep_parameters(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments unchanged, as scikit-learn requires."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})

    def _fitted_model(self) -> dict[str, Any]:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call 'fit' first.")
        return self.model_

    def _dask(self) -> ModuleType:
        if self._convolutive:
            raise ValueError("IVA needs all samples in one place; give it X.compute(), not a Dask array")
        return import_module("._dask", __package__)

    def _blocks_to_fit(self, X: ArrayLike) -> Samples:
        if getattr(self, "schedule", None) == "pairwise":
            raise ValueError("the pairwise schedule cannot run on a Dask array; use the default schedule")
        x = self._dask().whole_rows(X)
        note_unnamed_channels(self, x.shape[1])
        return self._dask().Blocks(x, self.threads, _bytes_in(self.memory))

    def _apply(
        self, name: str, arguments: tuple[Any, ...], X: ArrayLike, check: Callable[[Any], Any]
    ) -> Floats:
        """Call the library's function of this name on X, after its first `arguments`."""
        if is_dask_array(X):
            return self._dask().map_samples(name, arguments, self._dask().whole_rows(X), self.threads)
        x = as_samples(check(X))
        return getattr(_core, name)(*arguments, x, self._resources(x))

    def _resources(self, x: Samples) -> dict[str, Any]:
        memory = _bytes_in(self.memory)
        if memory is None and isinstance(x, Reader) and x.mapping is not None and not self._convolutive:
            memory = _MEMORY_FOR_MAPPED_FILES
        return {"threads": self.threads, "memory": memory}

    @classmethod
    def _check_method(cls, method: str) -> None:
        if isinstance(method, str) and _CONVOLUTIVE.get(method, cls._convolutive) != cls._convolutive:
            raise ValueError(f"{method} is a method of cubica.{'ICA' if cls._convolutive else 'IVA'}")

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
