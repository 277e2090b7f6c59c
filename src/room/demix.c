/* Ono (2011) for AuxIVA; Kitamura, Ono, Sawada, Kameoka and Saruwatari (2016) for ILRMA. */
#include "room/demix.h"

#include "base/random.h"
#include "engine/blocks.h"

#include <math.h>
#include <string.h>

/* Patterns that still hold their random start would undo the order of the bins. */
enum { LEARNING_STEPS = 30 };

/* The least variance, where each output has a mean power of 1 in each bin. Without one, the likelihood grows
 * without bound as a filter silences a single frame. ILRMA adds it to each variance. AuxIVA puts it under the
 * activations: added, it would make bins swap their outputs back and forth for ever. */
constexpr double VARIANCE_FLOOR = 1e-4;

/* Keeps the factors of the variance able to grow again, and their products normal numbers. */
constexpr float LEAST_FACTOR = 1e-9F;

typedef struct {
    tile patterns; /* sources x bases rows */
    double *sums;  /* the activations' numerators, then denominators: 2 x sources x bases x frames */
    double turn;
} strip_model;

typedef struct {
    planes weights; /* each source's inverse variance, and a spare plane */
    tile covariances, before, rises, falls;
} workspace;

struct demixer {
    const spectra *all;
    source_model model;
    int bases;
    bool learning_only; /* the unmixing stays as it is */
    strip_model *strips;
    workspace *spaces;
    float *activations; /* sources x bases x frames */
    float *by_frame;    /* the same as sources x frames x bases */
    float *levels;      /* what each activation was last divided by, which its pattern has yet to take up */
    double work;
};

int64_t cubica_demixer_bytes(const job *job, int strips, int frames, int sources, int bases) {
    int64_t activations = (int64_t)sources * bases * frames;
    int64_t space = (int64_t)(sources + 1) * frames * STRIP * sizeof(float);
    return activations * (int64_t)(2 * sizeof(double) * strips + 2 * sizeof(float)) +
           space * MIN(job->threads, strips);
}

demixer *cubica_new_demixer(job *job, const spectra *all, int most_bases) {
    const int n = all->channels, factors = all->sources * most_bases;
    const size_t activations = (size_t)factors * all->frames;
    demixer *state = NEW(job, demixer, 1);
    *state =
        (demixer){all,
                  .strips = NEW(job, strip_model, all->strip_count),
                  .activations = NEW(job, float, activations),
                  .by_frame = NEW(job, float, activations),
                  .levels = NEW(job, float, factors),
                  .work = (double)all->bins * all->frames * all->sources * (n * n + 4 * n + 5 * most_bases)};
    for (int i = 0; i < all->strip_count; i++) {
        state->strips[i].patterns = cubica_new_tile(job, all->narrow, factors, STRIP);
        state->strips[i].sums = cubica_allocate(job, 2 * activations, sizeof(double));
    }

    int threads = cubica_threads_for(job, all->strip_count, state->work);
    state->spaces = NEW(job, workspace, threads);
    for (int thread = 0; thread < threads; thread++)
        state->spaces[thread] =
            (workspace){cubica_new_planes(job, all->narrow, all->sources + 1, all->frames, STRIP),
                        .covariances = cubica_new_tile(job, all->narrow, (int64_t)2 * n * n * n, STRIP),
                        cubica_new_tile(job, all->narrow, (int64_t)2 * n * n, STRIP),
                        cubica_new_tile(job, all->narrow, most_bases, STRIP),
                        cubica_new_tile(job, all->narrow, most_bases, STRIP)};
    return state;
}

static tile patterns_of(const demixer *state, int64_t index, int source) {
    return tile_from(state->strips[index].patterns, (int64_t)source * state->bases);
}

static size_t factor_count(const demixer *state) {
    return (size_t)state->bases * state->all->frames;
}

static void weigh_by_variance(const demixer *state, int64_t index, int source, tile weights) {
    const spectra *all = state->all;
    tile patterns = patterns_of(state, index, source);
    for (int basis = 0; basis < state->bases; basis++) {
        float level = state->levels[source * state->bases + basis], *pattern = floats(patterns, basis);
        for (int bin = 0; bin < STRIP; bin++)
            pattern[bin] = MAX(pattern[bin] * level, LEAST_FACTOR);
    }
    int bins = all->strips[index].bins;
    all->narrow->product(state->by_frame + source * factor_count(state), all->frames, state->bases, patterns,
                         weights, bins);
    all->narrow->room->reciprocal(weights, state->model == LOW_RANK ? VARIANCE_FLOOR : LEAST_FACTOR,
                                  all->frames, bins);
}

/* The background, if there is one, is stationary: its weights are all 1. */
static void update_unmixing(const spectra *all, const strip *band, const workspace *space) {
    const room_kernels *room = all->narrow->room;
    const int n = all->channels, count = MIN(all->sources + 1, n);
    for (int frame = 0; count > all->sources && frame < all->frames; frame++)
        memcpy(floats(plane(space->weights, all->sources), frame), all->ones.values, STRIP * sizeof(float));
    room->covariances(band->x, n, space->weights, count, all->frames, band->bins, space->covariances);
    room->sweep(space->covariances, count, band->unmixing, n, band->bins);
}

/* The multiplicative rules for the Itakura-Saito divergence. Both factors take half of their step from the
 * same variances, which saves computing those twice. */
static void learn_variance(const demixer *state, int64_t index, int source, const workspace *space) {
    const spectra *all = state->all;
    const kernels *narrow = all->narrow;
    const strip *band = &all->strips[index];
    const strip_model *own = &state->strips[index];
    const int bases = state->bases, frames = all->frames, bins = band->bins;
    tile weights = plane(space->weights, source), ratios = plane(space->weights, all->sources);
    tile patterns = patterns_of(state, index, source);
    narrow->room->weighted_power(matrix_row(band->unmixing, all->channels, source), all->channels, band->x,
                                 weights, ratios, frames, bins);

    double *above = own->sums + source * factor_count(state),
           *below = above + all->sources * factor_count(state);
    memset(above, 0, factor_count(state) * sizeof *above);
    memset(below, 0, factor_count(state) * sizeof *below);
    narrow->multiply(patterns, (tile){(void *)band->share, 0}, space->rises, bases, bins);
    narrow->gram(space->rises, bases, ratios, frames, bins, above, frames);
    narrow->gram(space->rises, bases, weights, frames, bins, below, frames);
    if (state->model != LOW_RANK)
        return;

    const float *activations = state->activations + source * factor_count(state);
    narrow->product(activations, bases, frames, ratios, space->rises, bins);
    narrow->product(activations, bases, frames, weights, space->falls, bins);
    for (int basis = 0; basis < bases; basis++)
        for (int bin = 0; bin < bins; bin++)
            floats(patterns, basis)[bin] *=
                sqrtf(floats(space->rises, basis)[bin] / floats(space->falls, basis)[bin]);
}

/* Scale can move freely between a filter and its variance; it is kept in the variance. */
static void rescale(const demixer *state, int64_t index) {
    const spectra *all = state->all;
    float squares[MAX_MICROPHONES][STRIP];
    cubica_normalise_filters(all->strips[index].unmixing, all->channels, squares);
    for (int factor = 0; factor < all->sources * state->bases; factor++)
        for (int bin = 0; bin < STRIP; bin++)
            floats(state->strips[index].patterns, factor)[bin] /= squares[factor / state->bases][bin];
}

/* The squared sines between the sources' filters before and after a step, summed by the bins' shares. */
static double measure_turn(const spectra *all, tile before, tile after, const float *share) {
    double turn = 0;
    for (int source = 0; source < all->sources; source++) {
        tile a = matrix_row(before, all->channels, source), b = matrix_row(after, all->channels, source);
        float re[STRIP] = {}, im[STRIP] = {};
        for (int r = 0; r < 2 * all->channels; r += 2)
            for (int bin = 0; bin < STRIP; bin++) {
                re[bin] +=
                    floats(a, r)[bin] * floats(b, r)[bin] + floats(a, r + 1)[bin] * floats(b, r + 1)[bin];
                im[bin] +=
                    floats(a, r)[bin] * floats(b, r + 1)[bin] - floats(a, r + 1)[bin] * floats(b, r)[bin];
            }
        /* What is left of b beside a: 1 - cosine^2 would lose small angles to rounding. */
        float left[STRIP] = {};
        for (int r = 0; r < 2 * all->channels; r += 2)
            for (int bin = 0; bin < STRIP; bin++) {
                float x = floats(b, r)[bin] - re[bin] * floats(a, r)[bin] + im[bin] * floats(a, r + 1)[bin];
                float y =
                    floats(b, r + 1)[bin] - re[bin] * floats(a, r + 1)[bin] - im[bin] * floats(a, r)[bin];
                left[bin] += x * x + y * y;
            }
        for (int bin = 0; bin < STRIP; bin++)
            turn += left[bin] * share[bin];
    }
    return turn / all->sources;
}

static void step_strip(void *context, int64_t index, int thread) {
    const demixer *state = context;
    const spectra *all = state->all;
    const strip *band = &all->strips[index];
    const workspace *space = &state->spaces[thread];
    memcpy(space->before.values, band->unmixing.values,
           band->unmixing.stride * 2 * all->channels * all->channels);
    for (int source = 0; source < all->sources; source++)
        weigh_by_variance(state, index, source, plane(space->weights, source));
    if (!state->learning_only)
        update_unmixing(all, band, space);
    for (int source = 0; source < all->sources; source++)
        learn_variance(state, index, source, space);
    rescale(state, index);
    state->strips[index].turn = measure_turn(all, space->before, band->unmixing, band->share);
}

/* Gives an activation a mean of 1, and copies it to `by_frame`. */
static void settle_activation(const demixer *state, int factor) {
    const int frames = state->all->frames, source = factor / state->bases, basis = factor % state->bases;
    float *activation = state->activations + (size_t)factor * frames;
    double mean = 0;
    for (int frame = 0; frame < frames; frame++)
        mean += activation[frame];
    float least = state->model == LOW_RANK ? LEAST_FACTOR : (float)VARIANCE_FLOOR;
    float level = state->levels[factor] = MAX((float)(mean / frames), LEAST_FACTOR);
    for (int frame = 0; frame < frames; frame++) {
        activation[frame] = MAX(activation[frame] / level, least);
        state->by_frame[((size_t)source * frames + frame) * state->bases + basis] = activation[frame];
    }
}

static void update_activation(void *context, int64_t factor, [[maybe_unused]] int thread) {
    const demixer *state = context;
    const spectra *all = state->all;
    size_t first = factor * all->frames, second = first + all->sources * factor_count(state);
    double *above = state->strips[0].sums + first, *below = state->strips[0].sums + second;
    for (int i = 1; i < all->strip_count; i++)
        for (int frame = 0; frame < all->frames; frame++) {
            above[frame] += state->strips[i].sums[first + frame];
            below[frame] += state->strips[i].sums[second + frame];
        }
    float *activation = state->activations + first;
    for (int frame = 0; frame < all->frames; frame++) {
        /* With one pattern, the activation times this ratio is the frame's mean power over the pattern. */
        double ratio = above[frame] / below[frame], power = activation[frame] * ratio;
        activation[frame] = (float)(state->model == LOW_RANK    ? activation[frame] * sqrt(ratio)
                                    : state->model == GAUSS_IVA ? power
                                                                : sqrt(power));
    }
    settle_activation(state, (int)factor);
}

double cubica_demix_step(job *job, demixer *state) {
    const spectra *all = state->all;
    cubica_poll(job);
    cubica_parallel(job, all->strip_count, state->work, step_strip, state);
    cubica_parallel(job, (int64_t)all->sources * state->bases,
                    40.0 * (double)factor_count(state) * all->sources * all->strip_count, update_activation,
                    state);
    double turn = 0;
    for (int i = 0; i < all->strip_count; i++)
        turn += state->strips[i].turn;
    return sqrt(turn);
}

/* Spread evenly over 0.1 to 1 : patterns that start equal stay equal. */
static float scatter(uint64_t *seed) {

    return 0.1F + 0.9F * (float)(next_random(seed) >> 40) / (1 << 24);
}

void cubica_start_model(job *job, demixer *state, source_model model, int bases) {
    const spectra *all = state->all;
    state->model = model;
    state->bases = bases;

    uint64_t seed = 0;
    for (int factor = 0; factor < all->sources * bases; factor++) {
        for (int frame = 0; frame < all->frames; frame++)
            state->activations[(size_t)factor * all->frames + frame] = bases > 1 ? scatter(&seed) : 1;
        settle_activation(state, factor);
        state->levels[factor] = 1 / (float)bases;
        for (int bin = 0; bin < all->strip_count * STRIP; bin++)
            floats(state->strips[bin / STRIP].patterns, factor)[bin % STRIP] =
                bases > 1 ? 2 * scatter(&seed) : 1;
    }
    state->learning_only = true;
    for (int step = 0; step < (model == LOW_RANK ? LEARNING_STEPS : 1); step++)
        cubica_demix_step(job, state);
    state->learning_only = false;
}
