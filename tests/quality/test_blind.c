/* Statistics, densities and information, against distributions whose values are known. */
#include "support.h"

enum { CHANNELS = 6, SAMPLES = 100000 };

static double x[CHANNELS][SAMPLES];

static cubica_signals first_channels(int channels) {
    return cubica_planar(x, CUBICA_F64, SAMPLES, channels);
}

static void known_shapes_are_measured_and_classed(void **) {
    uint64_t seed = 1;
    for (int t = 0; t < SAMPLES; t++) {
        x[0][t] = 1e9 + uniform(&seed);
        x[1][t] = 1e-100 * gaussian(&seed);
        x[2][t] = -1e100 * log(uniform(&seed));
        x[3][t] = tan(M_PI * uniform(&seed));
        x[4][t] = 0.1;
        x[5][t] = t == 77;
    }
    cubica_signals view = first_channels(CHANNELS);
    cubica_statistics s[CHANNELS];
    assert_ok(cubica_describe(&view, nullptr, s, &error));
    assert_near(s[0].mean, 1e9 + 0.5, 0.005);
    assert_near(s[0].deviation, 1 / sqrt(12), 0.002);
    assert_near(s[0].kurtosis, -1.2, 0.02);
    assert_near(s[1].kurtosis_error, sqrt(24.0 / SAMPLES), 0.005);
    assert_near(s[1].skewness_error, sqrt(6.0 / SAMPLES), 0.002);
    assert_near(s[2].skewness, 2, 3 * s[2].skewness_error);
    assert_near(s[2].kurtosis, 6, 3 * s[2].kurtosis_error);
    assert_true(s[4].mean == 0.1 && s[4].deviation == 0 && s[5].least == 0 && s[5].greatest == 1);
    assert_near(s[5].kurtosis, SAMPLES - 5, 0.01);
    const char *const classes[] = {"sub-Gaussian",   "Gaussian", "super-Gaussian",
                                   "super-Gaussian", "flat",     "super-Gaussian"};
    for (int i = 0; i < CHANNELS; i++)
        assert_string_equal(cubica_class_name(s[i].kind), classes[i]);
}

/* By the error of independent samples, most of these would be called non-Gaussian. */
static void coloured_gaussians_stay_gaussian(void **) {
    enum { TRIALS = 200, LENGTH = 20000 };
    uint64_t seed = 2;
    double squares = 0, errors = 0;
    int wrong = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        for (int t = 0; t < LENGTH; t++)
            x[0][t] = gaussian(&seed) * (t ? 0.1 : 1) + (t ? 0.995 * x[0][t - 1] : 0);
        cubica_signals view = cubica_planar(x, CUBICA_F64, LENGTH, 1);
        cubica_statistics s;
        assert_ok(cubica_describe(&view, nullptr, &s, &error));
        wrong += s.kind != CUBICA_GAUSSIAN;
        squares += s.kurtosis * s.kurtosis;
        errors += s.kurtosis_error * s.kurtosis_error;
    }
    assert_between(wrong, 0, 0.08 * TRIALS);
    assert_near(sqrt(errors / squares), 1, 0.25);
}

static void density_is_that_of_the_standardised_channel(void **) {
    enum { BINS = 30 };
    uint64_t seed = 3;
    for (int t = 0; t < SAMPLES; t++)
        x[0][t] = 5 + 3 * gaussian(&seed);
    cubica_signals view = first_channels(1);
    double density[BINS];
    assert_ok(cubica_density(&view, BINS, 3, nullptr, density, &error));
    for (int i = 0; i < BINS; i++)
        assert_near(density[i], exp(-pow(0.2 * i - 2.9, 2) / 2) / sqrt(2 * M_PI), 0.015);
    assert_refused(cubica_density(&view, 0, 3, nullptr, density, &error), "bins");
}

static void dependence_is_found_with_or_without_correlation(void **) {
    uint64_t seed = 4;
    for (int t = 0; t < SAMPLES; t++) {
        x[0][t] = gaussian(&seed);
        x[1][t] = 0.6 * x[0][t] + 0.8 * gaussian(&seed);
        x[2][t] = x[0][t] * gaussian(&seed);
        x[3][t] = uniform(&seed) < 0.02;
        x[4][t] = 3 * x[3][t];
        x[5][t] = 1;
    }
    cubica_signals view = first_channels(CHANNELS);
    double bits[CHANNELS][CHANNELS];
    assert_ok(cubica_dependence(&view, nullptr, bits[0], &error));
    assert_near(bits[0][1], -log2(0.8), 0.025);
    assert_true(bits[1][0] == bits[0][1] && bits[0][0] == 0 && bits[5][0] == 0);
    assert_true(bits[0][2] > 0.3);
    assert_between(bits[0][3], 0, 3e-4);
    assert_near(bits[3][4], -0.02 * log2(0.02) - 0.98 * log2(0.98), 0.01);
}

/* The sum of two uniform sources is triangular, with half a nat more entropy than each. */
static void information_reduction_of_uniform_sources(void **) {
    const double unmixing[] = {5, 5, 0.1, -0.1}, on_three[] = {1, 1, 0, 1, -1, 0}, expected = 1 / M_LN2 - 1;
    uint64_t seed = 5;
    for (int t = 0; t < SAMPLES; t++) {
        double a = uniform(&seed), b = uniform(&seed);
        x[0][t] = a + b;
        x[1][t] = a - b;
        x[2][t] = 7;
    }
    cubica_signals view = first_channels(2), three = first_channels(3);
    double bits = 0;
    assert_ok(cubica_information_reduction(&view, unmixing, 2, nullptr, &bits, &error));
    assert_near(bits, expected, 0.03);
    for (int t = 0; t < SAMPLES; t++)
        x[0][t] *= 2; /* so that the channels are the principal components */
    assert_ok(
        cubica_information_reduction(&three, (double[]){0.5, 1, 0, 0.5, -1, 0}, 2, nullptr, &bits, &error));
    assert_near(bits, expected, 0.03);
    assert_refused(cubica_information_reduction(&view, (double[]){1, 1, 1, 1}, 2, nullptr, &bits, &error),
                   "singular");
    assert_refused(cubica_information_reduction(&view, on_three, 3, nullptr, &bits, &error), "1 to 2 rows");
}

static void information_reduction_ignores_quantisation(void **) {
    uint64_t seed = 6;
    for (int t = 0; t < SAMPLES; t++) {
        double a = gaussian(&seed);
        x[0][t] = round(10 * a);
        x[1][t] = round(10 * (0.6 * a + 0.8 * gaussian(&seed)));
    }
    cubica_signals view = first_channels(2);
    double bits = 0;
    assert_ok(cubica_information_reduction(&view, (double[]){1, 0, -0.618034, 1}, 2, nullptr, &bits, &error));
    assert_near(bits, -log2(0.8), 0.02);
}

static void threads_and_streams_give_the_same_bits(void **) {
    uint64_t seed = 7;
    double unmixing[CHANNELS][CHANNELS];
    for (int i = 0; i < CHANNELS; i++) {
        for (int t = 0; t < SAMPLES; t++)
            x[i][t] = laplacian(&seed) + (i ? x[i - 1][t] : 0);
        for (int j = 0; j < CHANNELS; j++)
            unmixing[i][j] = gaussian(&seed);
    }
    cubica_signals view = first_channels(CHANNELS), views[] = {view, streamed_copy(&view)};
    const cubica_options *options[] = {&ONE_THREAD, &THREE_THREADS};
    double bits[2][CHANNELS * CHANNELS + 1];
    cubica_statistics s[2][CHANNELS];
    for (int i = 0; i < 2; i++) {
        assert_ok(cubica_describe(&views[i], options[i], s[i], &error));
        assert_ok(cubica_dependence(&views[i], options[i], bits[i] + 1, &error));
        assert_ok(
            cubica_information_reduction(&views[i], unmixing[0], CHANNELS, options[i], bits[i], &error));
    }
    assert_memory_equal(bits[0], bits[1], sizeof bits[0]);
    for (int i = 0; i < CHANNELS; i++)
        assert_memory_equal(&s[0][i], &s[1][i], offsetof(cubica_statistics, kind));
}

static void every_short_length_gives_finite_numbers(void **) {
    uint64_t seed = 8;
    for (int samples = 2; samples < 140; samples++) {
        for (int t = 0; t < 2 * samples; t++)
            x[0][t] = gaussian(&seed);
        cubica_signals view = cubica_interleaved_f64(x[0], samples, 2);
        cubica_statistics s[2];
        double bits[5];
        assert_ok(cubica_describe(&view, nullptr, s, &error));
        assert_ok(cubica_dependence(&view, nullptr, bits, &error));
        assert_ok(cubica_information_reduction(&view, (double[]){1, 1, 0, 1}, 2, nullptr, bits + 4, &error));
        assert_true(isfinite(s->kurtosis_z + s->skewness_error + s->kurtosis_error + bits[1] + bits[4]));
    }
    cubica_signals one = cubica_interleaved_f64(x[0], 1, 2);
    assert_refused(cubica_describe(&one, nullptr, nullptr, &error), "2 samples");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_shapes_are_measured_and_classed),
        cmocka_unit_test(coloured_gaussians_stay_gaussian),
        cmocka_unit_test(density_is_that_of_the_standardised_channel),
        cmocka_unit_test(dependence_is_found_with_or_without_correlation),
        cmocka_unit_test(information_reduction_of_uniform_sources),
        cmocka_unit_test(information_reduction_ignores_quantisation),
        cmocka_unit_test(threads_and_streams_give_the_same_bits),
        cmocka_unit_test(every_short_length_gives_finite_numbers),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
