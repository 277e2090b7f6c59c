/* After Sawada, Araki and Makino (2007): a source dominates its bins at the same times, whatever their
 * frequency. An output's dominance is its share of a bin's power in a frame. Each bin takes the order whose
 * dominances best match the sources' profiles, which are the dominances' means over bins. */
#include "room/align.h"

#include "engine/blocks.h"

#include <math.h>
#include <string.h>

enum {
    MOST_PASSES = 8,
    LINKS = 20,   /* bands in the chain; more where they would be wider than a strip */
    SETTLED = 500 /* a pass that moves under one bin in this many is the last */
};

constexpr double QUIET = 1e-3; /* of a bin's mean power: no output dominates a frame far below this */
constexpr double NEARBY = 0.5; /* the fading that keeps a profile to the strips nearby */

typedef struct {
    planes dominance; /* and a spare plane */
    tile matches;     /* row output * sources + source */
    float *profiles;  /* sources x frames */
} workspace;

typedef struct {
    const spectra *all;
    workspace *spaces;
    double *sums, *next_sums; /* each strip's part of the profiles */
    double fading; /* what a strip's part counts for in the next strip's profiles; 0 only measures */

    int *moved; /* bins of each strip */
} alignment;

static void measure_dominance(const spectra *all, const strip *band, planes dominance) {
    tile total = plane(dominance, all->sources);
    memset(total.values, 0, all->frames * total.stride);
    for (int k = 0; k < all->sources; k++) {
        all->narrow->room->weighted_power(matrix_row(band->unmixing, all->channels, k), all->channels,
                                          band->x, all->ones, plane(dominance, k), all->frames, band->bins);
        for (int frame = 0; frame < all->frames; frame++)
            for (int bin = 0; bin < STRIP; bin++)
                floats(total, frame)[bin] += floats(plane(dominance, k), frame)[bin];
    }
    all->narrow->room->reciprocal(total, QUIET, all->frames, band->bins);
    for (int k = 0; k < all->sources; k++)
        all->narrow->multiply(plane(dominance, k), total, plane(dominance, k), all->frames, band->bins);
}

static double *sums_of(const spectra *all, double *sums, int64_t index, int source) {
    return sums + (index * all->sources + source) * all->frames;
}

/* Centres a profile, and gives it unit length. */
static void standardise(float *profile, int frames) {
    double mean = 0, squares = 1e-60;
    for (int frame = 0; frame < frames; frame++)
        mean += profile[frame] / (double)frames;
    for (int frame = 0; frame < frames; frame++)
        squares += square(profile[frame] - mean);
    for (int frame = 0; frame < frames; frame++)
        profile[frame] = (float)((profile[frame] - mean) / sqrt(squares));
}

/* A source's profile as strip `index` sees it. */
static void blend_profile(const alignment *work, int64_t index, int source, float *profile) {
    const spectra *all = work->all;
    memset(profile, 0, all->frames * sizeof *profile);
    for (int i = 0; i < all->strip_count; i++) {
        const double *sums = sums_of(all, work->sums, i, source);
        double weight = pow(work->fading, fabs((double)(i - index)));
        for (int frame = 0; weight > 1e-4 && frame < all->frames; frame++)
            profile[frame] += (float)(weight * sums[frame]);
    }
    standardise(profile, all->frames);
}

/* How well each output matches each source. */
typedef struct {
    double of[MAX_MICROPHONES][MAX_MICROPHONES];
} match_table;

/* Finds each source's output by exchanging pairs while that gains, and returns whether any has moved. */
static bool choose_order(const match_table *match, int sources, int *order) {
    for (int k = 0; k < sources; k++)
        order[k] = k;
    for (bool moved = false;; moved = true) {
        int first = 0, second = 0;
        double best = 1e-9;
        for (int i = 0; i < sources; i++)
            for (int j = 0; j < i; j++) {
                double gain = (match->of[order[i]][j] + match->of[order[j]][i]) -
                              (match->of[order[i]][i] + match->of[order[j]][j]);
                if (gain > best) {
                    best = gain;
                    first = i;
                    second = j;
                }
            }
        if (first == second)
            return moved;
        int kept = order[first];
        order[first] = order[second];
        order[second] = kept;
    }
}

static void permute_bin(planes outputs, int rows, int bin, const int *order, int sources) {
    for (int r = 0; r < rows; r++) {
        float before[MAX_MICROPHONES];
        for (int k = 0; k < sources; k++)
            before[k] = floats(plane(outputs, k), r)[bin];
        for (int k = 0; k < sources; k++)
            floats(plane(outputs, k), r)[bin] = before[order[k]];
    }
}

static void permute_filters(const spectra *all, const strip *band, int bin, const int *order) {
    planes filters = {band->unmixing, band->unmixing.stride * 2 * all->channels};
    permute_bin(filters, 2 * all->channels, bin, order, all->sources);
}

static int reorder(const alignment *work, int64_t index, const workspace *space) {
    const spectra *all = work->all;
    const strip *band = &all->strips[index];
    const int sources = all->sources;
    for (int k = 0; k < sources; k++)
        blend_profile(work, index, k, space->profiles + (size_t)k * all->frames);
    for (int k = 0; k < sources; k++)
        all->narrow->product(space->profiles, sources, all->frames, plane(space->dominance, k),
                             tile_from(space->matches, (int64_t)k * sources), band->bins);
    int moved = 0, order[MAX_MICROPHONES];
    for (int bin = 0; bin < band->bins; bin++) {
        match_table match;
        for (int i = 0; i < sources * sources; i++)
            match.of[i / sources][i % sources] = floats(space->matches, i)[bin];
        if (choose_order(&match, sources, order)) {
            permute_filters(all, band, bin, order);
            permute_bin(space->dominance, all->frames, bin, order, sources);
            moved++;
        }
    }
    return moved;
}

static void align_strip(void *context, int64_t index, int thread) {
    const alignment *work = context;
    const spectra *all = work->all;
    const strip *band = &all->strips[index];
    const workspace *space = &work->spaces[thread];
    measure_dominance(all, band, space->dominance);
    if (work->fading > 0)
        work->moved[index] = reorder(work, index, space);
    double *sums = sums_of(all, work->next_sums, index, 0);
    memset(sums, 0, (size_t)all->sources * all->frames * sizeof *sums);
    for (int k = 0; k < all->sources; k++)
        all->narrow->gram((tile){(void *)band->share, 0}, 1, plane(space->dominance, k), all->frames,
                          band->bins, sums + (size_t)k * all->frames, 0);
}

static double pass_work(const spectra *all) {
    return (double)all->bins * all->frames * all->sources * (5 * all->channels + 20);
}

/* Returns how many bins changed their order. */
static int pass(job *job, alignment *work, double fading) {
    work->fading = fading;
    cubica_poll(job);
    cubica_parallel(job, work->all->strip_count, pass_work(work->all), align_strip, work);
    double *spent = work->sums;
    work->sums = work->next_sums;
    work->next_sums = spent;
    int moved = 0;
    for (int i = 0; i < work->all->strip_count; i++)
        moved += work->moved[i];
    return moved;
}

static void settle(job *job, alignment *work, double fading) {
    for (int passes = 0; passes < MOST_PASSES; passes++)
        if (pass(job, work, fading) <= work->all->bins / SETTLED)
            return;
}

/* Orders some of a strip's bins as one by the profiles `below`, and then blends theirs into those. */
static void link_bins(const alignment *work, const strip *band, int first, int count, tile own, tile below) {
    const spectra *all = work->all;
    const int sources = all->sources, frames = all->frames;
    for (int k = 0; k < sources; k++) {
        tile dominance = plane(work->spaces->dominance, k);
        dominance.values = floats(dominance, 0) + first;
        memset(work->next_sums, 0, frames * sizeof *work->next_sums);
        all->narrow->gram((tile){(void *)(band->share + first), 0}, 1, dominance, frames, count,
                          work->next_sums, 0);
        all->narrow->from_double(work->next_sums, floats(own, k), frames);
        standardise(floats(own, k), frames);
    }
    match_table match = {};
    all->narrow->gram(own, sources, below, sources, frames, match.of[0], MAX_MICROPHONES);
    int order[MAX_MICROPHONES];
    if (choose_order(&match, sources, order))
        for (int bin = first; bin < first + count; bin++)
            permute_filters(all, band, bin, order);
    for (int k = 0; k < sources; k++)
        for (int frame = 0; frame < frames; frame++)
            floats(below, k)[frame] = (float)NEARBY * floats(below, k)[frame] + floats(own, order[k])[frame];
}

/* Hisses alternate with vowels, so the top of a voice can match the other talker's profile better than its
 * own. From one band to the next the change is gradual, so this orders whole bands by those just below. */
static void chain_bands(job *job, const alignment *work) {
    const spectra *all = work->all;
    const int width = MIN(STRIP, padded(1 + all->bins / LINKS));
    tile own = cubica_new_tile(job, all->narrow, all->sources, all->frames);
    tile below = cubica_new_tile(job, all->narrow, all->sources, all->frames);
    for (const strip *band = all->strips; band < all->strips + all->strip_count; band++) {
        measure_dominance(all, band, work->spaces->dominance);
        for (int first = 0; first < band->bins; first += width)
            link_bins(work, band, first, MIN(width, band->bins - first), own, below);
    }
}

void cubica_align_bins(job *job, const spectra *all) {
    job_mark mark = cubica_mark(job);
    const size_t profile_values = (size_t)all->sources * all->frames;
    int threads = cubica_threads_for(job, all->strip_count, pass_work(all));
    alignment work = {all, NEW(job, workspace, threads), NEW(job, double, profile_values * all->strip_count),
                      NEW(job, double, profile_values * all->strip_count),
                      .moved = NEW(job, int, all->strip_count)};
    for (int thread = 0; thread < threads; thread++)
        work.spaces[thread] =
            (workspace){cubica_new_planes(job, all->narrow, all->sources + 1, all->frames, STRIP),
                        cubica_new_tile(job, all->narrow, (int64_t)all->sources * all->sources, STRIP),
                        NEW(job, float, profile_values)};

    pass(job, &work, 0);
    settle(job, &work, 1);
    settle(job, &work, NEARBY);
    chain_bands(job, &work);
    pass(job, &work, 0);
    settle(job, &work, NEARBY);
    cubica_release(job, mark);
}
