#include "room/microphones.h"

#include "engine/blocks.h"
#include "engine/selection.h"
#include "linalg/matrix.h"
#include "room/stft.h"

#include <math.h>

enum { STRETCH = 1 << 15 };

/* A channel repeats others if they leave less than this share of its variance, and is too faint to hear the
 * sources at if it has less than this share of the loudest's. 60 dB allows for rounding to 16 bits. */
constexpr double NEGLIGIBLE = 1e-6;

/* Beyond these, squares of samples leave the range of a double. */
constexpr double LEAST_SIZE = 1e-140;
constexpr double GREATEST_SIZE = 1e140;

span_list cubica_room_spans(job *job, const cubica_signals *x) {
    selection chosen = cubica_select_samples(job, x->samples);
    span_list used = {NEW(job, cubica_span, chosen.piece_count), chosen.piece_count};
    for (int64_t i = 0; i < used.count; i++) {
        const piece *part = &chosen.pieces[i];
        used.spans[i] = (cubica_span){part->start, part->start + (part->count - 1) * chosen.step + 1};
    }
    return used;
}

/* Sums of samples less the first one, which spares them the rounding of a large offset. */
typedef struct {
    double origin[MAX_MICROPHONES], sums[MAX_MICROPHONES];
    matrix products;
    int64_t count;
    double largest;
} moments;

static void add_stretch(job *job, const cubica_signals *stretch, double fraction, moments *total) {
    const kernels *wide = cubica_kernels(DOUBLE);
    job_mark mark = cubica_mark(job);
    tile rows = cubica_load_stretch(job, stretch, fraction);
    int count = (int)stretch->samples;
    for (int c = 0; c < stretch->channels; c++) {
        double *samples = doubles(rows, c), origin = total->count ? total->origin[c] : samples[0];
        total->origin[c] = origin;
        for (int t = 0; t < count; t++)
            samples[t] -= origin;
        extremes range = wide->extremes(samples, count);
        total->largest = MAX(total->largest, MAX(range.greatest, -range.least));
    }
    wide->row_sums(rows, stretch->channels, count, total->sums);
    wide->gram_lower(rows, stretch->channels, count, total->products.values);
    total->count += count;
    cubica_release(job, mark);
}

static matrix measure_covariance(job *job, const cubica_signals *x, span_list used, double *mean) {
    moments total = {.products = cubica_zeros(job, x->channels, x->channels)};
    for (const cubica_span *span = used.spans; span < used.spans + used.count; span++)
        for (int64_t first = span->start; first < span->stop; first += STRETCH) {
            cubica_signals stretch = cubica_slice(x, first, MIN(STRETCH, span->stop - first));
            add_stretch(job, &stretch, (double)first / (double)x->samples, &total);
        }
    if (total.largest == 0)
        cubica_fail(job, CUBICA_BAD_INPUT,
                    "every channel is silent or constant: there is nothing to separate");
    if (total.largest < LEAST_SIZE || total.largest > GREATEST_SIZE)
        cubica_fail(job, CUBICA_BAD_INPUT, "the samples vary by %g, outside %g to %g; rescale them",
                    total.largest, LEAST_SIZE, GREATEST_SIZE);
    double count = (double)total.count;
    for (int i = 0; i < x->channels; i++) {
        mean[i] = total.origin[i] + total.sums[i] / count;
        for (int j = 0; j <= i; j++)
            AT(total.products, i, j) =
                (AT(total.products, i, j) - total.sums[i] / count * total.sums[j]) / count;
    }
    cubica_mirror_lower(total.products);
    return total.products;
}

/* Regresses a channel on the live ones, and returns the variance that they leave. */
static double unexplained(job *job, matrix covariance, microphones *found, int channel) {
    double left = AT(covariance, channel, channel);
    matrix among = cubica_zeros(job, found->live, found->live);
    matrix weights = {found->from_live[channel], 1, found->live};
    for (int i = 0; i < found->live; i++) {
        weights.values[i] = AT(covariance, channel, found->channel_of[i]);
        for (int j = 0; j < found->live; j++)
            AT(among, i, j) = AT(covariance, found->channel_of[i], found->channel_of[j]);
    }
    if (found->live)
        cubica_solve_positive(among, weights);
    for (int i = 0; i < found->live; i++)
        left -= weights.values[i] * AT(covariance, channel, found->channel_of[i]);
    return left;
}

static void warn(job *job, const cubica_signals *x, microphones *found, int channel, const char *trouble) {
    found->warning = cubica_print(job, "%s%s%s %s", found->warning ? found->warning : "",
                                  found->warning ? "; " : "", cubica_channel_label(job, x, channel), trouble);
}

static void consider(job *job, const cubica_signals *x, matrix covariance, microphones *found, int channel) {
    double variance = AT(covariance, channel, channel);
    if (variance < square(LEAST_SIZE) * NEGLIGIBLE * NEGLIGIBLE) {
        warn(job, x, found, channel, "is silent and was left out");
    } else if (unexplained(job, covariance, found, channel) < NEGLIGIBLE * variance) {
        warn(job, x, found, channel, "only repeats other channels and was left out");
    } else {
        for (int i = 0; i <= found->live; i++)
            found->from_live[channel][i] = i == found->live;
        found->deviation[found->live] = sqrt(variance);
        found->channel_of[found->live++] = channel;
    }
}

microphones cubica_survey_microphones(job *job, const cubica_signals *x, span_list used) {
    microphones found = {x->channels, .mean = NEW(job, double, x->channels)};
    matrix covariance = measure_covariance(job, x, used, found.mean);
    int reference = 0;
    while (AT(covariance, reference, reference) < NEGLIGIBLE * cubica_largest_entry(covariance))
        reference++;
    consider(job, x, covariance, &found, reference);
    for (int channel = 0; channel < x->channels; channel++)
        if (channel != reference)
            consider(job, x, covariance, &found, channel);
    if (reference > 0)
        warn(job, x, &found, reference,
             "is the first that hears the sources, so they sound as they did there");
    if (found.live == 1)
        found.warning = cubica_print(job, "%s; one microphone alone cannot separate sources", found.warning);
    return found;
}
