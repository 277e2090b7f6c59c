#include "quality/profile.h"

#include "linalg/order.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { PARTS = 64, PILOT_DRAWS = 1024 };

constexpr double CLASS_THRESHOLD = 3;

/* The count, and the sums of the first four powers. */
typedef struct {
    double of[5];
} power_sums;

typedef struct {
    double origin, sum; /* the sum is taken from the first sample, which an offset cannot swamp */
    double least_step;
    double unit; /* the moments' samples are (y - mean) unit, so that no power overflows */
    power_sums parts[PARTS];
    double centre, scale, *histogram;
} row_tally;

typedef struct {
    const kernels *wide;
    profile_plan plan;
    int64_t samples;
    row_profile *profiles;
    row_tally *tallies;
} profiling;

/* Sample t lies in piece t pieces / samples. */
static int64_t piece_start(int64_t piece, int pieces, int64_t samples) {
    return ceil_div(piece * samples, pieces);
}

/* How many of the stretch's samples, from its t-th on, share a piece. */
static int rest_of_piece(const profiling *s, const row_stretch *stretch, int t, int pieces, int *piece) {
    *piece = (int)((stretch->first + t) * pieces / s->samples);
    return (int)MIN(stretch->count, piece_start(*piece + 1, pieces, s->samples) - stretch->first) - t;
}

static void widen(interval *range, extremes found) {
    *range = (interval){MIN(range->least, found.least), MAX(range->greatest, found.greatest)};
}

/* One draw from each piece, at a scattered place in it so that no rhythm is always met in one phase. */
static void keep_draws(const profiling *s, const row_stretch *stretch) {
    int pieces = s->plan.draws;
    double width = (double)s->samples / pieces;
    for (int piece = MAX((int)((double)stretch->first / width) - 1, 0); piece < pieces; piece++) {
        uint32_t scatter = (uint32_t)piece * 2654435769U;
        scatter = (scatter ^ scatter >> 15) * 2654435769U;
        int64_t t = (int64_t)(piece * width + scatter * 0x1p-32 * (width - 1) + 0.5) - stretch->first;
        if (t >= stretch->count)
            return;
        if (t >= 0)
            s->profiles[stretch->row].draws[piece] = stretch->values[t];
    }
}

static void first_look(void *context, const row_stretch *stretch) {
    const profiling *s = context;
    row_tally *tally = &s->tallies[stretch->row];
    int columns = MAX(s->plan.envelope_columns, 1);
    for (int t = 0, count = 0, column = 0; t < stretch->count; t += count) {
        count = rest_of_piece(s, stretch, t, columns, &column);
        extremes found = s->wide->extremes(stretch->values + t, count);
        widen(&s->profiles[stretch->row].envelope[column], found);
        tally->least_step = MIN(tally->least_step, found.least_step);
    }
    if (stretch->first == 0)
        tally->origin = stretch->values[0];
    double sum = 0;
    for (int t = 0; t < stretch->count; t++)
        sum += stretch->values[t] - tally->origin;
    tally->sum += sum;
    if (s->plan.draws)
        keep_draws(s, stretch);
}

/* Central bins are about samples^(-1/3) of the middle half wide, if the outermost then reach the extremes.
 * Each holds a whole number of steps, or quantised samples would fall on them like a comb. */
static void place_histogram(const profiling *s, const row_profile *profile, row_tally *tally) {
    double pilot[PILOT_DRAWS] = {};
    int count = MIN(PILOT_DRAWS, profile->draw_count);
    for (int i = 0; i < count; i++)
        pilot[i] = profile->draws[(int64_t)i * profile->draw_count / count];
    double spread = cubica_nth_least(pilot, count, 3 * count / 4) - cubica_nth_least(pilot, count, count / 4);
    double range = profile->statistics.greatest - profile->statistics.least;
    double width = MAX(spread / cbrt((double)s->samples), range / (BINS_AN_OCTAVE << 11));
    double step = MAX(MIN(tally->least_step, range), 1e-9 * width);
    tally->scale = BINS_AN_OCTAVE * step * ceil(width / step);
    tally->centre = median_of(pilot, count) - step / 2;
}

static void after_first_look(const profiling *s, row_profile *profile, row_tally *tally) {
    interval range = profile->envelope[0];
    for (int i = 1; i < s->plan.envelope_columns; i++)
        widen(&range, (extremes){profile->envelope[i].least, profile->envelope[i].greatest});
    profile->statistics =
        (cubica_statistics){tally->origin + tally->sum / (double)s->samples, range.least, range.greatest};
    tally->unit = range.greatest - range.least > 1e-300 ? 1 / (range.greatest - range.least) : 0;
    if (s->plan.entropy && tally->unit > 0)
        place_histogram(s, profile, tally);
}

static void add_powers(power_sums *sums, const double *values, int count, double mean, double unit) {
    double first = 0, second = 0, third = 0, fourth = 0;
    for (int t = 0; t < count; t++) {
        double y = (values[t] - mean) * unit, squared = y * y;
        first += y;
        second += squared;
        third += squared * y;
        fourth += squared * squared;
    }
    const double found[] = {count, first, second, third, fourth};
    for (int power = 0; power < LENGTH(found); power++)
        sums->of[power] += found[power];
}

static void second_look(void *context, const row_stretch *stretch) {
    const profiling *s = context;
    row_tally *tally = &s->tallies[stretch->row];
    double mean = s->profiles[stretch->row].statistics.mean;
    for (int t = 0, count = 0, part = 0; t < stretch->count; t += count) {
        count = rest_of_piece(s, stretch, t, PARTS, &part);
        add_powers(&tally->parts[part], stretch->values + t, count, mean, tally->unit);
    }
    for (int t = 0; tally->scale > 0 && t < stretch->count; t += TILE)
        s->wide->histogram(stretch->values + t, MIN(TILE, stretch->count - t), tally->centre, tally->scale,
                           tally->histogram);
}

typedef struct {
    double variance, skewness, kurtosis;
} shape;

/* Of all parts but one, or of all if `omitted` is -1. */
static shape shape_without(const power_sums *parts, int omitted) {
    double m[5] = {};
    for (int part = 0; part < PARTS; part++)
        for (int power = 0; part != omitted && power < LENGTH(m); power++)
            m[power] += parts[part].of[power];
    double mean = m[1] / m[0], variance = m[2] / m[0] - square(mean);
    if (!(variance > 1e-12 * square(mean)))
        return (shape){};
    double third = m[3] / m[0] - mean * (3 * variance + square(mean));
    double fourth = m[4] / m[0] - mean * (4 * third + mean * (6 * variance + square(mean)));
    return (shape){variance, third / (variance * sqrt(variance)), fourth / square(variance) - 3};
}

/* Standard errors by the jackknife on consecutive parts (Kuensch 1989). A few wild samples raise the
 * kurtosis and its error alike, so the class is judged against the scatter of the ordinary parts. */
static void finish_statistics(const row_tally *tally, double samples, cubica_statistics *out) {
    shape all = shape_without(tally->parts, -1);
    if (all.variance == 0)
        return;
    double changes[PARTS], skewness_scatter = 0, kurtosis_scatter = 0;
    for (int part = 0; part < PARTS; part++) {
        shape rest = shape_without(tally->parts, part);
        changes[part] = rest.kurtosis - all.kurtosis;
        skewness_scatter += square(rest.skewness - all.skewness);
        kurtosis_scatter += square(changes[part]);
    }
    out->deviation = sqrt(all.variance) / tally->unit;
    out->skewness = all.skewness;
    out->kurtosis = all.kurtosis;
    out->skewness_error = sqrt(skewness_scatter * (PARTS - 1) / PARTS);
    out->kurtosis_error = sqrt(kurtosis_scatter * (PARTS - 1) / PARTS);

    double upper = cubica_nth_least(changes, PARTS, 3 * PARTS / 4);
    double ordinary_error = (upper - cubica_nth_least(changes, PARTS, PARTS / 4)) / 1.349 * sqrt(PARTS);
    out->kurtosis_z = all.kurtosis / MAX(sqrt(24 / samples), MIN(out->kurtosis_error, 2 * ordinary_error));
    out->kind = out->kurtosis_z > CLASS_THRESHOLD    ? CUBICA_SUPER_GAUSSIAN
                : out->kurtosis_z < -CLASS_THRESHOLD ? CUBICA_SUB_GAUSSIAN
                                                     : CUBICA_GAUSSIAN;
}

/* With Miller's correction for each occupied bin. */
static double histogram_entropy(const row_tally *tally, double samples) {
    double entropy = -0.5 / samples;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++) {
        int outwards = bin < HISTOGRAM_BINS / 2 ? HISTOGRAM_BINS / 2 - 1 - bin : bin - HISTOGRAM_BINS / 2;
        double width = ldexp(tally->scale / BINS_AN_OCTAVE, outwards / BINS_AN_OCTAVE);
        double share = tally->histogram[bin] / samples;
        if (share > 0)
            entropy += 0.5 / samples - share * log(share / width);
    }
    return entropy;
}

static void count_density(void *context, const row_stretch *stretch) {
    const profiling *s = context;
    const row_profile *profile = &s->profiles[stretch->row];
    if (profile->statistics.kind == CUBICA_FLAT)
        return;
    double bins = s->plan.density_bins, mean = profile->statistics.mean, width = 2 * s->plan.reach / bins;
    double scale = 1 / (width * profile->statistics.deviation), weight = 1 / (width * (double)s->samples);
    for (int t = 0; t < stretch->count; t++) {
        double place = (stretch->values[t] - mean) * scale + bins / 2;
        if (place >= 0 && place < bins)
            profile->density[(int)place] += weight;
    }
}

static profiling begin_profiles(job *job, int rows, int64_t samples, profile_plan plan) {
    plan.draws = (int)MIN(plan.draws, samples);
    profiling s = {cubica_kernels(DOUBLE), plan, samples, NEW(job, row_profile, rows),
                   NEW(job, row_tally, rows)};
    int columns = MAX(plan.envelope_columns, 1);
    for (int row = 0; row < rows; row++) {
        s.profiles[row] = (row_profile){.density = NEW(job, double, plan.density_bins),
                                        NEW(job, interval, columns),
                                        NEW(job, double, plan.draws),
                                        plan.draws};
        for (int column = 0; column < columns; column++)
            s.profiles[row].envelope[column] = (interval){INFINITY, -INFINITY};
        s.tallies[row].least_step = INFINITY;
        s.tallies[row].histogram = plan.entropy ? NEW(job, double, HISTOGRAM_BINS) : nullptr;
    }
    return s;
}

row_profile *cubica_profile_rows(job *job, const row_source *source, profile_plan plan) {
    int rows = row_count(source);
    int64_t samples = source->x->samples;
    if (samples < 2)
        cubica_fail(job, CUBICA_BAD_INPUT, "statistics need 2 samples or more, not %" PRId64, samples);
    profiling s = begin_profiles(job, rows, samples, plan);
    cubica_for_each_row(job, source, first_look, &s);
    for (int row = 0; row < rows; row++) {
        after_first_look(&s, &s.profiles[row], &s.tallies[row]);
        const cubica_statistics *found = &s.profiles[row].statistics;
        if (!isfinite(found->mean) || !isfinite(found->greatest - found->least))
            cubica_fail(job, CUBICA_BAD_INPUT, "the samples are too large to add up; rescale them");
    }
    cubica_for_each_row(job, source, second_look, &s);
    for (int row = 0; row < rows; row++) {
        const row_tally *tally = &s.tallies[row];
        finish_statistics(tally, (double)samples, &s.profiles[row].statistics);
        s.profiles[row].entropy = tally->scale > 0 ? histogram_entropy(tally, (double)samples) : -INFINITY;
    }
    if (plan.density_bins)
        cubica_for_each_row(job, source, count_density, &s);
    return s.profiles;
}

row_source cubica_centred_rows(job *job, const row_source *source, const row_profile *profiles) {
    double *offsets = NEW(job, double, row_count(source));
    for (int row = 0; row < row_count(source); row++)
        offsets[row] = (source->offsets ? source->offsets[row] : 0) - profiles[row].statistics.mean;
    return (row_source){source->x, source->weights, offsets};
}
