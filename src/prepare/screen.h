/* Finds samples that no mixture of sources explains: digital silence, wild values and electrode pops. */
#ifndef CUBICA_PREPARE_SCREEN_H
#define CUBICA_PREPARE_SCREEN_H

#include "prepare/whiten.h"

typedef struct {
    prepared rest; /* of the samples that remain */
    cubica_span *spans;
    int64_t count;
} screening;

/* Adds a note on what it leaves out. Never leaves out a whole dimension. */
screening cubica_screen(job *job, const prepared *whole, remarks *remarks);

/* The basis of `part`, applied to all samples of `whole` about their mean. */
prepared cubica_extend_basis(job *job, const prepared *part, const prepared *whole);

#endif
