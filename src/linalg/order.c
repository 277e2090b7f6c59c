#include "linalg/order.h"

#include "base/random.h"

#include <stdlib.h>

static int by_value(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

void cubica_sort_values(double *values, int count) {
    qsort(values, count, sizeof *values, by_value);
}

/* Moves to the front the values under the pivot, and with `ties` those equal to it. Returns how many. A
 * branch on the comparison would be mispredicted half of the time. */
static inline int partition(double *values, int count, double pivot, bool ties) {
    int front = 0;
    for (int i = 0; i < count; i++) {
        const double value = values[i];
        values[i] = values[front];
        values[front] = value;
        front += ties ? !(value > pivot) : value < pivot;
    }
    return front;
}

double cubica_nth_least(double *values, int count, int rank) {
    for (uint64_t seed = 0; count > 1;) {
        /* A pivot from a fixed place would be slow on a ramp or a wave. */
        const double pivot = values[(next_random(&seed) >> 32) * count >> 32];
        int front = partition(values, count, pivot, false);
        if (front == 0 && rank < (front = partition(values, count, pivot, true)))
            return pivot;
        if (rank < front) {
            count = front;
        } else {
            values += front;
            count -= front;
            rank -= front;
        }
    }
    return count ? values[0] : 0;
}
