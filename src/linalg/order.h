/* Values in order of size. */
#ifndef CUBICA_LINALG_ORDER_H
#define CUBICA_LINALG_ORDER_H

/* To rise. */
void cubica_sort_values(double *values, int count);

/* The value that `rank` of them lie below. Moves it to that place, with no greater one before it and no
 * lesser after. Of no values it is 0. */
double cubica_nth_least(double *values, int count, int rank);

static inline double median_of(double *values, int count) {
    return cubica_nth_least(values, count, count / 2);
}

/* Where a value comes when they are sorted to fall; ties keep their order. */
static inline int falling_place(const double *values, int count, int index) {
    int place = 0;
    for (int i = 0; i < count; i++)
        place += values[i] > values[index] || (values[i] == values[index] && i < index);
    return place;
}

#endif
