/* AuxIVA and ILRMA on generated rooms, and on the input that users get wrong. */
#include "scenes.h"

static const cubica_options ILRMA = {}, AUXIVA = {"auxiva"};

static scene two_talkers(void) {
    return in_room(voices(8 * RATE, 2), 2, 200);
}

static void assert_separates(const room_solution *solution, scene room, double decibels) {
    double sdr = worst_sdr(room.heard, separated(&solution->filters, room.microphones));
    if (!(sdr > decibels))
        fail_msg("%.1f dB is not above %.1f dB", sdr, decibels);
}

static void assert_same_filters(room_solution a, room_solution b) {
    assert_int_equal(a.filters.frame_length, b.filters.frame_length);
    size_t count = (size_t)(a.filters.frame_length + 2) * a.filters.channels * a.filters.components;
    assert_memory_equal(a.filters.filters, b.filters.filters, count * sizeof(double));
}

static void assert_refused(cubica_signals x, cubica_options options, cubica_status status,
                           const char *cause) {
    room_solution solution;
    cubica_error error = {};
    assert_int_equal(fit_room(&x, &options, &solution, &error), status);
    if (!strstr(error.message, cause))
        fail_msg("\"%s\" does not say \"%s\"", error.message, cause);
}

static void both_methods_recover_what_the_first_microphone_heard(void **) {
    scene room = two_talkers();
    room_solution ilrma = fitted(room.microphones, ILRMA), auxiva = fitted(room.microphones, AUXIVA);
    assert_true(ilrma.converged && auxiva.converged);
    assert_separates(&ilrma, room, 15);
    assert_separates(&auxiva, room, 15);
    assert_string_equal(ilrma.warning, "");
}

static void every_number_of_microphones_works(void **) {
    for (int n = 3; n <= 8; n++) {
        scene room = in_room(voices(8 * RATE, n), n, 12);
        room_solution solution =
            fitted(room.microphones, (cubica_options){.frame_seconds = 0.064, .bases = 4});
        assert_separates(&solution, room, 15);
    }
}

static void fewer_sources_than_microphones(void **) {
    for (int sources = 1; sources <= 3; sources++) {
        scene room = in_room(voices(8 * RATE, sources), 2 * sources, 60);
        for (int i = 0; i < room.microphones.samples * room.microphones.channels; i++)
            room.microphones.values[i] += 1e-3 * uniform();
        room_solution solution = fitted(room.microphones, (cubica_options){.components = sources});
        assert_int_equal(solution.filters.components, sources);
        assert_separates(&solution, room, 12);
    }
}

static void sources_come_in_order_of_their_shares(void **) {
    sound sources = voices(8 * RATE, 2);
    for (int t = 0; t < sources.samples; t++)
        SAMPLE(sources, t, 1) *= 3;
    scene room = in_room(sources, 2, 200);
    room_solution solution = fitted(room.microphones, ILRMA);
    sound y = separated(&solution.filters, room.microphones);
    double error = 0, power = 0;
    for (int t = 0; t < y.samples; t++) {
        error += square(SAMPLE(y, t, 0) - SAMPLE(room.heard, t, 1));
        power += square(SAMPLE(y, t, 0));
    }
    assert_true(error < 0.02 * power);
    assert_true(fabs(solution.variance_shares[0] - 0.9) < 0.06);
    assert_true(fabs(solution.variance_shares[0] + solution.variance_shares[1] - 1) < 1e-12);
}

static cubica_status read_sound(void *context, int64_t first, int64_t count, void *out, cubica_error *) {
    const sound *x = context;
    memcpy(out, &SAMPLE(*x, first, 0), count * x->channels * sizeof(double));
    return CUBICA_OK;
}

static void threads_and_streaming_change_no_bit(void **) {
    sound x = in_room(voices(8 * RATE, 3), 3, 100).microphones;
    room_solution one = fitted(x, (cubica_options){.threads = 1}), streamed;
    assert_same_filters(one, fitted(x, (cubica_options){.threads = 5}));
    cubica_signals view = cubica_streamed(read_sound, &x, CUBICA_F64, x.samples, x.channels);
    view.sample_rate = RATE;
    assert_int_equal(fit_room(&view, &ILRMA, &streamed, nullptr), CUBICA_OK);
    assert_same_filters(one, streamed);
}

static void frames_are_set_in_seconds_at_any_rate(void **) {
    scene room = two_talkers();
    cubica_signals view = view_of(room.microphones);
    view.sample_rate = 11025;
    room_solution solution;
    assert_int_equal(fit_room(&view, &(cubica_options){.frame_seconds = 0.2}, &solution, nullptr), CUBICA_OK);
    assert_int_equal(solution.filters.hop, 551);
    assert_int_equal(solution.filters.frame_length, 4096);
    assert_separates(&solution, room, 15);
}

static void units_do_not_matter(void **) {
    const double scales[] = {1e-100, 1e100};
    for (int i = 0; i < LENGTH(scales); i++) {
        scene room = two_talkers();
        for (int t = 0; t < room.heard.samples; t++) {
            SAMPLE(room.microphones, t, 0) = (SAMPLE(room.microphones, t, 0) + 1000) * scales[i];
            SAMPLE(room.microphones, t, 1) *= 1e-5 * scales[i];
            SAMPLE(room.heard, t, 0) *= scales[i];
            SAMPLE(room.heard, t, 1) *= scales[i];
        }
        room_solution solution = fitted(room.microphones, ILRMA);
        assert_separates(&solution, room, 15);
    }
}

static void spans_left_out_are_never_read(void **) {
    scene room = two_talkers();
    sound spoiled = copy_of(room.microphones);
    for (int t = 0; t < spoiled.samples; t++)
        if (t < 100 || (t >= 20000 && t < 23000) || t >= 63000)
            SAMPLE(spoiled, t, 0) = NAN;
    const cubica_span runs[] = {{100, 20000}, {23000, 63000}};
    const cubica_span gaps[] = {{63000, 64000}, {21000, 23000}, {500, 500}, {0, 100}, {20000, 22000}};
    room_solution by_runs = fitted(spoiled, (cubica_options){.segments = runs, .segment_count = 2});
    assert_same_filters(by_runs, fitted(spoiled, (cubica_options){.exclude = gaps, .exclude_count = 5}));
    assert_separates(&by_runs, room, 15);
    assert_refused(view_of(spoiled), ILRMA, CUBICA_BAD_INPUT, "sample 0 of channel 0 is NaN");
}

/* A third channel at `place` that is `gain` times the room's first, plus an offset. */
static void check_useless_channel(int place, double gain, const char *warning) {
    scene room = two_talkers();
    sound x = silence(room.microphones.samples, 3);
    for (int t = 0; t < x.samples; t++)
        for (int c = 0; c < 3; c++)
            SAMPLE(x, t, c) = c == place ? 0.1 + gain * SAMPLE(room.microphones, t, 0)
                                         : SAMPLE(room.microphones, t, c - (c > place));
    room.microphones = x;
    room_solution solution = fitted(x, ILRMA);
    assert_int_equal(solution.filters.components, 2);
    assert_non_null(strstr(solution.warning, warning));
    assert_separates(&solution, room, 15);
    assert_refused(view_of(x), (cubica_options){.components = 3}, CUBICA_BAD_INPUT, warning);
}

static void dead_and_repeated_microphones_are_left_out(void **) {
    check_useless_channel(0, 0, "channel 0 is silent");
    check_useless_channel(1, 0, "channel 1 is silent");
    check_useless_channel(2, -0.5, "channel 2 only repeats");
}

static void identical_channels_pass_through(void **) {
    sound voice = voices(4 * RATE, 1), x = silence(voice.samples, 2);
    for (int t = 0; t < x.samples; t++)
        SAMPLE(x, t, 0) = SAMPLE(x, t, 1) = voice.values[t];
    room_solution solution = fitted(x, ILRMA);
    assert_int_equal(solution.filters.components, 1);
    assert_non_null(strstr(solution.warning, "one microphone alone"));
    assert_true(worst_sdr(voice, separated(&solution.filters, x)) > 30);
}

static void long_digital_silence_does_no_harm(void **) {
    sound sources = silence(40 * RATE, 2), speech = voices(8 * RATE, 2);
    memcpy(&SAMPLE(sources, 20 * RATE, 0), speech.values, sizeof(double) * 2 * speech.samples);
    scene room = in_room(sources, 2, 200);
    room_solution ilrma = fitted(room.microphones, ILRMA), auxiva = fitted(room.microphones, AUXIVA);
    assert_separates(&ilrma, room, 15);
    assert_separates(&auxiva, room, 15);
}

/* Most bins are empty, or hold a single source. fit_room checks that the model is finite. */
static void degenerate_spectra_give_no_bursts(void **) {
    sound tones = silence(4 * RATE, 3), clicks = silence(4 * RATE, 2);
    for (int t = 0; t < tones.samples; t++)
        for (int c = 0; c < 3; c++)
            SAMPLE(tones, t, c) = sin(M_PI / 4 * t + c) + sin(0.3 * t * (c + 1));
    SAMPLE(clicks, 9000, 0) = SAMPLE(clicks, 20001, 1) = 1;
    const sound cases[] = {tones, clicks, in_room(voices(4 * RATE, 1), 4, 12).microphones, noise(1300, 2)};
    for (int i = 0; i < 2 * LENGTH(cases); i++) {
        sound x = cases[i / 2];
        room_filters model = fitted(x, i % 2 ? AUXIVA : ILRMA).filters;
        sound y = separated(&model, x);
        for (int t = 0; t < x.samples; t++) {
            double sum = model.mean[0];
            for (int k = 0; k < y.channels; k++)
                sum += SAMPLE(y, t, k);
            assert_true(fabs(sum - SAMPLE(x, t, 0)) < 1e-9);
        }
        assert_true(largest_difference(y, silence(y.samples, y.channels)) <
                    4 * largest_difference(x, silence(x.samples, x.channels)));
    }
}

static void refusals_name_their_cause(void **) {
    cubica_signals x = view_of(noise(2 * RATE, 2)), no_rate = x;
    no_rate.sample_rate = 0;
    assert_refused(no_rate, ILRMA, CUBICA_BAD_INPUT, "sample rate");
    assert_refused(view_of(silence(RATE, 2)), ILRMA, CUBICA_BAD_INPUT, "silent");
    assert_refused(view_of(noise(RATE, 1)), ILRMA, CUBICA_BAD_INPUT, "2 to 8 microphones");
    assert_refused(view_of(noise(RATE, 9)), AUXIVA, CUBICA_BAD_INPUT, "2 to 8 microphones");
    assert_refused(view_of(noise(300, 2)), ILRMA, CUBICA_BAD_INPUT, "too short");
    assert_refused(view_of(noise(0, 2)), ILRMA, CUBICA_BAD_INPUT, "too short");
    assert_refused(x, (cubica_options){.frame_seconds = 1}, CUBICA_BAD_INPUT, "lower frame_seconds");
    assert_refused(x, (cubica_options){.frame_seconds = 1e-4}, CUBICA_BAD_OPTION, "frame_seconds");
    assert_refused(x, (cubica_options){.frame_seconds = 1e9}, CUBICA_BAD_OPTION, "frame_seconds");
    assert_refused(x, (cubica_options){.bases = 100000}, CUBICA_BAD_OPTION, "bases");
    assert_refused(x, (cubica_options){.memory = 100000}, CUBICA_NO_MEMORY, "fit a part");
}

static int cancel_third_step(void *, const cubica_progress *progress) {
    return progress->iteration == 3;
}

static void a_fit_stops_when_told(void **) {
    sound x = two_talkers().microphones;
    room_solution solution = fitted(x, (cubica_options){.max_iterations = 7, .tolerance = 1e-12});
    assert_int_equal(solution.iterations, 7);
    assert_false(solution.converged);
    assert_refused(view_of(x), (cubica_options){.progress = cancel_third_step}, CUBICA_CANCELLED,
                   "cancelled");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ROOM_TEST(both_methods_recover_what_the_first_microphone_heard),
        ROOM_TEST(every_number_of_microphones_works),
        ROOM_TEST(fewer_sources_than_microphones),
        ROOM_TEST(sources_come_in_order_of_their_shares),
        ROOM_TEST(threads_and_streaming_change_no_bit),
        ROOM_TEST(frames_are_set_in_seconds_at_any_rate),
        ROOM_TEST(units_do_not_matter),
        ROOM_TEST(spans_left_out_are_never_read),
        ROOM_TEST(dead_and_repeated_microphones_are_left_out),
        ROOM_TEST(identical_channels_pass_through),
        ROOM_TEST(long_digital_silence_does_no_harm),
        ROOM_TEST(degenerate_spectra_give_no_bursts),
        ROOM_TEST(refusals_name_their_cause),
        ROOM_TEST(a_fit_stops_when_told),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
