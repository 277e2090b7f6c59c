"""adaptive, spectral and auto: what they separate, what they leave out, and what auto chooses."""

import warnings

import numpy as np
import pytest
from mixtures import fit, mix, real_data, varied, worst_sir
from scipy import signal
from scipy.io import wavfile

import cubica

SAMPLES = 10000

DENSITIES = {
    "skewed": lambda rng, shape: rng.beta(2, 5.509, shape),  # with no excess kurtosis
    "bimodal": lambda rng, shape: rng.choice([-1, 1], shape) + 0.3 * rng.normal(size=shape),
    "bounded": lambda rng, shape: rng.uniform(size=shape),
    "discrete": lambda rng, shape: rng.choice([-1.0, 0.0, 2.0], shape),
    "heavy": lambda rng, shape: rng.standard_cauchy(shape),
    "counts": lambda rng, shape: rng.poisson(0.3, shape).astype(float),
    "sparse": lambda rng, shape: rng.normal(size=shape) * (rng.random(shape) < 0.3),
}


def coloured(rng, samples=SAMPLES):
    poles = (0.9, 0.5, -0.2, -0.8)
    return np.column_stack([signal.lfilter([1], [1, -pole], rng.normal(size=samples)) for pole in poles])


def bursts(rng, count, samples=80000):
    """Like talkers: coloured noise with pauses."""
    loudness = np.repeat(rng.exponential(size=(samples // 400, count)) ** 2, 400, axis=0)
    return coloured(rng, samples)[:, :count] * (loudness + 1e-3)


def quiet_fit(x, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return cubica.ICA(**options).fit(x)


@pytest.mark.parametrize("samples", [1500, 40000])
@pytest.mark.parametrize("density", DENSITIES)
def test_adaptive_beats_cumulants_on_any_density(density, samples):
    gains = []
    for seed in range(4):
        data = mix(DENSITIES[density](np.random.default_rng(seed), (samples, 3)), seed)
        ours, cumulants = (fit(data.x, method) for method in ("adaptive", "cubica34"))
        assert ours.converged_
        gains.append(worst_sir(ours.components_, data.mixing) - worst_sir(cumulants.components_, data.mixing))
    assert np.mean(gains) > (0 if samples < 2000 else 2)
    assert min(gains) > -8


def test_adaptive_is_near_the_cramer_rao_bound():
    """Logistic sources have a Fisher information of pi^2 / 9."""
    information, samples, leaks = np.pi**2 / 9, 20000, []
    for seed in range(12):
        data = mix(np.random.default_rng(seed).logistic(size=(samples, 4)), seed)
        power = np.sort((fit(data.x, "adaptive").components_ @ data.mixing) ** 2, axis=1)
        leaks.append(power[:, :-1].mean())
    assert np.mean(leaks) < 1.5 * information / (samples * (information**2 - 1))


@pytest.mark.parametrize("method", ["spectral", "auto"])
def test_gaussians_are_separated_by_their_spectra(method):
    data = mix(coloured(np.random.default_rng(0)))
    assert worst_sir(quiet_fit(data.x, method=method).components_, data.mixing) > 25


@pytest.mark.parametrize("method", ["spectral", "auto"])
def test_gaussians_are_separated_by_their_changing_power(method):
    phase = 2 * np.pi * np.outer(np.arange(SAMPLES) / SAMPLES, [1, 2, 3])
    data = mix((1 + 0.4 * np.sin(phase)) * np.random.default_rng(0).normal(size=phase.shape))
    assert worst_sir(quiet_fit(data.x, method=method).components_, data.mixing) > 20


def test_auto_says_what_it_chose():
    independent, in_time = quiet_fit(varied().x), quiet_fit(mix(bursts(np.random.default_rng(0), 3)).x)
    assert (independent.chosen_, in_time.chosen_) == ("adaptive", "spectral")
    assert "auto chose adaptive" in independent.notes_[-1]
    assert "auto chose spectral" in in_time.notes_[-1]


def test_auto_gives_each_source_its_own_kind_of_model():
    rng = np.random.default_rng(1)
    data = mix(np.column_stack([coloured(rng)[:, [0, 3]], rng.uniform(size=(SAMPLES, 2))]))
    sirs = {
        method: worst_sir(fit(data.x, method).components_, data.mixing)
        for method in ("adaptive", "spectral", "auto")
    }
    assert sirs["auto"] > 30
    assert max(sirs["adaptive"], sirs["spectral"]) < sirs["auto"] - 5


def worst_snr(outputs, sources):
    shared = np.corrcoef(sources.T, outputs.T)[: sources.shape[1], sources.shape[1] :] ** 2
    return 10 * np.log10(shared.max(1) / (1 - shared.max(1))).min()


@pytest.mark.parametrize(("weakest", "noise"), [(0.07, 0.11), (0.3, 0.11), (0.3, 0.02)])
def test_under_sensor_noise_auto_is_near_the_best_of_all_unmixings(weakest, noise):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        sources = bursts(rng, 4)
        sources /= sources.std(0)
        left, _, right = np.linalg.svd(rng.normal(size=(4, 4)))
        x = sources @ (left * [1.7, 1.3, 0.8, weakest] @ right).T + noise * rng.normal(size=sources.shape)
        best = x @ np.linalg.lstsq(x, sources, rcond=None)[0]
        assert worst_snr(fit(x).transform(x), sources) > worst_snr(best, sources) - 0.1


@pytest.mark.parametrize("count", [2, 4])
def test_spare_noisy_channels_give_outputs_of_noise_and_not_copies(count):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        sources = bursts(rng, count)[:8000]
        sources /= sources.std(0)
        x = sources @ rng.uniform(-1, 1, (count, count + 3)) + 0.1 * rng.normal(size=(8000, count + 3))
        model = fit(x)
        outputs, best = model.transform(x), x @ np.linalg.lstsq(x, sources, rcond=None)[0]
        assert model.converged_
        assert np.abs(np.corrcoef(outputs.T)[:count, count:]).max() < 0.2
        assert worst_snr(outputs, sources) > worst_snr(best, sources) - 1


@pytest.mark.parametrize("channels", [2, 3, 4])
def test_the_sources_own_floors_are_not_taken_for_noise(channels):
    for seed in range(8):
        data = mix(coloured(np.random.default_rng(seed))[:, :channels], seed)
        assert "noise" not in fit(data.x).notes_[-1]


def test_real_speech_gains_far_over_fastica():
    clips = sorted(real_data("speech").glob("*.wav"))[2:6]
    data = mix(np.column_stack([wavfile.read(clip)[1][:160000] for clip in clips]).astype(float))
    ours, peer = (worst_sir(fit(data.x, method).components_, data.mixing) for method in ("auto", "fastica"))
    assert ours > peer + 20


@pytest.mark.parametrize("level", [0.0, 3.5])
def test_digital_silence_is_left_out(level):
    data = varied(samples=SAMPLES)
    x = data.x.copy()
    x[1024:8192] = level
    model = quiet_fit(x)
    assert model.left_out_.tolist() == [[1024, 8192]]
    assert worst_sir(model.components_, data.mixing) > 22
    outputs = model.transform(x)
    np.testing.assert_allclose([outputs.mean(0), outputs.std(0)], [[0] * 4, [1] * 4], atol=1e-6)


def test_square_waves_are_not_silence():
    time = np.arange(SAMPLES)[:, None]
    data = mix(np.sign(np.sin((time + 0.5) / [71.0, 113.0])))
    assert worst_sir(fit(data.x).components_, data.mixing) > 30


@pytest.mark.parametrize("length", [1, 60])
def test_wild_samples_and_pops_are_left_out(length):
    data = varied(samples=SAMPLES)
    x, starts = data.x.copy(), [700, 4000, 9000]
    for channel, start in enumerate(starts):
        x[start : start + length, channel] += 150 * data.x[:, channel].std() * np.exp(-np.arange(length) / 8)
    model = quiet_fit(x)
    assert len(model.left_out_) == 3
    assert all(first <= start < stop for start, (first, stop) in zip(starts, model.left_out_, strict=True))
    assert worst_sir(model.components_, data.mixing) > 27
    assert worst_sir(fit(x, "cubica34").components_, data.mixing) < 20


def test_a_blink_is_not_thrown_away():
    rng = np.random.default_rng(0)
    sources = rng.laplace(size=(40000, 4))
    sources[:, 0] = rng.normal(size=40000)
    for start in range(3000, 40000, 6000):
        sources[start : start + 40, 0] += rng.uniform(60, 100) * np.hanning(40)
    data = mix(sources)
    model = quiet_fit(data.x)
    assert not hasattr(model, "left_out_")
    assert worst_sir(model.components_, data.mixing) > 30


def test_auto_warns_of_a_room():
    rng = np.random.default_rng(0)
    talkers = bursts(rng, 2)
    responses = rng.normal(size=(2, 2, 300)) * np.exp(-np.arange(300) / 60)
    x = np.column_stack(
        [sum(signal.lfilter(responses[m, s], [1], talkers[:, s]) for s in range(2)) for m in range(2)]
    )
    with pytest.warns(cubica.CubicaWarning) as caught:
        cubica.ICA(sample_rate=16000).fit(x)
    assert any(w.category is cubica.ConvolutiveWarning and "ilrma" in str(w.message) for w in caught)


def test_many_swelling_sources_are_not_taken_for_noisy():
    for seed in range(6):
        rng = np.random.default_rng(seed)
        loudness = np.repeat(np.exp(0.3 * rng.normal(size=(2000, 16))), 50, axis=0)
        sources = signal.lfilter([1], [1, -0.8], loudness * rng.normal(size=loudness.shape), axis=0)
        assert "noise" not in fit(sources @ rng.normal(size=(16, 16))).notes_[-1]


def test_cauchy_sources_do_not_keep_the_fit_going():
    """Their spikes make the likelihood rough, and their histograms too coarse to tell a scale."""
    steps = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        data = mix(np.column_stack([rng.standard_cauchy((40000, 8)), rng.beta(2, 2, (40000, 16))]), seed)
        model = fit(data.x, "adaptive")
        assert model.converged_
        assert worst_sir(model.components_, data.mixing) > 20
        steps.append(model.n_iter_)
    assert np.mean(steps) < 70
