/* Cleaning real EEG, from the folder that CUBICA_DATA names. */
#include "support.h"

#include <cubica_io.h>
#include <stdio.h>

enum { CHANNELS = 64, RATE = 160, FRAME = 4 * RATE };

/* Welch's estimate, straight from the definition. */
static double band_power(const double *x, int64_t samples, int channel, int from_hertz, int to_hertz) {
    double power = 0;
    for (int64_t first = 0; first + FRAME <= samples; first += FRAME / 2)
        for (int k = from_hertz * FRAME / RATE; k <= to_hertz * FRAME / RATE; k++) {
            double re = 0, im = 0;
            for (int t = 0; t < FRAME; t++) {
                double tapered = x[(first + t) * CHANNELS + channel] * (1 - cos(2 * M_PI * t / FRAME));
                re += tapered * cos(2 * M_PI * k * t / FRAME);
                im += tapered * sin(2 * M_PI * k * t / FRAME);
            }
            power += re * re + im * im;
        }
    return power;
}

static cubica_recording *open_eeg(const char *name, cubica_signals *raw, void **storage) {
    if (!getenv("CUBICA_DATA"))
        skip();
    char path[4096];
    snprintf(path, sizeof path, "%s/eeg/%s.edf", getenv("CUBICA_DATA"), name);
    cubica_recording *recording = nullptr;
    int channels[CHANNELS];
    for (int i = 0; i < CHANNELS; i++)
        channels[i] = i;
    assert_ok(cubica_recording_open(path, nullptr, &recording, &error));
    assert_ok(cubica_recording_signals(recording, channels, CHANNELS, raw, &error));
    *storage = calloc(raw->samples, sizeof(double[CHANNELS]));
    cubica_buffer buffer = cubica_interleaved_buffer(*storage, CUBICA_F64, CHANNELS);
    assert_ok(cubica_copy(raw, &buffer, &error));
    const char *const *names = raw->names;
    *raw = cubica_interleaved_f64(*storage, raw->samples, CHANNELS);
    raw->names = names;
    raw->sample_rate = RATE;
    return recording;
}

/* Returns the cleaned samples, and a bit for each kind of artifact that was taken out. */
static double *clean(const cubica_signals *raw, unsigned *kinds) {
    cubica_artifact found[CHANNELS];
    cubica_model *model = fit_and_label(raw, nullptr, nullptr, found);
    int removed[CHANNELS], count = 0;
    for (int i = 0; i < cubica_model_components(model); i++)
        if (found[i].kind != CUBICA_NO_ARTIFACT) {
            removed[count++] = i;
            *kinds |= 1U << found[i].kind;
        }
    double *cleaned = calloc(raw->samples, sizeof(double[CHANNELS]));
    cubica_buffer buffer = cubica_interleaved_buffer(cleaned, CUBICA_F64, CHANNELS);
    assert_ok(cubica_remove(model, raw, removed, count, &buffer, nullptr, &error));
    cubica_model_free(model);
    return cleaned;
}

static void check_cleaning(const char *name, double most_at_fpz) {
    cubica_signals raw = {};
    void *storage = nullptr;
    cubica_recording *recording = open_eeg(name, &raw, &storage);
    unsigned kinds = 0;
    double *cleaned = clean(&raw, &kinds);
    int fpz = cubica_recording_find(recording, "Fpz"), oz = cubica_recording_find(recording, "Oz");
    double slow = band_power(cleaned, raw.samples, fpz, 1, 5) / band_power(storage, raw.samples, fpz, 1, 5);
    double alpha = band_power(cleaned, raw.samples, oz, 8, 12) / band_power(storage, raw.samples, oz, 8, 12);
    print_message("%s keeps %.1f%% of 1 to 5 Hz at Fpz, and %.1f%% of 8 to 12 Hz at Oz\n", name, 100 * slow,
                  100 * alpha);
    assert_between(slow, 0, most_at_fpz);
    assert_between(alpha, 0.9, 1.1);
    free(cleaned);
    free(storage);
    cubica_recording_close(recording);
}

static void blinks_go_and_alpha_stays(void **) {
    check_cleaning("S001R03", 0.15);
    check_cleaning("S002R01", 0.15);
    check_cleaning("S001R01", 0.5);
    check_cleaning("S001R04", 0.5);
    check_cleaning("S001R02", 1); /* eyes closed */
}

static void artifacts_added_to_real_eeg_are_found(void **) {
    cubica_signals raw = {};
    void *storage = nullptr;
    cubica_recording *recording = open_eeg("S001R02", &raw, &storage);
    double (*x)[CHANNELS] = storage, last = 0;
    int jaw = cubica_recording_find(recording, "Ft8");
    uint64_t seed = 1;
    raw.samples = 60L * RATE;
    for (int t = 0; t < raw.samples; t++) {
        double noise = gaussian(&seed), beat = exp(-pow(remainder(t, 0.77 * RATE) / 2, 2) / 2);
        x[t][jaw] += (t / RATE % 5 ? 5 : 100) * (noise - last);
        last = noise;
        for (int i = 0; i < CHANNELS; i++)
            x[t][i] += 20 * cos(i) * sin(2 * M_PI * 50 * t / RATE) + 60 * sin(0.3 * i) * beat;
    }
    unsigned kinds = 0, injected = 1U << CUBICA_HEARTBEAT | 1U << CUBICA_MUSCLE | 1U << CUBICA_MAINS_HUM;
    free(clean(&raw, &kinds));
    assert_int_equal(kinds & injected, injected);
    free(storage);
    cubica_recording_close(recording);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blinks_go_and_alpha_stays),
        cmocka_unit_test(artifacts_added_to_real_eeg_are_found),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
