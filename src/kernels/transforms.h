/* Fourier and cosine transforms, one row in each lane. Contracts are in kernels.h. */
#include "kernels/vec.h"

#include <math.h>

typedef struct {
    vec re, im;
} cvec;

INLINE cvec complex_add(cvec a, cvec b) {
    return (cvec){a.re + b.re, a.im + b.im};
}

INLINE cvec complex_subtract(cvec a, cvec b) {
    return (cvec){a.re - b.re, a.im - b.im};
}

INLINE cvec complex_turn(cvec a, double cosine, double sine) {
    return (cvec){a.re * (real)cosine - a.im * (real)sine, a.re * (real)sine + a.im * (real)cosine};
}

/* out[t * step] = sample t of each row, for t below `count`, a multiple of LANES. */
INLINE void rows_to_lanes(tile in, int rows, int count, vec *out, int step) {
    for (int t = 0; t < count; t += LANES) {
        vec square[LANES];
        UNROLL for (int i = 0; i < LANES; i++) square[i] = i < rows ? vec_load(row(in, i) + t) : (vec){};
        vec_transpose(square);
        UNROLL for (int i = 0; i < LANES; i++) out[(t + i) * step] = square[i];
    }
}

INLINE void lanes_to_rows(const vec *in, int step, int count, tile out, int rows) {
    for (int t = 0; t < count; t += LANES) {
        vec square[LANES];
        UNROLL for (int i = 0; i < LANES; i++) square[i] = in[(t + i) * step];
        vec_transpose(square);
        UNROLL for (int i = 0; i < LANES; i++) {
            if (i < rows)
                vec_store(row(out, i) + t, square[i]);
        }
    }
}

/* Stockham's autosorting FFT of length / 2 points, in radix 4 with a last step of radix 2 if need be.
 * Returns whichever of the two buffers ends up with the result. */
static cvec *complex_fourier(const fourier_tables *tables, cvec *from, cvec *to) {
    const int points = tables->length / 2, quarter = points / 4;
    int span = 1;
    for (; span <= quarter; span *= 4) {
        for (int group = 0; group < quarter; group += span) {
            const double *w1 = tables->turns + 4 * group, *w2 = w1 + 4 * group, *w3 = w2 + 4 * group;
            const real turn[6] = {(real)w1[0], (real)w1[1], (real)w2[0],
                                  (real)w2[1], (real)w3[0], (real)w3[1]};
            for (int i = 0; i < span; i++) {
                const cvec *x = from + group + i;
                cvec *y = to + 4 * group + i;
                cvec even_sum = complex_add(x[0], x[2 * quarter]);
                cvec even_gap = complex_subtract(x[0], x[2 * quarter]);
                cvec odd_sum = complex_add(x[quarter], x[3 * quarter]);
                cvec odd_gap = complex_subtract(x[quarter], x[3 * quarter]);
                odd_gap = (cvec){odd_gap.im, -odd_gap.re};
                y[0] = complex_add(even_sum, odd_sum);
                y[span] = complex_turn(complex_add(even_gap, odd_gap), turn[0], turn[1]);
                y[2 * span] = complex_turn(complex_subtract(even_sum, odd_sum), turn[2], turn[3]);
                y[3 * span] = complex_turn(complex_subtract(even_gap, odd_gap), turn[4], turn[5]);
            }
        }
        cvec *spent = from;
        from = to;
        to = spent;
    }
    for (int i = 0; span < points && i < span; i++) {
        cvec a = from[i], b = from[i + span];
        from[i] = complex_add(a, b);
        from[i + span] = complex_subtract(a, b);
    }
    return from;
}

/* The spectrum of real samples from that of their pairs taken as complex numbers, in place; z[length / 2]
 * must repeat z[0]. Given a conjugated spectrum, the same steps undo this and give the conjugated pairs'. */
static void untangle(const fourier_tables *tables, cvec *z, real gain) {
    const int points = tables->length / 2;
    for (int k = 0; k <= points / 2; k++) {
        cvec a = z[k], b = z[points - k];
        cvec even = {(a.re + b.re) * gain, (a.im - b.im) * gain};
        cvec odd = {(a.im + b.im) * gain, (b.re - a.re) * gain};
        odd = complex_turn(odd, tables->turns[2 * k], tables->turns[2 * k + 1]);
        z[k] = complex_add(even, odd);
        z[points - k] = (cvec){even.re - odd.re, odd.im - even.im};
    }
}

static cvec *real_fourier(const fourier_tables *tables, cvec *samples, cvec *spare) {
    cvec *z = complex_fourier(tables, samples, spare);
    z[tables->length / 2] = z[0];
    untangle(tables, z, (real)0.5);
    return z;
}

static void fourier(const fourier_tables *tables, tile in, int rows, tile re, tile im, void *scratch) {
    const int bins = tables->length / 2 + 1;
    cvec *first = scratch, *second = first + padded(bins);
    for (int r = 0; r < rows; r += LANES) {
        rows_to_lanes(tile_from(in, r), rows - r, tables->length, scratch, 1);
        cvec *z = real_fourier(tables, first, second);
        memset(z + bins, 0, (padded(bins) - bins) * sizeof *z);
        lanes_to_rows((vec *)z, 2, padded(bins), tile_from(re, r), rows - r);
        lanes_to_rows((vec *)z + 1, 2, padded(bins), tile_from(im, r), rows - r);
    }
}

static void conjugate(cvec *z, int count) {
    for (int k = 0; k < count; k++)
        z[k].im = -z[k].im;
}

static void inverse_fourier(const fourier_tables *tables, tile re, tile im, int rows, tile out,
                            void *scratch) {
    const int points = tables->length / 2;
    cvec *first = scratch, *second = first + padded(points + 1);
    for (int r = 0; r < rows; r += LANES) {
        rows_to_lanes(tile_from(re, r), rows - r, padded(points + 1), scratch, 2);
        rows_to_lanes(tile_from(im, r), rows - r, padded(points + 1), (vec *)scratch + 1, 2);
        first[0].im = first[points].im = (vec){};
        conjugate(first, points);
        untangle(tables, first, 1 / (real)tables->length);
        cvec *z = complex_fourier(tables, first, second);
        conjugate(z, points);
        lanes_to_rows((vec *)z, 1, tables->length, tile_from(out, r), rows - r);
    }
}

INLINE int place_of_coefficient(int k) {
    return k / BAND_WIDTH + BANDS * (k % BAND_WIDTH);
}

/* Makhoul (1980): the DCT is the FFT of the even samples followed by the odd ones backwards, shifted. */
static void cosine(const fourier_tables *tables, tile y, int rows, void *scratch) {
    vec *first = scratch, *second = first + 2 * padded(TILE / 2 + 1);
    const double gain = sqrt(2.0 / TILE);
    for (int r = 0; r < rows; r += LANES) {
        rows_to_lanes(tile_from(y, r), rows - r, TILE, second, 1);
        for (int t = 0; t < TILE / 2; t++) {
            first[t] = second[2 * t];
            first[TILE - 1 - t] = second[2 * t + 1];
        }
        const cvec *z = real_fourier(tables, (cvec *)first, (cvec *)second);
        vec *coefficients = z == (cvec *)first ? second : first;
        coefficients[0] = z[0].re * (real)sqrt(1.0 / TILE);
        for (int k = 1; k <= TILE / 2; k++) {
            cvec shifted = complex_turn(z[k], gain * tables->shifts[2 * k], gain * tables->shifts[2 * k + 1]);
            coefficients[place_of_coefficient(TILE - k)] = -shifted.im;
            coefficients[place_of_coefficient(k)] = shifted.re;
        }
        lanes_to_rows(coefficients, 1, TILE, tile_from(y, r), rows - r);
    }
}
