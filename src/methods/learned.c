#include "methods/learned.h"

#include "methods/bands.h"
#include "methods/lagged.h"
#include "solvers/spline.h"

enum { FRUITLESS_ROUNDS = 2 };

/* For `allowed_information`. Far past the last, a score resolves single bins, and its integral has false
 * wells. */
constexpr double FIRST_INFORMATION = 25;
constexpr double INFORMATION_GROWTH = 8;
constexpr double MOST_INFORMATION = 200;

learned cubica_new_learned(fit *fit) {
    job *job = fit->job;
    const int k = fit->unmixing.rows;
    return (learned){.fit = fit,
                     .scores = cubica_new_scores(job, k, SPLINE_PARAMETERS),
                     .in_bands = NEW(job, bool, k),
                     .crowd = {NEW(job, bool, k)},
                     .needs_density = NEW(job, bool, k),
                     .axes = cubica_zeros(job, k, 2),
                     .entropies = NEW(job, double, k),
                     .informations = NEW(job, double, k),
                     .lagged = cubica_zeros(job, k, k),
                     .allowed_information = FIRST_INFORMATION,
                     .most_steps = iterations_or(fit, MOST_LEARNED_STEPS)};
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
    bool warming, gives_up_crowd;
    bool *held_back;
    double *inverse_informations, *persistences;
} density_lesson;

static histogram histogram_of(const density_lesson *lesson, int i) {
    const matrix axes = lesson->learned->axes;
    return (histogram){&AT(lesson->counts, 0, i * HISTOGRAM_BINS), AT(axes, i, 0), AT(axes, i, 1),
                       lesson->samples};
}

static void learn_density(void *context, int64_t index, [[maybe_unused]] int thread) {
    const density_lesson *lesson = context;
    const learned *l = lesson->learned;
    const int i = (int)index;
    histogram h = histogram_of(lesson, i);
    aim_axis(&h, &AT(l->axes, i, 0));
    if (l->in_bands[i])
        return;
    AT(l->scores.table, i, 0) = SCORE_SPLINE;
    score_setting setting = {l->allowed_information / square(h.scale), lesson->persistences[i], l->axes.rows,
                             i, lesson->inverse_informations};
    learned_score found = cubica_learn_score(&h, &setting, &AT(l->scores.table, i, 1));
    l->entropies[i] = found.entropy;
    l->informations[i] = found.information;
    lesson->held_back[i] = found.held_back;
    /* Where sources are not truly independent, as in EEG, a density learned too early holds the fit where it
     * is. So on the first subsample, sources that it suits have extended Infomax's score. */
    bool blunt = lesson->warming && is_mildly_peaked(&h);
    l->scores.linear[i] = blunt;
    if (blunt)
        cubica_set_score(&l->scores, i, SCORE_TANH, 1, 0);
    if (lesson->gives_up_crowd && l->crowd.members[i]) {
        cubica_set_score(&l->scores, i, SCORE_POWERS, 0, 0);
        l->scores.linear[i] = 1;
    }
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

/* What limits the detail of each density. Chance features take rounds, and many sources of which some are
 * weak, to grow; so most fits are spared the pass for the correlations. */
static void describe_sources(learned *l, density_lesson *lesson, const rung *rung, bool first_round) {
    const double weak = 1.5;
    job *job = l->fit->job;
    const int k = l->axes.rows;
    bool any_weak = false;
    lesson->inverse_informations = NEW(job, double, k);
    lesson->persistences = NEW(job, double, k);
    for (int i = 0; i < k; i++) {
        lesson->inverse_informations[i] = 1 / fmax(l->informations[i], 1);
        any_weak |= !l->in_bands[i] && l->informations[i] < weak;
    }
    if (!rung->last || first_round || k < SMALLEST_CROWD || !any_weak)
        return;
    if (cubica_largest_entry(l->lagged) == 0)
        cubica_assign(l->lagged,
                      cubica_lagged_covariances(job, rung->data,
                                                &(pass){PASS_LAGGED, .parameters = {&(double){1}, 1, 1}}));
    matrix correlations = cubica_congruent(job, l->fit->unmixing, l->lagged);
    for (int i = 0; i < k; i++)
        lesson->persistences[i] = fmin(fabs(AT(correlations, i, i)), 0.9999);
}

/* The crowd is searched for sources while any come out of it. After that it would only wander, so it is given
 * the Gaussian's score, under which no rotation is better than another. Returns whether the search goes on.
 */
static bool watch_crowd(learned *l, density_lesson *lesson, const rung *rung, bool first_round) {
    const int k = l->axes.rows, size_before = l->crowd.size;
    double *evidence = NEW(l->fit->job, double, k);
    for (int i = 0; i < k; i++) {
        histogram h = histogram_of(lesson, i);
        evidence[i] = l->in_bands[i] || k < SMALLEST_CROWD ? INFINITY : cubica_evidence_against_gaussian(&h);
    }
    cubica_find_crowd(evidence, k, &l->crowd);
    l->fruitless_rounds = first_round || l->crowd.size < size_before ? 0 : l->fruitless_rounds + 1;
    lesson->gives_up_crowd = rung->last && l->fruitless_rounds >= FRUITLESS_ROUNDS;
    return rung->last && l->crowd.size > 0 && !lesson->gives_up_crowd;
}

/* A density learned from sources that still leak can be sharp enough to show the leak as detail of its own,
 * and would then keep it. So sharpness is allowed by degrees. */
bool cubica_learn_models(learned *l, const rung *rung, bool first_round) {
    job *job = l->fit->job;
    const int k = l->axes.rows, in_bands = count_in_bands(l);
    cubica_unit_variance(job, l->fit->unmixing, rung->covariance);
    if (in_bands > 0)
        cubica_learn_floors(l->fit, rung->data, l->in_bands, &l->scores);
    if (in_bands == k) {
        l->crowd = (crowd){memset(l->crowd.members, false, k), 0};
        return false;
    }
    if (first_round)
        aim_axes(l, rung->data);
    density_lesson lesson = count_samples(l, rung->data);
    lesson.warming = (rung->first && !rung->last) || (first_round && l->needs_warming);
    lesson.held_back = NEW(job, bool, k);
    describe_sources(l, &lesson, rung, first_round);
    const bool searching = watch_crowd(l, &lesson, rung, first_round);
    cubica_parallel(job, k, 1e6 * k, learn_density, &lesson);
    bool held_back = l->allowed_information < MOST_INFORMATION && memchr(lesson.held_back, true, k);
    l->allowed_information *= held_back ? INFORMATION_GROWTH : 1;
    return held_back || searching;
}

void cubica_predict_from_models(fit *fit, const learned *models) {
    predict_from_scores(fit, &models->scores, UNCONSTRAINED);
    const bool *in_crowd = models->crowd.members;
    for (int i = 0; i < fit->leaks.rows; i++)
        for (int j = 0; j < i; j++)
            if (in_crowd[i] && in_crowd[j])
                mark_arbitrary(fit->leaks, i, j);
}
