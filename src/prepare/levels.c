#include "prepare/levels.h"

#include "engine/passes.h"
#include "linalg/order.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* Fewer levels than this are the signal's own, as with a mixture of binary sources, and not its storage's. */
enum { FEWEST_LEVELS = 32 };

static double root_mean_square(const survey *survey, int c) {
    return sqrt(AT(survey->covariance, c, c) + square(survey->centred.shift[c]));
}

/* A float's spacing is doubled, to allow for the arithmetic that made the value. */
static double noise_of(const survey *survey, int c, bool all_floats, double step) {
    double size = root_mean_square(survey, c);
    return fmax(1e-13 * size, fmax(all_floats ? 2 * FLT_EPSILON * size : 0, step) / sqrt(12));
}

double cubica_rounding_bound(const survey *survey, int c) {
    double widest = (AT(survey->extremes, c, GREATEST) - AT(survey->extremes, c, LEAST)) / FEWEST_LEVELS;
    double step = AT(survey->extremes, c, LEAST_STEP);
    return noise_of(survey, c, true, step > 0 ? fmin(step, widest) : widest);
}

/* The step, refined, if all of the small gaps are multiples of about `step`; or else 0. Large gaps would
 * magnify the error of a step that was itself stored as a float. */
static double refine_step(const double *gaps, int count, double step) {
    enum { LARGEST_MULTIPLE = 100, FEWEST_GAPS = 16 };
    double total = 0, steps = 0;
    int checked = 0;
    for (; checked < count && gaps[checked] < LARGEST_MULTIPLE * step; checked++) {
        double multiple = round(gaps[checked] / step);
        if (fabs(gaps[checked] / step - multiple) > 0.05)
            return 0;
        total += gaps[checked];
        steps += multiple;
        step = total / steps;
    }
    return checked >= FEWEST_GAPS ? step : 0;
}

/* The step of the grid that sorted values lie on, or 0. Spoils the values. */
static double grid_step(double *values, int count) {
    double negligible = 1e-12 * (values[count - 1] - values[0]);
    int gaps = 0;
    for (int i = 0; i + 1 < count; i++)
        if (values[i + 1] - values[i] > negligible)
            values[gaps++] = values[i + 1] - values[i];
    if (gaps < FEWEST_LEVELS)
        return 0;
    cubica_sort_values(values, gaps);
    double step = 0;
    for (int divisor = 1; divisor <= 8 && step == 0; divisor++) /* on a fine grid no two need be neighbours */
        step = refine_step(values, gaps, values[0] / divisor);
    return step;
}

double *cubica_rounding_noise(job *job, const survey *survey) {
    double *noise = NEW(job, double, survey->covariance.rows);
    matrix sorted = cubica_sorted_excerpt(job, survey);
    for (int c = 0; c < sorted.rows; c++) {
        double *values = &AT(sorted, c, 0);
        bool all_floats = true;
        for (int i = 0; i < sorted.columns; i++)
            all_floats &= fabs(values[i]) <= FLT_MAX && (float)values[i] == values[i];
        noise[c] =
            noise_of(survey, c, all_floats, grid_step(values, sorted.columns) * survey->centred.scale[c]);
    }
    return noise;
}

/* The share of samples on each of the few levels just inside a rail; 1 if the signal has few levels at all.
 */
static double share_inside_rail(const double *rail, int count, ptrdiff_t inwards) {
    enum { NEIGHBOURS = 4 };
    int level = 0, on_neighbours = 0;
    for (int i = 1; i < count && level <= FEWEST_LEVELS; i++) {
        level += rail[i * inwards] != rail[(i - 1) * inwards];
        on_neighbours += level >= 1 && level <= NEIGHBOURS;
    }
    return level > FEWEST_LEVELS ? (double)on_neighbours / NEIGHBOURS / count : 1;
}

void cubica_warn_of_clipping(job *job, const survey *survey, remarks *remarks) {
    const cubica_signals *x = survey->centred.x;
    double samples = (double)dataset_samples(&survey->centred), worst = 0;
    bool *clipped = NEW(job, bool, x->channels);
    matrix sorted = {};
    for (int c = 0; c < x->channels; c++) {
        double low = AT(survey->extremes, c, LEAST_COUNT) / samples;
        double high = AT(survey->extremes, c, GREATEST_COUNT) / samples;
        if (fmax(low, high) < fmax(0.002, 5 / samples) || low == 1)
            continue;
        if (!sorted.values)
            sorted = cubica_sorted_excerpt(job, survey);
        int count = sorted.columns;
        clipped[c] = low > 4 * share_inside_rail(&AT(sorted, c, 0), count, 1) ||
                     high > 4 * share_inside_rail(&AT(sorted, c, count - 1), count, -1);
        worst = fmax(worst, clipped[c] ? low + high : 0);
    }
    if (worst > 0)
        cubica_remark(remarks, "clipping",
                      "clipping in %s: up to %.1f%% of the samples sit at a limit. Clipping is not a linear "
                      "mixture, so the sources will leak into each other; leave those spans out if you can",
                      cubica_list_members(job, "channel", clipped, x->channels, x->names, x->count_from),
                      100 * worst);
}
