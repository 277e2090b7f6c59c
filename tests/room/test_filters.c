/* The short-time transform, a model's transforms, and convolution. */
#include "scenes.h"

/* Source k is channel k, delayed by `delay` samples. */
static room_filters delaying(int channels, int length, int hop, int delay) {
    double *filters = silence(length + 2, channels * channels).values, *entry = filters;
    for (int bin = 0; bin <= length / 2; bin++)
        for (int i = 0; i < channels * channels; i++, entry += 2)
            if (i / channels == i % channels) {
                entry[0] = cos(2 * M_PI * bin * delay / length);
                entry[1] = -sin(2 * M_PI * bin * delay / length);
            }
    return (room_filters){channels, channels, length, hop, silence(1, channels).values, filters, filters};
}

static void frames_add_up_to_the_samples(void **) {
    const int framings[][2] = {{32, 8}, {256, 64}, {256, 33}, {256, 100}, {256, 128}, {4096, 1000}};
    const int lengths[] = {1, 7, 255, 256, 257, 9001, 300000};
    for (int i = 0; i < LENGTH(framings); i++)
        for (int j = 0; j < LENGTH(lengths); j++) {
            room_filters model = delaying(2, framings[i][0], framings[i][1], 0);
            sound x = noise(lengths[j], 2);
            assert_true(largest_difference(separated(&model, x), x) < 1e-13);
        }
}

static void a_falling_phase_is_a_delay(void **) {
    room_filters model = delaying(3, 2048, 512, 3);
    sound x = noise(9000, 3), y = separated(&model, x);
    x.samples -= 3;
    assert_true(largest_difference(x, (sound){&SAMPLE(y, 3, 0), x.samples, 3}) < 1e-4);
}

static sound without(const room_filters *model, sound x, const bool *removed) {
    sound rest = silence(x.samples, x.channels);
    cubica_signals view = view_of(x);
    cubica_buffer out = buffer_of(rest);
    cubica_room_remove(scene_job(), model, &view, removed, &out);
    return rest;
}

static void removing_and_inverting_agree_with_the_sources(void **) {
    sound x = in_room(voices(5 * RATE, 2), 2, 60).microphones, means = silence(x.samples, 2);
    for (int t = 0; t < x.samples; t++)
        SAMPLE(x, t, 1) += 5;
    room_filters model = fitted(x, (cubica_options){}).filters;
    sound y = separated(&model, x), rest = without(&model, x, (bool[]){true, false});
    for (int t = 0; t < x.samples; t++) {
        assert_true(fabs(SAMPLE(rest, t, 0) - model.mean[0] - SAMPLE(y, t, 1)) < 1e-9);
        memcpy(&SAMPLE(means, t, 0), model.mean, 2 * sizeof(double));
    }
    assert_true(largest_difference(without(&model, x, (bool[]){false, false}), x) < 1e-12);
    assert_true(largest_difference(without(&model, x, (bool[]){true, true}), means) < 1e-9);

    cubica_signals view = view_of(y);
    cubica_buffer out = buffer_of(rest);
    cubica_room_inverse_transform(scene_job(), &model, &view, &out);
    for (int t = 0; t < x.samples; t++) {
        assert_true(fabs(SAMPLE(rest, t, 0) - SAMPLE(x, t, 0)) < 1e-9);
        SAMPLE(rest, t, 1) -= 5;
        SAMPLE(x, t, 1) -= 5;
    }
    assert_true(worst_sdr(x, rest) > 15);
}

static void check_convolution(int samples, int sources, int microphones, int taps) {
    sound x = noise(samples, sources), wanted = silence(samples, microphones), found = copy_of(wanted);
    cubica_signals *responses = NEW(scene_job(), cubica_signals, sources);
    for (int k = 0; k < sources; k++) {
        sound response = noise(taps + k, microphones);
        responses[k] = view_of(response);
        for (int t = 0; t < samples; t++)
            for (int lag = 0; lag < response.samples && lag <= t; lag++)
                for (int m = 0; m < microphones; m++)
                    SAMPLE(wanted, t, m) += SAMPLE(response, lag, m) * SAMPLE(x, t - lag, k);
    }
    cubica_signals view = view_of(x);
    cubica_buffer out = buffer_of(found);
    assert_int_equal(cubica_convolve(&view, responses, &out, nullptr, nullptr), CUBICA_OK);
    assert_true(largest_difference(found, wanted) < 1e-11);
}

static void convolution_follows_its_definition(void **) {
    check_convolution(1, 1, 1, 1);
    check_convolution(50, 2, 3, 400);
    check_convolution(20000, 2, 2, 1500);
    check_convolution(5000, 19, 10, 9);
    check_convolution(700000, 1, 1, 5);
}

static void check_refusal(const cubica_signals *responses, const char *cause) {
    cubica_signals x = view_of(noise(100, 2));
    cubica_buffer out = buffer_of(silence(100, 3));
    cubica_error error;
    assert_int_equal(cubica_convolve(&x, responses, &out, nullptr, &error), CUBICA_BAD_INPUT);
    assert_non_null(strstr(error.message, cause));
}

static void convolution_refuses_responses_that_do_not_fit(void **) {
    cubica_signals good = view_of(noise(9, 2)), faster = good;
    faster.sample_rate = 44100;
    sound broken = noise(9, 2);
    SAMPLE(broken, 4, 1) = NAN;
    check_refusal((cubica_signals[]){good, view_of(noise(9, 3))}, "response 1 has 3 channels");
    check_refusal((cubica_signals[]){good, faster}, "44100 Hz");
    check_refusal((cubica_signals[]){view_of(noise(0, 2)), good}, "response 0 is empty");
    check_refusal((cubica_signals[]){good, view_of(broken)}, "NaN");
    check_refusal(nullptr, "no impulse responses");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ROOM_TEST(frames_add_up_to_the_samples),
        ROOM_TEST(a_falling_phase_is_a_delay),
        ROOM_TEST(removing_and_inverting_agree_with_the_sources),
        ROOM_TEST(convolution_follows_its_definition),
        ROOM_TEST(convolution_refuses_responses_that_do_not_fit),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
