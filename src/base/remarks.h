/* What a fit has to tell its user. Held by value, so that remarks outlive the job's marks. */
#ifndef CUBICA_BASE_REMARKS_H
#define CUBICA_BASE_REMARKS_H

#include "base/job.h"

enum { MOST_REMARKS = 12, REMARK_LENGTH = 480 };

typedef struct {
    int count;
    const char *kinds[MOST_REMARKS]; /* a warning's kind (docs/model.md), or null for a note */
    char texts[MOST_REMARKS][REMARK_LENGTH];
} remarks;

[[gnu::format(printf, 3, 4)]]
void cubica_remark(remarks *remarks, const char *kind, const char *format, ...);

/* "channel 2", `channels "Cz", "Fz" and "Pz"`, or a few and how many more. `names` may be null. */
const char *cubica_list_members(job *job, const char *noun, const bool *listed, int count,
                                const char *const *names, int count_from);

#endif
