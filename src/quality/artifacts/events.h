/* Blinks and heartbeats in one time course. */
#ifndef CUBICA_QUALITY_ARTIFACTS_EVENTS_H
#define CUBICA_QUALITY_ARTIFACTS_EVENTS_H

#include "base/job.h"

typedef struct {
    const double *values;
    int count;
    double rate;
} time_course;

typedef struct {
    int count;      /* of peaks that stand well clear of the background, on the side that has more */
    int opposite;   /* as high, on the other side */
    double seconds; /* their median width at half height */
    double share;   /* of the variance that they hold */
} slow_peaks;

slow_peaks cubica_find_slow_peaks(job *job, time_course course);

typedef struct {
    int *at, count; /* no beats unless they are sharp, steady and at a heart's pace */
    double a_minute;
} beats;

beats cubica_find_beats(job *job, time_course course);

/* The share of the course's variance that is the same at every beat. */
double cubica_share_locked_to(job *job, time_course course, beats pulse);

#endif
