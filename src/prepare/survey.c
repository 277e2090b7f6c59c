#include "prepare/survey.h"

#include "engine/blocks.h"
#include "engine/passes.h"
#include "linalg/order.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { EXCERPT = 2048 };

/* Squares of values within these bounds neither overflow nor vanish, and one rescue brings any double there.
 */
constexpr double LEAST_SAFE = 1e-100;
constexpr double GREATEST_SAFE = 1e100;
constexpr double RESCUE = 0x1p600;

static void check_counts(job *job, const cubica_signals *x, int64_t selected) {
    if (selected > x->channels)
        return;
    const char *advice = selected < x->samples ? "; leave fewer samples out"
                         : selected > 1        ? "; if each row is a channel, transpose the data"
                                               : "";
    cubica_fail(
        job, CUBICA_BAD_INPUT,
        "there must be more samples than channels, but there %s %" PRId64 " sample%s of %d channel%s%s",
        selected == 1 ? "is" : "are", selected, plural(selected), x->channels, plural(x->channels), advice);
}

matrix cubica_copy_samples(job *job, const dataset *data, selection selected) {
    dataset part = dataset_of(data, selected);
    part.precision = DOUBLE;
    double count = (double)selected.samples;
    matrix values = cubica_run_pass(job, &part, &(pass){PASS_COPY, .parameters = {&count, 1, 1}});
    return (matrix){values.values, dataset_rows(data), (int)count};
}

/* Every `step`-th value of each channel, as the caller gave it. */
static matrix copy_values(job *job, const dataset *data, int64_t step) {
    return cubica_copy_samples(job, &(dataset){data->x}, cubica_select_every(job, &data->selected, step));
}

static void check_finite(job *job, const dataset *data) {
    dataset plain = {data->x, data->selected, .precision = DOUBLE};
    const double *bad = cubica_run_pass(job, &plain, &(pass){PASS_FIRST_BAD}).values;
    if (bad[BAD_FOUND] != 0)
        cubica_refuse_value(job, data->x, cubica_sample_at(&data->selected, (int64_t)bad[BAD_POSITION]),
                            (int)bad[BAD_ROW], bad[BAD_VALUE]);
}

static moment_sums sum_channels(job *job, const dataset *data) {
    return cubica_moment_sums(cubica_run_pass(job, data, &(pass){PASS_SURVEY}).values, PASS_SURVEY,
                              data->x->channels);
}

/* Rescales the channels whose squares were out of range. Returns whether there were any. */
static bool rescue(const moment_sums *sums, double *scale, double *shift) {
    bool any = false;
    for (int c = 0; c < sums->products.rows; c++) {
        double size = fmax(fabs(AT(sums->extremes, c, LEAST)), fabs(AT(sums->extremes, c, GREATEST)));
        if (size == 0 || (size > LEAST_SAFE && size < GREATEST_SAFE))
            continue;
        scale[c] = size < 1 ? RESCUE : 1 / RESCUE;
        shift[c] *= scale[c];
        any = true;
    }
    return any;
}

/* Moves the shift to the mean, and turns the sums into a covariance. Returns the digits that this cancels. */
static double centre(moment_sums sums, double samples, bool centred, double *shift) {
    double cancellation = 1, *offsets = sums.totals.values;
    cubica_scale(sums.totals, centred ? 1 / samples : 0);
    for (int c = 0; c < sums.products.rows; c++) {
        for (int other = 0; other <= c; other++)
            AT(sums.products, c, other) = AT(sums.products, c, other) / samples - offsets[c] * offsets[other];
        if (AT(sums.products, c, c) > 0)
            cancellation = fmax(cancellation, square(offsets[c]) / AT(sums.products, c, c));
        shift[c] += offsets[c];
        AT(sums.extremes, c, LEAST) -= offsets[c];
        AT(sums.extremes, c, GREATEST) -= offsets[c];
    }
    cubica_mirror_lower(sums.products);
    return cancellation;
}

static void even_out_scales(job *job, const survey *survey, double *scale, double *shift) {
    const matrix covariance = survey->covariance;
    for (int c = 0; c < covariance.rows; c++) {
        if (!(AT(covariance, c, c) > 0))
            continue;
        double factor = ldexp(1, -ilogb(sqrt(AT(covariance, c, c))));
        if (scale[c] * factor > 1e295)
            cubica_fail(job, CUBICA_BAD_INPUT,
                        "%s varies by less than 1e-295, too little to unmix; scale it up",
                        cubica_channel_label(job, survey->centred.x, c));
        scale[c] *= factor;
        shift[c] *= factor;
        for (int other = 0; other < covariance.rows; other++) {
            AT(covariance, c, other) *= factor;
            AT(covariance, other, c) *= factor;
        }
        AT(survey->extremes, c, LEAST) *= factor;
        AT(survey->extremes, c, GREATEST) *= factor;
        AT(survey->extremes, c, LEAST_STEP) *= factor;
    }
}

survey cubica_survey_channels(job *job, const cubica_signals *x, selection selected) {
    check_counts(job, x, selected.samples);
    bool centred = job->options->centre != CUBICA_NO;
    double *scale = NEW(job, double, x->channels);
    dataset data = {x, selected, scale, .precision = DOUBLE};
    /* Sums about the first sample cancel few digits, whatever the offset, and save a pass for the mean. */
    double *shift =
        centred ? copy_values(job, &data, selected.samples).values : NEW(job, double, x->channels);
    data.shift = shift;
    for (int c = 0; c < x->channels; c++)
        scale[c] = 1;
    moment_sums sums = sum_channels(job, &data);
    if (!isfinite(cubica_largest_entry(sums.totals)))
        check_finite(job, &data);
    if (rescue(&sums, scale, shift))
        sums = sum_channels(job, &data);
    double cancellation = centre(sums, (double)selected.samples, centred, shift);
    survey found = {data, sums.products, sums.extremes, cancellation * DBL_EPSILON};
    even_out_scales(job, &found, scale, shift);
    return found;
}

matrix cubica_second_moments(job *job, const dataset *data, matrix transform) {
    const pass request = {PASS_MOMENTS, .unmixing = transform};
    matrix sums = cubica_run_pass(job, data, &request);
    matrix products = cubica_moment_sums(sums.values, PASS_MOMENTS, rows_seen(data, &request)).products;
    cubica_mirror_lower(products);
    cubica_scale(products, 1 / (double)dataset_samples(data));
    return products;
}

matrix cubica_sorted_excerpt(job *job, const survey *survey) {
    matrix values = copy_values(job, &survey->centred, ceil_div(dataset_samples(&survey->centred), EXCERPT));
    for (int c = 0; c < values.rows; c++)
        cubica_sort_values(&AT(values, c, 0), values.columns);
    return values;
}
