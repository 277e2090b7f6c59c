/* Seeded samples and assertions for the tests of quality measures. */
#ifndef QUALITY_SUPPORT_H
#define QUALITY_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <cubica.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define assert_between(value, low, high)                                                                     \
    do {                                                                                                     \
        double found_ = (value);                                                                             \
        if (!(found_ >= (low) && found_ <= (high)))                                                          \
            fail_msg("%s is %.12g, not %.12g to %.12g", #value, found_, (double)(low), (double)(high));      \
    } while (0)

#define assert_near(value, expected, slack) assert_between(value, (expected) - (slack), (expected) + (slack))

/* Calls in these two pass `&error` last. */
#define assert_ok(call)                                                                                      \
    do {                                                                                                     \
        cubica_error error = {};                                                                             \
        if ((call) != CUBICA_OK)                                                                             \
            fail_msg("%s", error.message);                                                                   \
    } while (0)

#define assert_refused(call, words)                                                                          \
    do {                                                                                                     \
        cubica_error error = {};                                                                             \
        if ((call) == CUBICA_OK || !strstr(error.message, words))                                            \
            fail_msg("expected \"%s\" but got \"%s\"", words, error.message);                                \
    } while (0)

/* Knuth's 64-bit linear congruential generator; strictly between 0 and 1. */
static inline double uniform(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return ((double)(*seed >> 11) + 0.5) * 0x1p-53;
}

static inline double gaussian(uint64_t *seed) {
    double radius = sqrt(-2 * log(uniform(seed)));
    return radius * cos(2 * M_PI * uniform(seed));
}

static inline double laplacian(uint64_t *seed) {
    double rise = log(uniform(seed));
    return (rise - log(uniform(seed))) / M_SQRT2;
}

static inline cubica_status read_from_view(void *context, int64_t first, int64_t count, void *out,
                                           cubica_error *error) {
    cubica_signals part = cubica_slice(context, first, count);
    cubica_buffer buffer = cubica_interleaved_buffer(out, CUBICA_F64, part.channels);
    return cubica_copy(&part, &buffer, error);
}

static inline cubica_signals streamed_copy(cubica_signals *x) {
    cubica_signals stream = cubica_streamed(read_from_view, x, CUBICA_F64, x->samples, x->channels);
    stream.sample_rate = x->sample_rate;
    stream.names = x->names;
    return stream;
}

/* The steps of cleaning, up to the labels. */
static inline cubica_model *fit_and_label(const cubica_signals *raw, const cubica_signals *eog,
                                          const cubica_signals *ecg, cubica_artifact *found) {
    cubica_options options = {.method = "adaptive"};
    cubica_highpass *filter = nullptr;
    cubica_model *model = nullptr;
    assert_ok(cubica_highpass_open(raw, 1, &options, &filter, &error));
    const cubica_signals *x = cubica_highpass_signals(filter);
    options.segments = cubica_highpass_runs(filter, &options.segment_count);
    assert_ok(cubica_fit(x, &options, &model, &error));
    assert_ok(cubica_find_artifacts(model, x, eog, ecg, &options, found, &error));
    cubica_highpass_free(filter);
    return model;
}

static const cubica_options ONE_THREAD = {.threads = 1}, THREE_THREADS = {.threads = 3};

#endif
