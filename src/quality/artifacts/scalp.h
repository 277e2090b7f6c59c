/* Where electrodes with 10-20 and 10-10 names lie on a spherical head. */
#ifndef CUBICA_QUALITY_ARTIFACTS_SCALP_H
#define CUBICA_QUALITY_ARTIFACTS_SCALP_H

#include "base/job.h"

/* Seen from above, with x to the right and y to the nose. Distance from Cz is the angle from it, and is 1 on
 * the circle through nasion and inion. */
typedef struct {
    double x, y;
    int channel;
} electrode;

typedef struct {
    electrode *electrodes;
    int count;
} scalp;

/* Ignores case, padding, a leading "EEG" and a trailing reference such as "-REF" or "-A1". */
bool cubica_place_electrode(const char *name, electrode *place);

/* A name without the dots and spaces that pad an electrode's. Other names stay as they are; null becomes "".
 */
const char *cubica_unpadded(job *job, const char *name);

/* The channels that have a place. Empty if they are so few that the names must mean something else. */
scalp cubica_find_scalp(job *job, const char *const *names, int channels);

#endif
