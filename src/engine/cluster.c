/* A pass on a cluster, as the process that fits sees it. */
#include "engine/cluster.h"

/* A subsample is fetched only if the whole is at least this many times as large. */
enum { LEAST_THINNING = 8 };

bool cubica_worth_gathering(const dataset *data) {
    return dataset_samples(data) <=
           MIN(GATHER_BYTES / sample_bytes(data->x), data->x->samples / LEAST_THINNING);
}

static void check_callback(job *job, cubica_status status, const cubica_error *error) {
    if (status != CUBICA_OK)
        cubica_fail(job, status, "%s", error->message);
}

dataset cubica_gathered(job *job, const dataset *data, const cubica_span *spans, int64_t count) {
    const cubica_signals *x = data->x;
    const selection wanted = cubica_select_positions(job, &data->selected, spans, count);
    int64_t *samples = cubica_allocate(job, wanted.samples, sizeof *samples);
    for (const piece *piece = wanted.pieces; piece < wanted.pieces + wanted.piece_count; piece++)
        for (int64_t i = 0; i < piece->count; i++)
            samples[piece->position + i] = x->origin + piece->start + i * wanted.step;
    void *values = cubica_allocate(job, wanted.samples, sample_bytes(x));
    cubica_error error = {CUBICA_IO_FAILED, "the cluster's samples could not be fetched"};
    check_callback(job, x->cluster->gather(x->cluster->context, samples, wanted.samples, values, &error),
                   &error);

    cubica_signals *view = NEW(job, cubica_signals, 1);
    piece *all = NEW(job, piece, 1);
    *view = cubica_interleaved(values, x->type, wanted.samples, x->channels);
    all->count = wanted.samples;
    dataset gathered = dataset_of(data, (selection){all, 1, 1, wanted.samples});
    gathered.x = view;
    return gathered;
}

typedef struct {
    job *job;
    const dataset *data;
    const pass *pass;
    division parts;
    matrix sums;
    cubica_share *shares; /* one a block. `sums` moves on as its rows are joined */
} cluster_pass;

static void allocate_replies(const cluster_pass *run) {
    double bytes = 0;
    for (int64_t i = 0; i < run->parts.count; i++)
        if (run->parts.blocks[i] != AT_HOME) {
            run->shares[run->parts.blocks[i]].sum_count += run->sums.columns;
            bytes += 8.0 * run->sums.columns;
        }
    if (bytes > GATHER_BYTES && bytes > (double)cubica_memory_budget(run->job))
        cubica_fail(run->job, CUBICA_NO_MEMORY,
                    "out of memory: the sums of all blocks would take %.0f MB; use fewer and longer blocks",
                    bytes / 1e6);
    for (int block = 0; block < run->data->x->cluster->blocks; block++)
        run->shares[block].sums = NEW(run->job, double, run->shares[block].sum_count);
}

static void ask_blocks(const cluster_pass *run, holdings held) {
    const cubica_cluster *cluster = run->data->x->cluster;
    cubica_share *asked = NEW(run->job, cubica_share, cluster->blocks);
    int count = 0;
    allocate_replies(run);
    for (int block = 0; block < cluster->blocks; block++) {
        const cubica_share *share = &run->shares[block];
        double tile_bytes = run->data->kept_afar ? cubica_packed_bytes(run->data, held.samples[block]) : 0;
        if (share->sum_count > 0)
            asked[count++] = (cubica_share){block, (int64_t)tile_bytes, share->sum_count, share->sums};
    }
    if (count == 0)
        return;
    cubica_pass_request request = {cubica_write_dataset(run->job, run->data),
                                   cubica_write_pass(run->job, run->pass), asked, count};
    cubica_error error = {CUBICA_IO_FAILED, "the cluster could not run a pass"};
    check_callback(run->job, cluster->run(cluster->context, &request, &error), &error);
}

/* Sums the stretches AT_HOME from `first` on, a row each, as far as one fetch reaches. Sets `stop` to there.
 */
static matrix sum_at_home(const cluster_pass *run, int64_t first, int64_t *stop) {
    job *job = run->job;
    const int overlap = cubica_pass_shape(run->data, run->pass).overlap;
    stretch *own = cubica_allocate(job, run->parts.count - first, sizeof *own);
    cubica_span *spans = cubica_allocate(job, run->parts.count - first, sizeof *spans);
    int count = 0;
    int64_t samples = 0, bytes = 0;
    for (*stop = first; *stop < run->parts.count && bytes < GATHER_BYTES; ++*stop) {
        if (run->parts.blocks[*stop] != AT_HOME)
            continue;
        stretch next = run->parts.stretches[*stop];
        spans[count] =
            (cubica_span){next.positions.start, MIN(next.positions.stop + overlap, next.group_stop)};
        own[count] = (stretch){count, next.positions, next.group_stop, samples};
        samples += spans[count].stop - spans[count].start;
        count++;
        bytes = samples * sample_bytes(run->data->x) + (int64_t)sizeof(double) * count * run->sums.columns;
    }
    matrix sums = cubica_zeros(job, count, run->sums.columns);
    if (count > 0) {
        dataset gathered = cubica_gathered(job, run->data, spans, count);
        if (run->data->kept_afar) /* to round as the workers do */
            cubica_keep_resident(job, &gathered, TIME);
        cubica_run_stretches(job, &gathered, &run->data->selected, run->pass, own, count, sums);
    }
    return sums;
}

static void join_in_order(const cluster_pass *run) {
    for (int64_t i = 0, stop = 0; i < run->parts.count;) {
        job_mark mark = cubica_mark(run->job);
        double *at_home = sum_at_home(run, i, &stop).values;
        for (; i < stop; i++) {
            double **next =
                run->parts.blocks[i] == AT_HOME ? &at_home : &run->shares[run->parts.blocks[i]].sums;
            cubica_join_sums(run->data, run->pass, matrix_rows(run->sums, run->parts.stretches[i].row, 1),
                             *next);
            *next += run->sums.columns;
        }
        cubica_release(run->job, mark);
    }
}

void cubica_run_on_cluster(job *job, const dataset *data, const pass *pass, matrix sums) {
    bool stays_home = cubica_worth_gathering(data) || cubica_pass_shape(data, pass).serial;
    holdings held = cubica_find_holdings(job, data);
    if (stays_home)
        held.count = 0;
    cluster_pass run = {job,  data,
                        pass, cubica_divide_pass(job, data, pass, held),
                        sums, NEW(job, cubica_share, data->x->cluster->blocks)};
    ask_blocks(&run, held);
    join_in_order(&run);
}

int64_t cubica_available_memory(void) {
    return cubica_memory_budget(&(job){&(cubica_options){}});
}
