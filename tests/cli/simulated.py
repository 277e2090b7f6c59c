"""Recordings whose parts are known, for the tests and bench/files.py."""

import edfio
import mne
import numpy as np
from scipy import signal

TEN_TWENTY = "Fp1 Fp2 F7 F3 Fz F4 F8 T7 C3 Cz C4 T8 P7 P3 Pz P4 P8 O1 O2"
EYES = np.array([[-0.032, 0.070, -0.040], [0.032, 0.070, -0.040]])  # in metres: right, front, up


def electrodes():
    known = mne.channels.get_builtin_montages()
    system = "colin27_1005" if "colin27_1005" in known else "standard_1005"  # its name before MNE 1.13
    return mne.channels.make_standard_montage(system).get_positions()["ch_pos"]


def unit(x):
    return x / x.std(axis=0)


def swelling(random, shape, rate):
    """Loudness that changes within a second or so."""
    return np.exp(0.6 * unit(signal.lfilter([1], [1, 1 / rate - 1], random.normal(size=shape), axis=0)))


def pulses(times, centres, width):
    train = np.bincount(np.searchsorted(times, centres), minlength=len(times) + 1)[:-1]
    return signal.fftconvolve(train, np.exp(-0.5 * (np.arange(-0.5, 0.5, times[1]) / width) ** 2), "same")


class Head:
    """`brain` is samples x channels in microvolts, and `courses` has each artifact's time course."""

    def __init__(self, names=None, seconds=60, rate=250, seed=0):
        self.names, self.rate = names or TEN_TWENTY.split(), rate
        places = electrodes()
        self.places = np.array([places[name] for name in self.names])
        random, times = np.random.default_rng(seed), np.arange(seconds * rate) / rate
        self.brain = self._rhythms(random, len(times))
        gaze = random.uniform(-1, 1, seconds)[times.astype(int)]
        hiss = np.diff(random.normal(size=len(times) + 1))
        self.courses = {
            "blink": pulses(times, np.cumsum(random.uniform(2, 5, seconds)), 0.06),
            "eye movement": signal.lfilter([0.1], [1, -0.9], gaze),
            "heartbeat": pulses(times, np.cumsum(random.normal(0.85, 0.02, 2 * seconds)), 0.012),
            "muscle": hiss * np.where(times % 6 < 1.5, 1, 0.1),
            "mains hum": np.sin(2 * np.pi * 50 * times),
        }
        self.patterns = {
            "blink": 200 * self._eye_field([0, 0.5, 1]),
            "eye movement": 80 * self._eye_field([1, 0, 0]),
            "heartbeat": 600 * self.places[:, 0],
            "muscle": 40 * self._blob(places["T8"], 0.02),
            "mains hum": random.uniform(5, 20, len(self.names)),
        }

    def _blob(self, centre, spread):
        return (1 + ((self.places - centre) ** 2).sum(axis=1) / spread**2) ** -1.5

    def _eye_field(self, moment):
        field = sum(
            (self.places - eye) @ moment / np.linalg.norm(self.places - eye, axis=1) ** 3 for eye in EYES
        )
        return field / abs(field).max()

    def _rhythms(self, random, samples):
        count = len(self.names) - 5
        noise = random.normal(size=(samples, count))
        courses = unit(signal.lfilter([1], [1, -0.95], noise, axis=0))
        for course, hertz in zip(courses.T, random.uniform(6, 20, count), strict=True):
            course += unit(signal.lfilter(*signal.iirpeak(hertz, 8, self.rate), random.normal(size=samples)))
        # A rhythm right under an artifact would share its pattern.
        centres = self.places[~np.isin(self.names, ["Fp1", "Fp2", "T8"])]
        patterns = [self._blob(centre, 0.05) for centre in random.permutation(centres)[:count]]
        courses *= swelling(random, courses.shape, self.rate)
        return 5 * courses @ patterns + 0.3 * random.normal(size=(samples, len(self.names)))

    def with_artifacts(self, *kinds):
        return self.brain + sum(np.outer(self.courses[kind], self.patterns[kind]) for kind in kinds)

    def save(self, path, x, others=(), annotations=(), names=None):
        """`others` are further edfio signals."""
        signals = [
            edfio.EdfSignal(
                column, self.rate, label=name, physical_dimension="uV", physical_range=(-2000, 2000)
            )
            for name, column in zip(names or self.names, x.T, strict=True)
        ]
        notes = [edfio.EdfAnnotation(*annotation) for annotation in annotations]
        edfio.Edf([*signals, *others], patient=edfio.Patient(code="P7"), annotations=notes).write(path)


def voices(count=2, seconds=8, rate=16000, seed=0):
    """Noises that swell like syllables, each with a colour of its own."""
    random = np.random.default_rng(seed)
    noise = random.normal(size=(seconds * rate, count))
    coloured = [signal.lfilter([1], [1, -0.9 + 0.3 * k], noise[:, k]) for k in range(count)]
    return 0.01 * unit(np.column_stack(coloured) * swelling(random, noise.shape, rate / 10) ** 2)


def room_responses(count=2, taps=400, seed=0):
    """Sources x taps x microphones: a direct path, and echoes that die away."""
    random = np.random.default_rng(seed)
    responses = 0.05 * random.normal(size=(count, taps, count)) * np.exp(-np.arange(taps) / 80)[:, None]
    for source, microphone in np.ndindex(count, count):
        responses[source, 6 * abs(source - microphone), microphone] += 1
    return responses
