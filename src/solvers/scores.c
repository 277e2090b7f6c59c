#include "solvers/scores.h"

scores cubica_new_scores(job *job, int rows, int parameters) {
    scores scores = {cubica_zeros(job, rows, 1 + MAX(parameters, 2)), NEW(job, double, rows),
                     NEW(job, double, rows)};
    for (int i = 0; i < rows; i++)
        scores.weights[i] = 1;
    return scores;
}

void cubica_set_score(const scores *scores, int row, int kind, double first, double second) {
    AT(scores->table, row, 0) = kind;
    AT(scores->table, row, 1) = first;
    AT(scores->table, row, 2) = second;
}

/* null values if no source is scored in this domain. */
static matrix means_in_domain(job *job, const dataset *data, const scores *scores, pass request,
                              domain domain) {
    bool any = false;
    request.domain = domain;
    request.parameters = cubica_clone(job, scores->table);
    for (int i = 0; i < scores->table.rows; i++) {
        if ((AT(scores->table, i, 0) == SCORE_BANDS) == (domain == COSINE))
            any = true;
        else
            AT(request.parameters, i, 0) = NO_SCORE;
    }
    if (!any)
        return (matrix){};
    const cubica_span banded = {0, banded_samples(data)};
    if (domain == COSINE && !request.groups) {
        request.groups = &banded;
        request.group_count = 1;
    }
    matrix sums = cubica_run_pass(job, data, &request);
    for (int group = 0; group < sums.rows; group++)
        cubica_scale(matrix_rows(sums, group, 1), 1 / fmax(AT(sums, group, 0), 1));
    return sums;
}

matrix cubica_score_means(job *job, const dataset *data, const scores *scores, const pass *request) {
    matrix in_time = means_in_domain(job, data, scores, *request, TIME);
    matrix in_cosines = means_in_domain(job, data, scores, *request, COSINE);
    for (int group = 0; group < in_cosines.rows; group++) {
        score_pass_sums sums =
            cubica_score_sums(&AT(in_cosines, group, 0), request->flags, scores->table.rows);
        cubica_scale(sums.score_totals, 0); /* centring in time does not shift the coefficients */
        cubica_scale(sums.totals, 0);
        cubica_scale(sums.products, in_time.values ? 0 : 1);
    }
    if (in_time.values && in_cosines.values)
        cubica_add_scaled(in_time, 1, in_cosines);
    return in_time.values ? in_time : in_cosines;
}

void cubica_check_score_means(job *job, matrix means) {
    if (!isfinite(cubica_largest_entry(means)))
        cubica_fail(job, CUBICA_BAD_OPTION, "the score function gave NaN or infinity");
}

double cubica_fixed_point_step(job *job, const dataset *data, const scores *scores, matrix unmixing) {
    matrix values =
        cubica_score_means(job, data, scores, &(pass){PASS_SCORE, WITHOUT_LOSS, .unmixing = unmixing});
    score_pass_sums means = cubica_score_sums(values.values, 0, unmixing.rows);
    for (int i = 0; i < unmixing.rows; i++)
        AT(means.gradient, i, i) -= means.slopes.values[i];
    cubica_check_score_means(job, means.gradient);
    matrix turn = cubica_orthonormalised(job, means.gradient);
    cubica_assign(unmixing, cubica_times(job, turn, unmixing));
    double largest = 0;
    for (int i = 0; i < unmixing.rows; i++)
        largest = fmax(largest, angle_between(AT(turn, i, i)));
    return largest;
}

typedef struct {
    likelihood *likelihood;
    matrix kept_means;
    double log_determinant;
} evaluator;

static void measure(evaluator *e, matrix unmixing) {
    likelihood *l = e->likelihood;
    job *job = l->job;
    bool curved = l->curvature_period > 0 && l->evaluations % l->curvature_period == 0;
    matrix means = cubica_score_means(job, l->data, &l->scores,
                                      &(pass){PASS_SCORE, curved ? WITH_CURVATURE : 0, .unmixing = unmixing});
    cubica_assign(e->kept_means, means); /* without curvature this is shorter, and the last one stays */
    cubica_assign(l->source_covariance, cubica_congruent(job, unmixing, l->covariance));
    e->log_determinant = l->orthogonal ? 0 : cubica_log_determinant(job, unmixing);
    l->evaluations++;
}

static void restrict_to_rotations(probe *probe) {
    const matrix g = probe->gradient, h = probe->curvature;
    for (int i = 0; i < g.rows; i++)
        for (int j = 0; j < i; j++) {
            AT(h, i, j) = AT(h, j, i) = (AT(h, i, j) + AT(h, j, i) - AT(g, i, i) - AT(g, j, j)) / 2;
            AT(g, i, j) = (AT(g, i, j) - AT(g, j, i)) / 2;
            AT(g, j, i) = -AT(g, i, j);
        }
    for (int i = 0; i < g.rows; i++)
        AT(g, i, i) = 0;
}

/* A spline was learned at its source's present scale, so a change of scale could only chase the histogram's
 * rounding. With heavy tails that is enough to spoil every step. */
static void hold_learned_scales(const scores *scores, probe *probe) {
    for (int i = 0; i < scores->table.rows; i++)
        if (AT(scores->table, i, 0) == SCORE_SPLINE) {
            AT(probe->gradient, i, i) = 0;
            AT(probe->curvature, i, i) = 1;
        }
}

static double longest_turn(const likelihood *l, matrix gradient) {
    double longest = 0, *gaps = NEW(l->job, double, gradient.rows);
    for (int i = 0; i < gradient.rows; i++)
        gaps[i] = fabs(l->means.slopes.values[i] - AT(l->means.gradient, i, i));
    for (int i = 0; i < gradient.rows; i++) {
        double turn = 0;
        for (int j = 0; j < gradient.rows; j++)
            turn += square(2 * AT(gradient, i, j) / (gaps[i] + gaps[j] + 1e-12));
        longest = fmax(longest, turn);
    }
    return sqrt(longest);
}

static double largest_scaled_gradient(const likelihood *l, const probe *probe) {
    double largest = 0;
    for (size_t i = 0; i < entries(probe->gradient); i++) {
        double curvature = fmax(probe->curvature.values[i], 1);
        largest = fmax(largest, square(probe->gradient.values[i] / curvature) * fmin(curvature, l->sharpest));
    }
    return sqrt(largest);
}

/* <g'(y_i) y_j^2> can hang on one spike of y_j, and then says little about a step of any length. Caution
 * raises it to what independent sources would give; but for the sharpest densities that would all but stop
 * the fit. */
constexpr double MOST_CAUTION = 300;

static double curvature_of(const likelihood *l, int i, int j) {
    double weight = l->scores.weights[i], variance = AT(l->source_covariance, j, j);
    double linear = l->scores.linear[i] * variance, measured = weight * AT(l->means.curvature, i, j) + linear;
    double if_independent = weight * l->means.slopes.values[i] * variance + linear;
    if (l->curvature_period == 0)
        return if_independent;
    if (!l->cautious || i == j || AT(l->scores.table, i, 0) == SCORE_BANDS)
        return measured;
    return MAX(fabs(measured), MIN(if_independent, MOST_CAUTION * variance));
}

static void assemble(const evaluator *e, probe *probe) {
    const likelihood *l = e->likelihood;
    const matrix covariance = l->source_covariance;
    double magnitude = 0;
    probe->loss = -e->log_determinant;
    for (int i = 0; i < covariance.rows; i++) {
        double weight = l->scores.weights[i], linear = l->scores.linear[i];
        probe->row_losses[i] = weight * l->means.losses.values[i] + linear * AT(covariance, i, i) / 2;
        probe->loss += probe->row_losses[i];
        magnitude += square(fabs(weight * l->means.losses.values[i]) + 1);
        for (int j = 0; j < covariance.rows; j++) {
            AT(probe->gradient, i, j) = weight * AT(l->means.gradient, i, j) + linear * AT(covariance, i, j);
            AT(probe->curvature, i, j) = curvature_of(l, i, j);
        }
        AT(probe->gradient, i, i) -= l->orthogonal ? 0 : 1;
    }
    if (l->orthogonal)
        restrict_to_rotations(probe);
    hold_learned_scales(&l->scores, probe);
    probe->loss_noise = (l->data->precision == SINGLE ? 2e-7 : 1e-14) * sqrt(magnitude);
    probe->residual = l->residual == LARGEST_GRADIENT ? cubica_largest_entry(probe->gradient)
                      : l->residual == LONGEST_TURN   ? longest_turn(l, probe->gradient)
                                                      : largest_scaled_gradient(l, probe);
}

static void evaluate(void *context, matrix unmixing, probe *probe) {
    measure(context, unmixing);
    assemble(context, probe);
}

static bool adapt(void *context, probe *probe) {
    evaluator *e = context;
    const bool changed = e->likelihood->revise(e->likelihood);
    if (changed)
        assemble(e, probe);
    return changed;
}

static evaluator new_evaluator(likelihood *l, int k) {
    evaluator e = {l, cubica_zeros(l->job, 1, (int)cubica_score_sums(nullptr, WITH_CURVATURE, k).size)};
    l->means = cubica_score_sums(e.kept_means.values, WITH_CURVATURE, k);
    l->source_covariance = cubica_zeros(l->job, k, k);
    l->evaluations = 0;
    return e;
}

outcome cubica_maximise_likelihood(likelihood *likelihood, descent_limits limits, matrix unmixing) {
    evaluator e = new_evaluator(likelihood, unmixing.rows);
    objective objective = {&e, evaluate, likelihood->revise ? adapt : nullptr, likelihood->orthogonal};
    return cubica_descend(likelihood->job, &objective, limits, unmixing);
}

probe cubica_probe_likelihood(likelihood *likelihood, matrix unmixing) {
    const int k = unmixing.rows;
    evaluator e = new_evaluator(likelihood, k);
    probe probe = {.gradient = cubica_zeros(likelihood->job, k, k),
                   .curvature = cubica_zeros(likelihood->job, k, k),
                   .row_losses = NEW(likelihood->job, double, k)};
    evaluate(&e, unmixing, &probe);
    return probe;
}
