#include "solvers/trust.h"

#include "solvers/cumulants.h"

enum { GROUPS = 16 };

constexpr double DOUBTFUL_LEAK = 0.001;

int cubica_trust_groups(job *job, int64_t samples, int64_t most_samples, int unit,
                        const cubica_span **groups) {
    int count = (int)MIN(GROUPS, ceil_div(samples, unit));
    *groups = cubica_spread_spans(job, samples, count, ceil_div(most_samples, count), unit);
    return count;
}

pair_equations cubica_new_equations(job *job, const dataset *data, constraint constraint,
                                    const pass *grouped) {
    const int k = grouped->unmixing.rows, groups = grouped->group_count;
    double samples = 0;
    for (int group = 0; group < groups; group++)
        samples += (double)(grouped->groups[group].stop - grouped->groups[group].start);
    return (pair_equations){constraint,
                            cubica_zeros(job, k, k),
                            NEW(job, double, k),
                            cubica_zeros(job, groups, k * k),
                            cubica_zeros(job, groups, k * k),
                            samples / groups / (double)dataset_samples(data)};
}

/* The error of W_ij is on_own r_ij + on_other r_ji + on_covariance c_ij, up to its sign. */
typedef struct {
    double on_own, on_other, on_covariance;
} influence;

static influence influence_on(const pair_equations *e, int i, int j) {
    double own = e->constraint == DEFLATED && i > j ? 0 : 1,
           other = e->constraint == DEFLATED && i < j ? 0 : 1;
    double h_ij = own * AT(e->curvature, i, j), h_ji = other * AT(e->curvature, j, i);
    double m_i = own * e->coupling[i], m_j = other * e->coupling[j];
    if (e->constraint == UNCONSTRAINED) {
        double determinant = h_ij * h_ji - m_i * m_j;
        return (influence){h_ji / determinant, -m_i / determinant, 0};
    }
    double slope = h_ij + h_ji - m_i - m_j;
    return (influence){own / slope, -other / slope, (h_ji - m_i) / slope};
}

static double predict_leak(const pair_equations *e, int i, int j) {
    const int k = e->curvature.rows, groups = e->residuals.rows;
    influence weights = influence_on(e, i, j);
    double sum = 0, squares = 0, power_i = 0, power_j = 0;
    for (int group = 0; group < groups; group++) {
        const double *r = &AT(e->residuals, group, 0), *c = &AT(e->covariances, group, 0);
        double error = weights.on_own * r[i * k + j] + weights.on_other * r[j * k + i] +
                       weights.on_covariance * c[MAX(i, j) * k + MIN(i, j)];
        sum += error;
        squares += error * error;
        power_i += c[i * k + i];
        power_j += c[j * k + j];
    }
    double variance = (squares - sum * sum / groups) / (groups - 1) * e->share;
    double leak = e->constraint == UNCONSTRAINED ? variance * power_j / power_i : variance;
    return leak >= 0 && leak < ARBITRARY_LEAK ? leak : ARBITRARY_LEAK; /* also where it is undefined */
}

matrix cubica_predict_leaks(job *job, const pair_equations *equations) {
    matrix leaks = cubica_zeros(job, equations->curvature.rows, equations->curvature.rows);
    for (int i = 0; i < leaks.rows; i++)
        for (int j = 0; j < leaks.rows; j++)
            AT(leaks, i, j) = i == j ? 0 : predict_leak(equations, i, j);
    return leaks;
}

static void enter_group(pair_equations *e, const scores *scores, int group, score_pass_sums means) {
    const int k = e->curvature.rows, groups = e->residuals.rows;
    matrix residuals = {&AT(e->residuals, group, 0), k, k};
    cubica_mirror_lower(means.products);
    cubica_assign(matrix_rows(e->covariances, group, 1), means.products);
    for (int i = 0; i < k; i++) {
        double weight = scores->weights[i], linear = scores->linear[i];
        for (int j = 0; j < k; j++) {
            AT(residuals, i, j) = weight * AT(means.gradient, i, j) + linear * AT(means.products, i, j);
            AT(e->curvature, i, j) +=
                (weight * AT(means.curvature, i, j) + linear * AT(means.products, j, j)) / groups;
        }
        e->coupling[i] += AT(residuals, i, i) / groups;
    }
}

/* The data were centred, so a score's mean has no effect on the fit. */
static void remove_mean_scores(job *job, pair_equations *e, const scores *scores, matrix means, int flags) {
    const int k = e->curvature.rows;
    matrix overall = cubica_zeros(job, 1, k);
    for (int group = 0; group < means.rows; group++)
        cubica_add_scaled(overall, 1.0 / means.rows,
                          cubica_score_sums(&AT(means, group, 0), flags, k).score_totals);
    for (int group = 0; group < means.rows; group++)
        for (int i = 0; i < k; i++)
            cubica_add_scaled((matrix){&AT(e->residuals, group, i * k), 1, k},
                              -scores->weights[i] * overall.values[i],
                              cubica_score_sums(&AT(means, group, 0), flags, k).totals);
}

/* Learned scores that are all but straight make the sandwich 0 / 0, so its answer counts for nothing. */
static matrix doubting_straight_scores(job *job, const pair_equations *e, const scores *scores,
                                       matrix leaks) {
    matrix doubts = cubica_clone(job, leaks);
    for (int i = 0; i < leaks.rows; i++)
        for (int j = 0; j < leaks.rows; j++)
            if (i != j && AT(scores->table, i, 0) == SCORE_SPLINE &&
                AT(scores->table, j, 0) == SCORE_SPLINE &&
                AT(e->curvature, i, j) * AT(e->curvature, j, i) < 1.7 * e->coupling[i] * e->coupling[j])
                AT(doubts, i, j) = ARBITRARY_LEAK;
    return doubts;
}

static bool is_doubtful(matrix leaks, int i, int j) {
    return fmin(AT(leaks, i, j), AT(leaks, j, i)) > DOUBTFUL_LEAK;
}

void cubica_mark_featureless(matrix leaks, matrix doubts, const bool *featureless) {
    for (int i = 0; i < leaks.rows; i++)
        for (int j = 0; j < i; j++)
            if (featureless[i] && featureless[j] && is_doubtful(doubts, i, j))
                mark_arbitrary(leaks, i, j);
}

/* The Jarque-Bera statistic a sample, of what the source's score can see: an odd score is blind to skew. */
static double visible_contrast(const scores *scores, int i, double skewness, double kurtosis) {
    const double *score = &AT(scores->table, i, 0);
    bool powers = score[0] == SCORE_POWERS;
    bool sees_skew = powers ? score[1] != 0 : score[0] == SCORE_SPLINE,
         sees_kurtosis = !powers || score[2] != 0;
    return score[0] == SCORE_BANDS ? INFINITY
                                   : source_contrast(sees_skew * skewness, sees_kurtosis * kurtosis);
}

static void mark_gaussian_pairs(job *job, const dataset *data, const scores *scores, matrix unmixing,
                                matrix doubts, matrix leaks) {
    const int k = leaks.rows;
    bool any = false, *gaussian = NEW(job, bool, k);
    for (int i = 0; i < k * k; i++)
        any |= is_doubtful(doubts, i / k, i % k);
    if (!any)
        return;
    pass request = {PASS_PAIRS, .unmixing = cubica_clone(job, unmixing)};
    cubica_normalise_rows(request.unmixing);
    pair_sums sums = cubica_pair_sums(cubica_run_pass(job, data, &request).values, k);
    double samples = (double)dataset_samples(data),
           chance = 26 + 2 * k; /* more directions hold more by chance */
    for (int i = 0; i < k; i++)
        gaussian[i] = visible_contrast(scores, i, AT(sums.third, i, i) / samples,
                                       AT(sums.fourth, i, i) / samples - 3) < chance / samples;
    cubica_mark_featureless(leaks, doubts, gaussian);
}

matrix cubica_leaks_of_scores(job *job, const dataset *data, const scores *scores, constraint constraint,
                              matrix unmixing) {
    const int k = unmixing.rows;
    matrix leaks = cubica_zeros(job, k, k);
    job_mark mark = cubica_mark(job);
    bool banded = false;
    for (int i = 0; i < k; i++)
        banded |= AT(scores->table, i, 0) == SCORE_BANDS;
    const int64_t samples = banded ? banded_samples(data) : dataset_samples(data);
    const int unit = banded || samples >= (int64_t)4 * GROUPS * TILE ? TILE : 1;
    pass request = {PASS_SCORE, WITH_CURVATURE | WITH_MOMENTS, .unmixing = unmixing};
    int64_t enough = MAX(MAX(1 << 15, (1 << 20) / k), dataset_samples(data) / 32);
    request.group_count = cubica_trust_groups(job, samples, enough, unit, &request.groups);
    matrix means = cubica_score_means(job, data, scores, &request);
    pair_equations equations = cubica_new_equations(job, data, constraint, &request);
    for (int group = 0; group < means.rows; group++)
        enter_group(&equations, scores, group, cubica_score_sums(&AT(means, group, 0), request.flags, k));
    remove_mean_scores(job, &equations, scores, means, request.flags);
    cubica_assign(leaks, cubica_predict_leaks(job, &equations));
    mark_gaussian_pairs(job, data, scores, unmixing, doubting_straight_scores(job, &equations, scores, leaks),
                        leaks);
    cubica_release(job, mark);
    return leaks;
}
