/* Each pass against its definition, by every route that samples can take to it. */
#include "definitions.h"
#include "slow_passes.h"
#include "support.h"

enum { SAMPLES = 3333, GROUPS = 3 };

typedef enum { IN_MEMORY, STREAMED, RESIDENT, RESIDENT_TWICE, ROUTES } route;

typedef struct {
    int channels, rows;
    bool cut;     /* into segments, with gaps */
    int decimate; /* 1 or more */
    bool grouped;
    bool unmixed;
} layout_case;

/* Rows of 12 or fewer are packed in another way than more. */
static const layout_case CASES[] = {
    {1, 1, false, 1, false, true}, {3, 3, true, 1, true, false},  {4, 2, true, 2, false, true},
    {7, 7, false, 3, true, true},  {15, 13, true, 1, true, true}, {14, 14, true, 1, false, false},
};

static const cubica_span SEGMENTS[] = {{3, 1500}, {1500, 1509}, {1530, 1531}, {1600, SAMPLES - 1}};
static const cubica_span EXCLUDED[] = {{2900, 2903}, {100, 170}};

/* Samples, transforms and spline knots all lie on a coarse binary grid. So y is exact in either precision,
 * and no rounding moves a sample across the edge of a bin or a piece. */
static matrix on_grid(matrix m, double spacing) {
    for (size_t i = 0; i < entries(m); i++)
        m.values[i] = round(m.values[i] / spacing) * spacing;
    return m;
}

static dataset new_dataset(job *job, const layout_case *c, uint64_t *seed) {
    matrix values = on_grid(random_matrix(job, seed, SAMPLES, c->channels, 1), 0.25);
    for (int t = 500; t < 700; t++)
        cubica_assign(matrix_rows(values, t, 1), matrix_rows(values, t - t % 50, 1));
    cubica_signals *x = NEW(job, cubica_signals, 1);
    *x = cubica_interleaved_f64(values.values, SAMPLES, c->channels);
    double *scale = NEW(job, double, c->channels);
    for (int channel = 0; channel < c->channels; channel++)
        scale[channel] = channel % 2 ? 0.5 : 1;
    return (dataset){x, cubica_select_samples(job, SAMPLES), scale,
                     on_grid(random_matrix(job, seed, 1, c->channels, 0.3), 0.25).values,
                     on_grid(random_matrix(job, seed, c->rows, c->channels, 1 / sqrt(c->channels)), 0.25)};
}

static matrix in_cosines(job *job, matrix y) {
    matrix coefficients = cubica_zeros(job, y.rows, (int)round_up(y.columns, TILE));
    for (int i = 0; i < y.rows; i++)
        for (int t = 0; t < y.columns; t += TILE) {
            double samples[TILE] = {};
            memcpy(samples, &AT(y, i, t), MIN(TILE, y.columns - t) * sizeof *samples);
            cosine_transform(samples, &AT(coefficients, i, t));
        }
    return coefficients;
}

static stretch slow_stretch(job *job, const dataset *data, const pass *pass, cubica_span positions) {
    const int count = (int)(positions.stop - positions.start), channels = data->x->channels;
    const double *x = data->x->data;
    matrix y = cubica_zeros(job, channels, count);
    int *runs = NEW(job, int, count);
    for (int t = 0; t < count; t++) {
        int64_t sample = cubica_sample_at(&data->selected, positions.start + t);
        runs[t] = (int)cubica_piece_at(&data->selected, positions.start + t)->start;
        for (int c = 0; c < channels; c++)
            AT(y, c, t) = x[sample * channels + c] * data->scale[c] - data->shift[c];
    }
    y = plain_product(job, data->whitening, y);
    y = pass->unmixing.values ? plain_product(job, pass->unmixing, y) : y;
    return (stretch){pass->domain == COSINE ? in_cosines(job, y) : y, runs, positions.start};
}

static matrix run_by_route(job *job, dataset data, const pass *pass, route route, int threads) {
    cubica_signals memory = *data.x, stream = streamed_copy(&memory);
    data.x = route == STREAMED ? &stream : &memory;
    job->threads = threads;
    if (route >= RESIDENT)
        cubica_keep_resident(job, &data, TIME);
    if (route == RESIDENT_TWICE)
        cubica_keep_resident(job, &data, COSINE);
    return cubica_run_pass(job, &data, pass);
}

static void check_routes(job *job, dataset data, const pass *pass) {
    const cubica_span whole = {0, dataset_samples(&data)};
    data.precision = DOUBLE;
    matrix expected = cubica_run_pass(job, &data, pass); /* for its shape */
    memset(expected.values, 0, entries(expected) * sizeof(double));
    for (int group = 0; group < expected.rows; group++)
        slow_pass(pass, slow_stretch(job, &data, pass, pass->groups ? pass->groups[group] : whole),
                  &AT(expected, group, 0));
    bool needs_double = pass->kind == PASS_SURVEY || pass->kind == PASS_COPY;
    for (data.precision = needs_double ? DOUBLE : SINGLE; data.precision <= DOUBLE; data.precision++)
        for (route route = 0; route < ROUTES; route++) {
            job_mark mark = cubica_mark(job);
            matrix found = run_by_route(job, data, pass, route, 1);
            assert_memory_equal(found.values, run_by_route(job, data, pass, route, 3).values,
                                entries(found) * sizeof(double));
            for (size_t i = 0; i < entries(found); i++) {
                double slack =
                    (data.precision == SINGLE ? 1e-5 : 1e-12) * (SAMPLES + fabs(expected.values[i]));
                if (!isnan(expected.values[i]) && !(fabs(found.values[i] - expected.values[i]) <= slack))
                    fail_msg("%d channels, precision %d, route %d: sum %zu is %.12g, not %.12g",
                             data.x->channels, data.precision, route, i, found.values[i], expected.values[i]);
            }
            cubica_release(job, mark);
        }
}

typedef matrix (*parameter_maker)(job *job, const dataset *data);

/* Without a maker, the pass keeps the parameters that it has. */
static void check_pass(job *job, cubica_options *options, pass pass, parameter_maker parameters) {
    uint64_t seed = 1;
    for (const layout_case *c = CASES; c < CASES + LENGTH(CASES); c++) {
        job_mark mark = cubica_mark(job);
        *options = (cubica_options){.decimate = c->decimate,
                                    .segments = SEGMENTS,
                                    .segment_count = c->cut ? LENGTH(SEGMENTS) : 0,
                                    .exclude = EXCLUDED,
                                    .exclude_count = c->cut ? LENGTH(EXCLUDED) : 0};
        dataset data = new_dataset(job, c, &seed);
        int64_t edge = pass.domain == COSINE ? TILE : 37, ragged = pass.domain == TIME;
        const cubica_span groups[GROUPS] = {
            {0, edge + 5 * ragged}, {edge, edge}, {edge, dataset_samples(&data) - 2 * ragged}};
        pass.groups = c->grouped && pass.kind != PASS_COPY ? groups : nullptr;
        pass.group_count = GROUPS;
        pass.unmixing = c->unmixed
                            ? on_grid(random_matrix(job, &seed, c->rows, c->rows, 1 / sqrt(c->rows)), 0.25)
                            : (matrix){};
        pass.parameters = parameters ? parameters(job, &data) : pass.parameters;
        check_routes(job, data, &pass);
        cubica_release(job, mark);
    }
}

JOB_TEST(moments) {
    check_pass(job, options, (pass){PASS_MOMENTS}, nullptr);
    check_pass(job, options, (pass){PASS_SURVEY}, nullptr);
}

static matrix sample_count(job *job, const dataset *data) {
    matrix count = cubica_zeros(job, 1, 1);
    count.values[0] = (double)dataset_samples(data);
    return count;
}

JOB_TEST(copy) {
    check_pass(job, options, (pass){PASS_COPY}, sample_count);
}

JOB_TEST(pairs) {
    check_pass(job, options, (pass){PASS_PAIRS}, nullptr);
    check_pass(job, options, (pass){PASS_PAIRS, PAIRS_ALL}, nullptr);
}

JOB_TEST(tensor) {
    check_pass(job, options, (pass){PASS_TENSOR}, nullptr);
}

static matrix scores_in_turn(job *job, int rows, const int *kinds, int count) {
    matrix table = cubica_zeros(job, rows, 1 + SPLINE_PARAMETERS);
    for (int i = 0; i < rows; i++) {
        AT(table, i, 0) = kinds[i % count];
        AT(table, i, 1) = 0.5 + i / 8.0;
        AT(table, i, 2) = 0.125;
        if (kinds[i % count] == SCORE_SPLINE)
            example_spline(&AT(table, i, 1));
    }
    return table;
}

static matrix time_scores(job *job, const dataset *data) {
    const int kinds[] = {SCORE_TANH, SCORE_SPLINE, NO_SCORE,    SCORE_GAUSS, SCORE_POWERS, SCORE_TANH,
                         SCORE_TANH, SCORE_SPLINE, SCORE_GAUSS, SCORE_TANH,  SCORE_SPLINE};
    return scores_in_turn(job, dataset_rows(data), kinds, LENGTH(kinds));
}

static matrix band_scores(job *job, const dataset *data) {
    return scores_in_turn(job, dataset_rows(data), (int[]){SCORE_BANDS, NO_SCORE, NO_SCORE, SCORE_BANDS}, 4);
}

JOB_TEST(scores) {
    check_pass(job, options, (pass){PASS_SCORE}, time_scores);
    check_pass(job, options, (pass){PASS_SCORE, WITH_CURVATURE | WITH_MOMENTS}, time_scores);
}

JOB_TEST(scores_of_cosines) {
    check_pass(job, options, (pass){PASS_SCORE, WITH_CURVATURE | WITH_MOMENTS, COSINE}, band_scores);
}

static int score_by_tanh(void *context, const double *y, int rows, int count, double *score, double *slope,
                         double *loss) {
    for (int r = 0; r < rows; r++) {
        score_sums sums = {};
        for (int t = r * count; t < (r + 1) * count; t++) {
            score_value value = score_at(SCORE_TANH, context, y[t]);
            score[t] = value.score;
            sums = (score_sums){sums.loss + value.loss, sums.slope + value.slope};
        }
        slope[r] = sums.slope;
        if (loss)
            loss[r] = sums.loss;
    }
    return 0;
}

JOB_TEST(the_callers_score_acts_as_a_built_in_one) {
    uint64_t seed = 1;
    dataset data = new_dataset(job, &(layout_case){3, 3}, &seed);
    data.precision = DOUBLE;
    static double table[] = {SCORE_TANH, 0.5, SCORE_TANH, 0.5, SCORE_TANH, 0.5};
    *options = (cubica_options){.score = score_by_tanh, .score_context = &table[1]};
    const pass passes[] = {{PASS_SCORE, WITH_MOMENTS, .parameters = {table, 3, 2}},
                           {PASS_PROJECTION, .parameters = {table, 1, 6}}};
    for (int i = 0; i < LENGTH(passes); i++) {
        table[0] = SCORE_TANH;
        matrix expected = cubica_run_pass(job, &data, &passes[i]);
        table[0] = SCORE_BY_CALLER;
        assert_matrices_near(cubica_run_pass(job, &data, &passes[i]), expected, 1e-9);
    }
}

static matrix projection_weights(job *job, const dataset *data) {
    matrix row = random_matrix(job, &(uint64_t){3}, 1, PROJECTION_WEIGHTS + dataset_rows(data), 0.4);
    row.values[0] = dataset_rows(data) % 3;
    row.values[1] = 1.5;
    return row;
}

JOB_TEST(projection) {
    check_pass(job, options, (pass){PASS_PROJECTION}, projection_weights);
}

JOB_TEST(lagged) {
    check_pass(job, options, (pass){PASS_LAGGED, .parameters = {(double[]){0, 1, 8, 17}, 1, 4}}, nullptr);
    check_pass(job, options, (pass){PASS_LAGGED, .parameters = {(double[]){3, 600, 1100, 5000}, 1, 4}},
               nullptr);
}

static matrix histogram_axes(job *job, const dataset *data) {
    matrix axes = cubica_zeros(job, dataset_rows(data), 2);
    for (int i = 0; i < axes.rows; i++) {
        AT(axes, i, 0) = i / 8.0;
        AT(axes, i, 1) = exp2(i % 3 - 1);
    }
    return axes;
}

JOB_TEST(histograms) {
    check_pass(job, options, (pass){PASS_HISTOGRAM}, histogram_axes);
    check_pass(job, options, (pass){PASS_RADII, .parameters = {(double[]){1, 4}, 1, 2}}, nullptr);
}

JOB_TEST(quiet_bands) {
    check_pass(job, options, (pass){PASS_QUIET, .domain = COSINE}, nullptr);
}

JOB_TEST(marks) {
    check_pass(job, options, (pass){PASS_MARKS, MARK_FAR, .parameters = {(double[]){6}, 1, 1}}, nullptr);
    check_pass(job, options, (pass){PASS_MARKS, MARK_STILL, .parameters = {(double[]){12}, 1, 1}}, nullptr);
}

JOB_TEST(the_first_bad_sample_is_the_earliest_selected) {
    matrix values = cubica_zeros(job, SAMPLES, 3);
    AT(values, 120, 0) = AT(values, 2001, 0) = AT(values, 3000, 1) = NAN;
    AT(values, 2000, 2) = -INFINITY;
    *options = (cubica_options){.exclude = EXCLUDED, .exclude_count = LENGTH(EXCLUDED)};
    cubica_signals x = cubica_interleaved_f64(values.values, SAMPLES, 3);
    dataset data = {&x, cubica_select_samples(job, SAMPLES), .precision = DOUBLE};
    const double expected[BAD_SUMS] = {1, 2000 - 70, 2, -INFINITY};
    for (route route = IN_MEMORY; route <= STREAMED; route++)
        assert_memory_equal(run_by_route(job, data, &(pass){PASS_FIRST_BAD}, route, 2).values, expected,
                            sizeof expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moments),
        cmocka_unit_test(copy),
        cmocka_unit_test(pairs),
        cmocka_unit_test(tensor),
        cmocka_unit_test(scores),
        cmocka_unit_test(scores_of_cosines),
        cmocka_unit_test(the_callers_score_acts_as_a_built_in_one),
        cmocka_unit_test(projection),
        cmocka_unit_test(lagged),
        cmocka_unit_test(histograms),
        cmocka_unit_test(marks),
        cmocka_unit_test(quiet_bands),
        cmocka_unit_test(the_first_bad_sample_is_the_earliest_selected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
