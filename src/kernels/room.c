#include "kernels/room.h"
#include "kernels/vec.h"

const room_kernels KERNEL(cubica_room_kernels) = {.lanes = LANES};
