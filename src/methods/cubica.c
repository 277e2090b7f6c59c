/* T. Blaschke and L. Wiskott, "CuBICA: independent component analysis by simultaneous third- and fourth-order
 * cumulant diagonalization", IEEE Transactions on Signal Processing 52 (2004). */

#include "methods/ladder.h"
#include "solvers/cumulants.h"

enum { TRACE_COLUMNS = 5, MOST_SWEEPS = 200, MOST_STEPS = 1000 };

/* On a subsample, further steps only fit its chance structure, which the next rung undoes. */
enum { MOST_ROUGH_STEPS = 6 };

typedef struct {
    fit *fit;
    const contrast_search *search;
    const kernels *kernels;
    tile y;
    int trace_capacity;
} pairwise;

static void *samples_of(const pairwise *p, int row, int64_t first) {
    return tile_after(p->kernels, tile_from(p->y, row), first).values;
}

static pair_moments measure_pair(const pairwise *p, int i, int j) {
    const int64_t samples = dataset_samples(&p->fit->input.white);
    double sums[9] = {};
    for (int64_t t = 0; t < samples; t += TILE)
        p->kernels->pair_moments(samples_of(p, i, t), samples_of(p, j, t), (int)MIN(TILE, samples - t), sums);
    cubica_scale((matrix){sums, 1, 9}, 1 / (double)samples);
    return (pair_moments){{sums[0], sums[1], sums[2], sums[3]},
                          {sums[4], sums[5], sums[6], sums[7], sums[8]}};
}

static void rotate_pair(const pairwise *p, int i, int j, double angle) {
    const int64_t samples = dataset_samples(&p->fit->input.white);
    double cosine = cos(angle), sine = sin(angle);
    for (int64_t t = 0; t < samples; t += TILE)
        p->kernels->rotate(samples_of(p, i, t), samples_of(p, j, t), cosine, sine,
                           (int)MIN(TILE, samples - t));
    cubica_rotate_rows(p->fit->unmixing, i, j, angle);
}

static void record(pairwise *p, const double row[TRACE_COLUMNS]) {
    matrix *trace = &p->fit->trace;
    if (trace->rows == p->trace_capacity) {
        p->trace_capacity = 2 * p->trace_capacity + 64;
        matrix larger = cubica_zeros(p->fit->job, p->trace_capacity, TRACE_COLUMNS);
        if (trace->values)
            cubica_assign(larger, *trace);
        *trace = matrix_rows(larger, 0, trace->rows);
    }
    memcpy(&AT(*trace, trace->rows++, 0), row, TRACE_COLUMNS * sizeof(double));
}

/* Steps 2 to 6 of section II-D for every pair. Returns the largest angle. */
static double sweep(pairwise *p, double epsilon) {
    const contrast_kind kind = p->search->kind, exact = {kind.third, kind.fourth};
    double largest = 0;
    for (int i = 0; i < p->fit->unmixing.rows; i++) {
        for (int j = i + 1; j < p->fit->unmixing.rows; j++) {
            pair_moments moments = measure_pair(p, i, j);
            double angle = cubica_pair_angle(cubica_pair_harmonics(&moments, kind));
            largest = fmax(largest, fabs(angle));
            if (fabs(angle) <= epsilon)
                continue;
            rotate_pair(p, i, j, angle);
            harmonics z = cubica_pair_harmonics(&moments, exact);
            if (p->fit->options->trace == CUBICA_YES)
                record(p, (double[]){i, j, angle, hypot(z.z4_re, z.z4_im), hypot(z.z8_re, z.z8_im)});
        }
        cubica_poll(p->fit->job);
    }
    return largest;
}

/* With a fixed number of sweeps every pair is turned, as in the paper's experiments. */
static void follow_paper(fit *fit, const contrast_search *search) {
    pairwise p = {fit, search, cubica_kernels(fit->input.white.precision),
                  cubica_resident_rows(fit->job, &fit->input.white)};
    int fixed = fit->options->sweeps, most = fixed ? fixed : iterations_or(fit, MOST_SWEEPS);
    outcome *outcome = &fit->outcome;
    while (outcome->iterations < most && (fixed || !outcome->converged)) {
        outcome->residual = sweep(&p, fixed ? -1 : search->tolerance);
        outcome->converged = outcome->residual <= search->tolerance;
        outcome->iterations++;
        cubica_count_step(fit->job);
    }
    for (int i = 0; i < fit->unmixing.rows; i++) {
        pair_moments own = measure_pair(&p, i, i);
        search->skewness[i] = search->kind.third ? own.third[0] : 0;
        search->kurtosis[i] = search->kind.fourth ? own.fourth[0] - 3 : 0;
    }
}

static outcome solve_rung(fit *fit, const rung *rung, void *context) {
    contrast_search search = *(const contrast_search *)context;
    search.from_scratch = rung->first;
    if (!rung->last) {
        search.kind.approximate = false;
        search.tolerance = 2 * sampling_error(rung->data);
        search.max_iterations = MIN(search.max_iterations, MOST_ROUGH_STEPS);
    }
    return cubica_maximise_contrast(fit->job, rung->data, &search, fit->unmixing);
}

static void separate(fit *fit) {
    const int k = fit->unmixing.rows;
    contrast_search search = {*(const contrast_kind *)fit->method->variant,
                              tolerance_or(fit, fmin(1e-3, 0.2 * sampling_error(&fit->input.white))),
                              iterations_or(fit, MOST_STEPS),
                              true,
                              NEW(fit->job, double, k),
                              NEW(fit->job, double, k)};
    if (is_choice(fit->options->schedule, "pairwise"))
        follow_paper(fit, &search);
    else if (k <= MOST_TENSOR_ROWS)
        fit->outcome = cubica_maximise_contrast(fit->job, &fit->input.white, &search, fit->unmixing);
    else
        cubica_climb_ladder(fit, true, solve_rung, &search);

    scores derivative = cubica_new_scores(fit->job, k, 2); /* of eq. 6 */
    for (int i = 0; i < k; i++)
        cubica_set_score(&derivative, i, SCORE_POWERS, search.skewness[i], search.kurtosis[i] / 3);
    predict_from_scores(fit, &derivative, UNCORRELATED);
}

static const char OPTIONS[] = "schedule sweeps trace";

const method cubica_cubica_methods[] = {
    {{"cubica34", "CuBICA on third- and fourth-order cumulants"},
     OPTIONS,
     separate,
     &(contrast_kind){true, true}},
    {{"cubica34a", "cubica34 with the approximate contrast"},
     OPTIONS,
     separate,
     &(contrast_kind){true, true, true}},
    {{"cubica4", "CuBICA on fourth-order cumulants"}, OPTIONS, separate, &(contrast_kind){false, true}},
    {{"cubica4a", "cubica4 with the approximate contrast"},
     OPTIONS,
     separate,
     &(contrast_kind){false, true, true}},
    {{"cubica3", "CuBICA on third-order cumulants"}, OPTIONS, separate, &(contrast_kind){true, false}},
    /* Comon's quartic has the same best root as the exact fourth-order contrast. */
    {{"comon", "Comon's COM2"}, OPTIONS, separate, &(contrast_kind){false, true}},
    {},
};
