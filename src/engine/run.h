/* What a pass on a cluster shares with a local one. Private to the engine. */
#ifndef CUBICA_ENGINE_RUN_H
#define CUBICA_ENGINE_RUN_H

#include "engine/blocks.h"
#include "engine/passes.h"

/* Consecutive positions of one group. They start a whole number of blocks after the group does. */
typedef struct {
    int row; /* of the sums */
    cubica_span positions;
    int64_t group_stop;
    int64_t held_at; /* where they start in the dataset that is at hand, which may be a part of the whole */
} stretch;

static inline cubica_span group_span(const dataset *data, const pass *pass, int group) {
    return pass->groups ? pass->groups[group] : (cubica_span){0, dataset_samples(data)};
}

pass_shape cubica_pass_shape(const dataset *data, const pass *pass);

/* The positions that a pass takes at a time. */
static inline int block_length(pass_shape shape) {
    return shape.overlap ? (int)round_up(MAX(shape.overlap, 2 * TILE), TILE) : TILE;
}

/* Joins the sums of each stretch of `whole` to its row. `held` has their samples, overlap included. */
void cubica_run_stretches(job *job, const dataset *held, const selection *whole, const pass *pass,
                          const stretch *stretches, int64_t count, matrix sums);

void cubica_join_sums(const dataset *data, const pass *pass, matrix earlier, const double *later);

/* The bytes of packed tiles for this many samples of z, and the packing of all of them in time. */
double cubica_packed_bytes(const dataset *data, int64_t samples);
void cubica_pack_tiles(job *job, const dataset *data, void *packed);

#endif
