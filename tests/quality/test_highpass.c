/* The high-pass: its response, its runs, and its slices. */
#include "support.h"

enum { CHANNELS = 10, SAMPLES = 20000, RATE = 200 };

static double raw[CHANNELS][SAMPLES], out[CHANNELS][SAMPLES], again[CHANNELS][SAMPLES];

static cubica_signals raw_view(void) {
    cubica_signals x = cubica_planar(raw, CUBICA_F64, SAMPLES, CHANNELS);
    x.sample_rate = RATE;
    return x;
}

static void fill_with_noise(double offset) {
    uint64_t seed = 1;
    for (int i = 0; i < CHANNELS; i++)
        for (int t = 0; t < SAMPLES; t++)
            raw[i][t] = offset + gaussian(&seed);
}

static cubica_highpass *filter_into(double (*to)[SAMPLES], const cubica_options *options) {
    cubica_signals x = raw_view();
    cubica_buffer buffer = cubica_planar_buffer(to, CUBICA_F64, SAMPLES);
    cubica_highpass *filter = nullptr;
    assert_ok(cubica_highpass_open(&x, 1, options, &filter, &error));
    assert_ok(cubica_copy(cubica_highpass_signals(filter), &buffer, &error));
    return filter;
}

static void assert_runs(const cubica_highpass *filter, const cubica_span *expected, int count) {
    int64_t found = 0;
    const cubica_span *runs = cubica_highpass_runs(filter, &found);
    assert_int_equal(found, count);
    assert_memory_equal(runs, expected, count * sizeof *runs);
}

static void tones_keep_their_phase_and_drift_goes(void **) {
    const double hertz[CHANNELS] = {0, 0.01, 0.5, 1.1, 2, 5, 10, 30, 60, 99};
    const double gains[CHANNELS] = {0, 0, 0.5, 1, 1, 1, 1, 1, 1, 1};
    for (int i = 0; i < CHANNELS; i++)
        for (int t = 0; t < SAMPLES; t++)
            raw[i][t] = 4000.1 + cos(2 * M_PI * hertz[i] * t / RATE) + (i ? 0.01 * t : 0);
    cubica_highpass_free(filter_into(out, nullptr));
    for (int i = 1; i < CHANNELS; i++)
        for (int t = 2 * RATE; t < SAMPLES - 2 * RATE; t++)
            assert_near(out[i][t], gains[i] * cos(2 * M_PI * hertz[i] * t / RATE), 0.005);
    for (int t = 0; t < SAMPLES; t++)
        assert_true(out[0][t] == 0);
}

static void padding_is_left_out_and_does_not_ring(void **) {
    fill_with_noise(1000);
    for (int i = 0; i < CHANNELS; i++) {
        memset(raw[i] + SAMPLES - 80, 0, 80 * sizeof(double));
        for (int t = 5000; t < 5020; t++)
            raw[i][t] = i;
    }
    cubica_highpass *filter = filter_into(out, nullptr);
    assert_runs(filter, (cubica_span[]){{0, 5000}, {5020, SAMPLES - 80}}, 2);
    for (int t = 0; t < SAMPLES; t++)
        assert_near(out[3][t], raw[3][t] > 900 ? raw[3][t] - 1000 : 0, 0.5);
    cubica_highpass_free(filter);
}

static void glitches_and_resets_do_not_ring(void **) {
    fill_with_noise(0);
    raw[1][3000] = 5e5;
    for (int t = 9000; t < SAMPLES; t++)
        raw[2][t] += 1e3;
    for (int t = 0; t < SAMPLES; t += RATE) /* sharp, but a signal */
        raw[3][t] += 50;
    cubica_highpass *filter = filter_into(out, nullptr);
    assert_runs(filter, (cubica_span[]){{0, 3000}, {3000, 3001}, {3001, 9000}, {9000, SAMPLES}}, 4);
    for (int t = 0; t < SAMPLES; t++)
        assert_true(fabs(out[1][t]) < 6 && fabs(out[2][t]) < 6);
    cubica_highpass_free(filter);
}

static void nothing_crosses_an_edge(void **) {
    const cubica_span segments[] = {{0, 7000}, {7000, 7001}, {7001, 7050}, {8000, SAMPLES}};
    const cubica_span gaps[] = {{9000, 9500}, {100, 200}, {9100, 9200}, {7040, 8100}};
    cubica_options options = {.segments = segments, .segment_count = 4, .exclude = gaps, .exclude_count = 4};
    fill_with_noise(0);
    cubica_highpass *filter = filter_into(out, &options);
    assert_runs(
        filter,
        (cubica_span[]){{0, 100}, {200, 7000}, {7000, 7001}, {7001, 7040}, {8100, 9000}, {9500, SAMPLES}}, 6);
    cubica_highpass_free(filter);
    raw[0][150] = NAN;
    raw[0][7000] = 1e9;
    for (int t = 7001; t < 7040; t++)
        raw[0][t] += 1e3;
    cubica_highpass_free(filter_into(again, &options));
    for (int t = 0; t < SAMPLES; t++)
        assert_near(again[0][t], out[0][t], 1e-10);
}

static void slices_threads_and_streams_give_the_same_bits(void **) {
    fill_with_noise(3);
    cubica_highpass_free(filter_into(out, &ONE_THREAD));
    cubica_signals x = raw_view(), stream = streamed_copy(&x);
    cubica_highpass *filter = nullptr;
    assert_ok(cubica_highpass_open(&stream, 1, &THREE_THREADS, &filter, &error));
    for (int first = SAMPLES - 625; first >= 0; first -= 625) {
        cubica_signals part = cubica_slice(cubica_highpass_signals(filter), first, 625);
        cubica_buffer buffer = cubica_planar_buffer(&again[0][first], CUBICA_F64, SAMPLES);
        assert_ok(cubica_copy(&part, &buffer, &error));
    }
    assert_memory_equal(out, again, sizeof out);
    cubica_highpass_free(filter);
}

static void bad_input_is_explained(void **) {
    fill_with_noise(0);
    cubica_signals x = raw_view();
    cubica_highpass *filter = nullptr;
    assert_refused(cubica_highpass_open(&x, 100, nullptr, &filter, &error), "not at 100 Hz");
    raw[2][9] = NAN;
    assert_refused(cubica_highpass_open(&x, 1, nullptr, &filter, &error), "sample 9 of channel 2");
    memset(raw, 0, sizeof raw);
    assert_refused(cubica_highpass_open(&x, 1, nullptr, &filter, &error), "no samples are left");
    x.sample_rate = 0;
    assert_refused(cubica_highpass_open(&x, 1, nullptr, &filter, &error), "sample rate");
    assert_null(filter);
}

static cubica_status count_reads(void *total, int64_t first, int64_t count, void *to, cubica_error *failure) {
    cubica_signals x = raw_view(), part = cubica_slice(&x, first, count);
    cubica_buffer buffer = cubica_interleaved_buffer(to, CUBICA_F64, CHANNELS);
    *(int64_t *)total += count;
    return cubica_copy(&part, &buffer, failure);
}

static void two_readers_far_apart_do_not_undo_each_others_work(void **) {
    enum { STEP = 100 };
    fill_with_noise(0);
    int64_t total = 0;
    cubica_signals x = cubica_streamed(count_reads, &total, CUBICA_F64, SAMPLES, CHANNELS);
    x.sample_rate = RATE;
    cubica_highpass *filter = nullptr;
    assert_ok(cubica_highpass_open(&x, 5, &(cubica_options){.threads = 2}, &filter, &error));
    cubica_buffer buffer = cubica_planar_buffer(out, CUBICA_F64, SAMPLES);
    assert_ok(cubica_copy(cubica_highpass_signals(filter), &buffer, &error));
    total = 0;
    for (int turn = 0; turn < SAMPLES / STEP; turn++) {
        int first = turn % 2 * SAMPLES / 2 + turn / 2 * STEP;
        cubica_signals part = cubica_slice(cubica_highpass_signals(filter), first, STEP);
        buffer.data = &again[0][first];
        assert_ok(cubica_copy(&part, &buffer, &error));
    }
    assert_true(total < 3 * SAMPLES / 2);
    assert_memory_equal(out, again, sizeof out);
    cubica_highpass_free(filter);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tones_keep_their_phase_and_drift_goes),
        cmocka_unit_test(padding_is_left_out_and_does_not_ring),
        cmocka_unit_test(glitches_and_resets_do_not_ring),
        cmocka_unit_test(nothing_crosses_an_edge),
        cmocka_unit_test(slices_threads_and_streams_give_the_same_bits),
        cmocka_unit_test(two_readers_far_apart_do_not_undo_each_others_work),
        cmocka_unit_test(bad_input_is_explained),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
