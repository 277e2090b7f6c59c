#include "methods/crowd.h"

#include "methods/lagged.h"

/* A row that is free to mix g Gaussian sources finds features worth about g in log likelihood. The crowd is
 * the largest set of sources that are within twice that. */
void cubica_find_crowd(const double *evidence, int sources, crowd *found) {
    found->size = sources;
    for (int before = 0; found->size != before;) {
        before = found->size;
        found->size = 0;
        for (int i = 0; i < sources; i++) {
            found->members[i] = before >= SMALLEST_CROWD && evidence[i] < 2 * before;
            found->size += found->members[i];
        }
    }
}

static matrix rows_of(const fit *fit, crowd crowd) {
    matrix rows = cubica_zeros(fit->job, crowd.size, fit->unmixing.columns);
    for (int i = 0, row = 0; i < fit->unmixing.rows; i++)
        if (crowd.members[i])
            cubica_assign(matrix_rows(rows, row++, 1), matrix_rows(fit->unmixing, i, 1));
    return rows;
}

static void put_back(const fit *fit, crowd crowd, matrix rows) {
    for (int i = 0, row = 0; i < fit->unmixing.rows; i++)
        if (crowd.members[i])
            cubica_assign(matrix_rows(fit->unmixing, i, 1), matrix_rows(rows, row++, 1));
}

void cubica_sort_crowd_by_shape(const fit *fit, const rung *rung, crowd crowd) {
    matrix rows = rows_of(fit, crowd);
    cubica_search_any_shape(fit, rung, rows);
    put_back(fit, crowd, rows);
}

/* A short SONS, on as many matrices as go through one vector loop. */
void cubica_sort_crowd_by_lags(const fit *fit, crowd crowd) {
    enum { WINDOWS = 8, LAGS = 4, SHORTEST_WINDOW = 2048 };
    const descent_limits rough = {.tolerance = 0.05, .max_iterations = 20};
    job *job = fit->job;
    job_mark mark = cubica_mark(job);
    const int64_t longest = MAX(SHORTEST_WINDOW, (int64_t)crowd.size * crowd.size / 2);
    pass request = {PASS_LAGGED,
                    .unmixing = cubica_orthonormalised(job, rows_of(fit, crowd)),
                    {(double[LAGS]){0, 1, 2, 3}, 1, LAGS},
                    cubica_spread_spans(job, dataset_samples(&fit->input.white), WINDOWS, longest, 1),
                    WINDOWS};
    matrix covariances = cubica_lagged_covariances(job, &fit->input.white, &request);
    matrix turn = cubica_diagonalise_covariances(job, covariances, cubica_identity(job, crowd.size), rough,
                                                 &(outcome){});
    put_back(fit, crowd, cubica_times(job, turn, request.unmixing));
    cubica_release(job, mark);
}
