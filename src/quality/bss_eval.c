/* BSS Eval version 3: Vincent, Gribonval and Fevotte (2006).
 *
 * One pass finds the correlations, from which come the filters that project each estimate on the delayed
 * references. A second applies them and sums what is left over: energies taken from the correlations alone
 * are differences of nearly equal numbers, good enough only to choose the matching. */
#include "cubica/quality.h"
#include "linalg/fourier.h"
#include "quality/toeplitz.h"
#include "quality/truth.h"

#include <string.h>

enum {
    TAPS = CUBICA_BSS_EVAL_TAPS,
    FRAME = 4 * TAPS,
    HOP = FRAME - TAPS,
    BINS = FRAME / 2 + 1,
    BATCH = 16, /* frames of one signal that are transformed together */
    STRETCH = BATCH * HOP
};

constexpr double BATCH_WORK = 60.0 * BATCH * FRAME;

typedef struct {
    tile re, im;
} spectra;

typedef struct {
    tile frames;
    spectra product;
    void *scratch;
} workspace;

typedef struct {
    double target, distortion, interference, projection, artifacts;
} energies;

/* Signals are numbered through the references and on through the estimates. */
typedef struct {
    const kernels *wide;
    fourier_tables tables;
    int references, signals;
    row_source truth, found;
    workspace *workspaces; /* one a thread */
    int frames;            /* in this stretch */
    tile samples;          /* a stretch of each signal, and TAPS more */
    spectra whole, cut; /* BATCH a signal: of its frames; for references, also of their first HOP samples */
    spectra cross;      /* `signals` a reference */
    spectra filters;    /* for a reference's estimate: one on each reference, then one on its own alone */
    const int *estimate_of;
    energies *sums;
} evaluation;

static spectra new_spectra(job *job, int rows) {
    return (spectra){new_rows(job, rows, BINS), new_rows(job, rows, BINS)};
}

static spectra spectra_from(spectra s, int64_t row) {
    return (spectra){tile_from(s.re, row), tile_from(s.im, row)};
}

/* The first rows: sum += a b, with a conjugated if `sign` is -1. */
static inline void add_product(spectra sum, spectra a, double sign, spectra b) {
    double *restrict re = sum.re.values, *restrict im = sum.im.values;
    const double *a_re = a.re.values, *a_im = a.im.values, *b_re = b.re.values, *b_im = b.im.values;
    for (int k = 0; k < BINS; k++) {
        re[k] += a_re[k] * b_re[k] - sign * a_im[k] * b_im[k];
        im[k] += a_re[k] * b_im[k] + sign * a_im[k] * b_re[k];
    }
}

static void forward(const evaluation *e, tile in, int rows, spectra out, int thread) {
    e->wide->fourier(&e->tables, in, rows, out.re, out.im, e->workspaces[thread].scratch);
}

static void backward(const evaluation *e, spectra in, int rows, tile out, int thread) {
    e->wide->inverse_fourier(&e->tables, in.re, in.im, rows, out, e->workspaces[thread].scratch);
}

/* Indices past the signals stand for the references' cut frames. */
static void transform_signal(void *context, int64_t index, int thread) {
    const evaluation *e = context;
    int64_t signal = index % e->signals;
    tile overlapping = {row_of(e->samples, signal), HOP * sizeof(double)};
    if (index == signal) {
        forward(e, overlapping, e->frames, spectra_from(e->whole, signal * BATCH), thread);
        return;
    }
    tile frames = e->workspaces[thread].frames;
    for (int f = 0; f < e->frames; f++) {
        memcpy(row_of(frames, f), row_of(overlapping, f), HOP * sizeof(double));
        memset(row_of(frames, f) + HOP, 0, TAPS * sizeof(double));
    }
    forward(e, frames, e->frames, spectra_from(e->cut, signal * BATCH), thread);
}

static void add_cross_spectrum(void *context, int64_t pair, [[maybe_unused]] int thread) {
    const evaluation *e = context;
    for (int f = 0; f < e->frames; f++)
        add_product(spectra_from(e->cross, pair), spectra_from(e->cut, pair / e->signals * BATCH + f), -1,
                    spectra_from(e->whole, pair % e->signals * BATCH + f));
}

/* Reads frames from `first` on, up to the last that starts before the end. */
static void read_stretch(job *job, evaluation *e, int64_t first) {
    int64_t samples = e->truth.x->samples;
    cubica_poll_at(job, MAX(first, 0), samples);
    e->frames = (int)MIN(BATCH, ceil_div(samples - first, HOP));
    int64_t count = (int64_t)e->frames * HOP + TAPS;
    cubica_read_rows(job, &e->truth, first, count, e->samples);
    cubica_read_rows(job, &e->found, first, count, tile_from(e->samples, e->references));
}

/* Row i signals + j, entry a: the sum of reference_i(t) signal_j(t + a). Also adds up each signal's energy.
 */
static tile correlate(job *job, evaluation *e, double *energy) {
    int pairs = e->references * e->signals, transforms = e->signals + e->references;
    for (int64_t first = 0; first < e->truth.x->samples; first += STRETCH) {
        read_stretch(job, e, first);
        for (int j = 0; j < e->signals; j++) {
            tile row = tile_from(e->samples, j);
            e->wide->gram(row, 1, row, 1, e->frames * HOP, energy + j, 1);
        }
        cubica_parallel(job, transforms, transforms * BATCH_WORK, transform_signal, e);
        cubica_parallel(job, pairs, pairs * BATCH_WORK / 2, add_cross_spectrum, e);
    }
    tile lags = new_rows(job, pairs, FRAME);
    backward(e, e->cross, pairs, lags, 0);
    return lags;
}

/* Projects every estimate on `count` references from `first` on. Returns a row of weights an estimate, laid
 * out as in toeplitz.h, and sets the projections' energies. */
static matrix project(job *job, const evaluation *e, tile lags, const double *energy, int first, int count,
                      double *explained) {
    matrix gram = cubica_zeros(job, count, count * TAPS);
    matrix weights = cubica_zeros(job, e->signals - e->references, count * TAPS);
    for (int j = 0; j < count; j++) {
        tile from_reference = tile_from(lags, (int64_t)(first + j) * e->signals);
        double scale = 1 / sqrt(energy[first + j]);
        for (int a = 0; a < TAPS; a++) {
            for (int i = 0; i < count; i++)
                AT(gram, i, a * count + j) =
                    row_of(from_reference, first + i)[a] * scale / sqrt(energy[first + i]);
            for (int i = 0; i < weights.rows; i++)
                AT(weights, i, a * count + j) = row_of(from_reference, e->references + i)[a] * scale;
        }
    }
    cubica_project_on_delays(job, gram, weights, explained);
    for (size_t i = 0; i < entries(weights); i++)
        weights.values[i] /= sqrt(energy[first + i % count]);
    return weights;
}

/* Matches the estimates to the references, and finds the matched ones' filters. */
static void choose_filters(job *job, evaluation *e, tile lags, const double *energy) {
    int n = e->references, estimates = e->signals - n;
    double *by_all = NEW(job, double, estimates), *by_one = NEW(job, double, estimates);
    matrix all = project(job, e, lags, energy, 0, n, by_all), *own = NEW(job, matrix, n);
    matrix merit = cubica_zeros(job, n, estimates);
    for (int j = 0; j < n; j++) {
        own[j] = project(job, e, lags, energy, j, 1, by_one);
        for (int i = 0; i < estimates; i++) {
            double rounding = 1e-15 * energy[n + i];
            /* A single reference has no SIR to choose by, but has an SDR. */
            double rest = (n > 1 ? by_all[i] : energy[n + i]) - by_one[i];
            AT(merit, j, i) = decibels(MAX(by_one[i], rounding), MAX(rest, rounding));
        }
    }
    e->estimate_of = cubica_best_matching(job, merit);

    tile taps = new_rows(job, n + 1, FRAME);
    for (int j = 0; j < n; j++) {
        for (int a = 0; a < TAPS; a++) {
            for (int i = 0; i < n; i++)
                row_of(taps, i)[a] = AT(all, e->estimate_of[j], a * n + i);
            row_of(taps, n)[a] = AT(own[j], e->estimate_of[j], a);
        }
        forward(e, taps, n + 1, spectra_from(e->filters, (int64_t)j * (n + 1)), 0);
    }
}

/* The sum of `count` references from `first` on, each through its filter, by overlap and save. */
static void filter_frames(const evaluation *e, spectra filters, int first, int count, tile out, int thread) {
    spectra product = e->workspaces[thread].product;
    for (int f = 0; f < e->frames; f++) {
        memset(row_of(product.re, f), 0, BINS * sizeof(double));
        memset(row_of(product.im, f), 0, BINS * sizeof(double));
        for (int i = 0; i < count; i++)
            add_product(spectra_from(product, f), spectra_from(filters, i), 1,
                        spectra_from(e->whole, (first + i) * BATCH + f));
    }
    backward(e, product, e->frames, out, thread);
}

static void add_energies(void *context, int64_t reference, int thread) {
    const evaluation *e = context;
    int n = e->references;
    tile by_all = e->workspaces[thread].frames, by_own = tile_from(by_all, BATCH);
    spectra filters = spectra_from(e->filters, reference * (n + 1));
    filter_frames(e, filters, 0, n, by_all, thread);
    filter_frames(e, spectra_from(filters, n), (int)reference, 1, by_own, thread);
    energies sums = e->sums[reference];
    for (int f = 0; f < e->frames; f++) {
        const double *estimate = row_of(e->samples, n + e->estimate_of[reference]) + (ptrdiff_t)f * HOP;
        const double *projection = row_of(by_all, f), *target = row_of(by_own, f);
        for (int t = TAPS; t < FRAME; t++) {
            sums.target += square(target[t]);
            sums.distortion += square(estimate[t] - target[t]);
            sums.interference += square(projection[t] - target[t]);
            sums.projection += square(projection[t]);
            sums.artifacts += square(estimate[t] - projection[t]);
        }
    }
    e->sums[reference] = sums;
}

static evaluation new_evaluation(job *job, const cubica_signals *references,
                                 const cubica_signals *estimates) {
    int n = references->channels, signals = n + estimates->channels;
    evaluation e = {
        cubica_kernels(DOUBLE), cubica_fourier_tables(job, FRAME), n, signals, channels_of(references),
        channels_of(estimates)};
    int threads = MIN(job->threads, signals + n);
    e.workspaces = NEW(job, workspace, threads);
    for (int i = 0; i < threads; i++)
        e.workspaces[i] = (workspace){new_rows(job, 2 * (int64_t)BATCH, FRAME), new_spectra(job, BATCH),
                                      cubica_allocate(job, fourier_scratch_bytes(FRAME), 1)};
    e.samples = new_rows(job, signals, STRETCH + TAPS);
    e.whole = new_spectra(job, signals * BATCH);
    e.cut = new_spectra(job, n * BATCH);
    e.cross = new_spectra(job, n * signals);
    e.filters = new_spectra(job, n * (n + 1));
    e.sums = NEW(job, energies, n);
    return e;
}

void cubica_evaluate_sources(job *job, const cubica_signals *references, const cubica_signals *estimates,
                             double *sdr, double *sir, double *sar, int *permutation) {
    cubica_check_scorable(job, references, estimates);
    int n = references->channels;
    if (estimates->channels > CUBICA_BSS_EVAL_MAX_SOURCES)
        cubica_fail(job, CUBICA_BAD_INPUT, "BSS Eval takes at most %d sources, not %d; SI-SDR has no limit",
                    CUBICA_BSS_EVAL_MAX_SOURCES, estimates->channels);
    if (n == 1 && sir)
        cubica_fail(job, CUBICA_BAD_INPUT,
                    "a single reference has no SIR, as nothing else can interfere; give every true source, "
                    "or use SDR or SI-SDR alone");
    cubica_begin_stage(job, "BSS Eval");
    evaluation e = new_evaluation(job, references, estimates);
    double *energy = NEW(job, double, e.signals);
    tile lags = correlate(job, &e, energy);
    for (int j = 0; j < n; j++)
        cubica_check_energy(job, references, j, "reference", energy[j]);
    for (int j = 0; j < estimates->channels; j++)
        cubica_check_energy(job, estimates, j, "estimate", energy[n + j]);
    choose_filters(job, &e, lags, energy);

    for (int64_t first = -TAPS; first < references->samples; first += STRETCH) {
        read_stretch(job, &e, first);
        cubica_parallel(job, n, n * BATCH_WORK, transform_signal, &e);
        cubica_parallel(job, n, n * (n + 4) * BATCH_WORK / 2, add_energies, &e);
    }
    for (int j = 0; j < n; j++) {
        OFFER(sdr, j, decibels(e.sums[j].target, e.sums[j].distortion));
        OFFER(sir, j, decibels(e.sums[j].target, e.sums[j].interference));
        OFFER(sar, j, decibels(e.sums[j].projection, e.sums[j].artifacts));
        OFFER(permutation, j, e.estimate_of[j]);
    }
}

cubica_status cubica_bss_eval(const cubica_signals *references, const cubica_signals *estimates,
                              const cubica_options *options, double *sdr, double *sir, double *sar,
                              int *permutation, cubica_error *error) {
    RETURN_JOB(options, error, cubica_evaluate_sources, references, estimates, sdr, sir, sar, permutation);
}
