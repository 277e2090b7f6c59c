/* The methods for rooms. Their work is in src/room. */
#include "methods/method.h"

const method cubica_convolutive_methods[] = {
    {{"auxiva", "microphones in a room: independent vector analysis", true},
     "frame_seconds",
     .separate_room = cubica_fit_auxiva},
    {{"ilrma", "microphones in a room: low-rank spectral models", true},
     "frame_seconds bases",
     .separate_room = cubica_fit_ilrma},
    {},
};
