#include "../definitions.h"
#include "harness.h"

static const double *circle(int count, double step) {
    double *points = guarded(2 * sizeof *points * count, false);
    for (int i = 0; i < 2 * count; i += 2) {
        points[i] = cos(step * i / 2);
        points[i + 1] = sin(step * i / 2);
    }
    return points;
}

static fourier_tables tables_for(int length) {
    return (fourier_tables){length, circle(length, -2 * M_PI / length),
                            circle(length / 2 + 1, -M_PI / (2 * length))};
}

static void *dirty_scratch(int length) {
    return memset(guarded(fourier_scratch_bytes(length), false), 0xFF, fourier_scratch_bytes(length));
}

static void check_fourier(int length, int rows) {
    begin_case("fourier and its inverse, %d x %d", rows, length);
    const int bins = length / 2 + 1;
    fourier_tables tables = tables_for(length);
    tile in = random_rows(rows, length, 1), back = blank_rows(rows, length);
    tile re = blank_rows(rows, padded(bins)), im = blank_rows(rows, padded(bins));
    table->fourier(&tables, in, rows, re, im, dirty_scratch(length));
    table->inverse_fourier(&tables, re, im, rows, back, dirty_scratch(length));
    for (int r = 0; r < rows; r++) {
        for (int k = 0; k < padded(bins); k++) {
            double sum[2] = {};
            for (int t = 0; k < bins && t < length; t++) {
                sum[0] += get(in, r, t) * tables.turns[2 * (k * t % length)];
                sum[1] += get(in, r, t) * tables.turns[2 * (k * t % length) + 1];
            }
            expect(get(re, r, k), sum[0], k < bins ? 4 * sqrt(length) : 0);
            expect(get(im, r, k), sum[1], k < bins ? 4 * sqrt(length) : 0);
        }
        for (int t = 0; t < length; t++)
            expect(get(back, r, t), get(in, r, t), 2);
    }
}

static void check_cosine(int rows) {
    begin_case("cosine of %d rows", rows);
    fourier_tables tables = tables_for(TILE);
    tile y = random_rows(rows, TILE, 1);
    double (*expected)[TILE] = guarded(rows * sizeof *expected, false), samples[TILE];
    for (int r = 0; r < rows; r++) {
        for (int t = 0; t < TILE; t++)
            samples[t] = get(y, r, t);
        cosine_transform(samples, expected[r]);
    }
    table->cosine(&tables, y, rows, dirty_scratch(TILE));
    for (int r = 0; r < rows; r++)
        for (int t = 0; t < TILE; t++)
            expect(get(y, r, t), expected[r][t], 4);
}

void check_transforms(void) {
    FOR_EACH(rows, 1, 3, 16, 19) {
        FOR_EACH(length, 32, 64, 128, 256) {
            check_fourier(length, rows);
        }
        check_cosine(rows);
    }
    check_fourier(2048, 2);
}

void time_transforms(void) {
    enum { N = TIMED_ROWS, BINS = TILE / 2 + 1 };
    begin_case("timing");
    fourier_tables tables = tables_for(TILE);
    tile y = random_rows(N, TILE, 1), re = random_rows(N, BINS, 1), im = random_rows(N, BINS, 1);
    void *scratch = dirty_scratch(TILE);
    TIME("fourier", N * TILE, table->fourier(&tables, y, N, re, im, scratch));
    TIME("inverse_fourier", N * TILE, table->inverse_fourier(&tables, re, im, N, y, scratch));
    TIME("cosine", N * TILE, table->cosine(&tables, y, N, scratch));
}
