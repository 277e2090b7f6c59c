/* Measures of the gain matrix P = WA. */
#include "cubica/quality.h"
#include "quality/truth.h"

static matrix gain_matrix(job *job, const double *unmixing, const double *mixing, int sources, int channels,
                          const double *deviations) {
    if (!unmixing || !mixing || sources < 1 || channels < 1 || MAX(sources, channels) > CUBICA_MAX_CHANNELS)
        cubica_fail(job, CUBICA_BAD_INPUT, "give two matrices, for 1 to %d sources and channels",
                    CUBICA_MAX_CHANNELS);
    matrix gain = cubica_times(job, (matrix){(double *)unmixing, sources, channels},
                               (matrix){(double *)mixing, channels, sources});
    for (size_t i = 0; i < entries(gain); i++)
        gain.values[i] = fabs(gain.values[i] * (deviations ? deviations[i % sources] : 1));
    if (!isfinite(cubica_largest_entry(gain)))
        cubica_fail(job, CUBICA_BAD_INPUT, "the matrices or the deviations hold NaN or infinity");
    return gain;
}

/* The sum over rows of (sum / largest - 1). Leaves each row divided by its largest entry. */
static double crosstalk(job *job, matrix gain, const char *if_empty) {
    double total = 0;
    for (int i = 0; i < gain.rows; i++) {
        double largest = cubica_largest_entry(matrix_rows(gain, i, 1)), sum = 0;
        if (largest == 0)
            cubica_fail(job, CUBICA_BAD_INPUT, "unmixing times mixing has %s", if_empty);
        for (int j = 0; j < gain.columns; j++)
            sum += AT(gain, i, j) /= largest;
        total += sum - 1;
    }
    return total;
}

static void score_gain(job *job, const double *unmixing, const double *mixing, int sources, int channels,
                       const double *deviations, double *unmixing_error, double *amari, double *sir,
                       int *permutation) {
    matrix gain = gain_matrix(job, unmixing, mixing, sources, channels, deviations);
    double total = crosstalk(job, cubica_transposed(job, gain), "a zero column: a source is in no component");
    total += crosstalk(job, gain, "a zero row: a component holds no source");
    OFFER(unmixing_error, 0, total / square(sources));
    OFFER(amari, 0, total / (2.0 * sources));

    cubica_normalise_rows(gain);
    const int *component_of = cubica_best_matching(job, cubica_transposed(job, gain));
    for (int j = 0; j < sources; j++) {
        double interference = 0;
        for (int k = 0; k < sources; k++)
            interference += k == j ? 0 : square(AT(gain, component_of[j], k));
        OFFER(sir, j, decibels(square(AT(gain, component_of[j], j)), interference));
        OFFER(permutation, j, component_of[j]);
    }
}

cubica_status cubica_score_gain(const double *unmixing, const double *mixing, int sources, int channels,
                                const double *deviations, double *unmixing_error, double *amari, double *sir,
                                int *permutation, cubica_error *error) {
    RETURN_JOB(nullptr, error, score_gain, unmixing, mixing, sources, channels, deviations, unmixing_error,
               amari, sir, permutation);
}
