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

enum { MOST_FRAMES = 48, FEWEST_FRAMES = 12, SHORTEST_PROBE = 256, LONGEST_PROBE = 4096 };

/* Below this many hertz a recording is not sound, and nerves' and muscles' own delays would pass for a
 * room's. */
static const double LEAST_SOUND_RATE = 4000;
static const double PROBE_SECONDS = 0.032, USUAL_RATE = 22050;

/* Bins under this share of their frame's strongest hold the window's leakage, which is alike in all frames.
 */
#define LEAKAGE ((float)1e-5)
/* A phase difference under about this many radians counts for little. */
#define SLIGHT ((float)0.05)
#define BEYOND_CHANCE 4.5
#define CLEAR_SHARE 0.05

typedef struct {
    const kernels *narrow;
    int length, bins, frames, channels;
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

/* Differencing removes offsets and drifts, and flattens most spectra. Each channel gets a largest step of 1
 * over all frames, since single precision could not hold every scale. */
static tile windowed_frames(job *job, const cubica_signals *x, span_list used, const probe *p) {
    const kernels *wide = cubica_kernels(DOUBLE);
    tile out = cubica_new_tile(job, p->narrow, (int64_t)p->channels * p->frames, p->length);
    double *window = NEW(job, double, p->length), *gains = NEW(job, double, p->channels);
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
            gains[c] = range.greatest - range.least > 1e-300 ? 1 / (range.greatest - range.least) : 0;
            float *row = floats(out, c * p->frames + frame);
            for (int t = 1; t < p->length; t++)
                row[t] = (float)((in[t] - in[t - 1]) * gains[c] * window[t]);
        }
        cubica_release(job, mark);
    }
    return out;
}

static void take_spectra(job *job, tile frames, probe *p) {
    const int rows = p->channels * p->frames;
    fourier_tables tables = cubica_fourier_tables(job, p->length);
    p->re = cubica_new_tile(job, p->narrow, rows, p->bins + 1);
    p->im = cubica_new_tile(job, p->narrow, rows, p->bins + 1);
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

/* The share of pairs of frames in which two channels' phase differences agree. `signs` and `squares` are
 * scratch. */
static double agreement(const probe *p, int a, int b, tile signs, tile squares) {
    const float slight = SLIGHT;
    for (int frame = 0; frame < p->frames; frame++) {
        int i = a * p->frames + frame, j = b * p->frames + frame;
        for (int bin = 0; bin < p->bins; bin++) {
            float cross =
                floats(p->im, i)[bin] * floats(p->re, j)[bin] - floats(p->re, i)[bin] * floats(p->im, j)[bin];
            floats(signs, frame)[bin] = cross / (floats(p->power, i)[bin] + floats(p->power, j)[bin]);
        }
    }
    p->narrow->multiply(signs, signs, squares, p->frames, p->bins);
    double sums[MOST_FRAMES * MOST_FRAMES] = {0}, variances[MOST_FRAMES * MOST_FRAMES] = {0};
    p->narrow->gram_lower(signs, p->frames, p->bins, sums);
    p->narrow->gram_lower(squares, p->frames, p->bins, variances);
    double floor = p->bins * square(square(slight)), z = BEYOND_CHANCE;
    int agreeing = 0, pairs = 0;
    for (int i = 0; i < p->frames; i++)
        for (int j = 0; j < i; j++, pairs++) {
            double sum = sums[i * p->frames + j];
            agreeing += sum > 0 && square(sum) > square(z) * (variances[i * p->frames + j] + floor);
        }
    return (double)agreeing / pairs;
}

static bool probe_channels(job *job, const cubica_signals *x) {
    span_list used = cubica_room_spans(job, x);
    double samples = PROBE_SECONDS * (x->sample_rate > 0 ? x->sample_rate : USUAL_RATE);
    int length = cubica_fourier_length((int64_t)MIN(MAX(samples, SHORTEST_PROBE), LONGEST_PROBE));
    while (length > SHORTEST_PROBE && count_slots(used, length) < MOST_FRAMES / 2)
        length /= 2;
    probe p = {cubica_kernels(SINGLE), length, length / 2, (int)MIN(count_slots(used, length), MOST_FRAMES),
               x->channels};
    if (p.frames < FEWEST_FRAMES)
        return false;
    take_spectra(job, windowed_frames(job, x, used, &p), &p);
    tile signs = cubica_new_tile(job, p.narrow, (int64_t)2 * p.frames, p.bins);
    for (int a = 1; a < p.channels; a++)
        for (int b = 0; b < a; b++)
            if (agreement(&p, a, b, signs, tile_from(signs, p.frames)) >= CLEAR_SHARE)
                return true;
    return false;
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
