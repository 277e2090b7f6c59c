/* From each bin's unmixing to a model. */
#ifndef CUBICA_ROOM_PROJECT_H
#define CUBICA_ROOM_PROJECT_H

#include "room/room.h"
#include "room/spectra.h"

/* Projection back: scales each output in each bin to what the first live microphone heard of it. Fills the
 * filters and the variance shares, for the strongest `components` sources and in that order. */
room_solution cubica_project_back(job *job, const spectra *all, const microphones *heard, framing framing,
                                  int components);

#endif
