/* Passes over a view whose samples are on a cluster. Private to the engine. */
#ifndef CUBICA_ENGINE_CLUSTER_H
#define CUBICA_ENGINE_CLUSTER_H

#include "cubica/cluster.h"
#include "engine/run.h"

/* cluster.c: the process that fits. */

/* Whether the samples are so few that fetching them beats a round trip for each pass. */
bool cubica_worth_gathering(const dataset *data);

/* The dataset's samples at these spans of positions, one after another, fetched into the job's memory. */
dataset cubica_gathered(job *job, const dataset *data, const cubica_span *spans, int64_t count);

void cubica_run_on_cluster(job *job, const dataset *data, const pass *pass, matrix sums);

/* shares.c: who sums what. Both ends work this out, from the same facts. */

/* In place of a block: the process that fits. */
enum { AT_HOME = -1, GATHER_BYTES = 32 << 20 };

/* Whole tiles in a row whose samples all lie in one block. */
typedef struct {
    int block;
    cubica_span positions;
    int64_t held_at; /* how many positions the block's earlier holdings have */
} holding;

typedef struct {
    const holding *all; /* in order of position */
    int64_t count;
    const int64_t *samples; /* that each block holds */
} holdings;

holdings cubica_find_holdings(job *job, const dataset *data);

/* Every group's positions, in order. A stretch's row is its group, and one AT_HOME has no `held_at` yet. */
typedef struct {
    stretch *stretches;
    int *blocks;
    int64_t count;
} division;

division cubica_divide_pass(job *job, const dataset *data, const pass *pass, holdings held);

/* messages.c */

cubica_message cubica_write_dataset(job *job, const dataset *data);
cubica_message cubica_write_pass(job *job, const pass *request);

/* The dataset's view tells the shape and the cluster's edges, but has no samples. */
dataset cubica_read_dataset(job *job, cubica_message message);
pass cubica_read_pass(job *job, cubica_message message);

#endif
