/* Products of matrices and rows. Contracts are in kernels.h. */
#include "kernels/vec.h"

/* Each block keeps three quarters of the registers as accumulators. */
enum {
    PRODUCT_ROWS = 6,
    PRODUCT_VECTORS = REGISTERS / 8,
    /* SSE2 has no fused multiply-add, and needs a register for each product. */
    GRAM_ROWS = REGISTERS == 32 ? GRAM_BATCH : GRAM_BATCH / (KERNEL_BYTES == 16 ? 3 : 2),
    GRAM_COLUMNS = 4,
    PANEL_ROWS = 512 / sizeof(real), /* a tile of this many stays in the second-level cache */
    CACHE_LINE = 64
};

/* Also prefetches the line that lies `ahead` bytes on from each row of `in`, into the second-level cache. */
INLINE void product_block(const real *matrix, int rows, int columns, tile in, tile out, int vectors,
                          ptrdiff_t ahead) {
    vec sums[PRODUCT_ROWS][PRODUCT_VECTORS] = {};
    for (int column = 0; column < columns; column++) {
        vec x[PRODUCT_VECTORS];
        __builtin_prefetch((const char *)row(in, column) + ahead, 0, 2);
        UNROLL for (int v = 0; v < vectors; v++) x[v] = vec_pin(vec_load(row(in, column) + v * LANES));
        UNROLL for (int r = 0; r < rows; r++) {
            vec weight = vec_splat(matrix[(ptrdiff_t)r * columns + column]);
            UNROLL for (int v = 0; v < vectors; v++) sums[r][v] += weight * x[v];
        }
    }
    UNROLL for (int r = 0; r < rows; r++) {
        UNROLL for (int v = 0; v < vectors; v++) vec_store(row(out, r) + v * LANES, sums[r][v]);
    }
}

/* The blocks of a strip take turns to prefetch the lines of a later one, `ahead` bytes on. */
INLINE void product_strip(const real *matrix, int rows, int columns, tile in, tile out, int t, int vectors,
                          ptrdiff_t ahead) {
    in.values = row(in, 0) + t;
    out.values = row(out, 0) + t;
    for (int r = 0, size = 0, turn = 0; r < rows; r += size, turn += CACHE_LINE) {
        size = block_size(rows - r, PRODUCT_ROWS);
        WITH_CONSTANT(height, size, PRODUCT_ROWS,
                      product_block(matrix + r * columns, height, columns, in, tile_from(out, r), vectors,
                                    ahead + turn % (vectors * KERNEL_BYTES)))
    }
}

static void product(const void *matrix, int rows, int columns, tile in, tile out, int count) {
    enum { STRIP = PRODUCT_VECTORS * LANES };
    /* Rows without gaps are packed samples, of which the next call will want those that follow. */
    bool packed = in.stride == padded(count) * (ptrdiff_t)sizeof(real);
    ptrdiff_t ahead = packed ? columns * in.stride : STRIP * (ptrdiff_t)sizeof(real);
    int t = 0;
    for (; t + STRIP <= padded(count); t += STRIP)
        product_strip(matrix, rows, columns, in, out, t, PRODUCT_VECTORS, ahead);
    for (; t < padded(count); t += LANES)
        product_strip(matrix, rows, columns, in, out, t, 1, ahead);
}

INLINE void gram_block(tile a, int rows, tile b, int columns, int count, double *sums, ptrdiff_t stride) {
    vec dots[GRAM_ROWS][GRAM_COLUMNS] = {};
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

/* This block needs every register of AVX2. Inlined, it would lose one to its caller's values. */
[[gnu::noinline]] static void full_gram_block(tile a, tile b, int count, double *sums, ptrdiff_t stride) {
    gram_block(a, GRAM_ROWS, b, GRAM_COLUMNS, count, sums, stride);
}

/* A few rows of `a` stay in the first-level cache while those of `b` go by. */
INLINE void gram_strip(tile a, int rows, tile b, int b_rows, int count, double *sums, ptrdiff_t stride) {
    for (int j = 0, size = 0; j < b_rows; j += size) {
        size = block_size(b_rows - j, GRAM_COLUMNS);
        if (REGISTERS == 16 && rows == GRAM_ROWS && size == GRAM_COLUMNS)
            full_gram_block(a, tile_from(b, j), count, sums + j, stride);
        else
            WITH_CONSTANT(width, size, GRAM_COLUMNS,
                          gram_block(a, rows, tile_from(b, j), width, count, sums + j, stride))
    }
}

static void gram(tile a, int a_rows, tile b, int b_rows, int count, double *sums, ptrdiff_t stride) {
    for (int j = 0, panel = 0; j < b_rows; j += panel) {
        panel = b_rows - j < 3 * PANEL_ROWS / 2 ? b_rows - j : PANEL_ROWS;
        for (int i = 0, size = 0; i < a_rows; i += size) {
            size = block_size(a_rows - i, GRAM_ROWS);
            WITH_CONSTANT(height, size, GRAM_ROWS,
                          gram_strip(tile_from(a, i), height, tile_from(b, j), panel, count,
                                     sums + i * stride + j, stride))
        }
    }
}

static void gram_lower(tile a, int rows, int count, double *sums) {
    /* From the last rows up, so that the thin strip is also the short one. */
    for (int stop = rows, height = 0; stop > 0; stop -= height) {
        height = stop < GRAM_ROWS ? stop : GRAM_ROWS;
        gram(tile_from(a, stop - height), height, a, stop, count, sums + (ptrdiff_t)(stop - height) * rows,
             rows);
    }
}

static void multiply(tile a, tile b, tile out, int rows, int count) {
    for (int r = 0; r < rows; r++)
        for (int t = 0; t < padded(count); t += LANES)
            vec_store(row(out, r) + t, vec_load(row(a, r) + t) * vec_load(row(b, r) + t));
}

INLINE void sum_rows(tile a, int rows, int count, double *sums) {
    vec totals[4] = {};
    for (int t = 0; t < count; t += LANES) {
        UNROLL for (int r = 0; r < rows; r++) totals[r] += vec_load(row(a, r) + t);
    }
    vec_add_four_sums(totals, rows, sums);
}

static void row_sums(tile a, int rows, int count, double *sums) {
    for (int r = 0, size = 0; r < rows; r += size) {
        size = block_size(rows - r, 4);
        WITH_CONSTANT(height, size, 4, sum_rows(tile_from(a, r), height, count, sums + r))
    }
}

static void square_sums(tile a, int rows, int count, void *sums) {
    for (int t = 0; t < padded(count); t += LANES) {
        vec sum = {};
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
    vec third[4] = {}, fourth[5] = {};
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
