/* Tells convolutive mixtures from instantaneous ones.
 *
 * If two channels are instantaneous mixtures of independent sources, the imaginary part of their cross
 * spectrum comes only from the sources' phases against each other. Its sign is a coin toss, anew in each
 * frame. Delays and echoes give each source a fixed pattern of signs over frequency instead, so frames in
 * which the same source is loudest agree. The test counts the pairs of frames that agree beyond chance. */
#include "cubica/room.h"
#include "engine/blocks.h"
#include "linalg/fourier.h"
#include "room/microphones.h"
#include "room/room.h"
#include "room/stft.h"

#include <math.h>
#include <string.h>

enum {
    MOST_FRAMES = 32,
    FEWEST_FRAMES = 12,
    FEWEST_PAIRS = 5,
    SHORTEST_PROBE = 256,
    LONGEST_PROBE = 8192,
    MOST_BINS = 1024
};

/* Below this many hertz a recording is not sound, and nerves' and muscles' own delays would pass for a
 * room's. */
constexpr double LEAST_SOUND_RATE = 4000;
constexpr double PROBE_SECONDS = 0.128;
constexpr double USUAL_RATE = 16000;

/* Bins under this share of their frame's strongest hold the window's leakage, which is alike in all frames.
 */
constexpr float LEAKAGE = 1e-5F;
constexpr double SLIGHT = 0.03;      /* soft signs below this count for little */
constexpr double BEYOND_CHANCE = 4;  /* deviations, were bins independent; the window makes it under 3 */
constexpr double REPEATING = 0.4;    /* the correlation of ripples at which frames count as repeats */
constexpr double CLEAR_SHARE = 0.04; /* of the pairs of frames; rooms give 0.2 or more */

typedef struct {
    const kernels *narrow;
    int length, bins, frames, channels;
    bool wary;          /* the signals may not be sound */
    tile re, im, power; /* rows channel * frames + frame */
} probe;

static int64_t count_slots(span_list used, int length) {
    int64_t slots = 0;
    for (int64_t i = 0; i < used.count; i++)
        slots += (used.spans[i].stop - used.spans[i].start) / length;
    return slots;
}

/* One slot from each equal part of them, at an uneven place so as to keep step with no rhythm. */
static int64_t frame_start(span_list used, const probe *p, int64_t slots, int frame) {
    int64_t first = slots * frame / p->frames, count = slots * (frame + 1) / p->frames - first;
    int64_t slot = first + (int64_t)(fmod(frame * frame * M_SQRT2, 1) * (double)count);
    const cubica_span *span = used.spans;
    for (; slot >= (span->stop - span->start) / p->length; span++)
        slot -= (span->stop - span->start) / p->length;
    return span->start + slot * p->length;
}

/* Differencing removes offsets and drifts, and flattens most spectra. Each frame of each channel gets a range
 * of 1, which keeps its phases and fits single precision. */
static tile windowed_frames(job *job, const cubica_signals *x, span_list used, const probe *p) {
    const kernels *wide = cubica_kernels(DOUBLE);
    tile out = cubica_new_tile(job, p->narrow, (int64_t)p->channels * p->frames, p->length);
    double *window = NEW(job, double, p->length);
    for (int t = 0; t < p->length; t++)
        window[t] = square(sin(M_PI * t / p->length));
    int64_t slots = count_slots(used, p->length);
    for (int frame = 0; frame < p->frames; frame++) {
        job_mark mark = cubica_mark(job);
        cubica_signals stretch = cubica_slice(x, frame_start(used, p, slots, frame), p->length);
        tile samples = cubica_load_stretch(job, &stretch, -1);
        for (int c = 0; c < p->channels; c++) {
            const double *in = doubles(samples, c);
            extremes range = wide->extremes(in, p->length);
            double gain = range.greatest - range.least > 1e-300 ? 1 / (range.greatest - range.least) : 0;
            float *row = floats(out, c * p->frames + frame);
            for (int t = 1; t < p->length; t++)
                row[t] = (float)((in[t] - in[t - 1]) * gain * window[t]);
        }
        cubica_release(job, mark);
    }
    return out;
}

static void take_spectra(job *job, tile frames, probe *p) {
    const int rows = p->channels * p->frames;
    fourier_tables tables = cubica_fourier_tables(job, p->length);
    p->re = cubica_new_tile(job, p->narrow, rows, p->length / 2 + 1);
    p->im = cubica_new_tile(job, p->narrow, rows, p->length / 2 + 1);
    p->power = frames;
    p->narrow->fourier(&tables, frames, rows, p->re, p->im,
                       cubica_allocate(job, fourier_scratch_bytes(p->length), 1));
    for (int r = 0; r < rows; r++) {
        float *power = floats(p->power, r);
        const float *re = floats(p->re, r), *im = floats(p->im, r);
        for (int bin = 0; bin < p->bins; bin++)
            power[bin] = re[bin] * re[bin] + im[bin] * im[bin];
        float floor = LEAKAGE * (float)p->narrow->extremes(power, p->bins).greatest + 1e-15F;
        for (int bin = 0; bin < p->bins; bin++)
            power[bin] += floor;
    }
}

/* For frames i and j < i, at i * frames + j. */
typedef struct {
    double of[MOST_FRAMES * MOST_FRAMES];
} pair_sums;

static pair_sums products_of(const probe *p, tile rows, int bins) {
    pair_sums sums = {};
    p->narrow->gram_lower(rows, p->frames, bins, sums.of);
    return sums;
}

/* Periodic signals that share harmonics keep their phases against each other without any room. Their frames
 * also repeat the fine ripple of their spectra, and these products measure that. */
static pair_sums compare_ripples(const probe *p, int channel, tile ripples) {
    for (int frame = 0; frame < p->frames; frame++) {
        const float *power = floats(p->power, channel * p->frames + frame);
        float *ripple = floats(ripples, frame);
        for (int bin = 0; bin < p->bins - 2; bin++)
            ripple[bin] = (power[bin] - power[bin + 2]) / (power[bin] + power[bin + 2]);
        ripple[p->bins - 2] = ripple[p->bins - 1] = 0;
    }
    return products_of(p, ripples, p->bins);
}

/* Recordings of the body have true delays too: a heart's own at low frequencies, and a fraction of a sample
 * between an amplifier's channels. This leaves only what changes faster over the upper frequencies. */
static void drop_slow_phases(float *sign, int bins) {
    const int lowest = bins / 4, reach = bins / 16;
    for (int bin = 0; bin < bins - reach; bin++)
        sign[bin] = bin < lowest ? 0 : sign[bin] - sign[bin + reach];
    memset(sign + bins - reach, 0, reach * sizeof *sign);
}

/* Half the sine of the phase difference in bins where both channels are equally loud, and less elsewhere. */
static void soft_signs(const probe *p, int a, int b, tile signs) {
    for (int frame = 0; frame < p->frames; frame++) {
        int i = a * p->frames + frame, j = b * p->frames + frame;
        for (int bin = 0; bin < p->bins; bin++) {
            float cross =
                floats(p->im, i)[bin] * floats(p->re, j)[bin] - floats(p->re, i)[bin] * floats(p->im, j)[bin];
            floats(signs, frame)[bin] = cross / (floats(p->power, i)[bin] + floats(p->power, j)[bin]);
        }
        if (p->wary)
            drop_slow_phases(floats(signs, frame), p->bins);
    }
}

/* The share of pairs of frames that are no repeats, and whose signs agree over the first `bins`. */
static double agreement(const probe *p, tile signs, tile squares, int bins, const pair_sums *ripples) {
    pair_sums sums = products_of(p, signs, bins), variances = products_of(p, squares, bins);
    const int n = p->frames;
    double floor = bins * square(square(SLIGHT));
    int agreeing = 0, pairs = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++, pairs++) {
            int pair = i * n + j;
            bool repeat =
                ripples->of[pair] > REPEATING * sqrt(ripples->of[i * n + i] * ripples->of[j * n + j]);
            agreeing += !repeat && sums.of[pair] > BEYOND_CHANCE * sqrt(variances.of[pair] + floor);
        }
    return agreeing < FEWEST_PAIRS ? 0 : (double)agreeing / pairs;
}

static bool any_channels_agree(job *job, const probe *p) {
    tile signs = cubica_new_tile(job, p->narrow, p->frames, p->bins),
         squares = cubica_new_tile(job, p->narrow, p->frames, p->bins);
    for (int a = 1; a < p->channels; a++) {
        pair_sums ripples = compare_ripples(p, a, signs);
        for (int b = 0; b < a; b++) {
            soft_signs(p, a, b, signs);
            p->narrow->multiply(signs, signs, squares, p->frames, p->bins);
            if (agreement(p, signs, squares, p->bins, &ripples) >= CLEAR_SHARE)
                return true;
            /* Hiss can drown all but the lowest frequencies of sound. */
            if (!p->wary && agreement(p, signs, squares, p->bins / 4, &ripples) >= CLEAR_SHARE)
                return true;
        }
    }
    return false;
}

static bool probe_channels(job *job, const cubica_signals *x) {
    span_list used = cubica_room_spans(job, x);
    double samples = PROBE_SECONDS * (x->sample_rate > 0 ? x->sample_rate : USUAL_RATE);
    int length = cubica_fourier_length((int64_t)MIN(MAX(samples, SHORTEST_PROBE), LONGEST_PROBE));
    while (length > SHORTEST_PROBE && count_slots(used, length) < FEWEST_FRAMES)
        length /= 2;
    probe p = {cubica_kernels(SINGLE),
               length,
               MIN(length / 2, MOST_BINS),
               (int)MIN(count_slots(used, length), MOST_FRAMES),
               x->channels,
               !(x->sample_rate > 0)};
    if (p.frames < FEWEST_FRAMES)
        return false;
    take_spectra(job, windowed_frames(job, x, used, &p), &p);
    return any_channels_agree(job, &p);
}

bool cubica_looks_convolutive(job *job, const cubica_signals *x) {
    if (x->channels < 2 || x->channels > MAX_MICROPHONES ||
        (x->sample_rate > 0 && x->sample_rate < LEAST_SOUND_RATE))
        return false;
    job_mark mark = cubica_mark(job);
    bool convolutive = probe_channels(job, x);
    cubica_release(job, mark);
    return convolutive;
}

static void test_signals(job *job, const cubica_signals *x, int *convolutive) {
    cubica_check_view(job, x);
    if (!convolutive)
        cubica_fail(job, CUBICA_BAD_INPUT, "there is no place for the answer");
    *convolutive = cubica_looks_convolutive(job, x);
}

cubica_status cubica_is_convolutive(const cubica_signals *x, const cubica_options *options, int *convolutive,
                                    cubica_error *error) {
    RETURN_JOB(options, error, test_signals, x, convolutive);
}
