/* A pass on a cluster, as the holder of a block sees it. */
#include "engine/blocks.h"
#include "engine/cluster.h"

#include <inttypes.h>
#include <string.h>

static void check_samples(job *job, const cubica_block *block, const cubica_signals *whole) {
    const int64_t *edges = whole->cluster->edges + block->index;
    cubica_check_view(job, block->samples);
    if (block->samples->samples != edges[1] - edges[0] || block->samples->channels != whole->channels)
        cubica_fail(job, CUBICA_BAD_INPUT,
                    "block %d has %" PRId64 " samples of %d channels, but was said to have %" PRId64 " of %d",
                    block->index, block->samples->samples, block->samples->channels, edges[1] - edges[0],
                    whole->channels);
}

/* The block's holdings, one after another. */
static dataset held_part(job *job, const cubica_block *block, const dataset *whole, holdings held) {
    if (block->index < 0 || block->index >= whole->x->cluster->blocks)
        cubica_fail(job, CUBICA_BAD_INPUT, "the cluster has no block %d", block->index);
    cubica_span *spans = NEW(job, cubica_span, held.count);
    int64_t count = 0;
    for (int64_t i = 0; i < held.count; i++)
        if (held.all[i].block == block->index)
            spans[count++] = held.all[i].positions;
    dataset part = dataset_of(whole, cubica_select_positions(job, &whole->selected, spans, count));
    piece *pieces = cubica_duplicate(job, part.selected.pieces, part.selected.piece_count, sizeof *pieces);
    for (int64_t i = 0; i < part.selected.piece_count; i++)
        pieces[i].start += whole->x->origin - whole->x->cluster->edges[block->index];
    part.selected.pieces = pieces;
    if (block->samples || !block->tiles) {
        check_samples(job, block, whole->x);
        part.x = block->samples;
    }
    if (block->tiles && (double)block->tile_bytes != cubica_packed_bytes(&part, dataset_samples(&part)))
        cubica_fail(job, CUBICA_BAD_INPUT, "the tiles of block %d are not of this dataset's size",
                    block->index);
    return part;
}

static void pack_block(job *job, const cubica_block *block, cubica_message message) {
    if (!block->samples || !block->tiles)
        cubica_fail(job, CUBICA_BAD_INPUT, "packing a block needs its samples and a place for its tiles");
    dataset whole = cubica_read_dataset(job, message);
    dataset part = held_part(job, block, &whole, cubica_find_holdings(job, &whole));
    cubica_pack_tiles(job, &part, block->tiles);
}

cubica_status cubica_pack_block(const cubica_block *block, cubica_message dataset,
                                const cubica_options *options, cubica_error *error) {
    RETURN_JOB(options, error, pack_block, block, dataset);
}

static void run_block(job *job, const cubica_block *block, cubica_message dataset_message,
                      cubica_message pass_message, double *sums, int64_t sum_count) {
    dataset whole = cubica_read_dataset(job, dataset_message);
    pass request = cubica_read_pass(job, pass_message);
    holdings held = cubica_find_holdings(job, &whole);
    dataset part = held_part(job, block, &whole, held);
    part.resident[TIME] = block->tiles;

    division parts = cubica_divide_pass(job, &whole, &request, held);
    matrix rows = {sums, 0, (int)cubica_pass_shape(&whole, &request).sums};
    for (int64_t i = 0; i < parts.count; i++)
        if (parts.blocks[i] == block->index) {
            parts.stretches[i].row = rows.rows;
            parts.stretches[rows.rows++] = parts.stretches[i];
        }
    if ((int64_t)entries(rows) != sum_count)
        cubica_fail(job, CUBICA_BAD_INPUT, "block %d gives %zu sums in this pass, not %" PRId64, block->index,
                    entries(rows), sum_count);
    memset(sums, 0, entries(rows) * sizeof *sums);
    cubica_run_stretches(job, &part, &whole.selected, &request, parts.stretches, rows.rows, rows);
}

cubica_status cubica_run_block(const cubica_block *block, cubica_message dataset, cubica_message pass,
                               double *sums, int64_t sum_count, const cubica_options *options,
                               cubica_error *error) {
    RETURN_JOB(options, error, run_block, block, dataset, pass, sums, sum_count);
}
