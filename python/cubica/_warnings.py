"""A warning class for each kind of warning that a model can carry."""

import warnings
from typing import Any

from sklearn import exceptions


class CubicaWarning(UserWarning):
    """The result may not be what you expect. The base of the classes below."""


class ConvergenceWarning(CubicaWarning, exceptions.ConvergenceWarning):
    """The fit stopped before it reached its tolerance."""


class RankWarning(CubicaWarning):
    """The channels hold fewer independent signals than there are channels, or nearly so."""


class ClippingWarning(CubicaWarning):
    """Some channels are clipped, so they are no linear mixture."""


class FewSamplesWarning(CubicaWarning):
    """There are too few samples for this many components."""


class ArbitraryRotationWarning(CubicaWarning):
    """Some components cannot be told apart: any rotation of them fits as well."""


class ConvolutiveWarning(CubicaWarning):
    """The sources reach the channels with delays or echoes, which `IVA` can separate."""


_CLASSES = {
    "convergence": ConvergenceWarning,
    "rank": RankWarning,
    "clipping": ClippingWarning,
    "few-samples": FewSamplesWarning,
    "arbitrary": ArbitraryRotationWarning,
    "convolutive": ConvolutiveWarning,
}


def warn_of(model: dict[str, Any], stacklevel: int) -> None:
    """Issue the model's warnings. `stacklevel` counts from the caller."""
    for text, kind in zip(model.get("warnings", ()), model.get("warning_kinds", ()), strict=True):
        warnings.warn(text, _CLASSES.get(kind, CubicaWarning), stacklevel + 1)
