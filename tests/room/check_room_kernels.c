/* Each convolutive kernel of each table against plain C. Needs only libc and the kernels, so that it can be
 * cross-compiled. */
#include "kernels/room.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BINS = 21, WIDTH = 32, FRAMES = 53, MOST = MAX_MICROPHONES, MATRIX_ROWS = 2 * MOST * MOST };

static const kernels *table;
static int failures;

static double get(tile rows, int row, int bin) {
    const void *values = tile_from(rows, row).values;
    return table->size == sizeof(float) ? ((const float *)values)[bin] : ((const double *)values)[bin];
}

static void put(tile rows, int row, int bin, double value) {
    void *values = tile_from(rows, row).values;
    if (table->size == sizeof(float))
        ((float *)values)[bin] = (float)value;
    else
        ((double *)values)[bin] = value;
}

static double complex entry(tile matrix, int index, int bin) {
    return __builtin_complex(get(matrix, 2 * index, bin), get(matrix, 2 * index + 1, bin));
}

static double complex sample(planes x, int channel, int frame, int bin) {
    return __builtin_complex(get(plane(x, 2 * channel), frame, bin),
                             get(plane(x, 2 * channel + 1), frame, bin));
}

/* Uniform from `least` to 1, in one of a few buffers. */
static tile noise(int buffer, double least) {
    enum { ROWS = MOST * MATRIX_ROWS };
    static double buffers[5][ROWS * WIDTH];
    static uint64_t seed;
    tile out = {buffers[buffer], WIDTH * (ptrdiff_t)table->size};
    for (int i = 0; i < ROWS * WIDTH; i++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        put(out, i / WIDTH, i % WIDTH, least + (1 - least) * ldexp((double)(seed >> 11), -53));
    }
    return out;
}

static planes in_planes(tile rows) {
    return (planes){rows, FRAMES * rows.stride};
}

static void expect(const char *kernel, double complex found, double complex wanted) {
    double tolerance = table->size == sizeof(float) ? 3e-5 : 1e-11;
    if (!(cabs(found - wanted) <= tolerance * (1 + cabs(wanted))) && failures++ < 10)
        printf("%s, %s, %zu bytes: %g%+gi is not %g%+gi\n", kernel, table->name, table->size, creal(found),
               cimag(found), creal(wanted), cimag(wanted));
}

static double complex mixed(tile matrix, int row, int n, planes x, int frame, int bin) {
    double complex sum = 0;
    for (int j = 0; j < n; j++)
        sum += entry(matrix, row * n + j, bin) * sample(x, j, frame, bin);
    return sum;
}

static void check_mix(int n) {
    const int rows = MOST + 1 - n;
    tile matrix = noise(0, -1);
    planes x = in_planes(noise(1, -1)), out = in_planes(noise(2, -1));
    table->room->mix(matrix, rows, n, x, out, FRAMES, BINS);
    for (int i = 0; i < rows; i++)
        for (int t = 0; t < FRAMES * BINS; t++)
            expect("mix", sample(out, i, t / BINS, t % BINS), mixed(matrix, i, n, x, t / BINS, t % BINS));
    table->room->mix(matrix, rows, n, x, x, FRAMES, BINS);
    for (int i = 0; i < rows; i++)
        for (int t = 0; t < FRAMES * BINS; t++)
            expect("mix in place", sample(x, i, t / BINS, t % BINS), sample(out, i, t / BINS, t % BINS));
}

static void check_power_and_reciprocal(int n) {
    tile filter = noise(0, -1), weights = noise(2, 0), out = noise(3, 0);
    planes x = in_planes(noise(1, -1));
    table->room->weighted_power(filter, n, x, weights, out, FRAMES, BINS);
    double powers[FRAMES * BINS];
    for (int t = 0; t < FRAMES * BINS; t++) {
        powers[t] =
            pow(cabs(mixed(filter, 0, n, x, t / BINS, t % BINS)) * get(weights, t / BINS, t % BINS), 2);
        expect("weighted_power", get(out, t / BINS, t % BINS), powers[t]);
    }
    table->room->reciprocal(out, 0.25, FRAMES, BINS);
    for (int t = 0; t < FRAMES * BINS; t++)
        expect("reciprocal", get(out, t / BINS, t % BINS), 1 / (powers[t] + 0.25));
}

static double complex weighted_mean(planes x, int i, int j, tile weights, int bin) {
    double complex sum = 0;
    for (int frame = 0; frame < FRAMES; frame++)
        sum += get(weights, frame, bin) * sample(x, i, frame, bin) * conj(sample(x, j, frame, bin));
    return sum / FRAMES;
}

static tile checked_covariances(int n, int count) {
    planes x = in_planes(noise(0, -1)), weights = in_planes(noise(1, 0));
    tile out = noise(4, -1);
    table->room->covariances(x, n, weights, count, FRAMES, BINS, out);
    for (int k = 0; k < count; k++)
        for (int bin = 0; bin < BINS; bin++) {
            double loading = COVARIANCE_FLOOR;
            for (int i = 0; i < n; i++)
                loading += COVARIANCE_LOADING * creal(weighted_mean(x, i, i, plane(weights, k), bin));
            for (int i = 0; i < n * n; i++)
                expect("covariances", entry(out, k * n * n + i, bin),
                       weighted_mean(x, i / n, i % n, plane(weights, k), bin) + (i / n == i % n) * loading);
        }
    return out;
}

/* w_i V_k w_j^H */
static double complex form(tile w, int i, tile covariances, int k, int j, int n, int bin) {
    double complex sum = 0;
    for (int a = 0; a < n; a++)
        for (int b = 0; b < n; b++)
            sum += entry(w, i * n + a, bin) * entry(covariances, (k * n + a) * n + b, bin) *
                   conj(entry(w, j * n + b, bin));
    return sum;
}

/* Sweeps must end where the cost's gradient is zero, w_i V_i w_j^H = [i = j], and no exchange lowers it. */
static void check_sweep(int n, int count) {
    tile covariances = checked_covariances(n, count), w = noise(0, -1);
    for (int sweeps = 0; sweeps < (n == 2 ? 1 : 3000); sweeps++)
        table->room->sweep(covariances, count, w, n, 1);
    for (int bin = 0; bin < ROW_PADDING; bin++)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) {
                int own = i < count ? i : count - 1, other = j < count ? j : count - 1;
                /* These covariances are nearly equal, which costs their eigenvectors a digit. */
                expect("sweep", form(w, i, covariances, own, j, n, bin) / 10, (i == j) / 10.0);
                double exchanged = creal(form(w, j, covariances, own, j, n, bin)) *
                                   creal(form(w, i, covariances, other, i, n, bin));
                expect("sweep's order", fmin(exchanged, 1), 1);
            }
}

static void check_table(void) {
    for (int n = 1; n <= MOST; n++) {
        check_mix(n);
        check_power_and_reciprocal(n);
        checked_covariances(n, MOST + 1 - n);
    }
    for (int n = 2; n <= MOST; n++)
        check_sweep(n, n == 2 || n == 3 || n == MOST ? n : n - 3);
}

int main(void) {
    for (precision bits = SINGLE; bits <= DOUBLE; bits++)
        for (int index = 0; (table = cubica_kernels_at(index, bits)); index++) {
            check_table();
            printf("%s, %zu bytes: %d failures so far\n", table->name, table->size, failures);
        }
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
