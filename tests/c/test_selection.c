/* Selections against a list that is made sample by sample. */
#include "engine/selection.h"
#include "support.h"

enum { SAMPLES = 200, TRIALS = 3000, MOST_SPANS = 6 };

/* A lag may join two samples only if they are in the same run. */
typedef struct {
    int64_t sample[MOST_SPANS * SAMPLES];
    int run[MOST_SPANS * SAMPLES];
    int count;
} listing;

static void list_sample(listing *list, int64_t sample, int run) {
    list->sample[list->count] = sample;
    list->run[list->count++] = run;
}

static void assert_lists(const selection *selected, const listing *expected) {
    assert_int_equal(selected->samples, expected->count);
    int64_t longest = 0;
    for (int position = 0; position < expected->count; position++) {
        const piece *piece = cubica_piece_at(selected, position);
        assert_int_equal(cubica_sample_at(selected, position), expected->sample[position]);
        assert_in_range(position, piece->position, piece->position + piece->count - 1);
        assert_int_equal(piece->position == position,
                         position == 0 || expected->run[position] != expected->run[position - 1]);
        longest = MAX(longest, piece->count);
    }
    if (longest > 0)
        assert_int_equal(cubica_longest_piece(selected)->count, longest);
}

static void choose_options(job *job, uint64_t *seed, cubica_options *options) {
    cubica_span *segments = NEW(job, cubica_span, MOST_SPANS), *exclude = NEW(job, cubica_span, MOST_SPANS);
    for (int i = 0; i < MOST_SPANS; i++) {
        segments[i].start = (i ? segments[i - 1].stop : 0) + below(seed, 3);
        segments[i].stop = segments[i].start + below(seed, SAMPLES / MOST_SPANS - 2);
        exclude[i].start = below(seed, SAMPLES);
        exclude[i].stop = exclude[i].start + below(seed, MIN(i % 2 ? 3 : 60, SAMPLES + 1 - exclude[i].start));
    }
    *options = (cubica_options){.segments = segments, .exclude = exclude};
    options->segment_count = below(seed, MOST_SPANS + 1);
    options->exclude_count = below(seed, MOST_SPANS + 1);
    options->decimate = below(seed, 5);
}

static listing list_by_mask(const cubica_options *options) {
    bool excluded[SAMPLES] = {};
    for (int i = 0; i < options->exclude_count; i++)
        for (int64_t t = options->exclude[i].start; t < options->exclude[i].stop; t++)
            excluded[t] = true;
    listing list = {};
    for (int i = 0, run = 0; i < MAX(options->segment_count, 1); i++, run++) {
        cubica_span segment = options->segment_count ? options->segments[i] : (cubica_span){0, SAMPLES};
        for (int64_t t = segment.start; t < segment.stop; t++) {
            run += excluded[t];
            if (!excluded[t] && (t - segment.start) % MAX(options->decimate, 1) == 0)
                list_sample(&list, t, run);
        }
    }
    return list;
}

static void check_positions(job *job, uint64_t *seed, const selection *all, const listing *list) {
    cubica_span spans[MOST_SPANS];
    listing chosen = {};
    for (int i = 0; i < MOST_SPANS; i++) {
        spans[i].start = below(seed, list->count);
        spans[i].stop = spans[i].start + 1 + below(seed, list->count - spans[i].start);
        for (int64_t at = spans[i].start; at < spans[i].stop; at++)
            list_sample(&chosen, list->sample[at], list->run[at] * MOST_SPANS + i);
    }
    selection selected = cubica_select_positions(job, all, spans, MOST_SPANS);
    assert_lists(&selected, &chosen);
}

JOB_TEST(selections_match_a_mask) {
    uint64_t seed = 1;
    for (int trial = 0; trial < TRIALS; trial++) {
        job_mark mark = cubica_mark(job);
        choose_options(job, &seed, options);
        listing list = list_by_mask(options), thinned = {};
        selection all = cubica_select_samples(job, SAMPLES);
        assert_lists(&all, &list);
        int factor = 1 + below(&seed, 7);
        for (int position = 0; position < list.count; position += factor)
            list_sample(&thinned, list.sample[position], list.run[position]);
        selection every = cubica_select_every(job, &all, factor);
        assert_lists(&every, &thinned);
        if (list.count > 0)
            check_positions(job, &seed, &all, &list);
        cubica_release(job, mark);
    }
}

JOB_TEST(spread_spans_are_ordered_and_aligned) {
    uint64_t seed = 2;
    for (int trial = 0; trial < TRIALS; trial++) {
        int samples = 1 + below(&seed, 5000), count = 1 + below(&seed, 9), unit = 1 + below(&seed, 40);
        int64_t longest = trial % 2 ? samples : unit * (1 + below(&seed, 9)), covered = 0;
        const cubica_span *spans = cubica_spread_spans(job, samples, count, longest, unit);
        for (int i = 0; i < count; i++) {
            assert_int_equal(spans[i].start % unit, 0);
            assert_in_range(spans[i].start, i ? spans[i - 1].stop : 0, spans[i].stop);
            assert_in_range(spans[i].stop, spans[i].start, MIN(samples, spans[i].start + longest));
            covered += spans[i].stop - spans[i].start;
        }
        assert_true(longest < samples || covered == samples);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(selections_match_a_mask),
                                       cmocka_unit_test(spread_spans_are_ordered_and_aligned)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
