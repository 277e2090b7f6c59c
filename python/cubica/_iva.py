"""The estimator for convolutive mixtures."""

from ._estimator import Separator


class IVA(Separator):
    """Separates sources that reach the microphones with delays and echoes, as talkers in a room do.

    `transform` gives each source as the first microphone heard it, aligned in time and of the same length.

    Parameters
    ----------
    n_components : how many sources to find. Default: one for each microphone.
    sample_rate : in hertz.
    method : "ilrma" or "auxiva".
    frame_seconds : the length of a Fourier frame; about the room's reverberation time.
    bases : ILRMA's spectral patterns for each source.
    max_iter, threads, memory : as for `ICA`.

    Attributes
    ----------
    mean_, explained_variance_ratio_, n_components_, n_samples_, n_iter_, converged_
    model_ : a dictionary of the model's fields, with each frequency's `filters` and `responses`.
    """

    _convolutive = True

    def __init__(
        self,
        n_components: int | None = None,
        *,
        sample_rate: float,
        method: str = "ilrma",
        frame_seconds: float | None = None,
        bases: int | None = None,
        max_iter: int | None = None,
        threads: int | None = None,
        memory: int | str | None = None,
    ) -> None:
        self._keep_parameters(locals())
