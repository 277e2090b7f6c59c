#include "methods/densities.h"

enum { MOST_STEPS = 1000, MOST_ROUGH_STEPS = 60, MOST_FLIPS = 8, CURVATURE_PERIOD = 8 };

/* Naik's sign(y) has no slope to guide a step, so it is rounded off within about 1/50 of a deviation. */
constexpr double SIGN_SHARPNESS = 50;

scores cubica_fixed_scores(const fit *fit, const char *name) {
    double alpha = fit->options->alpha > 0 ? fit->options->alpha : 1;
    scores scores = cubica_new_scores(fit->job, fit->unmixing.rows, 2);
    for (int i = 0; i < fit->unmixing.rows; i++) {
        if (fit->options->score)
            cubica_set_score(&scores, i, SCORE_BY_CALLER, 0, 0);
        else if (is_choice(name, "cube") || is_choice(name, "skew"))
            cubica_set_score(&scores, i, SCORE_POWERS, is_choice(name, "skew"), is_choice(name, "cube"));
        else
            cubica_set_score(&scores, i, is_choice(name, "exp") ? SCORE_GAUSS : SCORE_TANH,
                             is_choice(name, "logistic") ? 0.5 : alpha, 0);
    }
    return scores;
}

typedef struct {
    const fixed_density *density;
    scores scores;
    int *flips; /* left to each source: one that is Gaussian could flip for ever */
    bool favours_peaked;
    int unsure; /* see cubica_search_roughly */
} sign_choice;

/* Lee, Girolami and Sejnowski (1999): the sign under which the source is a stable solution. A Gaussian source
 * is stable under both. Of the two, y + tanh y is much the nearer to its true score, and so leaks the least.
 */
static bool should_flip(const likelihood *l, int i) {
    const sign_choice *choice = l->context;
    const double variance = AT(l->source_covariance, i, i);
    double stability = l->means.slopes.values[i] * variance - AT(l->means.gradient, i, i);
    if (choice->favours_peaked)
        stability += 0.6 * variance * sampling_error(l->data); /* twice its spread for a Gaussian */
    return stability * l->scores.weights[i] < 0 && choice->flips[i]-- > 0;
}

static bool flip_signs(likelihood *l) {
    bool any = false;
    for (int i = 0; i < l->scores.table.rows; i++)
        if (should_flip(l, i)) {
            l->scores.weights[i] *= -1;
            any = true;
        }
    return any;
}

/* Naik (2012), eq. 7: sqrt 2 sign(y) for a super-Gaussian source, and y - tanh y for a sub-Gaussian one. */
static void set_switching_score(const scores *scores, int i, bool super_gaussian) {
    cubica_set_score(scores, i, SCORE_TANH, super_gaussian ? SIGN_SHARPNESS : 1, 0);
    scores->weights[i] = super_gaussian ? M_SQRT2 : -1;
    scores->linear[i] = super_gaussian ? 0 : 1;
}

/* He switches on the sign of the kurtosis. Returns whether any source switched. */
static bool switch_by_kurtosis(const fit *fit, const rung *rung, const scores *scores) {
    job *job = fit->job;
    matrix unit = cubica_clone(job, fit->unmixing);
    cubica_unit_variance(job, unit, rung->covariance);
    matrix sums = cubica_run_pass(job, rung->data, &(pass){PASS_PAIRS, .unmixing = unit});
    matrix fourth = cubica_pair_sums(sums.values, unit.rows).fourth;
    bool any = false;
    for (int i = 0; i < unit.rows; i++) {
        bool super_gaussian = AT(fourth, i, i) > 3 * (double)dataset_samples(rung->data);
        any |= super_gaussian != (scores->weights[i] > 0);
        set_switching_score(scores, i, super_gaussian);
    }
    return any;
}

static outcome solve_switching(const fit *fit, const rung *rung, likelihood *likelihood,
                               descent_limits limits) {
    outcome result = {};
    likelihood->revise = nullptr;
    for (int round = 0; round < MOST_FLIPS && result.iterations < limits.max_iterations; round++) {
        if (!switch_by_kurtosis(fit, rung, &likelihood->scores) && round > 0)
            break;
        int done = result.iterations;
        descent_limits rest = limits;
        rest.max_iterations -= done;
        result = cubica_maximise_likelihood(likelihood, rest, fit->unmixing);
        result.iterations += done;
    }
    return result;
}

static outcome solve_rung(fit *fit, const rung *rung, void *context) {
    sign_choice *choice = context;
    const fixed_density *density = choice->density;
    const bool textbook = follows_textbook(fit);
    cubica_keep_resident(fit->job, rung->data, TIME);
    choice->unsure = cubica_search_any_shape(fit, rung, last_rows(fit->unmixing, choice->unsure));
    for (int i = 0; i < fit->unmixing.rows; i++)
        choice->flips[i] = textbook ? INT32_MAX : MOST_FLIPS;
    likelihood likelihood = {fit->job,
                             rung->data,
                             rung->covariance,
                             choice->scores,
                             density->orthogonal,
                             density->residual,
                             textbook ? !density->orthogonal : CURVATURE_PERIOD,
                             density->extended ? flip_signs : nullptr,
                             choice,
                             !textbook && !density->orthogonal};
    if (fit->options->score)
        likelihood.curvature_period = 0;
    descent_limits limits = {density->tolerance, iterations_or(fit, MOST_STEPS),
                             fit->options->curvature_floor > 0 ? fit->options->curvature_floor : 0.01,
                             textbook ? 0 : 1, density->last_step};
    if (!rung->last) {
        limits.tolerance =
            (density->residual == LONGEST_TURN ? sqrt(fit->unmixing.rows) : 0.1) * sampling_error(rung->data);
        limits.max_iterations = MIN(limits.max_iterations, MOST_ROUGH_STEPS);
        limits.last_step = true;
    }
    if (is_choice(density->name, "switching"))
        return solve_switching(fit, rung, &likelihood, limits);
    return cubica_maximise_likelihood(&likelihood, limits, fit->unmixing);
}

void cubica_fit_fixed_density(fit *fit, const fixed_density *density) {
    sign_choice choice = {density, cubica_fixed_scores(fit, density->name),
                          NEW(fit->job, int, fit->unmixing.rows),
                          !density->orthogonal && !follows_textbook(fit), fit->unmixing.rows};
    for (int i = 0; i < fit->unmixing.rows; i++)
        choice.scores.linear[i] = density->extended && !density->orthogonal;
    cubica_climb_ladder(fit, true, solve_rung, &choice);
    predict_from_scores(fit, &choice.scores, density->orthogonal ? UNCORRELATED : UNCONSTRAINED);
}
