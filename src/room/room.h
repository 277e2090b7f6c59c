/* Convolutive separation, as the fit driver and the transforms see it. */
#ifndef CUBICA_ROOM_ROOM_H
#define CUBICA_ROOM_ROOM_H

#include "base/job.h"

/* A view of a convolutive model's arrays, laid out as in docs/model.md, with frame_length / 2 + 1 bins. */
typedef struct {
    int channels, components;
    int frame_length, hop;
    const double *mean;
    const double *filters;
    const double *responses;
} room_filters;

/* Its arrays are allocated from the job. */
typedef struct {
    room_filters filters;
    const double *variance_shares;
    int iterations;
    bool converged;
    const char *warning; /* on dead or identical microphones; or null */
} room_solution;

/* These read job->options. The driver has checked the view and the options' ranges, and nothing else. */
room_solution cubica_fit_auxiva(job *job, const cubica_signals *x);
room_solution cubica_fit_ilrma(job *job, const cubica_signals *x);

/* The caller has checked the views' channel counts and the buffer. Each source is as the first microphone
 * heard it. `removed` has a flag for each component. */
void cubica_room_transform(job *job, const room_filters *model, const cubica_signals *x,
                           const cubica_buffer *out);
void cubica_room_inverse_transform(job *job, const room_filters *model, const cubica_signals *sources,
                                   const cubica_buffer *out);
void cubica_room_remove(job *job, const room_filters *model, const cubica_signals *x, const bool *removed,
                        const cubica_buffer *out);

/* Whether finite samples are clearly a convolutive mixture. Reads a bounded part of them, quickly. */
bool cubica_looks_convolutive(job *job, const cubica_signals *x);

#endif
