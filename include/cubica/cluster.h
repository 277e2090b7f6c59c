/* Fits of samples that lie in blocks in other processes. The library makes and reads the messages; the caller
 * carries them. Both ends must run the same version on the same kind of processor.
 *
 * The fitting process gives a streamed view a `cluster`, and calls cubica_fit. For each pass over the samples
 * it is asked to have cubica_run_block called where the blocks are. Samples travel only for small subsamples,
 * and for the tiles and lags that cross an edge of a block, so the model is that of a local fit to within
 * rounding, wherever the edges lie. */
#ifndef CUBICA_CLUSTER_H
#define CUBICA_CLUSTER_H

#include "options.h"

typedef struct {
    const void *data;
    size_t size;
} cubica_message;

/* One block's part in a pass. */
typedef struct {
    int block;
    int64_t tile_bytes; /* what cubica_pack_block writes; 0 if this dataset will not be asked for again */
    int64_t sum_count;
    double *sums; /* where the result of cubica_run_block belongs */
} cubica_share;

typedef struct {
    cubica_message dataset; /* which samples, and their whitening. Equal messages have equal tiles */
    cubica_message pass;
    const cubica_share *shares;
    int share_count;
} cubica_pass_request;

/* The callbacks are called on the thread that fits. */
struct cubica_cluster {
    const int64_t *edges; /* block i holds samples edges[i] to edges[i + 1] - 1; the first edge is 0 */
    int blocks;
    /* Fills the sums of every share. */
    cubica_status (*run)(void *context, const cubica_pass_request *request, cubica_error *error);
    /* Writes the listed samples as cubica_reader does. A list often recurs, so it pays to keep the last few.
     */
    cubica_status (*gather)(void *context, const int64_t *samples, int64_t count, void *out,
                            cubica_error *error);
    void *context;
};

/* A block where it is held: its samples, its tiles for the dataset in question, or both. */
typedef struct {
    int index;
    const cubica_signals *samples;
    void *tiles; /* best aligned to 64 bytes */
    int64_t tile_bytes;
} cubica_block;

/* Writes the block's tiles: its samples, whitened. Passes over them take about half as long. */
CUBICA_API cubica_status cubica_pack_block(const cubica_block *block, cubica_message dataset,
                                           const cubica_options *options, cubica_error *error);

CUBICA_API cubica_status cubica_run_block(const cubica_block *block, cubica_message dataset,
                                          cubica_message pass, double *sums, int64_t sum_count,
                                          const cubica_options *options, cubica_error *error);

/* The bytes that a fit would allow itself in this process if its options set no `memory`. */
CUBICA_API int64_t cubica_available_memory(void);

#endif
