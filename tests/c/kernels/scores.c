#include "../definitions.h"
#include "harness.h"

static const char *const KIND_NAMES[] = {"score tanh", "score gauss", "score powers", "score spline",
                                         "score bands"};

/* Fills the parameters, and returns them as reals. */
static tile example_parameters(score_kind kind, double first, double parameters[SPLINE_PARAMETERS]) {
    int count = kind == SCORE_SPLINE ? SPLINE_PARAMETERS : kind == SCORE_POWERS ? 2 : 1;
    parameters[0] = first;
    parameters[1] = -0.375;
    if (kind == SCORE_SPLINE)
        example_spline(parameters);
    tile narrow = blank_rows(1, count);
    for (int i = 0; i < count; i++) {
        put(narrow, 0, i, parameters[i]);
        parameters[i] = get(narrow, 0, i);
    }
    return narrow;
}

static void check_score(score_kind kind, double first, int count, double reach, bool with_slopes) {
    begin_case("%s (%g) of %d within %g", KIND_NAMES[kind], first, count, reach);
    double parameters[SPLINE_PARAMETERS], y[TILE], size = 0;
    tile narrow = example_parameters(kind, first, parameters), in = random_rows(1, count, reach);
    tile out = blank_rows(2, padded(count));
    for (int t = 0; t < count; t++) {
        if (kind == SCORE_SPLINE && t % 5 == 1)
            put(in, 0, t, example_knot(t % SPLINE_PIECES));
        y[t] = get(in, 0, t);
    }
    score_sums found = {1, 2}, expected = found;
    table->score(kind, narrow.values, in.values, out.values, with_slopes ? tile_from(out, 1).values : nullptr,
                 count, &found);
    for (int t = 0; t < padded(count); t++) {
        score_value value = t >= count            ? (score_value){}
                            : kind == SCORE_BANDS ? band_score_at(parameters[0], y, t)
                                                  : score_at(kind, parameters, y[t]);
        double scale = t < count ? 1 + fabs(value.score) + fabs(value.slope) : 0;
        expect(get(out, 0, t), value.score, scale);
        if (with_slopes)
            expect(get(out, 1, t), value.slope, scale * fmax(first, 1));
        expected.loss += value.loss;
        expected.slope += value.slope;
        size += scale + fabs(value.loss);
    }
    size *= 4; /* for the rounding in these plain sums */
    expect(found.loss, expected.loss, size);
    expect(found.slope, expected.slope, size * fmax(first, 1));
}

/* Values are multiples of 2^-7, so that no rounding moves one across a bin's edge. */
static void check_histogram(int count, double reach) {
    begin_case("histogram of %d within %g", count, reach);
    tile y = random_rows(1, count, reach);
    double *counts = guarded(HISTOGRAM_BINS * sizeof *counts, count % 2), expected[HISTOGRAM_BINS] = {};
    for (int t = 0; t < count; t++) {
        put(y, 0, t, t == 2 && reach > 1e4 ? -INFINITY : round(128 * get(y, 0, t)) / 128);
        expected[histogram_bin((get(y, 0, t) - 0.25) / 2)] += 2;
    }
    table->histogram(y.values, count, 0.25, 2, counts);
    table->histogram(y.values, count, 0.25, 2, counts);
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        expect(counts[bin], expected[bin], 0);
}

void check_scores(void) {
    const double reaches[] = {0, 1e-3, 1, 9, 300, 3e4};
    for (int i = 0; i < LENGTH(reaches); i++) {
        FOR_EACH_COUNT(count) {
            for (score_kind kind = SCORE_TANH; kind <= SCORE_SPLINE; kind++) {
                check_score(kind, 1, count, reaches[i], true);
                check_score(kind, count % 2 ? 0.5 : 6, count, reaches[i], false);
            }
            check_histogram(count, reaches[i]);
        }
        check_score(SCORE_BANDS, 0.01, TILE, reaches[i], true);
        check_score(SCORE_BANDS, 1e-6, TILE, reaches[i], false);
    }
}

void time_scores(void) {
    begin_case("timing");
    double parameters[SPLINE_PARAMETERS], counts[HISTOGRAM_BINS] = {};
    tile y = random_rows(1, TILE, 4), out = blank_rows(1, TILE);
    for (score_kind kind = SCORE_TANH; kind <= SCORE_BANDS; kind++) {
        tile narrow = example_parameters(kind, 1, parameters);
        TIME(KIND_NAMES[kind], TILE,
             table->score(kind, narrow.values, y.values, out.values, nullptr, TILE, &(score_sums){}));
    }
    TIME("histogram", TILE, table->histogram(y.values, TILE, 0, 1, counts));
}
