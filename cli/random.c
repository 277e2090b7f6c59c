/* Random numbers for test mixtures. Each depends on a seed and an index alone, so a slice of noise is the
 * same whenever it is read. */
#include "cli.h"

#include <math.h>

/* The output function of SplitMix64 (Steele, Lea and Flood 2014). */
static uint64_t scramble(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

/* Box and Muller's transform gives two at once. Single precision is plenty for noise, and twice as fast. */
void cubica_cli_gaussian_pair(uint64_t seed, uint64_t index, float pair[2]) {
    uint64_t bits = scramble(scramble(seed) + (index + 1) * 0x9E3779B97F4A7C15);
    float radius = sqrtf(-2 * logf(((float)(int64_t)(bits >> 28) + 0.5F) * 0x1p-36F));
    float angle = (float)(2 * M_PI) * (float)(bits & 0xFFFFFFF) * 0x1p-28F;
    pair[0] = radius * cosf(angle);
    pair[1] = radius * sinf(angle);
}

double cubica_cli_gaussian(uint64_t seed, uint64_t index) {
    float pair[2];
    cubica_cli_gaussian_pair(seed, index, pair);
    return pair[0];
}

static double dot(const double *a, const double *b, int size) {
    double sum = 0;
    for (int i = 0; i < size; i++)
        sum += a[i] * b[i];
    return sum;
}

static void random_rotation(int size, uint64_t seed, double *rotation) {
    for (double *row = rotation; row < rotation + (ptrdiff_t)size * size; row += size) {
        for (int i = 0; i < size; i++)
            row[i] = cubica_cli_gaussian(seed, row - rotation + i);
        for (const double *earlier = rotation; earlier < row; earlier += size) {
            double overlap = dot(row, earlier, size);
            for (int i = 0; i < size; i++)
                row[i] -= overlap * earlier[i];
        }
        double length = sqrt(dot(row, row, size));
        for (int i = 0; i < size; i++)
            row[i] /= length;
    }
}

/* One rotation and half of another: its singular values lie between 0.5 and 1.5, so no seed loses a source.
 */
cubica_status cubica_cli_random_matrix(cli_run *run, int size, uint64_t seed, cubica_signals *matrix) {
    size_t count = (size_t)size * size;
    double *values;
    CHECK(cubica_cli_take(run, 2 * count, sizeof *values, &values));
    random_rotation(size, scramble(seed + 1), values);
    random_rotation(size, scramble(~seed), values + count);
    for (size_t i = 0; i < count; i++)
        values[i] += values[count + i] / 2;
    *matrix = cubica_interleaved_f64(values, size, size);
    return CUBICA_OK;
}
