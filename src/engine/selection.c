#include "engine/selection.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    piece *pieces;
    selection selected;
} builder;

static builder begin(job *job, int64_t capacity, int64_t step) {
    piece *pieces = NEW(job, piece, capacity);
    return (builder){pieces, {pieces, 0, step, 0}};
}

static void append(builder *builder, int64_t start, int64_t count) {
    if (count <= 0)
        return;
    builder->pieces[builder->selected.piece_count++] = (piece){start, count, builder->selected.samples};
    builder->selected.samples += count;
}

static void check_spans(job *job, const char *what, const cubica_span *spans, int64_t count,
                        int64_t samples) {
    if (count < 0 || (count > 0 && !spans))
        cubica_fail(job, CUBICA_BAD_OPTION, "the list of %ss is missing", what);
    for (int64_t i = 0; i < count; i++)
        if (spans[i].start < 0 || spans[i].stop < spans[i].start || spans[i].stop > samples)
            cubica_fail(job, CUBICA_BAD_OPTION,
                        "the %s from %" PRId64 " to %" PRId64 " does not lie within the %" PRId64 " samples",
                        what, spans[i].start, spans[i].stop, samples);
}

selection cubica_select_runs(job *job, int64_t samples, int64_t step) {
    const cubica_options *options = job->options;
    check_spans(job, "segment", options->segments, options->segment_count, samples);
    check_spans(job, "excluded span", options->exclude, options->exclude_count, samples);
    builder runs = begin(job, options->segment_count + 1, step);
    if (options->segment_count == 0)
        append(&runs, 0, ceil_div(samples, runs.selected.step));
    for (int64_t i = 0; i < options->segment_count; i++) {
        cubica_span run = options->segments[i];
        if (i > 0 && run.start < options->segments[i - 1].stop)
            cubica_fail(job, CUBICA_BAD_OPTION,
                        "the segment from %" PRId64 " overlaps or precedes the one before it", run.start);
        append(&runs, run.start, ceil_div(run.stop - run.start, runs.selected.step));
    }
    return cubica_select_except(job, &runs.selected, options->exclude, options->exclude_count);
}

selection cubica_select_samples(job *job, int64_t samples) {
    return cubica_select_runs(job, samples, MAX(job->options->decimate, 1));
}

static int by_start(const void *a, const void *b) {
    int64_t first = ((const cubica_span *)a)->start, second = ((const cubica_span *)b)->start;
    return (first > second) - (first < second);
}

void cubica_sort_spans(cubica_span *spans, int64_t count) {
    if (count > 1)
        qsort(spans, count, sizeof *spans, by_start);
}

/* How many of the piece's samples come before this one. */
static int64_t count_before(piece piece, int64_t step, int64_t sample) {
    return sample <= piece.start ? 0 : MIN(piece.count, ceil_div(sample - piece.start, step));
}

selection cubica_select_except(job *job, const selection *from, const cubica_span *spans, int64_t count) {
    builder rest = begin(job, from->piece_count + count, from->step);
    cubica_span *gaps = cubica_duplicate(job, spans, count, sizeof *spans);
    cubica_sort_spans(gaps, count);
    int64_t next = 0, step = from->step, covered = 0; /* the gaps met so far reach to `covered` */
    for (int64_t i = 0; i < from->piece_count; i++) {
        piece whole = from->pieces[i];
        int64_t done = count_before(whole, step, covered), last = whole.start + (whole.count - 1) * step;
        for (; next < count && gaps[next].start <= last; next++) {
            if (gaps[next].start == gaps[next].stop)
                continue;
            append(&rest, whole.start + done * step, count_before(whole, step, gaps[next].start) - done);
            covered = MAX(covered, gaps[next].stop);
            done = count_before(whole, step, covered);
        }
        append(&rest, whole.start + done * step, whole.count - done);
    }
    return rest.selected;
}

selection cubica_select_positions(job *job, const selection *from, const cubica_span *spans, int64_t count) {
    int64_t capacity = 0;
    for (int64_t i = 0; i < count; i++)
        capacity += cubica_piece_at(from, spans[i].stop - 1) - cubica_piece_at(from, spans[i].start) + 1;
    builder chosen = begin(job, capacity, from->step);
    for (int64_t i = 0; i < count; i++)
        for (int64_t position = spans[i].start; position < spans[i].stop;) {
            const piece *piece = cubica_piece_at(from, position);
            int64_t stop = MIN(spans[i].stop, piece->position + piece->count);
            append(&chosen, cubica_sample_at(from, position), stop - position);
            position = stop;
        }
    return chosen.selected;
}

selection cubica_select_every(job *job, const selection *from, int64_t factor) {
    builder thinned = begin(job, from->piece_count, from->step * factor);
    for (int64_t i = 0; i < from->piece_count; i++) {
        piece whole = from->pieces[i];
        int64_t skipped = round_up(whole.position, factor) - whole.position;
        if (skipped < whole.count)
            append(&thinned, whole.start + skipped * from->step, ceil_div(whole.count - skipped, factor));
    }
    return thinned.selected;
}

const piece *cubica_piece_at(const selection *selection, int64_t position) {
    int64_t low = 0, high = selection->piece_count - 1;
    while (low < high) {
        int64_t middle = (low + high + 1) / 2;
        if (selection->pieces[middle].position <= position)
            low = middle;
        else
            high = middle - 1;
    }
    return &selection->pieces[low];
}

const piece *cubica_longest_piece(const selection *selection) {
    const piece *longest = selection->pieces;
    for (int64_t i = 1; i < selection->piece_count; i++)
        longest = selection->pieces[i].count > longest->count ? &selection->pieces[i] : longest;
    return longest;
}

int64_t cubica_sample_at(const selection *selection, int64_t position) {
    const piece *piece = cubica_piece_at(selection, position);
    return piece->start + (position - piece->position) * selection->step;
}

cubica_span *cubica_spread_spans(job *job, int64_t samples, int count, int64_t longest, int unit) {
    cubica_span *spans = NEW(job, cubica_span, count);
    int64_t units = ceil_div(samples, unit);
    for (int i = 0; i < count; i++) {
        int64_t start = units * i / count * unit, stop = MIN(units * (i + 1) / count * unit, samples);
        spans[i] = (cubica_span){start, stop - start > longest ? start + round_up(longest, unit) : stop};
        spans[i].stop = MIN(spans[i].stop, stop);
    }
    return spans;
}
