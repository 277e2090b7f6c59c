#include "methods/learned.h"

#include "prepare/screen.h"
#include "solvers/spline.h"

enum {
    MOST_STEPS = 2000,
    STEPS_A_ROUND = 12,
    WARMING_STEPS = 40,
    MOST_ROUNDS = 25,
    MOST_ROUGH_ROUNDS = 4,
    CURVATURE_PERIOD = 6
};

/* For `allowed_information`. Far past the last, a score resolves single bins, and its integral has false
 * wells. */
static const double FIRST_INFORMATION = 25, INFORMATION_GROWTH = 8, MOST_INFORMATION = 200;

/* A density that is this much sharper than a Gaussian is fitted no closer than that: heavy tails make the
 * last digits of the likelihood rough, and slow to descend. */
static const double SHARPEST_DENSITY = 100;

/* Below this, a band's variance is the tiles' own rounding. */
static const double LEAST_FLOOR = 1e-11;

learned cubica_new_learned(fit *fit) {
    job *job = fit->job;
    const int k = fit->unmixing.rows;
    return (learned){fit,
                     cubica_new_scores(job, k, SPLINE_PARAMETERS),
                     NEW(job, bool, k),
                     cubica_zeros(job, k, 2),
                     NEW(job, double, k),
                     FIRST_INFORMATION,
                     iterations_or(fit, MOST_STEPS)};
}

/* The width that holds all samples but this share at each end. */
static double spread(const histogram *h, double share) {
    return bin_edge(h, quantile_bin(h, 1 - share) + 1) - bin_edge(h, quantile_bin(h, share));
}

/* Centres the axis on the median and scales it by the quartiles, but keeps the extremes on it, and does not
 * close in on a value that most samples share: a score that sharp would hold the fit where it is. */
static void aim_axis(const histogram *h, double axis[2]) {
    double centre = bin_edge(h, quantile_bin(h, 0.5));
    double reach =
        fmax(bin_edge(h, quantile_bin(h, 1) + 1) - centre, centre - bin_edge(h, quantile_bin(h, 0)));
    axis[0] = centre;
    axis[1] = fmax(fmax(spread(h, 0.25), spread(h, 0.02) / 3), reach / 2000);
}

/* For a source of zero mean and unit variance: symmetric, and with quartiles closer than a Gaussian's 1.35
 * but not so close that the variance is a few spikes'. */
static bool is_mildly_peaked(const histogram *h) {
    return fabs(bin_edge(h, quantile_bin(h, 0.5))) < 0.15 && spread(h, 0.25) < 1.3 && spread(h, 0.25) > 0.5;
}

typedef struct {
    const learned *learned;
    matrix counts;
    double samples;
    bool warming;
    bool *held_back;
} density_lesson;

static histogram histogram_of(const density_lesson *lesson, int i) {
    const matrix axes = lesson->learned->axes;
    return (histogram){&AT(lesson->counts, 0, i * HISTOGRAM_BINS), AT(axes, i, 0), AT(axes, i, 1),
                       lesson->samples};
}

static void learn_density(void *context, int64_t index, int thread) {
    (void)thread;
    const density_lesson *lesson = context;
    const learned *l = lesson->learned;
    const int i = (int)index;
    histogram h = histogram_of(lesson, i);
    aim_axis(&h, &AT(l->axes, i, 0));
    if (l->in_bands[i])
        return;
    AT(l->scores.table, i, 0) = SCORE_SPLINE;
    learned_score found =
        cubica_learn_score(&h, l->allowed_information / square(h.scale), &AT(l->scores.table, i, 1));
    l->entropies[i] = found.entropy;
    lesson->held_back[i] = found.held_back;
    /* Where sources are not truly independent, as in EEG, a density learned too early holds the fit where it
     * is. So on the first subsample, sources that it suits have extended Infomax's score. */
    bool blunt = lesson->warming && is_mildly_peaked(&h);
    l->scores.linear[i] = blunt;
    if (blunt)
        cubica_set_score(&l->scores, i, SCORE_TANH, 1, 0);
}

static density_lesson count_samples(const learned *l, const dataset *data) {
    pass request = {PASS_HISTOGRAM, .unmixing = l->fit->unmixing, .parameters = l->axes};
    return (density_lesson){l, cubica_run_pass(l->fit->job, data, &request), (double)dataset_samples(data)};
}

/* A first histogram, on an axis that holds any source of unit variance, shows where to aim the next. */
static void aim_axes(const learned *l, const dataset *data) {
    for (int i = 0; i < l->axes.rows; i++) {
        AT(l->axes, i, 0) = 0;
        AT(l->axes, i, 1) = sqrt((double)dataset_samples(data)) / 2000;
    }
    density_lesson lesson = count_samples(l, data);
    for (int i = 0; i < l->axes.rows; i++) {
        histogram h = histogram_of(&lesson, i);
        aim_axis(&h, &AT(l->axes, i, 0));
    }
}

static score_pass_sums measure_bands(job *job, const dataset *data, matrix unmixing, const double *floors) {
    scores bands = cubica_new_scores(job, unmixing.rows, 1);
    for (int i = 0; i < unmixing.rows; i++)
        cubica_set_score(&bands, i, SCORE_BANDS, floors ? floors[i] : LEAST_FLOOR, 0);
    return cubica_score_sums(
        cubica_score_means(job, data, &bands, &(pass){PASS_SCORE, .unmixing = unmixing}).values, 0,
        unmixing.rows);
}

/* The quietest tiles hold only noise, and left alone the likelihood would bend the unmixing to fit it. A
 * floor well above their level takes their weight away. Under -50 dB the bend is too slight to need much. */
static double floor_above(double noise) {
    return fmin(noise * fmin(2 + 1e5 * noise, 10), 1);
}

/* The harmonic mean of the tiles' variances, which the mean slope gives, is near that of the quietest. */
static void learn_floors(const learned *l, const dataset *data) {
    job *job = l->fit->job;
    const matrix unmixing = l->fit->unmixing;
    double *floors = measure_bands(job, data, unmixing, NULL).slopes.values;
    for (int i = 0; i < unmixing.rows; i++)
        floors[i] = floor_above(1 / floors[i]);
    matrix gradient = measure_bands(job, data, unmixing, floors).gradient;
    for (int i = 0; i < unmixing.rows; i++)
        if (l->in_bands[i]) {
            cubica_set_score(&l->scores, i, SCORE_BANDS, floors[i], 0);
            /* As if the floor grew with the source's variance. */
            l->scores.linear[i] = 1 - AT(gradient, i, i);
        }
}

static int count_in_bands(const learned *l) {
    int count = 0;
    for (int i = 0; i < l->axes.rows; i++)
        count += l->in_bands[i];
    return count;
}

/* A density learned from sources that still leak can be sharp enough to show the leak as detail of its own,
 * and would then keep it. So sharpness is allowed by degrees. Returns whether any density wants more. */
static bool learn_models(learned *l, const rung *rung, bool first_round) {
    job *job = l->fit->job;
    const int k = l->axes.rows, in_bands = count_in_bands(l);
    cubica_unit_variance(job, l->fit->unmixing, rung->covariance);
    if (in_bands > 0)
        learn_floors(l, rung->data);
    if (in_bands == k)
        return false;
    if (first_round)
        aim_axes(l, rung->data);
    density_lesson lesson = count_samples(l, rung->data);
    lesson.warming = (rung->first && !rung->last) || (first_round && l->needs_warming);
    lesson.held_back = NEW(job, bool, k);
    cubica_parallel(job, k, 1e6 * k, learn_density, &lesson);
    bool held_back = l->allowed_information < MOST_INFORMATION && memchr(lesson.held_back, true, k);
    l->allowed_information *= held_back ? INFORMATION_GROWTH : 1;
    return held_back;
}

/* The square of the change between two unmixings in units of its sampling error, for the mean pair. */
static double distance_moved(const likelihood *l, matrix from, matrix to) {
    matrix change = cubica_times(l->job, to, cubica_inverse(l->job, from));
    double sum = 0;
    for (int i = 0; i < change.rows; i++)
        cubica_scale(matrix_rows(change, i, 1), 1 / AT(change, i, i));
    for (int i = 0; i < change.rows; i++) {
        double sharpness = (l->means.slopes.values[i] + l->scores.linear[i]) * AT(l->source_covariance, i, i);
        sharpness = fmin(fmax(sharpness, 1), l->sharpest);
        for (int j = 0; j < change.rows; j++)
            sum += i == j ? 0 : AT(change, i, j) * (sharpness * AT(change, i, j) + AT(change, j, i));
    }
    return sum * (double)dataset_samples(l->data) / MAX(1, change.rows * (change.rows - 1));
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
    const bool held_back = learn_models(l, r->rung, first), warming = first && l->needs_warming;
    const double previous_move = r->move;
    matrix before = cubica_clone(l->fit->job, l->fit->unmixing);
    descend_further(r, warming ? WARMING_STEPS : STEPS_A_ROUND);
    r->move = distance_moved(&r->likelihood, before, l->fit->unmixing);
    if (first)
        l->needs_warming = r->rung->first && !r->rung->last && !r->outcome.converged;
    cubica_release(l->fit->job, mark);
    return !warming && !held_back && has_settled(r->move, previous_move);
}

outcome cubica_learn_on_rung(fit *fit, const rung *rung, void *context) {
    learned *l = context;
    const bool banded = count_in_bands(l) > 0;
    const double error = sampling_error(rung->data);
    cubica_keep_resident(fit->job, rung->data, TIME);
    if (banded)
        cubica_keep_resident(fit->job, rung->data, COSINE);
    rounds r = {l, rung, {fit->job, rung->data, rung->covariance, l->scores}, .move = INFINITY};
    r.likelihood.residual = SCALED_GRADIENT;
    r.likelihood.curvature_period = banded ? 1 : CURVATURE_PERIOD;
    r.likelihood.cautious = true;
    r.likelihood.sharpest = banded ? INFINITY : SHARPEST_DENSITY;
    r.limits = (descent_limits){rung->last ? tolerance_or(fit, error / 10) : error / 2, l->most_steps,
                                .curvature_floor = 0.01, .longest_step = 0.5};
    const int most_rounds = rung->last ? MOST_ROUNDS : MOST_ROUGH_ROUNDS;
    bool settled = false;
    for (int round = 0; round < most_rounds && !settled && has_steps_left(&r); round++)
        settled = play_round(&r, round == 0);
    if (rung->last && !r.outcome.converged && has_steps_left(&r))
        descend_further(&r, MOST_STEPS);
    /* A discrete source's density is so sharp that rounding stops the descent short of any gradient. */
    r.outcome.converged |= r.outcome.stalled && settled && fit->options->tolerance == 0;
    return r.outcome;
}

band_survey cubica_survey_bands(const fit *fit) {
    /* Half the expected log of a chi-square of BAND_WIDTH degrees over that number, and its spread in a band.
     */
    const double by_chance = 0.0319, spread = 0.045;
    job *job = fit->job;
    matrix unit = cubica_clone(job, fit->unmixing);
    cubica_unit_variance(job, unit, fit->input.covariance);
    const dataset *data = &fit->input.white;
    score_pass_sums means = measure_bands(job, data, unit, NULL);
    double *gains = means.losses.values;
    /* The zeros that pad the last tile lower its variances. */
    double samples = (double)dataset_samples(data), tiles = ceil(samples / TILE);
    double padding = -log(samples / TILE - (tiles - 1)) / 2 / tiles;
    for (int i = 0; i < unit.rows; i++)
        gains[i] = -gains[i] - padding - by_chance - 4 * spread / sqrt(samples / BAND_WIDTH);
    return (band_survey){gains, 1 / cubica_largest_entry(means.slopes)};
}

void cubica_separate_screened(fit *fit, void (*separate)(struct fit *fit)) {
    const prepared whole = fit->input;
    screening screened = cubica_screen(fit->job, &whole, fit->remarks);
    fit->input = screened.rest;
    separate(fit);
    if (screened.count == 0)
        return;
    fit->left_out = screened.spans;
    fit->left_out_count = screened.count;
    fit->left_out_samples = dataset_samples(&whole.white) - dataset_samples(&screened.rest.white);
    fit->input = cubica_extend_basis(fit->job, &screened.rest, &whole);
}
