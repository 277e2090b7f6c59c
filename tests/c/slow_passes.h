/* Each pass's definition, on samples that are all in one matrix. */
#ifndef SLOW_PASSES_H
#define SLOW_PASSES_H

#include "engine/passes.h"

/* One group's samples, a source in each row. */
typedef struct {
    matrix y;
    const int *runs; /* for each sample; lags stay within one */
    int64_t position;
} stretch;

/* `sums` starts as zeros. An entry that the pass leaves undefined becomes NaN. */
void slow_pass(const pass *pass, stretch samples, double *sums);

#endif
