#include "quality/rows.h"

#include <string.h>

enum { STRETCH_VALUES = 1 << 19, SHORTEST_STRETCH = 8 * TILE, LONGEST_STRETCH = 64 * TILE };

/* A task's plain loop over a sample takes about as long as this many vectorised multiply-adds. */
constexpr double ROW_TASK_WORK = 50;

typedef struct {
    const kernels *wide;
    const row_source *source;
    tile out;
} reading;

static bool read_block(void *context, const sample_block *block) {
    const reading *read = context;
    const row_source *source = read->source;
    matrix weights = source->weights;
    if (weights.values)
        read->wide->product(weights.values, weights.rows, weights.columns, block->samples, block->spare,
                            block->count);
    for (int row = 0; row < row_count(source); row++) {
        const double *in = row_of(weights.values ? block->spare : block->samples, row);
        double *out = row_of(read->out, row) + block->first;
        double offset = source->offsets ? source->offsets[row] : 0;
        for (int t = 0; t < block->count; t++)
            out[t] = in[t] + offset;
    }
    return cubica_finite_rows(read->wide, block->samples, source->x->channels, block->count);
}

void cubica_read_rows(job *job, const row_source *source, int64_t first, int64_t count, tile out) {
    int64_t lead = MIN(MAX(-first, 0), count);
    int64_t inside = MAX(MIN(first + count, source->x->samples) - (first + lead), 0);
    for (int row = 0; row < row_count(source); row++) {
        memset(row_of(out, row), 0, lead * sizeof(double));
        memset(row_of(out, row) + lead + inside, 0, (count - lead - inside) * sizeof(double));
    }
    if (inside == 0)
        return;
    cubica_signals part = cubica_slice(source->x, first + lead, inside);
    reading read = {cubica_kernels(DOUBLE), source, rows_after(out, lead)};
    cubica_for_each_block_quietly(job, &part, source->weights.rows, (double)entries(source->weights),
                                  read_block, &read);
}

int cubica_stretch_length(int rows) {
    return MIN(MAX(STRETCH_VALUES / rows / TILE * TILE, SHORTEST_STRETCH), LONGEST_STRETCH);
}

typedef struct {
    tile rows;
    int64_t first;
    int count;
    row_task task;
    void *context;
} row_walk;

static void visit_row(void *context, int64_t row, [[maybe_unused]] int thread) {
    const row_walk *walk = context;
    walk->task(walk->context, &(row_stretch){row_of(walk->rows, row), walk->first, walk->count, (int)row});
}

void cubica_for_each_row(job *job, const row_source *source, row_task task, void *context) {
    job_mark mark = cubica_mark(job);
    int rows = row_count(source), length = cubica_stretch_length(rows);
    int64_t samples = source->x->samples;
    row_walk walk = {new_rows(job, rows, MIN(length, samples)), .task = task, context};
    for (; walk.first < samples; walk.first += length) {
        walk.count = (int)MIN(length, samples - walk.first);
        cubica_read_rows(job, source, walk.first, walk.count, walk.rows);
        cubica_parallel(job, rows, ROW_TASK_WORK * rows * walk.count, visit_row, &walk);
        cubica_poll_at(job, walk.first + walk.count, samples);
    }
    cubica_release(job, mark);
}

matrix cubica_mean_products(job *job, const row_source *a, const row_source *b) {
    matrix sums = cubica_zeros(job, row_count(a), row_count(b));
    job_mark mark = cubica_mark(job);
    const kernels *wide = cubica_kernels(DOUBLE);
    int64_t samples = a->x->samples, length = MIN(cubica_stretch_length(sums.rows + sums.columns), samples);
    tile left = new_rows(job, sums.rows, length);
    tile right = a == b ? left : new_rows(job, sums.columns, length);
    for (int64_t first = 0; first < samples; first += length) {
        int count = (int)MIN(length, samples - first);
        cubica_read_rows(job, a, first, padded(count), left);
        if (a != b)
            cubica_read_rows(job, b, first, padded(count), right);
        for (int t = 0; t < count; t += TILE)
            wide->gram(rows_after(left, t), sums.rows, rows_after(right, t), sums.columns,
                       MIN(TILE, count - t), sums.values, sums.columns);
        cubica_poll_at(job, first + count, samples);
    }
    cubica_release(job, mark);
    cubica_scale(sums, 1 / (double)samples);
    return sums;
}
