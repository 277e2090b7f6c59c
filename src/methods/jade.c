/* J.-F. Cardoso and A. Souloumiac, "Blind beamforming for non-Gaussian signals", IEE Proceedings F 140
 * (1993). */
#include "methods/search.h"
#include "solvers/cumulants.h"
#include "solvers/joint.h"

/* Time grows with the fifth power of the sources. */
enum { MOST_SOURCES = 160, MOST_STEPS = 2000 };

static void check_size(const fit *fit) {
    const int k = fit->unmixing.rows;
    double pairs = pair_count(k), distinct = pairs * (k + 2) * (k + 3) / 12;
    double bytes =
        cubica_matrix_set_bytes(k, pair_count(k)) +
        sizeof(double) * (pairs * pairs + distinct + fit->job->threads * (distinct + pairs * TILE));
    if (k > MOST_SOURCES || (bytes > 1e6 && bytes > (double)cubica_memory_budget(fit->job)))
        cubica_fail(
            fit->job, CUBICA_NO_MEMORY,
            "jade would need %.0f MB of memory for %d components, and takes at most %d; use cubica4, which "
            "separates as well and has no such limit, or ask for fewer components",
            bytes / 1e6, k, MOST_SOURCES);
}

static void enter_cumulant_matrix(matrix_set set, const double *moments, int i, int j) {
    const int index = pair_index(set.size, i, j);
    const double weight = i == j ? 1 : M_SQRT2; /* it stands for (j, i) too */
    for (int l = 0; l < set.size; l++)
        for (int m = l; m < set.size; m++) {
            int gaussian = (i == j && l == m) + (i == l && j == m) + (i == m && j == l);
            *set_entry(set, index, l, m) = *set_entry(set, index, m, l) = weight * (*moments++ - gaussian);
        }
}

/* The kurtosis of w y is the cumulant tensor applied to w four times. */
static scores kurtosis_scores(job *job, matrix fourth, matrix rotation) {
    const int k = rotation.rows;
    matrix outer = cubica_pair_products(job, rotation), weighted = cubica_times(job, outer, fourth);
    scores scores = cubica_new_scores(job, k, 2);
    for (int i = 0; i < k; i++)
        cubica_set_score(&scores, i, SCORE_POWERS, 0,
                         cubica_inner(matrix_rows(weighted, i, 1), matrix_rows(outer, i, 1)) - 3);
    return scores;
}

static void separate(fit *fit) {
    job *job = fit->job;
    const int k = fit->unmixing.rows;
    check_size(fit);
    /* The criterion is the same in any orthonormal basis. One near the answer saves steps and rounding. */
    cubica_start_on_subsample(fit);
    matrix fourth = cubica_moment_tensors(job, &fit->input.white, fit->unmixing).fourth;
    matrix_set set = cubica_new_matrix_set(job, k, pair_count(k));
    for (int i = 0; i < k; i++)
        for (int j = i; j < k; j++)
            enter_cumulant_matrix(set, &AT(fourth, pair_index(k, i, j), 0), i, j);
    matrix rotation = cubica_identity(job, k);
    fit->outcome = cubica_diagonalise(job, set, tolerance_or(fit, 0.01 * sampling_error(&fit->input.white)),
                                      iterations_or(fit, MOST_STEPS), rotation);
    fit->unmixing = cubica_times(job, rotation, fit->unmixing);
    scores equivalent =
        kurtosis_scores(job, fourth, rotation); /* to first order, JADE has cubica4's errors */
    predict_from_scores(fit, &equivalent, UNCORRELATED);
}

const method cubica_jade_methods[] = {
    {{"jade", "joint diagonalisation of fourth-order cumulant matrices"}, "", separate},
    {},
};
