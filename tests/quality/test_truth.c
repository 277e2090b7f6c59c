/* Measures against a known mixing matrix or known sources. */
#include "support.h"

enum { SOURCES = 2, SAMPLES = 3000, TAPS = CUBICA_BSS_EVAL_TAPS, PADDED = SAMPLES + TAPS - 1, LONG = 60000 };

static double truth[SOURCES][SAMPLES], found[SOURCES][SAMPLES];

static void gain_measures_match_their_formulas(void **) {
    const double identity[] = {1, 0, 0, 1}, gain[] = {0.1, -2, 1, 0.02}, deviations[] = {10, 1};
    double e = 0, amari = 0, sir[2];
    int order[2];
    assert_ok(cubica_score_gain(gain, identity, 2, 2, nullptr, &e, &amari, sir, order, &error));
    assert_near(e, (0.05 + 0.02 + 0.1 + 0.01) / 4, 1e-15);
    assert_near(amari, e, 1e-15);
    assert_true(order[0] == 1 && order[1] == 0);
    assert_near(sir[0], 20 * log10(50), 1e-12);
    assert_near(sir[1], 20 * log10(20), 1e-12);
    assert_ok(cubica_score_gain(gain, identity, 2, 2, deviations, nullptr, nullptr, sir, nullptr, &error));
    assert_near(sir[0], 20 * log10(500), 1e-12);

    const double lost[] = {1, 0, 1, 0}, broken[] = {1, NAN, 0, 1};
    assert_refused(cubica_score_gain(lost, identity, 2, 2, nullptr, &e, nullptr, nullptr, nullptr, &error),
                   "zero column");
    assert_refused(cubica_score_gain(broken, identity, 2, 2, nullptr, &e, nullptr, nullptr, nullptr, &error),
                   "NaN");
}

static void matching_is_the_best_of_all_permutations(void **) {
    enum { N = 4 };
    uint64_t seed = 1;
    for (int trial = 0; trial < 200; trial++) {
        double gain[N][N], identity[N][N] = {}, merit[N][N], ours = 0;
        for (int i = 0; i < N; i++) {
            double energy = 0;
            for (int j = 0; j < N; j++)
                energy += pow(gain[i][j] = uniform(&seed), 2);
            for (int j = 0; j < N; j++)
                merit[i][j] = gain[i][j] / sqrt(energy);
            identity[i][i] = 1;
        }
        int order[N];
        assert_ok(
            cubica_score_gain(gain[0], identity[0], N, N, nullptr, nullptr, nullptr, nullptr, order, &error));
        for (int j = 0; j < N; j++)
            ours += merit[order[j]][j];
        double best = 0;
        for (int code = 0; code < N * N * N * N; code++) {
            double sum = 0;
            int used = 0;
            for (int j = 0; j < N; j++) {
                sum += merit[code >> 2 * j & 3][j];
                used |= 1 << (code >> 2 * j & 3);
            }
            best = used == 15 ? fmax(best, sum) : best;
        }
        assert_near(ours, best, 1e-12);
    }
}

static void si_sdr_ignores_scale_and_holds_at_200_db(void **) {
    for (int t = 0; t < SAMPLES; t++) {
        double phase = 2 * M_PI * t / SAMPLES;
        truth[0][t] = sin(5 * phase);
        truth[1][t] = sin(9 * phase);
        found[0][t] = 7 - 3 * (truth[1][t] + 1e-10 * cos(phase));
        found[1][t] = truth[0][t] + 0.1 * truth[1][t];
    }
    cubica_signals s = cubica_planar(truth, CUBICA_F64, SAMPLES, 2),
                   y = cubica_planar(found, CUBICA_F64, SAMPLES, 2);
    double r[2], snr[2], si_sdr[2];
    int order[2];
    assert_ok(cubica_match(&s, &y, nullptr, r, snr, si_sdr, order, &error));
    assert_true(order[0] == 1 && order[1] == 0);
    assert_near(r[0], 1 / sqrt(1.01), 1e-12);
    assert_near(r[1], -1, 1e-12);
    assert_near(snr[0], 20, 1e-9);
    assert_near(snr[1], 10 * log10(0.5 / (49 + 16 * 0.5)), 1e-9);
    assert_near(si_sdr[0], 20, 1e-9);
    assert_near(si_sdr[1], 200, 0.01);
}

static double dot(const double *a, const double *b) {
    double sums[2] = {};
    for (int t = 0; t + 1 < PADDED; t += 2) {
        sums[0] += a[t] * b[t];
        sums[1] += a[t + 1] * b[t + 1];
    }
    return sums[0] + sums[1] + a[PADDED - 1] * b[PADDED - 1];
}

static void remove_part_along(double *row, const double *unit) {
    double part = dot(row, unit);
    for (int t = 0; t < PADDED; t++)
        row[t] -= part * unit[t];
}

/* The definition, for reference 0 and estimate 1: modified Gram-Schmidt on the delayed copies themselves,
 * which does not square their condition number. */
static void slow_bss_eval(double *sdr, double *sir, double *sar) {
    double (*basis)[PADDED] = calloc((size_t)SOURCES * TAPS + 1, sizeof *basis),
           *rest = basis[(size_t)SOURCES * TAPS];
    memcpy(rest, found[1], sizeof found[1]);
    double whole = dot(rest, rest), distortion = 0;
    for (int i = 0; i < SOURCES * TAPS; i++) {
        memcpy(basis[i] + i % TAPS, truth[i / TAPS], sizeof truth[0]);
        for (int earlier = 0; earlier < i; earlier++)
            remove_part_along(basis[i], basis[earlier]);
        double length = sqrt(dot(basis[i], basis[i]));
        for (int t = 0; t < PADDED; t++)
            basis[i][t] /= length;
        remove_part_along(rest, basis[i]);
        distortion = i == TAPS - 1 ? dot(rest, rest) : distortion;
    }
    double artifacts = dot(rest, rest);
    *sdr = 10 * log10((whole - distortion) / distortion);
    *sir = 10 * log10((whole - distortion) / (distortion - artifacts));
    *sar = 10 * log10((whole - artifacts) / artifacts);
    free(basis);
}

static void check_against_the_definition(double noise) {
    uint64_t seed = 2;
    for (int t = 0; t < SAMPLES; t++) {
        found[0][t] = truth[1][t] + 0.2 * truth[0][t] + noise * gaussian(&seed);
        found[1][t] = -2 * truth[0][t] + 0.1 * truth[1][t] + noise * gaussian(&seed);
    }
    cubica_signals s = cubica_planar(truth, CUBICA_F64, SAMPLES, 2),
                   y = cubica_planar(found, CUBICA_F64, SAMPLES, 2);
    double sdr[2], sir[2], sar[2], slow[3];
    int order[2];
    assert_ok(cubica_bss_eval(&s, &y, nullptr, sdr, sir, sar, order, &error));
    slow_bss_eval(&slow[0], &slow[1], &slow[2]);
    assert_true(order[0] == 1 && order[1] == 0);
    assert_near(sdr[0], slow[0], 1e-3);
    assert_near(sir[0], slow[1], 1e-3);
    assert_near(sar[0], slow[2], 1e-3);
}

static void bss_eval_holds_at_160_db(void **) {
    uint64_t seed = 3;
    for (int t = 0; t < SAMPLES; t++)
        for (int i = 0; i < SOURCES; i++)
            truth[i][t] = laplacian(&seed) + (t ? 0.8 * truth[i][t - 1] : 0);
    check_against_the_definition(1e-8);
}

/* Faded tones below a tenth of the band, over a floor 100 dB down. */
static void bss_eval_holds_on_band_limited_references(void **) {
    uint64_t seed = 4;
    for (int i = 0; i < SOURCES; i++) {
        for (int t = 0; t < SAMPLES; t++)
            truth[i][t] = 1e-5 * gaussian(&seed);
        for (int tone = 0; tone < 40; tone++) {
            double pace = 0.3 * uniform(&seed), phase = 7 * uniform(&seed);
            for (int t = 0; t < SAMPLES; t++)
                truth[i][t] += 0.3 * sin(pace * t + phase) * pow(sin(M_PI * t / SAMPLES), 4);
        }
    }
    check_against_the_definition(0.01);
}

static void bss_eval_survives_a_repeated_reference(void **) {
    uint64_t seed = 5;
    for (int t = 0; t < SAMPLES; t++) {
        truth[0][t] = truth[1][t] = gaussian(&seed);
        found[0][t] = found[1][t] = truth[0][t] + 0.1 * gaussian(&seed);
    }
    cubica_signals s = cubica_planar(truth, CUBICA_F64, SAMPLES, 2),
                   y = cubica_planar(found, CUBICA_F64, SAMPLES, 2);
    double sdr[2], sir[2], sar[2];
    assert_ok(cubica_bss_eval(&s, &y, nullptr, sdr, sir, sar, nullptr, &error));
    assert_near(sdr[0], 20.7, 0.4);
    assert_near(sar[0], sdr[0], 1e-3);
    assert_true(sir[0] > 60);
}

static void threads_and_streams_give_the_same_bits(void **) {
    static double sources[LONG][3], estimates[LONG][4];
    uint64_t seed = 6;
    for (int t = 0; t < LONG; t++) {
        for (int i = 0; i < 3; i++)
            sources[t][i] = laplacian(&seed);
        estimates[t][0] = gaussian(&seed);
        for (int i = 0; i < 3; i++)
            estimates[t][3 - i] = sources[t][i] + 0.1 * sources[t][(i + 1) % 3] + 0.01 * gaussian(&seed);
    }
    cubica_signals s = cubica_interleaved_f64(sources[0], LONG, 3),
                   y = cubica_interleaved_f64(estimates[0], LONG, 4);
    cubica_signals streams[] = {streamed_copy(&s), streamed_copy(&y)};
    double a[4][3], b[4][3];
    int order[3];
    assert_ok(cubica_bss_eval(&s, &y, &ONE_THREAD, a[0], a[1], a[2], order, &error));
    assert_ok(cubica_bss_eval(streams, streams + 1, &THREE_THREADS, b[0], b[1], b[2], nullptr, &error));
    assert_ok(cubica_match(&s, &y, &ONE_THREAD, nullptr, nullptr, a[3], nullptr, &error));
    assert_ok(cubica_match(streams, streams + 1, &THREE_THREADS, nullptr, nullptr, b[3], nullptr, &error));
    assert_memory_equal(a, b, sizeof a);
    for (int i = 0; i < 3; i++) {
        assert_int_equal(order[i], 3 - i);
        assert_near(a[1][i], 20, 0.3);
        assert_near(a[2][i], 40.1, 0.3);
    }
}

static void unscorable_input_is_explained(void **) {
    uint64_t seed = 7;
    for (int t = 0; t < SAMPLES; t++) {
        truth[0][t] = gaussian(&seed);
        truth[1][t] = 0;
        found[0][t] = gaussian(&seed);
        found[1][t] = truth[0][t] + 0.1 * gaussian(&seed);
    }
    cubica_signals s = cubica_planar(truth, CUBICA_F64, SAMPLES, 2),
                   y = cubica_planar(found, CUBICA_F64, SAMPLES, 2);
    cubica_signals one = cubica_planar(truth, CUBICA_F64, SAMPLES, 1), cut = cubica_slice(&y, 0, 100);
    double out[2];
    int chosen = 0;
    assert_refused(cubica_bss_eval(&s, &y, nullptr, out, nullptr, nullptr, nullptr, &error),
                   "reference channel 1 is silent");
    assert_refused(cubica_match(&y, &s, nullptr, out, nullptr, nullptr, nullptr, &error),
                   "estimate channel 1 is silent");
    assert_refused(cubica_match(&s, &cut, nullptr, out, nullptr, nullptr, nullptr, &error),
                   "3000 samples and the estimates 100");
    assert_refused(cubica_match(&y, &one, nullptr, out, nullptr, nullptr, nullptr, &error),
                   "only 1 estimate");
    assert_refused(cubica_bss_eval(&one, &y, nullptr, nullptr, out, nullptr, nullptr, &error),
                   "single reference");
    assert_ok(cubica_bss_eval(&one, &y, nullptr, out, nullptr, nullptr, &chosen, &error));
    assert_int_equal(chosen, 1);
    found[1][2000] = NAN;
    assert_refused(cubica_bss_eval(&one, &y, nullptr, out, nullptr, nullptr, nullptr, &error),
                   "sample 2000 of channel 1 is NaN");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gain_measures_match_their_formulas),
        cmocka_unit_test(matching_is_the_best_of_all_permutations),
        cmocka_unit_test(si_sdr_ignores_scale_and_holds_at_200_db),
        cmocka_unit_test(bss_eval_holds_at_160_db),
        cmocka_unit_test(bss_eval_holds_on_band_limited_references),
        cmocka_unit_test(bss_eval_survives_a_repeated_reference),
        cmocka_unit_test(threads_and_streams_give_the_same_bits),
        cmocka_unit_test(unscorable_input_is_explained),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
