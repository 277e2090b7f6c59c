/* The signal less a Hamming-windowed sinc low-pass, which is the design that MNE uses by default, applied by
 * overlap and save. Blocks are counted from the start of each run, so a sample does not depend on which
 * slice asked for it. */
#include "quality/artifacts/highpass.h"

#include "linalg/fourier.h"

#include <math.h>
#include <string.h>

enum { GROUP = 8, LONGEST_REACH = 1 << 17 }; /* a task takes GROUP channels */

/* A Hamming window of this many periods of the edge frequency has a transition as wide as that frequency. */
constexpr double PERIODS = 3.3;

typedef struct {
    tile re, im;
    void *scratch;
} workspace;

typedef struct {
    tile samples;
    cubica_span held; /* those that are filtered, from the `reach`-th on */
    int64_t last_use;
} frame;

struct cubica_highpass {
    job *owner; /* of the memory, if the filter was opened by itself */
    cubica_options options;
    cubica_signals raw, filtered;
    run_list runs;

    const kernels *wide;
    fourier_tables tables;
    int reach, hop; /* taps on each side of the middle one, and samples that a frame yields */
    double *gains;
    workspace *workspaces;

    /* Each thread of a fit reads at a place of its own, and would otherwise undo the others' work. */
    frame *frames, *current;
    int frame_count;
    int64_t uses;
};

static void design(job *job, cubica_highpass *f, double edge) {
    int length = f->tables.length;
    tile response = new_rows(job, 1, length);
    double *taps = response.values;
    for (int t = -f->reach; t <= f->reach; t++)
        taps[(t + length) % length] =
            (t ? sin(M_PI * edge * t) / (M_PI * edge * t) : 1) * (0.54 + 0.46 * cos(M_PI * t / f->reach));
    const workspace *space = f->workspaces;
    f->wide->fourier(&f->tables, response, 1, space->re, space->im, space->scratch);
    const double *low_pass = space->re.values;
    f->gains = NEW(job, double, padded(length / 2 + 1));
    for (int k = 0; k <= length / 2; k++)
        f->gains[k] = 1 - low_pass[k] / low_pass[0];
}

static void filter_group(void *context, int64_t index, int thread) {
    const cubica_highpass *f = context;
    const workspace *space = &f->workspaces[thread];
    tile group = tile_from(f->current->samples, index * GROUP), gains = {f->gains, 0};
    int rows = (int)MIN(GROUP, f->raw.channels - index * GROUP), length = f->tables.length;
    /* Otherwise a flat channel would come out as rounding noise, which a fit would take for a source. */
    for (int row = 0; row < rows; row++) {
        double *values = row_of(group, row), offset = values[f->reach];
        for (int t = 0; t < length; t++)
            values[t] -= offset;
    }
    f->wide->fourier(&f->tables, group, rows, space->re, space->im, space->scratch);
    f->wide->multiply(space->re, gains, space->re, rows, length / 2 + 1);
    f->wide->multiply(space->im, gains, space->im, rows, length / 2 + 1);
    f->wide->inverse_fourier(&f->tables, space->re, space->im, rows, group, space->scratch);
}

/* Fills the frame outside entries `from` to `to` - 1 with their mirror image, as often as it takes. */
static void mirror(double *values, int length, int from, int to) {
    int period = MAX(2 * (to - from - 1), 1);
    for (int t = from - 1; t >= 0; t--)
        values[t] = values[2 * from - t < to ? 2 * from - t : t + period];
    for (int t = to; t < length; t++)
        values[t] = values[2 * (to - 1) - t >= from ? 2 * (to - 1) - t : t - period];
}

static void filter_block(job *job, cubica_highpass *f, cubica_span run, int64_t sample) {
    int64_t start = sample - (sample - run.start) % f->hop, origin = start - f->reach;
    int length = f->tables.length;
    int from = (int)MAX(run.start - origin, 0), to = (int)MIN(run.stop - origin, length);
    f->current->held = (cubica_span){};
    row_source source = channels_of(&f->raw);
    cubica_read_rows(job, &source, origin + from, to - from, rows_after(f->current->samples, from));
    for (int row = 0; row < f->raw.channels; row++)
        mirror(row_of(f->current->samples, row), length, from, to);
    cubica_parallel(job, ceil_div(f->raw.channels, GROUP), 100.0 * f->raw.channels * length, filter_group, f);
    f->current->held = (cubica_span){start, MIN(start + f->hop, run.stop)};
}

/* The first run that ends after this sample, or an empty one at the end of the recording. */
static cubica_span run_from(const cubica_highpass *f, int64_t sample) {
    int64_t low = 0, high = f->runs.count;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (f->runs.spans[middle].stop > sample)
            high = middle;
        else
            low = middle + 1;
    }
    return low < f->runs.count ? f->runs.spans[low] : (cubica_span){INT64_MAX, INT64_MAX};
}

static bool holds(const frame *frame, int64_t sample) {
    return sample >= frame->held.start && sample < frame->held.stop;
}

/* The frame that holds the sample, or else the one that its reader has just finished, or else the stalest. */
static frame *frame_for(const cubica_highpass *f, int64_t sample) {
    frame *stalest = f->frames, *finished = nullptr;
    for (frame *at = f->frames; at < f->frames + f->frame_count; at++) {
        if (holds(at, sample))
            return at;
        finished = holds(at, sample - 1) ? at : finished;
        stalest = at->last_use < stalest->last_use ? at : stalest;
    }
    return finished ? finished : stalest;
}

static void write_filtered(job *job, cubica_highpass *f, int64_t first, int64_t stop, double *out) {
    int channels = f->raw.channels;
    for (int64_t count = 0; first < stop; first += count, out += count * channels) {
        cubica_span run = run_from(f, first);
        if (first < run.start) {
            count = MIN(run.start, stop) - first;
            memset(out, 0, count * channels * sizeof(double));
            continue;
        }
        f->current = frame_for(f, first);
        f->current->last_use = ++f->uses;
        if (!holds(f->current, first))
            filter_block(job, f, run, first);
        count = MIN(f->current->held.stop, stop) - first;
        cubica_buffer buffer = cubica_interleaved_buffer(out, CUBICA_F64, channels);
        f->wide->store(rows_after(f->current->samples, f->reach + first - f->current->held.start), channels,
                       (int)count, &buffer);
    }
}

static cubica_status read_filtered(void *context, int64_t first, int64_t count, void *out,
                                   cubica_error *error) {
    cubica_highpass *f = context;
    first -= f->filtered.origin;
    RETURN_JOB(&f->options, error, write_filtered, f, first, first + count, out);
}

static void check_edge(job *job, const cubica_signals *x, double hertz) {
    if (!(x->sample_rate > 0 && isfinite(x->sample_rate)))
        cubica_fail(job, CUBICA_BAD_INPUT, "a high-pass needs the sample rate");
    double lowest = x->sample_rate * PERIODS / 2 / LONGEST_REACH;
    if (!(hertz >= lowest && hertz < x->sample_rate / 2))
        cubica_fail(job, CUBICA_BAD_OPTION,
                    "at %g Hz, a high-pass can start from %.3g to %g Hz, not at %g Hz", x->sample_rate,
                    lowest, x->sample_rate / 2, hertz);
}

static void make_frames(job *job, cubica_highpass *f) {
    const int64_t bytes = (int64_t)f->raw.channels * f->tables.length * (int64_t)sizeof(double);
    const int64_t wanted = MIN(job->threads, f->raw.samples / f->hop / 8);
    f->frame_count = wanted > 1 ? (int)MAX(1, MIN(wanted, cubica_memory_budget(job) / 4 / bytes)) : 1;
    f->frames = NEW(job, frame, f->frame_count);
    for (int i = 0; i < f->frame_count; i++)
        f->frames[i].samples = new_rows(job, f->raw.channels, f->tables.length);
}

cubica_highpass *cubica_new_highpass(job *job, const cubica_signals *x, double hertz, run_list runs) {
    check_edge(job, x, hertz);
    int64_t longest = 0;
    for (int64_t i = 0; i < runs.count; i++)
        longest = MAX(longest, runs.spans[i].stop - runs.spans[i].start);
    int reach = (int)ceil(x->sample_rate / hertz * PERIODS) / 2, length = TILE;
    while (length < 2 * (int64_t)reach + MIN(longest, 4 * (int64_t)reach))
        length *= 2;

    cubica_highpass *f = NEW(job, cubica_highpass, 1);
    *f = (cubica_highpass){.options.threads = job->threads,
                           .raw = *x,
                           cubica_streamed(read_filtered, f, CUBICA_F64, x->samples, x->channels),
                           runs,
                           cubica_kernels(DOUBLE),
                           cubica_fourier_tables(job, length),
                           reach,
                           length - 2 * reach};
    f->filtered.origin = x->origin;
    f->filtered.sample_rate = x->sample_rate;
    f->filtered.names = x->names;
    f->filtered.count_from = x->count_from;
    int threads = (int)MIN(job->threads, ceil_div(x->channels, GROUP));
    f->workspaces = NEW(job, workspace, threads);
    for (int i = 0; i < threads; i++)
        f->workspaces[i] =
            (workspace){new_rows(job, GROUP, length / 2 + 1), new_rows(job, GROUP, length / 2 + 1),
                        cubica_allocate(job, fourier_scratch_bytes(length), 1)};
    make_frames(job, f);
    design(job, f, hertz / x->sample_rate);
    return f;
}

static void open_filter(job *job, const cubica_signals *x, double hertz, cubica_highpass **filter) {
    if (!filter)
        cubica_fail(job, CUBICA_BAD_INPUT, "there is nowhere to put the filter");
    *filter = nullptr;
    cubica_check_view(job, x);
    check_edge(job, x, hertz);
    cubica_begin_stage(job, "filtering");
    *filter = cubica_new_highpass(job, x, hertz, cubica_live_runs(job, x));
    (*filter)->owner = job;
}

/* Unlike other calls, this keeps its job when it succeeds: the job's memory is the filter. */
cubica_status cubica_highpass_open(const cubica_signals *x, double hertz, const cubica_options *options,
                                   cubica_highpass **filter, cubica_error *error) {
    job *const owner = cubica_job_begin(options);
    if (owner)
        if (setjmp(owner->escape) == 0) {
            open_filter(owner, x, hertz, filter);
            return CUBICA_OK;
        }
    return cubica_job_end(owner, error);
}

void cubica_highpass_free(cubica_highpass *filter) {
    if (filter)
        cubica_job_end(filter->owner, nullptr);
}

const cubica_signals *cubica_highpass_signals(const cubica_highpass *filter) {
    return &filter->filtered;
}

const cubica_span *cubica_highpass_runs(const cubica_highpass *filter, int64_t *count) {
    *count = filter->runs.count;
    return filter->runs.spans;
}
