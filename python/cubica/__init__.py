"""Fast blind source separation (ICA). Arrays are samples x channels.

Each name is imported when it is first used, as scikit-learn and MNE take a second to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from . import metrics as metrics
    from . import mne as mne
    from ._core import VERSION as __version__  # noqa: F401
    from ._fastica import FastICA as FastICA
    from ._fastica import fastica as fastica
    from ._ica import ICA as ICA
    from ._iva import IVA as IVA
    from ._picard import picard as picard
    from ._report import Report as Report
    from ._warnings import ArbitraryRotationWarning as ArbitraryRotationWarning
    from ._warnings import ClippingWarning as ClippingWarning
    from ._warnings import ConvergenceWarning as ConvergenceWarning
    from ._warnings import ConvolutiveWarning as ConvolutiveWarning
    from ._warnings import CubicaWarning as CubicaWarning
    from ._warnings import FewSamplesWarning as FewSamplesWarning
    from ._warnings import RankWarning as RankWarning

_SUBMODULES = ("metrics", "mne")
_HOMES = {
    "ICA": "_ica",
    "IVA": "_iva",
    "FastICA": "_fastica",
    "fastica": "_fastica",
    "picard": "_picard",
    "Report": "_report",
    "CubicaWarning": "_warnings",
    "ArbitraryRotationWarning": "_warnings",
    "ClippingWarning": "_warnings",
    "ConvergenceWarning": "_warnings",
    "ConvolutiveWarning": "_warnings",
    "FewSamplesWarning": "_warnings",
    "RankWarning": "_warnings",
}
__all__ = list(_HOMES)


def __dir__() -> list[str]:
    return [*_HOMES, *_SUBMODULES, "__version__"]


# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return import_module(f".{name}", __name__)
        if name == "__version__":
            return import_module("._core", __name__).VERSION
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
        return value
