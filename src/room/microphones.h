/* Which samples, and which microphones, a convolutive fit can use. */
#ifndef CUBICA_ROOM_MICROPHONES_H
#define CUBICA_ROOM_MICROPHONES_H

#include "base/job.h"
#include "kernels/room.h"

typedef struct {
    cubica_span *spans; /* in order, and none empty */
    int64_t count;
} span_list;

/* The options' segments, less what they exclude, and never decimated. */
span_list cubica_room_spans(job *job, const cubica_signals *x);

/* A microphone is live unless it is flat, or a combination of those before it. */
typedef struct {
    int channels, live;
    int channel_of[MAX_MICROPHONES]; /* of each live microphone; the first is where sources are heard */
    double *mean;
    double deviation[MAX_MICROPHONES];                  /* of each live microphone */
    double from_live[MAX_MICROPHONES][MAX_MICROPHONES]; /* each centred channel in terms of the live ones */
    const char *warning;                                /* or null */
} microphones;

/* Fails if the samples are not finite, or all channels are flat. */
microphones cubica_survey_microphones(job *job, const cubica_signals *x, span_list used);

#endif
