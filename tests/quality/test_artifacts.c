/* Electrode places, and labels on simulated EEG that goes through the whole of filtering and fitting. */
#include "support.h"

#include "quality/artifacts/scalp.h"

enum { CHANNELS = 19, RATE = 250, SAMPLES = 90 * RATE, KINDS = CUBICA_MAINS_HUM + 1 };

static const char *const NAMES[CHANNELS] = {"Fp1", "Fp2", "F7", "F3", "Fz", "F4", "F8", "T3", "C3", "Cz",
                                            "C4",  "T4",  "T5", "P3", "Pz", "P4", "T6", "O1", "O2"};

static double eeg[CHANNELS][SAMPLES], injected[KINDS][SAMPLES], monitors[3][SAMPLES];

static electrode place_of(const char *name) {
    electrode place = {};
    if (!cubica_place_electrode(name, &place))
        fail_msg("%s has no place", name);
    return place;
}

static double degrees_apart(const char *first, const char *second) {
    electrode a = place_of(first), b = place_of(second);
    double down_a = M_PI_2 * hypot(a.x, a.y), down_b = M_PI_2 * hypot(b.x, b.y);
    double turn = atan2(a.x, a.y) - atan2(b.x, b.y);
    return acos(fmin(1, cos(down_a) * cos(down_b) + sin(down_a) * sin(down_b) * cos(turn))) * 180 / M_PI;
}

static void electrodes_lie_where_the_system_puts_them(void **) {
    assert_near(degrees_apart("Cz", "Nz"), 90, 1e-6);
    assert_near(degrees_apart("Fpz", "Oz"), 144, 1e-6);
    assert_near(degrees_apart("C3", "C4"), 72, 1e-6);
    assert_near(degrees_apart("Cz", "PO7"), 72, 1e-6);
    assert_near(degrees_apart("Fz", "F3"), degrees_apart("F3", "F7"), 1e-6);
    assert_near(degrees_apart("CP2", "CP4"), degrees_apart("CP6", "TP8"), 1e-6);
    assert_near(degrees_apart("Fp1", "Fp2"), degrees_apart("Fp2", "F8"), 1e-6);
    assert_true(place_of("F3").x < 0 && place_of("F3").y > 0 && place_of("P10").x > 0 &&
                place_of("P10").y < 0);
    const char *const spellings[] = {"T3", "t7..", " T7 ", "EEG T3-REF", "eeg_T7", "T7-A1"};
    for (int i = 0; i < LENGTH(spellings); i++)
        assert_near(degrees_apart(spellings[i], "T7"), 0, 1e-5);
    const char *const others[] = {"", "Z", "7", "EOG", "Fp1-F7", "C11", "C0", "Fp", "Czz", "O3", "X1", "C3x"};
    for (int i = 0; i < LENGTH(others); i++)
        assert_false(cubica_place_electrode(others[i], &(electrode){}));
}

static void lettered_columns_are_no_scalp(void **) {
    job *job = cubica_job_begin(nullptr);
    assert_int_equal(cubica_find_scalp(job, (const char *[]){"c1", "c2", "c3", "c4", "c5"}, 5).count, 0);
    assert_int_equal(cubica_find_scalp(job, (const char *[]){"TP9", "AF7", "AF8", "TP10", "AUX"}, 5).count,
                     4);
    cubica_job_end(job, nullptr);
}

static void add_source(const double *course, double size, double x, double y, double spread) {
    for (int i = 0; i < CHANNELS; i++) {
        electrode at = place_of(NAMES[i]);
        double weight = size / pow(1 + square(hypot(at.x - x, at.y - y) / spread), 1.5);
        for (int t = 0; t < SAMPLES; t++)
            eeg[i][t] += weight * course[t];
    }
}

/* Rhythms that wax and wane on a falling spectrum, from slow frontal ones to beta, and sensor noise. */
static void simulate_brain(uint64_t *seed, int sources) {
    static double course[SAMPLES];
    for (int i = 0; i < CHANNELS; i++)
        for (int t = 0; t < SAMPLES; t++)
            eeg[i][t] = 100 * i + 0.3 * gaussian(seed);
    for (int source = 0; source < sources; source++) {
        double turn = 2 * M_PI * (source % 4 ? 4 + 18 * uniform(seed) : 2) / RATE;
        double now = 0, before = 0, pink = 0, level = 0;
        for (int t = 0; t < SAMPLES; t++) {
            level = 0.995 * level + 0.06 * gaussian(seed);
            double next = 1.96 * cos(turn) * now - 0.9604 * before + 0.3 * turn * gaussian(seed);
            before = now;
            now = next;
            pink = 0.95 * pink + 0.2 * gaussian(seed);
            course[t] = exp(level) * (now + pink);
        }
        electrode at = place_of(NAMES[2 + source * 5 % (CHANNELS - 2)]);
        add_source(course, 8, 0.9 * at.x, 0.9 * at.y, 0.3 + 0.15 * uniform(seed));
    }
}

static void add_bump(double *course, double centre, double width, double height) {
    for (int t = (int)fmax((centre - 5 * width) * RATE, 0); t < fmin((centre + 5 * width) * RATE, SAMPLES);
         t++)
        course[t] += height * exp(-square(((double)t / RATE - centre) / width) / 2);
}

static void simulate_artifacts(uint64_t *seed) {
    memset(injected, 0, sizeof injected);
    for (double second = 1; second * RATE < SAMPLES; second += 1 + 6 * uniform(seed))
        add_bump(injected[CUBICA_BLINK], second, 0.05 + 0.04 * uniform(seed), 0.7 + 0.6 * uniform(seed));
    for (double second = 0.3; second * RATE < SAMPLES; second += 0.8 + 0.08 * uniform(seed)) {
        add_bump(injected[CUBICA_HEARTBEAT], second, 0.012, 1);
        add_bump(injected[CUBICA_HEARTBEAT], second + 0.03, 0.012, -0.3);
        add_bump(injected[CUBICA_HEARTBEAT], second + 0.25, 0.05, 0.25);
    }
    double gaze = 0, target = 0, tension = 0, last = 0;
    for (int t = 0; t < SAMPLES; t++) {
        target = uniform(seed) < 0.5 / RATE ? gaussian(seed) : target;
        injected[CUBICA_EYE_MOVEMENT][t] = gaze += 0.15 * (target - gaze);
        tension = uniform(seed) < 0.5 / RATE ? 0.1 + square(uniform(seed)) : tension;
        double noise = gaussian(seed);
        injected[CUBICA_MUSCLE][t] = tension * (noise - last);
        last = noise;
        injected[CUBICA_MAINS_HUM][t] = sin(2 * M_PI * 50.03 * t / RATE);
        monitors[0][t] = 300 + injected[CUBICA_BLINK][t] + 0.05 * gaussian(seed);
        monitors[1][t] = gaze + 0.05 * gaussian(seed);
        monitors[2][t] = -injected[CUBICA_HEARTBEAT][MAX(t - 5, 0)] + 0.02 * gaussian(seed);
    }
    for (int side = -1; side <= 1; side += 2) {
        add_source(injected[CUBICA_BLINK], 150, 0.3 * side, 0.95, 0.35);
        add_source(injected[CUBICA_EYE_MOVEMENT], 80 * side, 0.65 * side, 0.75, 0.35);
        add_source(injected[CUBICA_HEARTBEAT], 60 * side, side, -0.5, 0.8);
    }
    add_source(injected[CUBICA_MUSCLE], 50, -0.85, 0.05, 0.25);
    add_source(injected[CUBICA_MAINS_HUM], 10, 0.3, -0.2, 2);
}

/* Counts the components with each label, and keeps the last evidence for each. */
static void label(const char *const *names, bool monitored, int counts[KINDS], cubica_artifact last[KINDS]) {
    cubica_signals raw = cubica_planar(eeg, CUBICA_F64, SAMPLES, CHANNELS);
    cubica_signals eog = cubica_planar(monitors, CUBICA_F64, SAMPLES, 2);
    cubica_signals ecg = cubica_planar(monitors[2], CUBICA_F64, SAMPLES, 1);
    raw.sample_rate = RATE;
    raw.names = names;
    cubica_artifact found[CHANNELS];
    cubica_model *model = fit_and_label(&raw, monitored ? &eog : nullptr, monitored ? &ecg : nullptr, found);
    memset(counts, 0, KINDS * sizeof(int));
    for (int i = 0; i < cubica_model_components(model); i++) {
        counts[found[i].kind]++;
        last[found[i].kind] = found[i];
    }
    cubica_signals brief = cubica_slice(&raw, 0, RATE);
    assert_refused(cubica_find_artifacts(model, &brief, nullptr, nullptr, nullptr, found, &error),
                   "4 s of recording");
    assert_refused(cubica_find_artifacts(model, &brief, &eog, nullptr, nullptr, found, &error),
                   "the EOG has");
    assert_refused(cubica_find_artifacts(model, &eog, nullptr, nullptr, nullptr, found, &error),
                   "19 channels");
    cubica_model_free(model);
}

static void assert_labels(const char *const *names, bool monitored, const int expected[KINDS],
                          const char *blink_words) {
    int counts[KINDS];
    cubica_artifact last[KINDS] = {};
    label(names, monitored, counts, last);
    for (int kind = CUBICA_BLINK; kind < KINDS; kind++)
        if (counts[kind] != expected[kind])
            fail_msg("%d of %s: %s", counts[kind], cubica_artifact_name(kind), last[kind].evidence);
    assert_non_null(strstr(last[CUBICA_BLINK].evidence, blink_words));
    assert_string_equal(last[CUBICA_NO_ARTIFACT].evidence, "");
}

static void each_injected_kind_is_found_once(void **) {
    for (uint64_t trial = 1; trial <= 3; trial++) {
        uint64_t seed = trial;
        simulate_brain(&seed, 9);
        simulate_artifacts(&seed);
        assert_labels(NAMES, false, (int[]){0, 1, 1, 1, 1, 1}, "Fp");
        assert_labels(nullptr, true, (int[]){0, 1, 1, 1, 1, 1}, "EOG channel 0");
        /* Eye movements cannot be told from slow waves by their course alone. */
        assert_labels(nullptr, false, (int[]){0, 1, 0, 1, 1, 1}, "slow");
    }
}

static void brain_alone_gets_no_label(void **) {
    for (uint64_t trial = 1; trial <= 4; trial++) {
        uint64_t seed = trial;
        simulate_artifacts(&seed); /* for the EOG and ECG */
        simulate_brain(&seed, 7 * (int)trial);
        assert_labels(NAMES, true, (int[KINDS]){}, "");
        assert_labels(nullptr, false, (int[KINDS]){}, "");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(electrodes_lie_where_the_system_puts_them),
        cmocka_unit_test(lettered_columns_are_no_scalp),
        cmocka_unit_test(each_injected_kind_is_found_once),
        cmocka_unit_test(brain_alone_gets_no_label),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
