#include "linalg/fourier.h"

#include <math.h>

static const double *unit_circle(job *job, int count, double step) {
    double (*points)[2] = cubica_allocate(job, count, sizeof *points);
    for (int k = 0; k < count; k++) {
        points[k][0] = cos(step * k);
        points[k][1] = sin(step * k);
    }
    return points[0];
}

fourier_tables cubica_fourier_tables(job *job, int length) {
    return (fourier_tables){length, unit_circle(job, length, -2 * M_PI / length),
                            unit_circle(job, length / 2 + 1, -M_PI / (2 * length))};
}
