/* Products of matrices and rows. Contracts are in kernels.h. */
#include "kernels/vec.h"

/* Each block keeps three quarters of the registers as accumulators. */
enum {
    PRODUCT_ROWS = 6,
    PRODUCT_VECTORS = REGISTERS / 8,
    GRAM_ROWS = REGISTERS == 32 ? 6 : 3,
    GRAM_COLUMNS = 4
};

INLINE void product_block(const real *matrix, int rows, int columns, tile in, tile out, int t, int vectors) {
    vec sums[PRODUCT_ROWS][PRODUCT_VECTORS] = {0};
    for (int column = 0; column < columns; column++) {
        vec x[PRODUCT_VECTORS];
        UNROLL for (int v = 0; v < vectors; v++) x[v] = vec_pin(vec_load(row(in, column) + t + v * LANES));
        UNROLL for (int r = 0; r < rows; r++) {
            vec weight = vec_splat(matrix[r * columns + column]);
            UNROLL for (int v = 0; v < vectors; v++) sums[r][v] += weight * x[v];
        }
    }
    UNROLL for (int r = 0; r < rows; r++) {
        UNROLL for (int v = 0; v < vectors; v++) vec_store(row(out, r) + t + v * LANES, sums[r][v]);
    }
}

INLINE void product_strip(const real *matrix, int rows, int columns, tile in, tile out, int t, int vectors) {
    int r = 0;
#define BLOCKS_OF(height)                                                                                    \
    for (; rows - r >= (height); r += (height))                                                              \
    product_block(matrix + r * columns, height, columns, in, tile_from(out, r), t, vectors)
    BLOCKS_OF(PRODUCT_ROWS);
    BLOCKS_OF(4);
    BLOCKS_OF(2);
    BLOCKS_OF(1);
#undef BLOCKS_OF
}

static void product(const void *matrix, int rows, int columns, tile in, tile out, int count) {
    int t = 0;
    for (; t + PRODUCT_VECTORS * LANES <= padded(count); t += PRODUCT_VECTORS * LANES)
        product_strip(matrix, rows, columns, in, out, t, PRODUCT_VECTORS);
    for (; t < padded(count); t += LANES)
        product_strip(matrix, rows, columns, in, out, t, 1);
}

INLINE void gram_block(tile a, int rows, tile b, int columns, int count, double *sums, ptrdiff_t stride) {
    vec dots[GRAM_ROWS][GRAM_COLUMNS] = {0};
    for (int t = 0; t < count; t += LANES) {
        vec left[GRAM_ROWS];
        UNROLL for (int i = 0; i < rows; i++) left[i] = vec_pin(vec_load(row(a, i) + t));
        UNROLL for (int j = 0; j < columns; j++) {
            vec right = vec_pin(vec_load(row(b, j) + t));
            UNROLL for (int i = 0; i < rows; i++) dots[i][j] += left[i] * right;
        }
    }
    UNROLL for (int i = 0; i < rows; i++) vec_add_four_sums(dots[i], columns, sums + i * stride);
}

/* A few rows of `a` stay in the first-level cache while all of `b` goes by. */
INLINE void gram_strip(tile a, int rows, tile b, int b_rows, int count, double *sums, ptrdiff_t stride) {
    int j = 0;
#define BLOCKS_OF(width)                                                                                     \
    for (; b_rows - j >= (width); j += (width))                                                              \
    gram_block(a, rows, tile_from(b, j), width, count, sums + j, stride)
    BLOCKS_OF(GRAM_COLUMNS);
    BLOCKS_OF(2);
    BLOCKS_OF(1);
#undef BLOCKS_OF
}

static void gram(tile a, int a_rows, tile b, int b_rows, int count, double *sums, ptrdiff_t stride) {
    int i = 0;
#define STRIPS_OF(height)                                                                                    \
    for (; a_rows - i >= (height); i += (height))                                                            \
    gram_strip(tile_from(a, i), height, b, b_rows, count, sums + i * stride, stride)
    STRIPS_OF(GRAM_ROWS);
    if (GRAM_ROWS > 4)
        STRIPS_OF(4);
    STRIPS_OF(2);
    STRIPS_OF(1);
#undef STRIPS_OF
}

static void gram_lower(tile a, int rows, int count, double *sums) {
    for (int i = 0; i < rows; i += GRAM_ROWS) {
        int height = rows - i < GRAM_ROWS ? rows - i : GRAM_ROWS;
        gram(tile_from(a, i), height, a, i + height, count, sums + (ptrdiff_t)i * rows, rows);
    }
}

static void multiply(tile a, tile b, tile out, int rows, int count) {
    for (int r = 0; r < rows; r++)
        for (int t = 0; t < padded(count); t += LANES)
            vec_store(row(out, r) + t, vec_load(row(a, r) + t) * vec_load(row(b, r) + t));
}

static void row_sums(tile a, int rows, int count, double *sums) {
    for (int r = 0; r < rows; r++) {
        vec sum = {0};
        for (int t = 0; t < count; t += LANES)
            sum += vec_load(row(a, r) + t);
        sums[r] += vec_sum(sum);
    }
}

static void square_sums(tile a, int rows, int count, void *sums) {
    for (int t = 0; t < padded(count); t += LANES) {
        vec sum = {0};
        for (int r = 0; r < rows; r++)
            sum += vec_load(row(a, r) + t) * vec_load(row(a, r) + t);
        vec_store((real *)sums + t, sum);
    }
}

static void rotate(void *u_row, void *v_row, double cosine, double sine, int count) {
    real *first = u_row, *second = v_row, c = (real)cosine, s = (real)sine;
    for (int t = 0; t < padded(count); t += LANES) {
        vec u = vec_load(first + t), v = vec_load(second + t);
        vec_store(first + t, c * u + s * v);
        vec_store(second + t, c * v - s * u);
    }
}

static void pair_moments(const void *u_row, const void *v_row, int count, double sums[9]) {
    vec third[4] = {0}, fourth[5] = {0};
    for (int t = 0; t < count; t += LANES) {
        vec u = vec_load((const real *)u_row + t), v = vec_load((const real *)v_row + t);
        vec uu = u * u, uv = u * v, vv = v * v;
        third[0] += uu * u;
        third[1] += uu * v;
        third[2] += vv * u;
        third[3] += vv * v;
        fourth[0] += uu * uu;
        fourth[1] += uu * uv;
        fourth[2] += uu * vv;
        fourth[3] += vv * uv;
        fourth[4] += vv * vv;
    }
    vec_add_four_sums(third, 4, sums);
    vec_add_four_sums(fourth, 4, sums + 4);
    sums[8] += vec_sum(fourth[4]);
}
