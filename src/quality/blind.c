/* The measures that need no truth. */
#include "quality/profile.h"

#include <math.h>
#include <string.h>

enum { MOST_DENSITY_BINS = 1 << 16, ENTROPY_DRAWS = 1024 };

const char *cubica_class_name(cubica_class kind) {
    static const char *const names[] = {"flat", "sub-Gaussian", "Gaussian", "super-Gaussian"};
    return (unsigned)kind <= CUBICA_SUPER_GAUSSIAN ? names[kind] : nullptr;
}

static const row_profile *profile_channels(job *job, const cubica_signals *x, profile_plan plan) {
    cubica_check_view(job, x);
    cubica_begin_stage(job, "statistics");
    row_source source = channels_of(x);
    return cubica_profile_rows(job, &source, plan);
}

static void describe(job *job, const cubica_signals *x, cubica_statistics *statistics) {
    const row_profile *profiles = profile_channels(job, x, (profile_plan){});
    for (int i = 0; statistics && i < x->channels; i++)
        statistics[i] = profiles[i].statistics;
}

cubica_status cubica_describe(const cubica_signals *x, const cubica_options *options,
                              cubica_statistics *statistics, cubica_error *error) {
    RETURN_JOB(options, error, describe, x, statistics);
}

static void find_density(job *job, const cubica_signals *x, int bins, double reach, double *density) {
    if (bins < 1 || bins > MOST_DENSITY_BINS || !(reach > 0 && isfinite(reach)))
        cubica_fail(job, CUBICA_BAD_OPTION,
                    "a density needs 1 to %d bins and a positive reach, not %d and %g", MOST_DENSITY_BINS,
                    bins, reach);
    const row_profile *profiles = profile_channels(job, x, (profile_plan){bins, reach});
    for (int i = 0; density && i < x->channels; i++)
        memcpy(density + (size_t)i * bins, profiles[i].density, bins * sizeof(double));
}

cubica_status cubica_density(const cubica_signals *x, int bins, double reach, const cubica_options *options,
                             double *density, cubica_error *error) {
    RETURN_JOB(options, error, find_density, x, bins, reach, density);
}

static void find_dependence(job *job, const cubica_signals *x, double *bits) {
    cubica_check_view(job, x);
    const row_profile *profiles =
        profile_channels(job, x, (profile_plan){.draws = cubica_draws_for_pairs(x->channels)});
    matrix found = cubica_pair_information(job, profiles, x->channels);
    if (bits)
        cubica_assign((matrix){bits, found.rows, found.columns}, found);
}

cubica_status cubica_dependence(const cubica_signals *x, const cubica_options *options, double *bits,
                                cubica_error *error) {
    RETURN_JOB(options, error, find_dependence, x, bits);
}

/* Of the channels, or of `weights` times them. */
static double summed_entropy(job *job, const cubica_signals *x, matrix weights) {
    row_source source = {x, weights};
    const row_profile *profiles =
        cubica_profile_rows(job, &source, (profile_plan){.draws = ENTROPY_DRAWS, .entropy = true});
    double sum = 0;
    for (int i = 0; i < row_count(&source); i++) {
        if (!isfinite(profiles[i].entropy))
            cubica_fail(job, CUBICA_BAD_INPUT, "%s is flat, so it has no entropy; leave it out",
                        weights.values ? "a component" : cubica_channel_label(job, x, i));
        sum += profiles[i].entropy;
    }
    return sum;
}

/* Orthonormal rows with the span of `rows`, along which x is uncorrelated. */
static matrix principal_basis(job *job, const cubica_signals *x, matrix rows) {
    row_source spanned = {x, cubica_orthonormalised(job, rows)};
    row_source centred =
        cubica_centred_rows(job, &spanned, cubica_profile_rows(job, &spanned, (profile_plan){}));
    matrix covariance = cubica_mean_products(job, &centred, &centred);
    return cubica_times(job, cubica_eigensystem(job, covariance).vectors, spanned.weights);
}

/* Delorme et al. (2012): sum h(x_i) - sum h(y_i) + log |det W|. */
static void reduce_information(job *job, const cubica_signals *x, const double *unmixing, int components,
                               double *bits) {
    cubica_check_view(job, x);
    if (!unmixing || components < 1 || components > x->channels)
        cubica_fail(job, CUBICA_BAD_INPUT, "the unmixing matrix needs 1 to %d rows, not %d", x->channels,
                    components);
    matrix weights = {(double *)unmixing, components, x->channels}, basis = {};
    if (!isfinite(cubica_largest_entry(weights)))
        cubica_fail(job, CUBICA_BAD_INPUT, "the unmixing matrix holds NaN or infinity");
    cubica_begin_stage(job, "entropies");
    double after = summed_entropy(job, x, weights);
    if (components < x->channels)
        basis = principal_basis(job, x, weights);
    double volume =
        cubica_log_determinant(job, basis.values ? cubica_times_transposed(job, weights, basis) : weights);
    if (!isfinite(volume))
        cubica_fail(job, CUBICA_BAD_INPUT, "the unmixing matrix is singular");
    double nats = summed_entropy(job, x, basis) - after + volume;
    if (bits)
        *bits = nats / M_LN2;
}

cubica_status cubica_information_reduction(const cubica_signals *x, const double *unmixing, int components,
                                           const cubica_options *options, double *bits, cubica_error *error) {
    RETURN_JOB(options, error, reduce_information, x, unmixing, components, bits);
}
