/* Divides a pass among a cluster's blocks. Tiles lie where they would in a local fit, so one that crosses an
 * edge belongs to no block, and is left to the process that fits. */
#include "engine/cluster.h"

static int block_of(const cubica_cluster *cluster, int64_t sample) {
    int low = 0, high = cluster->blocks - 1;
    while (low < high) {
        int middle = (low + high + 1) / 2;
        if (cluster->edges[middle] <= sample)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* The positions from `start` on, up to the first whose sample is in another block. */
static holding run_in_one_block(const dataset *data, int64_t start) {
    const selection *selected = &data->selected;
    const cubica_cluster *cluster = data->x->cluster;
    holding run = {block_of(cluster, data->x->origin + cubica_sample_at(selected, start)), {start, start}};
    const int64_t *edges = cluster->edges + run.block;
    while (run.positions.stop < selected->samples) {
        const piece *piece = cubica_piece_at(selected, run.positions.stop);
        int64_t sample = data->x->origin + cubica_sample_at(selected, run.positions.stop);
        if (sample < edges[0] || sample >= edges[1])
            break;
        run.positions.stop = MIN(piece->position + piece->count,
                                 run.positions.stop + ceil_div(edges[1] - sample, selected->step));
    }
    return run;
}

/* Returns how many there are. Given null it only counts. */
static int64_t list_holdings(const dataset *data, holding *all) {
    int64_t count = 0;
    for (int64_t start = 0; start < dataset_samples(data);) {
        holding run = run_in_one_block(data, start);
        start = round_up(run.positions.stop, TILE);
        if (run.positions.stop < dataset_samples(data))
            run.positions.stop -= run.positions.stop % TILE;
        if (run.positions.stop > run.positions.start && all)
            all[count] = run;
        count += run.positions.stop > run.positions.start;
    }
    return count;
}

holdings cubica_find_holdings(job *job, const dataset *data) {
    holding *all = NEW(job, holding, list_holdings(data, nullptr));
    int64_t count = list_holdings(data, all), *samples = NEW(job, int64_t, data->x->cluster->blocks);
    for (int64_t i = 0; i < count; i++) {
        all[i].held_at = samples[all[i].block];
        samples[all[i].block] += all[i].positions.stop - all[i].positions.start;
    }
    return (holdings){all, count, samples};
}

/* The first holding that ends after this position, or null. */
static const holding *holding_from(holdings held, int64_t position) {
    int64_t low = 0, high = held.count;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (held.all[middle].positions.stop <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low < held.count ? &held.all[low] : nullptr;
}

typedef struct {
    holdings held;
    int block_length, overlap;
    int64_t longest_at_home;
    division made; /* without arrays, it only counts */
} divider;

/* Where a block that holds the positions from `start` on must stop; `start` itself if there is none. */
static int64_t reach_of_holder(const divider *divider, int64_t start, int64_t group_stop) {
    const holding *holder = holding_from(divider->held, start);
    if (!holder || holder->positions.start > start)
        return start;
    if (holder->positions.stop >= group_stop)
        return group_stop;
    int64_t room = MAX(holder->positions.stop - divider->overlap - start, 0);
    return start + room - room % divider->block_length;
}

static void divide_group(divider *divider, int group, cubica_span span) {
    division *made = &divider->made;
    for (int64_t start = span.start, stop = 0; start < span.stop; start = stop, made->count++) {
        stop = reach_of_holder(divider, start, span.stop);
        const holding *holder = stop > start ? holding_from(divider->held, start) : nullptr;
        while (!holder && stop < span.stop && stop - start < divider->longest_at_home &&
               reach_of_holder(divider, stop, span.stop) == stop)
            stop = MIN(stop + divider->block_length, span.stop);
        if (!made->stretches)
            continue;
        made->blocks[made->count] = holder ? holder->block : AT_HOME;
        made->stretches[made->count] = (stretch){
            group, {start, stop}, span.stop, holder ? holder->held_at + start - holder->positions.start : 0};
    }
}

static void divide_groups(divider *divider, const dataset *data, const pass *pass) {
    for (int group = 0; group < count_groups(pass); group++)
        divide_group(divider, group, group_span(data, pass, group));
}

division cubica_divide_pass(job *job, const dataset *data, const pass *pass, holdings held) {
    pass_shape shape = cubica_pass_shape(data, pass);
    divider divider = {held, block_length(shape), shape.overlap, GATHER_BYTES / sample_bytes(data->x)};
    divide_groups(&divider, data, pass);
    divider.made = (division){NEW(job, stretch, divider.made.count), NEW(job, int, divider.made.count)};
    divide_groups(&divider, data, pass);
    return divider.made;
}
