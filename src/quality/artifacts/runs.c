#include "quality/artifacts/runs.h"

#include "engine/selection.h"
#include "linalg/order.h"
#include "quality/profile.h"

#include <math.h>
#include <string.h>

enum { FEWEST_HELD = 8 };

constexpr double HELD_SECONDS = 0.05;
constexpr double JUMP_RATIO = 50;

void cubica_add_run(job *job, run_list *runs, cubica_span span) {
    if (span.stop <= span.start)
        return;
    if (runs->count == runs->capacity) {
        runs->capacity = 2 * runs->capacity + 16;
        cubica_span *larger = NEW(job, cubica_span, runs->capacity);
        runs->spans = runs->count ? memcpy(larger, runs->spans, runs->count * sizeof span) : larger;
    }
    runs->spans[runs->count++] = span;
}

run_list cubica_chosen_runs(job *job, const cubica_signals *x) {
    selection chosen = cubica_select_runs(job, x->samples, 1);
    run_list runs = {};
    for (const piece *at = chosen.pieces; at < chosen.pieces + chosen.piece_count; at++)
        cubica_add_run(job, &runs, (cubica_span){at->start, at->start + at->count});
    return runs;
}

/* Whether sample t repeats the one before it in every row. */
static bool repeats(tile samples, int rows, int t) {
    for (int row = 0; row < rows; row++)
        if (row_of(samples, row)[t] != row_of(samples, row)[t - 1])
            return false;
    return true;
}

typedef struct {
    const cubica_signals *x;
    int length; /* of a stretch, which overlaps the next by a sample */
    tile samples;
    double *steps;
    bool *jumps; /* whether sample t is far from the one before it */
} scan;

/* Glitches and amplifier resets: steps far beyond all but the largest hundredth of a channel's. */
static void mark_jumps(const scan *s, const double *values, int count) {
    double sum = 0, largest = 0;
    for (int t = 1; t < count; t++) {
        double step = s->steps[t - 1] = fabs(values[t] - values[t - 1]);
        sum += step;
        largest = MAX(largest, step);
    }
    if (largest * (1 / JUMP_RATIO + 0.01) * count <= sum) /* so none can be a jump */
        return;
    double limit = JUMP_RATIO * cubica_nth_least(s->steps, count - 1, (count - 1) * 99 / 100);
    for (int t = 1; limit > 0 && t < count; t++)
        s->jumps[t] |= fabs(values[t] - values[t - 1]) > limit;
}

static void split_run(job *job, const scan *s, cubica_span run, run_list *live) {
    const cubica_signals *x = s->x;
    double fewest = MAX(FEWEST_HELD, HELD_SECONDS * x->sample_rate);
    int64_t live_from = run.start, held_from = run.start;
    row_source source = channels_of(x);
    for (int64_t first = run.start; first < run.stop; first += s->length) {
        int count = (int)MIN(s->length + 1, run.stop - first);
        cubica_read_rows(job, &source, first, count, s->samples);
        memset(s->jumps, 0, count + 1);
        for (int row = 0; row < x->channels; row++)
            mark_jumps(s, row_of(s->samples, row), count);
        /* The end of the run ends a hold, as a change does. */
        for (int t = 1; t <= MIN(count, s->length); t++) {
            if (t < count && repeats(s->samples, x->channels, t))
                continue;
            bool held = (double)(first + t - held_from) >= fewest;
            if (held || s->jumps[t]) {
                cubica_add_run(job, live, (cubica_span){live_from, held ? held_from : first + t});
                live_from = first + t;
            }
            held_from = first + t;
        }
        cubica_poll_at(job, first + count, x->samples);
    }
    cubica_add_run(job, live, (cubica_span){live_from, run.stop});
}

run_list cubica_live_runs(job *job, const cubica_signals *x) {
    run_list chosen = cubica_chosen_runs(job, x), live = {};
    int length = (int)MIN(cubica_stretch_length(x->channels), x->samples);
    scan s = {x, length, new_rows(job, x->channels, length + 1), NEW(job, double, length),
              NEW(job, bool, length + 2)};
    for (int64_t i = 0; i < chosen.count; i++)
        split_run(job, &s, chosen.spans[i], &live);
    if (live.count == 0)
        cubica_fail(job, CUBICA_BAD_INPUT,
                    "no samples are left: all are excluded, or no channel ever changes");
    return live;
}
