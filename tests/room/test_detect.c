/* Telling convolutive mixtures from instantaneous ones. */
#include "scenes.h"

static bool convolutive_at(sound x, double rate) {
    cubica_signals view = view_of(x);
    view.sample_rate = rate;
    int answer = -1;
    assert_int_equal(cubica_is_convolutive(&view, nullptr, &answer, nullptr), CUBICA_OK);
    return answer;
}

static void assert_answer(sound x, bool wanted) {
    assert_int_equal(convolutive_at(x, RATE), wanted);
    assert_int_equal(convolutive_at(x, 0), wanted);
}

static sound with_hiss(sound x, double size) {
    for (int i = 0; i < x.samples * x.channels; i++)
        x.values[i] += size * uniform();
    return x;
}

/* Each channel hears the other's source `delay` samples late. */
static sound crossed(sound sources, int delay) {
    sound x = copy_of(sources);
    for (int t = delay; t < x.samples; t++)
        for (int c = 0; c < 2; c++)
            SAMPLE(x, t, c) += 0.7 * SAMPLE(sources, t - delay, 1 - c);
    return x;
}

static void rooms_and_delays_are_convolutive(void **) {
    for (int n = 2; n <= 8; n *= 2)
        assert_answer(with_hiss(in_room(voices(6 * RATE, n), n, 400).microphones, 0.02), true);
    assert_true(convolutive_at(crossed(voices(6 * RATE, 2), 1), RATE));
    for (int delay = 3; delay < 100; delay *= 3)
        assert_answer(crossed(voices(6 * RATE, 2), delay), true);
}

static void instantaneous_mixtures_are_not(void **) {
    for (int n = 2; n <= 8; n++)
        for (int samples = 100; samples < 100000; samples *= 3) {
            assert_answer(in_room(voices(samples, n), n, 1).microphones, false);
            assert_answer(with_hiss(in_room(voices(samples, n + 2), n, 1).microphones, 0.1), false);
        }
    assert_answer(silence(RATE, 2), false);
}

static void shared_harmonics_are_no_room(void **) {
    const double pitches[][2] = {{220, 330}, {100, 250}, {440, 440}, {155, 233}};
    for (int i = 0; i < LENGTH(pitches); i++) {
        sound waves = silence(10 * RATE, 2);
        for (int t = 0; t < waves.samples; t++) {
            SAMPLE(waves, t, 0) = fmod(pitches[i][0] * t / RATE + 0.05, 1) < 0.5;
            SAMPLE(waves, t, 1) = fmod(pitches[i][1] * t / RATE + 0.17, 1);
        }
        assert_answer(in_room(waves, 2, 1).microphones, false);
    }
}

/* An EEG amplifier samples its channels in turn, a fraction of a sample apart. */
static void an_amplifiers_skew_is_no_room(void **) {
    sound common = noise(40001, 1), x = silence(40000, 2);
    for (int t = 0; t < x.samples; t++) {
        SAMPLE(x, t, 0) = common.values[t];
        SAMPLE(x, t, 1) = 0.8 * common.values[t] + 0.2 * common.values[t + 1];
    }
    assert_false(convolutive_at(with_hiss(x, 0.3), 250));
    assert_false(convolutive_at(x, 0));
}

static void only_the_segments_count(void **) {
    sound sources = voices(12 * RATE, 2), x = crossed(sources, 5);
    const int half = x.samples / 2;
    memcpy(x.values, sources.values, sizeof(double) * 2 * half);
    cubica_signals view = view_of(x);
    for (int second = 0; second < 2; second++) {
        cubica_span span = {second * half, (second + 1) * half};
        int answer = -1;
        cubica_is_convolutive(&view, &(cubica_options){.segments = &span, .segment_count = 1}, &answer,
                              nullptr);
        assert_int_equal(answer, second);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ROOM_TEST(rooms_and_delays_are_convolutive), ROOM_TEST(instantaneous_mixtures_are_not),
        ROOM_TEST(shared_harmonics_are_no_room),     ROOM_TEST(an_amplifiers_skew_is_no_room),
        ROOM_TEST(only_the_segments_count),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
