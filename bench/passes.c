/* The passes' speed as a share of the core's peak, for each instruction set.
 *
 *     build/bench/passes [CHANNELS...]       CUBICA_ISA=avx2 measures that set alone
 *
 * Only the multiply-adds of matrix products count as work: scores, loads and sums are overhead. Each time is
 * the best of several, and the samples are too many for the second-level cache. */
#include "engine/passes.h"
#include "base/random.h"
#include "peak.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LAGS = 12, MOST_TENSOR_CHANNELS = 64, LEAST_RUNS = 3 };
constexpr double SECONDS_A_CELL = 0.03;
constexpr double WORK_A_PASS = 6e8;

typedef enum { TANH, SPLINE, PAIRS, TENSOR, LAGGED, COVARIANCE, WHITENING, SUBJECTS } subject;
static const char *const NAMES[SUBJECTS] = {"Score, tanh", "Score, spline", "Pairs",    "Tensor",
                                            "Lagged",      "Covariance",    "Whitening"};

static double now(void) {
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
}

/* Single-precision multiply-adds a second; doubles have half as many. */
static double measure_peak(const char *instruction_set) {
    enum { ROUNDS = 200000, TRIES = 30 };
    double best = 0;
    for (int try = 0; try < TRIES; try++) {
        double start = now(), work = multiply_add(instruction_set, ROUNDS);
        best = fmax(best, work / (now() - start));
    }
    return best;
}

/* Single-precision multiply-adds a sample. The last two subjects work in double. */
static double work_of(subject subject, double k) {
    double square = k * k, triangle = k * (k + 1) / 2;
    const double work[SUBJECTS] = {[TANH] = 2 * square,
                                   [SPLINE] = 2 * square,
                                   [PAIRS] = 3 * square + triangle,
                                   [TENSOR] = square + triangle * (k + 2) / 3 * (1 + (k + 3) / 4),
                                   [LAGGED] = (1 + LAGS) * square,
                                   [COVARIANCE] = 2 * triangle,
                                   [WHITENING] = 2 * square};
    return work[subject];
}

static matrix noise(job *job, int rows, int columns, double reach) {
    static uint64_t seed;
    matrix m = {cubica_allocate(job, (size_t)rows * columns, sizeof(double)), rows, columns};
    for (size_t i = 0; i < entries(m); i++) {

        m.values[i] = reach * ((double)(next_random(&seed) >> 11) * 0x1p-52 - 1);
    }
    return m;
}

static pass pass_of(job *job, subject subject, int k) {
    if (subject == COVARIANCE)
        return (pass){PASS_MOMENTS};
    pass pass = {PASS_SCORE, .unmixing = noise(job, k, k, sqrt(3.0 / k))};
    if (subject == TANH || subject == SPLINE) {
        pass.parameters = noise(job, k, subject == TANH ? 2 : 1 + SPLINE_PARAMETERS, 1);
        for (int i = 0; i < k; i++) {
            AT(pass.parameters, i, 0) = subject == TANH ? SCORE_TANH : SCORE_SPLINE;
            AT(pass.parameters, i, 1) = 1;
        }
    } else if (subject == LAGGED) {
        pass.kind = PASS_LAGGED;
        pass.parameters = cubica_zeros(job, 1, LAGS);
        for (int i = 0; i < LAGS; i++)
            pass.parameters.values[i] = 1 + i * (i + 1) / 2.0;
    } else {
        pass.kind = subject == PAIRS ? PASS_PAIRS : PASS_TENSOR;
        pass.flags = subject == PAIRS ? PAIRS_ALL : 0;
    }
    return pass;
}

static double best_time(job *job, subject subject, const dataset *data, const pass *pass, int threads) {
    double best = INFINITY, stop = now() + SECONDS_A_CELL;
    job->threads = threads;
    for (int run = 0; run < LEAST_RUNS || now() < stop; run++) {
        job_mark mark = cubica_mark(job);
        dataset fresh = *data;
        double start = now();
        if (subject == WHITENING)
            cubica_keep_resident(job, &fresh, TIME);
        else
            cubica_run_pass(job, data, pass);
        best = fmin(best, now() - start);
        cubica_release(job, mark);
    }
    return best;
}

static void print_cell(job *job, subject subject, int k, double peak) {
    job_mark mark = cubica_mark(job);
    double work = work_of(subject, k);
    int samples = (int)round_up((int64_t)fmin(fmax(WORK_A_PASS / work, 8 * TILE), 1e5), 4 * TILE);
    cubica_signals x = cubica_interleaved_f64(noise(job, samples, k, sqrt(3)).values, samples, k);
    dataset data = {&x, cubica_select_samples(job, samples), noise(job, 1, k, 1).values,
                    noise(job, 1, k, 1).values, .precision = DOUBLE};
    if (subject != COVARIANCE) {
        data.whitening = noise(job, k, k, 3 / sqrt(k));
        data.precision = SINGLE;
    }
    if (subject < COVARIANCE)
        cubica_keep_resident(job, &data, TIME);
    pass pass = pass_of(job, subject, k);
    double one = best_time(job, subject, &data, &pass, 1), two = best_time(job, subject, &data, &pass, 2);
    printf(" %3.0f%% %4.2f |", 100 * work * samples / one / peak, one / two);
    cubica_release(job, mark);
}

static void print_table(job *job, const int *channels, int count) {
    double peak = measure_peak(cubica_instruction_set());
    printf("\n%s: %.0f GFLOP/s at peak. One thread's share of that, and the gain from a second.\n\n|%-15s|",
           cubica_instruction_set(), 2e-9 * peak, " Channels");
    for (int i = 0; i < count; i++)
        printf(" %9d |", channels[i]);
    printf("\n|---------------|");
    for (int i = 0; i < count; i++)
        printf("-----------|");
    for (subject subject = 0; subject < SUBJECTS; subject++) {
        printf("\n| %-13s |", NAMES[subject]);
        for (int i = 0; i < count; i++)
            if (subject == TENSOR && channels[i] > MOST_TENSOR_CHANNELS)
                printf("%11s|", "");
            else
                print_cell(job, subject, channels[i], peak);
    }
    printf("\n");
}

static void keep_busy(void *, [[maybe_unused]] int64_t index, [[maybe_unused]] int thread) {
    multiply_add("baseline", 1000000);
}

static void print_tables(job *job, int count, char **words) {
    static const int usual[] = {32, 33, 47, 64, 100, 129, 256};
    int *channels = NEW(job, int, count);
    for (int i = 0; i < count; i++) {
        long wanted = strtol(words[i], nullptr, 10);
        if (wanted < 1 || wanted > CUBICA_MAX_CHANNELS)
            cubica_fail(job, CUBICA_BAD_OPTION, "\"%s\" is not a number of channels", words[i]);
        channels[i] = (int)wanted;
    }
    /* A new thread may share its parent's core for the first second. */
    for (double stop = now() + 1.5; now() < stop;)
        cubica_parallel(job, 2, INFINITY, keep_busy, nullptr);
    bool chosen = getenv("CUBICA_ISA");
    for (int index = 0; chosen ? index == 0 : cubica_kernels_at(index, SINGLE) != nullptr; index++) {
        if (!chosen)
            setenv("CUBICA_ISA", cubica_kernels_at(index, SINGLE)->name, true);
        print_table(job, count ? channels : usual, count ? count : LENGTH(usual));
    }
}

static cubica_status run(int count, char **words, cubica_error *error) {
    RETURN_JOB(nullptr, error, print_tables, count, words);
}

int main(int count, char **words) {
    cubica_error error;
    if (run(count - 1, words + 1, &error) == CUBICA_OK)
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
