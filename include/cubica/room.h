/* Sound in rooms, where each source reaches each microphone through a filter. To separate it, fit with the
 * method "ilrma" or "auxiva". */
#ifndef CUBICA_PUBLIC_ROOM_H
#define CUBICA_PUBLIC_ROOM_H

#include "options.h"

/* Sets `convolutive` to 1 if the channels clearly hear their sources with different delays or echoes, and
 * else to 0. Reads a bounded part of the samples, within the options' segments. The answer is 0 for fewer
 * than 2 or more than 8 channels, and for a known sample rate too low for sound. */
CUBICA_API cubica_status cubica_is_convolutive(const cubica_signals *x, const cubica_options *options,
                                               int *convolutive, cubica_error *error);

/* Microphone m hears the sum over sources k of source k convolved with channel m of responses[k]. There is
 * one view in `responses` for each channel of `sources`; all have the same channels, and any lengths.
 * Writes as many samples as the sources have: append zeros to them to hear the last echoes. */
CUBICA_API cubica_status cubica_convolve(const cubica_signals *sources, const cubica_signals *responses,
                                         const cubica_buffer *microphones, const cubica_options *options,
                                         cubica_error *error);

#endif
