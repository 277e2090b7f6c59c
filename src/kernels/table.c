/* One table of kernels. Compiled once for each instruction set and precision. */
#include "kernels/products.h"
#include "kernels/room.h"
#include "kernels/samples.h"
#include "kernels/scores.h"
#include "kernels/transforms.h"

#define QUOTE_(name) #name
#define QUOTE(name) QUOTE_(name)

extern const room_kernels KERNEL(cubica_room_kernels);

const kernels KERNEL(cubica_kernels) = {
    .name = QUOTE(KERNEL_ISA),
    .size = sizeof(real),
    .product = product,
    .gram = gram,
    .gram_lower = gram_lower,
    .multiply = multiply,
    .row_sums = row_sums,
    .square_sums = square_sums,
    .rotate = rotate,
    .pair_moments = pair_moments,
    .score = score,
    .histogram = histogram,
    .load = load,
    .store = store,
    .from_double = from_double,
    .extremes = find_extremes,
    .fourier = fourier,
    .inverse_fourier = inverse_fourier,
    .cosine = cosine,
    .room = &KERNEL(cubica_room_kernels),
};
