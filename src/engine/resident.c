/* Keeps a dataset's tiles in memory, where the budget allows. */
#include "engine/cluster.h"
#include "engine/tiles.h"

enum { TILES_A_TASK = 4, TASKS_BETWEEN_POLLS = 64 };

/* What a fit holds besides its packed tiles, and all that a second, cosine copy may take. */
constexpr double WORKING_BYTES = 24 << 20;
constexpr double MOST_COSINE_BYTES = 12 << 20;

typedef struct {
    tile_source source;
    tile_workspace *workspaces; /* one a thread */
    tile *made;                 /* one a thread */
    void *packed;               /* where tiles go, unless they go to `rows` */
    tile rows;
    int64_t first_task;
} packing;

static void pack_tiles(void *context, int64_t index, int thread) {
    packing *packing = context;
    const kernels *kernels = packing->source.kernels;
    int rows = packing->source.rows, strip = strip_length(rows);
    int64_t start = (packing->first_task + index) * TILES_A_TASK * TILE;
    int64_t stop = MIN(start + (int64_t)TILES_A_TASK * TILE, dataset_samples(packing->source.data));
    packing->workspaces[thread].horizon = stop;
    for (int64_t position = start; position < stop; position += TILE) {
        int count = (int)MIN(TILE, stop - position),
            length = packing->source.domain == TIME ? padded(count) : TILE;
        tile made = packing->packed ? packing->made[thread] : tile_after(kernels, packing->rows, position);
        cubica_make_tile(&packing->source, &packing->workspaces[thread], position, count, made);
        for (int done = 0; packing->packed && done < length; done += strip)
            cubica_copy_rows(kernels, tile_after(kernels, made, done),
                             packed_strip(kernels, packing->packed, rows, position + done), rows,
                             MIN(strip, length - done), MIN(strip, length - done));
    }
}

static void hire_packers(packing *packing, carving *carving, int threads) {
    for (int thread = 0; thread < threads; thread++) {
        packing->workspaces[thread] = cubica_carve_workspace(&packing->source, carving);
        packing->made[thread] =
            cubica_carve_tile(carving, packing->source.kernels, packing->source.rows, TILE);
    }
}

static void pack(job *job, const dataset *data, domain domain, void *packed, tile rows) {
    job_mark mark = cubica_mark(job);
    packing packing = {.packed = packed, .rows = rows};
    cubica_open_tiles(job, &packing.source, data, domain, (matrix){});
    int64_t tasks = ceil_div(dataset_samples(data), (int64_t)TILES_A_TASK * TILE);
    double task_work = cubica_tile_work(&packing.source) * TILES_A_TASK * TILE;
    int threads = cubica_threads_for(job, tasks, task_work * (double)tasks);
    packing.workspaces = NEW(job, tile_workspace, threads);
    packing.made = NEW(job, tile, threads);
    carving sizing = {};
    hire_packers(&packing, &sizing, threads);
    hire_packers(&packing, &(carving){cubica_scratch(job, sizing.used), 0}, threads);
    for (int64_t count = 0; packing.first_task < tasks; packing.first_task += count) {
        count = MIN(tasks - packing.first_task, (int64_t)TASKS_BETWEEN_POLLS * threads);
        cubica_parallel(job, count, task_work * (double)count, pack_tiles, &packing);
        cubica_check_tiles(job, &packing.source);
        cubica_poll_at(job, packing.first_task + count, tasks);
    }
    cubica_release(job, mark);
}

void cubica_pack_tiles(job *job, const dataset *data, void *packed) {
    pack(job, data, TIME, packed, (tile){});
}

double cubica_packed_bytes(const dataset *data, int64_t samples) {
    return (double)round_up(samples, TILE) * dataset_rows(data) * (data->precision == SINGLE ? 4 : 8);
}

/* Asking the system takes longer than a small fit, so small data are taken to fit. */
static bool fits(job *job, double bytes) {
    if (bytes < WORKING_BYTES && job->options->memory <= 0)
        return true;
    double budget = (double)cubica_memory_budget(job);
    return bytes <= MAX(budget - WORKING_BYTES, budget / 4);
}

void cubica_keep_resident(job *job, dataset *data, domain domain) {
    const cubica_span all = {0, dataset_samples(data)};
    const double bytes = cubica_packed_bytes(data, all.stop);
    if (data->resident[domain] || (domain == COSINE && bytes > MOST_COSINE_BYTES))
        return;
    const bool afar = data->x->cluster && !data->resident[TIME];
    if (afar && (domain != TIME || !cubica_worth_gathering(data))) {
        data->kept_afar = true;
        return;
    }
    if (!fits(job, bytes))
        return;
    void *packed = cubica_allocate(job, (size_t)bytes, 1);
    job_mark mark = cubica_mark(job);
    const dataset here = afar ? cubica_gathered(job, data, &all, 1) : *data;
    pack(job, &here, domain, packed, (tile){});
    cubica_release(job, mark);
    data->resident[domain] = packed;
}

tile cubica_resident_rows(job *job, const dataset *data) {
    const double bytes = cubica_packed_bytes(data, dataset_samples(data));
    if (data->x->cluster)
        cubica_fail(job, CUBICA_BAD_OPTION,
                    "the pairwise schedule cannot run on a cluster; use the default schedule");
    if (!fits(job, bytes))
        cubica_fail(job, CUBICA_NO_MEMORY,
                    "the pairwise schedule cannot stream, and its %.0f MB of samples do not fit in memory; "
                    "use the default schedule",
                    bytes / 1e6);
    tile rows =
        cubica_new_tile(job, cubica_kernels(data->precision), dataset_rows(data), dataset_samples(data));
    pack(job, data, TIME, nullptr, rows);
    return rows;
}
