/* The stretches of a recording that hold signal. */
#ifndef CUBICA_QUALITY_ARTIFACTS_RUNS_H
#define CUBICA_QUALITY_ARTIFACTS_RUNS_H

#include "quality/rows.h"

typedef struct {
    cubica_span *spans;
    int64_t count, capacity;
} run_list;

/* Ignores an empty span. */
void cubica_add_run(job *job, run_list *runs, cubica_span span);

/* The options' segments less their excluded spans. */
run_list cubica_chosen_runs(job *job, const cubica_signals *x);

/* The chosen runs, less the stretches in which no channel changes, and cut where one jumps. Fails if none is
 * left. */
run_list cubica_live_runs(job *job, const cubica_signals *x);

#endif
