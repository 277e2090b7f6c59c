#include "linalg/order.h"

#include <stdlib.h>

static int by_value(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

void cubica_sort_values(double *values, int count) {
    qsort(values, count, sizeof *values, by_value);
}

double cubica_nth_least(double *values, int count, int rank) {
    for (int low = 0, high = count - 1; low < high;) {
        double pivot = values[rank];
        int i = low, j = high;
        while (i <= j) {
            while (i < high && values[i] < pivot)
                i++;
            while (j > low && values[j] > pivot)
                j--;
            if (i <= j) {
                double held = values[i];
                values[i++] = values[j];
                values[j--] = held;
            }
        }
        low = j < rank ? i : low;
        high = rank < i ? j : high;
    }
    return values[rank];
}
