/* The inner loops of convolutive separation. */
#ifndef CUBICA_ROOM_KERNELS_H
#define CUBICA_ROOM_KERNELS_H

#include "kernels/kernels.h"

struct room_kernels {
    int lanes;
};

#endif
