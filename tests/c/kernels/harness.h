/* What the checks of the kernels share. They need only libc, so that they can be cross-compiled. */
#ifndef KERNELS_HARNESS_H
#define KERNELS_HARNESS_H

#include "kernels/kernels.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define FOR_EACH(item, ...)                                                                                  \
    for (int item##_all[] = {__VA_ARGS__}, item##_at = 0, item = 0;                                          \
         item##_at < LENGTH(item##_all) && (item = item##_all[item##_at], true); item##_at++)
#define FOR_EACH_COUNT(count) FOR_EACH(count, 1, 3, 15, 16, 17, 33, 64, 100, 240, TILE - 1, TILE)

extern const kernels *table; /* the one under test */

/* Frees the last case's memory, having checked that nothing was written between its rows. */
[[gnu::format(printf, 1, 2)]]
void begin_case(const char *format, ...);

/* To within a few roundings, in the table's precision, of a number as large as `scale`. */
void expect(double found, double expected, double scale);

/* Zeroed memory that ends, or starts, at a page that cannot be touched. */
void *guarded(size_t bytes, bool at_start);

/* Rows of `length` NaNs with more between them, unaligned in every other case. */
tile blank_rows(int rows, int length);
/* Rows of `count` values within `reach` of zero, and zeros in the padding. */
tile random_rows(int rows, int count, double reach);
double uniform(void); /* -1 to 1 */

double get(tile rows, int row, int t);
void put(tile rows, int row, int t, double value);

/* Prints the shortest time that the call takes for each of `values`. */
#define TIME(name, values, call)                                                                             \
    for (stopwatch watch = {name, values}; another_lap(&watch);)                                             \
        for (int repeat = 0; repeat < CALLS_A_LAP; repeat++)                                                 \
    call

enum { CALLS_A_LAP = 20, TIMED_ROWS = 32 };

typedef struct {
    const char *name;
    double values, lap_start, best;
    int laps;
} stopwatch;

bool another_lap(stopwatch *watch);

void check_products(void);
void check_scores(void);
void check_samples(void);
void check_transforms(void);
void time_products(void);
void time_scores(void);
void time_samples(void);
void time_transforms(void);

#endif
