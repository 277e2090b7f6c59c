/* Learns the sources' models and descends with them in turn, until the two have settled. */
#include "methods/learned.h"

enum {
    STEPS_A_ROUND = 12,
    WARMING_STEPS = 40,
    MOST_ROUNDS = 25,
    MOST_ROUGH_ROUNDS = 4,
    CURVATURE_PERIOD = 6,
    MANY_SOURCES = 64
};

/* Sources with like spectra wander among the chance wells of their tiles' variances, and gain nothing by it.
 */
enum { BANDED_PATIENCE = 4, LAST_BANDED_STEPS = 100 };

/* A density that is this much sharper than a Gaussian is fitted no closer than that: heavy tails make the
 * last digits of the likelihood rough, and slow to descend. */
constexpr double SHARPEST_DENSITY = 100;

/* In nats, for each entry of a row. A row's sampling error is worth 0.5. Single spikes can keep the gradient
 * large long after there is no more than this to gain. */
constexpr double SLIGHT_GAIN = 0.05;

/* The square of the change between two unmixings in units of its sampling error, for the source that moved
 * most. Among hundreds, relearning always jolts one or another, so the measure then tends to the mean
 * source's. */
static double distance_moved(const likelihood *l, matrix from, matrix to) {
    matrix change = cubica_times(l->job, to, cubica_inverse(l->job, from));
    double most = 0, mean = 0;
    for (int i = 0; i < change.rows; i++)
        cubica_scale(matrix_rows(change, i, 1), 1 / AT(change, i, i));
    for (int i = 0; i < change.rows; i++) {
        double sharpness = (l->means.slopes.values[i] + l->scores.linear[i]) * AT(l->source_covariance, i, i);
        sharpness = fmin(fmax(sharpness, 1), l->sharpest);
        double sum = 0;
        for (int j = 0; j < change.rows; j++)
            sum += i == j ? 0 : AT(change, i, j) * (sharpness * AT(change, i, j) + AT(change, j, i));
        most = fmax(most, sum);
        mean += sum / change.rows;
    }
    const double discount = fmax(1, square((double)change.rows / MANY_SOURCES));
    return fmax(most / discount, mean) * (double)dataset_samples(l->data) / MAX(1, change.rows - 1);
}

/* Whether all further rounds would move the fit by a fraction of its sampling error, if they shrink at the
 * rate of the last two. Relearning jitters the fit by about the least move here. */
static bool has_settled(double move, double previous_move) {
    double rate = fmin(sqrt(move / previous_move), 1);
    return move < fmax(0.02, 0.2 * square(1 - rate));
}

typedef struct {
    learned *learned;
    const rung *rung;
    likelihood likelihood;
    descent_limits limits;
    outcome outcome;
    double move;
    matrix earlier; /* the unmixing before the last round */
} rounds;

static bool has_steps_left(const rounds *r) {
    return r->outcome.iterations < r->limits.max_iterations;
}

static void descend_further(rounds *r, int most_steps) {
    const int done = r->outcome.iterations;
    descent_limits limits = r->limits;
    limits.max_iterations = MIN(most_steps, limits.max_iterations - done);
    r->outcome = cubica_maximise_likelihood(&r->likelihood, limits, r->learned->fit->unmixing);
    r->outcome.iterations += done;
}

/* Learns the models, and descends with them. Returns whether the two have settled. */
static bool play_round(rounds *r, bool first) {
    learned *l = r->learned;
    job_mark mark = cubica_mark(l->fit->job);
    const bool unfinished = cubica_learn_models(l, r->rung, first), warming = first && l->needs_warming;
    const double previous_move = r->move;
    matrix before = cubica_clone(l->fit->job, l->fit->unmixing);
    descend_further(r, warming ? WARMING_STEPS : STEPS_A_ROUND);
    r->move = distance_moved(&r->likelihood, before, l->fit->unmixing);
    if (!first) /* relearning can also swing between two fits for ever */
        r->move = fmin(r->move, distance_moved(&r->likelihood, r->earlier, l->fit->unmixing));
    cubica_assign(r->earlier, before);
    if (first)
        l->needs_warming = r->rung->first && !r->rung->last && !r->outcome.converged;
    cubica_release(l->fit->job, mark);
    return !warming && !unfinished && has_settled(r->move, previous_move);
}

/* Gives up after `patience` rounds in a row that move no less than an earlier one. Returns whether it
 * settled. */
static bool play_rounds(rounds *r, int patience) {
    const int most_rounds = r->rung->last ? MOST_ROUNDS : MOST_ROUGH_ROUNDS;
    double least_move = INFINITY;
    for (int round = 0, waited = 0; round < most_rounds && waited < patience && has_steps_left(r); round++) {
        if (play_round(r, round == 0))
            return true;
        waited = r->move < least_move ? 0 : waited + 1;
        least_move = fmin(least_move, r->move);
    }
    return false;
}

outcome cubica_learn_on_rung(fit *fit, const rung *rung, void *context) {
    learned *l = context;
    const bool banded = count_in_bands(l) > 0;
    const double error = sampling_error(rung->data);
    cubica_keep_resident(fit->job, rung->data, TIME);
    if (banded)
        cubica_keep_resident(fit->job, rung->data, COSINE);
    rounds r = {l,
                rung,
                {fit->job, rung->data, rung->covariance, l->scores},
                .move = INFINITY,
                cubica_clone(fit->job, fit->unmixing)};
    r.likelihood.residual = SCALED_GRADIENT;
    r.likelihood.curvature_period = banded ? 1 : CURVATURE_PERIOD;
    r.likelihood.cautious = true;
    r.likelihood.sharpest = banded ? INFINITY : SHARPEST_DENSITY;
    r.limits = (descent_limits){rung->last ? tolerance_or(fit, error / 10) : error / 2, l->most_steps,
                                .curvature_floor = 0.01, .longest_step = 0.5, .by_rows = true};
    if (fit->options->tolerance == 0)
        r.limits.least_gain = SLIGHT_GAIN * (fit->unmixing.rows - 1) * square(error);
    const bool settled = play_rounds(&r, banded ? BANDED_PATIENCE : MOST_ROUNDS);
    if (rung->last && !r.outcome.converged && has_steps_left(&r))
        descend_further(&r, banded && !settled ? LAST_BANDED_STEPS : MOST_LEARNED_STEPS);
    /* A discrete source's density is so sharp that rounding stops the descent short of any gradient. */
    r.outcome.converged |= r.outcome.stalled && settled && fit->options->tolerance == 0;
    return r.outcome;
}
