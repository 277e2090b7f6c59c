/* How many dimensions the channels have. A direction is real if it stands out from the rounding noise of the
 * values as they were stored, so the answer depends neither on units nor on the array's type. */
#include "engine/passes.h"
#include "prepare/levels.h"
#include "prepare/whiten.h"

#include <math.h>

/* The channels that are not flat, each divided by its standard deviation. */
typedef struct {
    job *job;
    const survey *survey;
    int count;
    int *channels;
    double *deviations;
    matrix standardise; /* count x all channels */
} live_channels;

static live_channels find_live_channels(job *job, const survey *survey, remarks *remarks) {
    const cubica_signals *x = survey->centred.x;
    live_channels live = {job, survey, 0, NEW(job, int, x->channels), NEW(job, double, x->channels)};
    bool *flat = NEW(job, bool, x->channels);
    for (int c = 0; c < x->channels; c++) {
        double deviation = sqrt(AT(survey->covariance, c, c));
        flat[c] = !(deviation > 1e-14 * fabs(survey->centred.shift[c]));
        if (!flat[c]) {
            live.channels[live.count] = c;
            live.deviations[live.count++] = deviation;
        }
    }
    if (live.count == 0)
        cubica_fail(job, CUBICA_BAD_INPUT, "every channel is flat, so there is nothing to separate");
    if (live.count < x->channels)
        cubica_remark(remarks, "rank", "%s %s flat, and left out of the fit",
                      cubica_list_members(job, "channel", flat, x->channels, x->names, x->count_from),
                      live.count + 1 == x->channels ? "is" : "are");
    live.standardise = cubica_zeros(job, live.count, x->channels);
    for (int i = 0; i < live.count; i++)
        AT(live.standardise, i, live.channels[i]) = 1 / live.deviations[i];
    return live;
}

/* Whitens signals of this covariance. Eigenvalues under `least` are raised to it. */
static basis whiten_covariance(job *job, decomposition eigen, double least) {
    basis found = {cubica_clone(job, eigen.vectors), cubica_clone(job, eigen.vectors)};
    for (int i = 0; i < eigen.vectors.rows; i++) {
        /* LAPACK builds differ in the signs of their vectors. */
        matrix vector = matrix_rows(eigen.vectors, i, 1);
        double largest = cubica_largest_entry(vector), sign = 0;
        for (int j = 0; sign == 0; j++)
            sign = fabs(vector.values[j]) >= 0.9 * largest ? copysign(1, vector.values[j]) : 0;
        double deviation = sign * sqrt(fmax(eigen.values[i], least));
        cubica_scale(matrix_rows(found.whitening, i, 1), 1 / deviation);
        cubica_scale(matrix_rows(found.colouring, i, 1), deviation);
    }
    found.colouring = cubica_transposed(job, found.colouring);
    return found;
}

/* A covariance squares the condition number. That of nearly white signals loses nothing. */
static basis whiten_again(const live_channels *live, basis rough) {
    job *job = live->job;
    matrix covariance = cubica_second_moments(job, &live->survey->centred,
                                              cubica_times(job, rough.whitening, live->standardise));
    basis fine = whiten_covariance(job, cubica_eigensystem(job, covariance), 1e-18);
    return (basis){cubica_times(job, fine.whitening, rough.whitening),
                   cubica_times(job, rough.colouring, fine.colouring)};
}

static matrix scaled_rows(job *job, matrix m, const double *factors) {
    matrix scaled = cubica_clone(job, m);
    for (int i = 0; i < m.rows; i++)
        cubica_scale(matrix_rows(scaled, i, 1), factors[i]);
    return scaled;
}

/* Filtering hides the rounding, so an average reference is looked for directly: the channels' mean is then 30
 * times weaker than their median direction. Returns the projection that makes it zero, or null values. */
static matrix find_average_reference(const live_channels *live, matrix colouring) {
    job *job = live->job;
    const int n = live->count;
    const double *units = cubica_relative_units(job, live->survey);
    matrix sizes = cubica_zeros(job, 1, n);
    for (int i = 0; i < n; i++)
        sizes.values[i] = live->deviations[i] * units[live->channels[i]];
    matrix total = cubica_times(job, sizes, colouring);
    double limit = 30 * sqrt(cubica_inner(total, total) / n);
    if (n < 4 || square(limit) > 2 * cubica_inner(sizes, sizes) / n || /* no median is larger than this */
        limit >= cubica_singular_values(job, scaled_rows(job, colouring, sizes.values)).values[n / 2])
        return (matrix){};
    cubica_normalise_rows(sizes);
    matrix projection = cubica_identity(job, n);
    cubica_add_scaled(projection, -1, cubica_times(job, cubica_transposed(job, sizes), sizes));
    return projection;
}

/* Missing dimensions measure up to 1.33 units of noise in real recordings, and the weakest real ones 1.74. */
static double noise_cut(const live_channels *live) {
    double samples = (double)dataset_samples(&live->survey->centred);
    return fmax(1.5, 1.2 * (1 + sqrt(live->count / samples)) + 2 / sqrt(samples));
}

static bool clear_of_noise(const live_channels *live, double least_deviation) {
    for (int i = 0; i < live->count; i++)
        if (least_deviation * live->deviations[i] <=
            noise_cut(live) * cubica_rounding_bound(live->survey, live->channels[i]))
            return false;
    return true;
}

static void warn_of_dependence(const live_channels *live, matrix missing, bool referenced, remarks *remarks) {
    const cubica_signals *x = live->survey->centred.x;
    bool *involved = NEW(live->job, bool, x->channels);
    for (int i = 0; i < missing.rows; i++) {
        double largest = cubica_largest_entry(matrix_rows(missing, i, 1));
        for (int j = 0; j < live->count; j++)
            involved[live->channels[j]] |= fabs(AT(missing, i, j)) > 0.05 * largest;
    }
    const char *names =
        cubica_list_members(live->job, "channel", involved, x->channels, x->names, x->count_from);
    cubica_remark(remarks, "rank", "%d channels have rank %d, so %d dimension%s missing: %s%s", live->count,
                  live->count - missing.rows, missing.rows, missing.rows == 1 ? " is" : "s are",
                  referenced ? "they sum to zero, as after an average reference" : names,
                  referenced ? "" : " repeat or are sums of each other, to within rounding");
}

static basis drop_noise(const live_channels *live, basis whole, matrix projection, remarks *remarks) {
    job *job = live->job;
    const int n = live->count;
    const double *noise = cubica_rounding_noise(job, live->survey);
    double *gains = NEW(job, double, n);
    for (int i = 0; i < n; i++)
        gains[i] = live->deviations[i] / noise[live->channels[i]];
    matrix in_noise_units = scaled_rows(job, projection.values ? projection : cubica_identity(job, n), gains);
    decomposition singular = cubica_singular_values(job, cubica_times(job, in_noise_units, whole.colouring));
    int rank = 1;
    while (rank < n && singular.values[rank] > noise_cut(live))
        rank++;
    if (rank == n)
        return whole;
    warn_of_dependence(live, matrix_rows(singular.left, rank, n - rank), projection.values, remarks);
    basis kept = {cubica_times(job, matrix_rows(singular.left, 0, rank), in_noise_units),
                  cubica_times_transposed(job, whole.colouring, matrix_rows(singular.vectors, 0, rank))};
    for (int i = 0; i < rank; i++)
        cubica_scale(matrix_rows(kept.whitening, i, 1), 1 / singular.values[i]);
    return whiten_again(live, kept);
}

/* Among a few channels an ordinary mixture can have such a gap by chance. */
static void warn_of_gap(const double *variances, int rank, remarks *remarks) {
    for (int i = MAX(1, rank / 2); i < rank; i++)
        if (variances[i - 1] > square(rank < 16 ? 1e4 : 300) * variances[i]) {
            cubica_remark(
                remarks, "rank",
                "the weakest %d of the %d dimensions are hundreds of times weaker than "
                "the rest. If they are only what filtering left of removed components or interpolated "
                "channels, ask for %d components",
                rank - i, rank, i);
            return;
        }
}

basis cubica_find_rank(job *job, const survey *survey, remarks *remarks) {
    live_channels live = find_live_channels(job, survey, remarks);
    matrix correlation = cubica_congruent(job, live.standardise, survey->covariance);
    decomposition eigen = cubica_eigensystem(job, correlation);
    double error = survey->accuracy * eigen.values[0], least = eigen.values[live.count - 1];
    basis found = whiten_covariance(job, eigen, 100 * error);
    if (least < 1e8 * error)
        found = whiten_again(&live, found);
    matrix projection = find_average_reference(&live, found.colouring);
    if (projection.values || !clear_of_noise(&live, sqrt(fmax(least - 100 * error, 0))))
        found = drop_noise(&live, found, projection, remarks);
    warn_of_gap(eigen.values, found.whitening.rows, remarks);

    matrix colouring = cubica_zeros(job, survey->covariance.rows, found.whitening.rows);
    for (int i = 0; i < live.count; i++)
        cubica_add_scaled(matrix_rows(colouring, live.channels[i], 1), live.deviations[i],
                          matrix_rows(found.colouring, i, 1));
    return (basis){cubica_times(job, found.whitening, live.standardise), colouring};
}
