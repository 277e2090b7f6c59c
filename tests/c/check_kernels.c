/* Checks every kernel of every table that this processor runs against plain C. With --time, times them. */
#include "kernels/harness.h"

#include <float.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { MOST_REGIONS = 64, MOST_REPORTS = 40 };

typedef struct {
    void *start;
    size_t bytes;
    tile rows; /* if it holds rows, with `gap` reals after each but the last */
    int row_count, length, gap;
} region;

const kernels *table;
static region regions[MOST_REGIONS];
static int region_count, cases, failures;
static char case_name[200];
static bool case_failed, timing;

static void fail(const char *what, double found, double expected) {
    if (!case_failed && failures++ < MOST_REPORTS)
        printf("%s, %zu-bit, %s: %s %.17g, not %.17g\n", table->name, 8 * table->size, case_name, what, found,
               expected);
    case_failed = true;
}

void expect(double found, double expected, double scale) {
    double slack = 8 * scale * (table->size == sizeof(float) ? FLT_EPSILON : DBL_EPSILON);
    if (found != expected && !(fabs(found - expected) <= slack))
        fail("found", found, expected);
}

static void end_case(void) {
    for (region *r = regions; r < regions + region_count; r++) {
        for (int row = 0; row + 1 < r->row_count; row++)
            for (int t = r->length; t < r->length + r->gap; t++)
                if (!isnan(get(r->rows, row, t)))
                    fail("wrote past a row:", get(r->rows, row, t), NAN);
        munmap(r->start, r->bytes);
    }
    region_count = 0;
}

void begin_case(const char *format, ...) {
    end_case();
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(case_name, sizeof case_name, format, arguments);
    va_end(arguments);
    case_failed = false;
    cases++;
}

void *guarded(size_t bytes, bool at_start) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), inner = (bytes + page - 1) / page * page;
    char *start = mmap(nullptr, inner + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region_count == MOST_REGIONS || start == MAP_FAILED ||
        mprotect(start + page, inner, PROT_READ | PROT_WRITE) != 0)
        abort();
    regions[region_count++] = (region){start, inner + 2 * page};
    return start + page + (at_start ? 0 : inner - bytes);
}

double get(tile rows, int row, int t) {
    const void *values = tile_from(rows, row).values;
    return table->size == sizeof(float) ? ((const float *)values)[t] : ((const double *)values)[t];
}

void put(tile rows, int row, int t, double value) {
    void *values = tile_from(rows, row).values;
    if (table->size == sizeof(float))
        ((float *)values)[t] = (float)value;
    else
        ((double *)values)[t] = value;
}

tile blank_rows(int rows, int length) {
    int gap = cases % 2 && !timing ? 3 : 64 / (int)table->size, reals = rows * (length + gap) - gap;
    tile all = {guarded(reals * table->size, false), (ptrdiff_t)((length + gap) * table->size)};
    for (int t = 0; t < reals; t++)
        put(all, 0, t, NAN);
    region *r = &regions[region_count - 1];
    *r = (region){r->start, r->bytes, all, rows, length, gap};
    return all;
}

double uniform(void) {
    static uint64_t seed;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(seed >> 11) * 0x1p-52 - 1;
}

tile random_rows(int rows, int count, double reach) {
    tile all = blank_rows(rows, padded(count));
    for (int r = 0; r < rows; r++)
        for (int t = 0; t < padded(count); t++)
            put(all, r, t, t < count ? reach * uniform() : 0);
    return all;
}

bool another_lap(stopwatch *watch) {
    enum { LAPS = 20 };
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    double now = 1e9 * (double)clock.tv_sec + (double)clock.tv_nsec;
    watch->best = watch->laps == 0 ? INFINITY : fmin(watch->best, now - watch->lap_start);
    watch->lap_start = now;
    if (watch->laps++ < LAPS)
        return true;
    printf("%-8s %zu-bit  %-36s %8.4f ns a value\n", table->name, 8 * table->size, watch->name,
           watch->best / CALLS_A_LAP / watch->values);
    return false;
}

int main(int count, char **arguments) {
    timing = count == 2 && strcmp(arguments[1], "--time") == 0;
    if (count > 1 && !timing) {
        fprintf(stderr, "usage: %s [--time]\n", arguments[0]);
        return 2;
    }
    for (int index = 0; (table = cubica_kernels_at(index / 2, index % 2 ? DOUBLE : SINGLE)); index++) {
        (timing ? time_products : check_products)();
        (timing ? time_scores : check_scores)();
        (timing ? time_samples : check_samples)();
        (timing ? time_transforms : check_transforms)();
        end_case();
        if (!timing)
            printf("%s, %zu-bit: %d cases so far, %d failed\n", table->name, 8 * table->size, cases,
                   failures);
    }
    return failures > 0 || cases == 0;
}
