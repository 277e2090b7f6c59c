/* Chooses the subspace of a fit. */
#include "prepare/whiten.h"

#include <inttypes.h>
#include <math.h>

/* Channels whose sizes have a gap of this ratio between them are taken to be in different units. */
constexpr double UNIT_GAP = 300;

double *cubica_relative_units(job *job, const survey *survey) {
    const int channels = survey->covariance.rows;
    double *units = NEW(job, double, channels), least_scale = INFINITY;
    for (int c = 0; c < channels; c++)
        if (AT(survey->covariance, c, c) > 0)
            least_scale = fmin(least_scale, survey->centred.scale[c]);
    for (int c = 0; c < channels; c++)
        units[c] = AT(survey->covariance, c, c) > 0 ? least_scale / survey->centred.scale[c] : 0;
    return units;
}

static bool has_mixed_units(const double *units, int channels) {
    for (int c = 0; c < channels; c++) {
        bool has_neighbour = units[c] == 0 || units[c] == 1;
        for (int other = 0; other < channels && !has_neighbour; other++)
            has_neighbour = units[other] > units[c] && units[other] < UNIT_GAP * units[c];
        if (!has_neighbour)
            return true;
    }
    return false;
}

/* The leading principal directions within z. In mixed units the largest would be all that PCA saw. */
static matrix principal_subspace(job *job, const survey *survey, matrix colouring, int components) {
    const double *units = cubica_relative_units(job, survey);
    bool standardise = has_mixed_units(units, colouring.rows);
    matrix weighted = cubica_zeros(job, colouring.rows, colouring.rows); /* square, for the decomposition */
    for (int c = 0; c < colouring.rows; c++)
        for (int i = 0; units[c] > 0 && i < colouring.columns; i++)
            AT(weighted, c, i) =
                AT(colouring, c, i) * (standardise ? 1 / sqrt(AT(survey->covariance, c, c)) : units[c]);
    matrix vectors = cubica_singular_values(job, weighted).vectors;
    matrix subspace = cubica_zeros(job, components, colouring.columns);
    for (int i = 0; i < components; i++)
        cubica_assign(matrix_rows(subspace, i, 1), (matrix){&AT(vectors, i, 0), 1, subspace.columns});
    return subspace;
}

static basis restricted(job *job, basis whole, matrix subspace) {
    return (basis){cubica_times(job, subspace, whole.whitening),
                   cubica_times_transposed(job, whole.colouring, subspace)};
}

static basis unchanged(job *job, const survey *survey) {
    const int channels = survey->covariance.rows;
    basis same = {cubica_identity(job, channels), cubica_identity(job, channels)};
    for (int c = 0; c < channels; c++) {
        AT(same.whitening, c, c) = 1 / survey->centred.scale[c];
        AT(same.colouring, c, c) = survey->centred.scale[c];
    }
    return same;
}

/* The options' start, as a matrix on the survey's channels. */
static matrix scaled_start(job *job, const survey *survey) {
    const cubica_list start = job->options->start;
    const int channels = survey->covariance.rows, components = job->options->components;
    if (start.count % channels != 0 || start.count / channels > channels ||
        (components > 0 && start.count / channels != components))
        cubica_fail(job, CUBICA_BAD_OPTION,
                    "start has %" PRId64 " entries, but must be components x %d channels", start.count,
                    channels);
    matrix scaled = cubica_zeros(job, (int)(start.count / channels), channels);
    for (int64_t i = 0; i < start.count; i++)
        scaled.values[i] = start.values[i] / survey->centred.scale[i % channels];
    return scaled;
}

static matrix subspace_of_start(job *job, matrix start, matrix colouring) {
    matrix rows = cubica_times(job, start, colouring);
    cubica_normalise_rows(rows);
    if (rows.rows > rows.columns ||
        !(cubica_log_determinant(job, cubica_times_transposed(job, rows, rows)) > -INFINITY))
        cubica_fail(job, CUBICA_BAD_INPUT,
                    "the %d rows of start are not independent on these data, whose rank is %d", rows.rows,
                    rows.columns);
    return cubica_orthonormalised(job, rows);
}

prepared cubica_prepare(job *job, const survey *survey, precision precision, remarks *remarks) {
    const cubica_options *options = job->options;
    prepared result = {*survey};
    bool whitens = options->whiten != CUBICA_NO;
    basis found = whitens ? cubica_find_rank(job, survey, remarks) : unchanged(job, survey);
    if (options->start.count > 0) {
        matrix start = scaled_start(job, survey);
        if (start.rows != found.whitening.rows)
            found = restricted(job, found, subspace_of_start(job, start, found.colouring));
        result.start = cubica_times(job, start, found.colouring);
    } else if (options->components > 0 && options->components < found.whitening.rows) {
        found = restricted(job, found, principal_subspace(job, survey, found.colouring, options->components));
    }
    result.white = survey->centred;
    result.white.whitening = found.whitening;
    result.white.precision = precision;
    result.colouring = found.colouring;
    result.covariance = whitens ? cubica_identity(job, found.whitening.rows)
                                : cubica_congruent(job, found.whitening, survey->covariance);
    return result;
}
