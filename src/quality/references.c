/* Correlation, SNR and SI-SDR (Le Roux et al. 2019) against the true sources. */
#include "cubica/quality.h"
#include "quality/profile.h"
#include "quality/truth.h"

#include <inttypes.h>

void cubica_check_scorable(job *job, const cubica_signals *references, const cubica_signals *estimates) {
    cubica_check_view(job, references);
    cubica_check_view(job, estimates);
    if (references->samples != estimates->samples)
        cubica_fail(job, CUBICA_BAD_INPUT,
                    "the references have %" PRId64 " samples and the estimates %" PRId64
                    "; cut them to the same length",
                    references->samples, estimates->samples);
    if (references->samples <= references->channels)
        cubica_fail(job, CUBICA_BAD_INPUT,
                    "%" PRId64 " samples are too few for %d references; if each row is a source, transpose "
                    "the data",
                    references->samples, references->channels);
    if (estimates->channels < references->channels)
        cubica_fail(job, CUBICA_BAD_INPUT,
                    "there are %d references but only %d estimates; each needs its own", references->channels,
                    estimates->channels);
    if (references->sample_rate > 0 && estimates->sample_rate > 0 &&
        fabs(references->sample_rate / estimates->sample_rate - 1) > 1e-3)
        cubica_fail(job, CUBICA_BAD_INPUT, "the references are sampled at %g Hz and the estimates at %g Hz",
                    references->sample_rate, estimates->sample_rate);
}

void cubica_check_energy(job *job, const cubica_signals *x, int channel, const char *role, double energy) {
    if (energy == 0)
        cubica_fail(job, CUBICA_BAD_INPUT, "%s %s is silent, so it has no score; leave it out", role,
                    cubica_channel_label(job, x, channel));
    if (!(energy > 1e-250 && energy < 1e250))
        cubica_fail(job, CUBICA_BAD_INPUT, "%s %s is too large or too small to square; rescale it", role,
                    cubica_channel_label(job, x, channel));
}

/* The references or the estimates. */
typedef struct {
    row_source centred;
    const row_profile *profiles;
} side;

static side profiled_side(job *job, const cubica_signals *x, const char *role) {
    row_source source = channels_of(x);
    const row_profile *profiles = cubica_profile_rows(job, &source, (profile_plan){});
    for (int i = 0; i < x->channels; i++)
        cubica_check_energy(job, x, i, role, square(profiles[i].statistics.deviation));
    return (side){cubica_centred_rows(job, &source, profiles), profiles};
}

static matrix correlations(job *job, const side *truth, const side *found) {
    matrix r = cubica_mean_products(job, &truth->centred, &found->centred);
    for (int i = 0; i < r.rows; i++)
        for (int j = 0; j < r.columns; j++)
            AT(r, i, j) /= truth->profiles[i].statistics.deviation * found->profiles[j].statistics.deviation;
    return r;
}

typedef struct {
    int estimate;
    double gain, mean_gap;
    double plain_error, scaled_error; /* energies */
} pairing;

/* Errors are summed from the samples: 1 - correlation^2 would drown in rounding near 120 dB. */
static void sum_errors(job *job, const row_source *truth, const row_source *found, pairing *pairs) {
    int64_t samples = truth->x->samples, length = MIN(cubica_stretch_length(row_count(found)), samples);
    tile references = new_rows(job, row_count(truth), length);
    tile estimates = new_rows(job, row_count(found), length);
    for (int64_t first = 0; first < samples; first += length) {
        int count = (int)MIN(length, samples - first);
        cubica_read_rows(job, truth, first, count, references);
        cubica_read_rows(job, found, first, count, estimates);
        for (int i = 0; i < row_count(truth); i++) {
            pairing pair = pairs[i];
            const double *reference = row_of(references, i), *estimate = row_of(estimates, pair.estimate);
            for (int t = 0; t < count; t++) {
                pair.plain_error += square(estimate[t] - reference[t] + pair.mean_gap);
                pair.scaled_error += square(estimate[t] - pair.gain * reference[t]);
            }
            pairs[i] = pair;
        }
        cubica_poll_at(job, first + count, samples);
    }
}

void cubica_match_sources(job *job, const cubica_signals *references, const cubica_signals *estimates,
                          double *correlation, double *snr, double *si_sdr, int *permutation) {
    cubica_check_scorable(job, references, estimates);
    cubica_begin_stage(job, "scoring");
    side truth = profiled_side(job, references, "reference");
    side found = profiled_side(job, estimates, "estimate");
    matrix r = correlations(job, &truth, &found), merit = cubica_clone(job, r);
    for (size_t i = 0; i < entries(merit); i++)
        merit.values[i] = fabs(merit.values[i]);
    const int *estimate_of = cubica_best_matching(job, merit);

    pairing *pairs = NEW(job, pairing, r.rows);
    for (int i = 0; i < r.rows; i++) {
        const cubica_statistics *s = &truth.profiles[i].statistics;
        const cubica_statistics *e = &found.profiles[estimate_of[i]].statistics;
        pairs[i] = (pairing){estimate_of[i], AT(r, i, estimate_of[i]) * e->deviation / s->deviation,
                             e->mean - s->mean};
    }
    sum_errors(job, &truth.centred, &found.centred, pairs);
    for (int i = 0; i < r.rows; i++) {
        const cubica_statistics *s = &truth.profiles[i].statistics;
        double samples = (double)references->samples;
        OFFER(correlation, i, fmax(-1, fmin(1, AT(r, i, estimate_of[i]))));
        OFFER(snr, i, decibels(square(s->deviation) + square(s->mean), pairs[i].plain_error / samples));
        OFFER(si_sdr, i, decibels(square(pairs[i].gain * s->deviation), pairs[i].scaled_error / samples));
        OFFER(permutation, i, estimate_of[i]);
    }
}

cubica_status cubica_match(const cubica_signals *references, const cubica_signals *estimates,
                           const cubica_options *options, double *correlation, double *snr, double *si_sdr,
                           int *permutation, cubica_error *error) {
    RETURN_JOB(options, error, cubica_match_sources, references, estimates, correlation, snr, si_sdr,
               permutation);
}
