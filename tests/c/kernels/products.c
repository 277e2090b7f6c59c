#include "harness.h"

/* Sums start from this, to show that kernels add to them. */
constexpr double START = 0.5;

static double *started_sums(int count) {
    double *sums = guarded(count * sizeof *sums, false);
    for (int i = 0; i < count; i++)
        sums[i] = START;
    return sums;
}

static tile random_matrix(int rows, int columns) {
    tile matrix = blank_rows(1, rows * columns);
    for (int i = 0; i < rows * columns; i++)
        put(matrix, 0, i, uniform());
    return matrix;
}

static void check_product(int rows, int columns, int count) {
    begin_case("product %d x %d of %d", rows, columns, count);
    tile matrix = random_matrix(rows, columns), in = random_rows(columns, count, 1);
    tile out = blank_rows(rows, padded(count));
    table->product(matrix.values, rows, columns, in, out, count);
    for (int r = 0; r < rows; r++)
        for (int t = 0; t < padded(count); t++) {
            double sum = 0;
            for (int c = 0; c < columns; c++)
                sum += get(matrix, 0, r * columns + c) * get(in, c, t);
            expect(get(out, r, t), sum, t < count ? columns : 0);
        }
}

static double dot(tile a, int i, tile b, int j, int count) {
    double sum = 0;
    for (int t = 0; t < count; t++)
        sum += get(a, i, t) * get(b, j, t);
    return sum;
}

static void check_gram(int a_rows, int b_rows, int count) {
    begin_case("gram %d x %d of %d", a_rows, b_rows, count);
    tile a = random_rows(a_rows, count, 1), b = random_rows(b_rows, count, 1);
    int stride = b_rows + 1, size = a_rows * stride - 1;
    double *sums = started_sums(size);
    table->gram(a, a_rows, b, b_rows, count, sums, stride);
    for (int i = 0; i < size; i++)
        expect(sums[i], START + (i % stride < b_rows ? dot(a, i / stride, b, i % stride, count) : 0), count);
}

static void check_gram_lower(int rows, int count) {
    begin_case("gram_lower %d of %d", rows, count);
    tile a = random_rows(rows, count, 1);
    double *sums = started_sums(rows * rows);
    table->gram_lower(a, rows, count, sums);
    for (int i = 0; i < rows; i++)
        for (int j = 0; j <= i; j++)
            expect(sums[i * rows + j], START + dot(a, i, a, j, count), count);
}

static void check_multiply(int rows, int count, bool repeated) {
    begin_case("multiply %d of %d", rows, count);
    tile a = random_rows(rows, count, 1), b = random_rows(rows, count, 1);
    tile out = blank_rows(rows, padded(count));
    a.stride = repeated ? 0 : a.stride;
    table->multiply(a, b, out, rows, count);
    for (int r = 0; r < rows; r++)
        for (int t = 0; t < padded(count); t++)
            expect(get(out, r, t), get(a, r, t) * get(b, r, t), t < count);
}

static void check_sums(int rows, int count) {
    begin_case("row_sums and square_sums %d of %d", rows, count);
    tile a = random_rows(rows, count, 1), squares = blank_rows(1, padded(count));
    double *sums = started_sums(rows), expected[TILE] = {};
    table->row_sums(a, rows, count, sums);
    table->square_sums(a, rows, count, squares.values);
    for (int r = 0; r < rows; r++) {
        double sum = START;
        for (int t = 0; t < count; t++) {
            sum += get(a, r, t);
            expected[t] += get(a, r, t) * get(a, r, t);
        }
        expect(sums[r], sum, count);
    }
    for (int t = 0; t < padded(count); t++)
        expect(get(squares, 0, t), expected[t], expected[t]);
}

static void check_pair(int count) {
    begin_case("rotate and pair_moments of %d", count);
    tile pair = random_rows(2, count, 1);
    double *sums = started_sums(9), expected[9] = {}, u[TILE], v[TILE];
    for (int t = 0; t < padded(count); t++) {
        u[t] = get(pair, 0, t);
        v[t] = get(pair, 1, t);
        for (int k = 0; k < 9; k++)
            expected[k] += k < 4 ? pow(u[t], 3 - k) * pow(v[t], k) : pow(u[t], 8 - k) * pow(v[t], k - 4);
    }
    table->pair_moments(pair.values, tile_from(pair, 1).values, count, sums);
    for (int k = 0; k < 9; k++)
        expect(sums[k], START + expected[k], count);
    table->rotate(pair.values, tile_from(pair, 1).values, 0.6, 0.8, count);
    for (int t = 0; t < padded(count); t++) {
        expect(get(pair, 0, t), 0.6 * u[t] + 0.8 * v[t], t < count);
        expect(get(pair, 1, t), 0.6 * v[t] - 0.8 * u[t], t < count);
    }
}

void check_products(void) {
    for (int rows = 1; rows <= 19; rows++) {
        for (int columns = 1; columns <= 13; columns++) {
            check_product(rows, columns, 1 + (rows * 37 + columns * 11) % 150);
            check_gram(rows, columns, 1 + (rows * 11 + columns * 37) % 150);
        }
        check_gram_lower(rows, 5 * rows);
    }
    check_product(35, 300, 70);
    check_product(3, 4, 3 * TILE + 5);
    check_gram(35, 67, 70);
    FOR_EACH_COUNT(count) {
        check_product(13, 9, count);
        check_gram(13, 9, count);
        check_gram_lower(33, count);
        check_pair(count);
        FOR_EACH(rows, 1, 2, 7) {
            check_multiply(rows, count, false);
            check_multiply(rows, count, true);
            check_sums(rows, count);
        }
    }
}

void time_products(void) {
    enum { N = TIMED_ROWS, VALUES = N * TILE };
    begin_case("timing");
    tile matrix = random_matrix(N, N), a = random_rows(N, TILE, 1), out = random_rows(N, TILE, 1);
    double *sums = started_sums(N * N);
    TIME("product", VALUES, table->product(matrix.values, N, N, a, out, TILE));
    TIME("gram", VALUES, table->gram(a, N, out, N, TILE, sums, N));
    TIME("gram_lower", VALUES, table->gram_lower(a, N, TILE, sums));
    TIME("multiply", VALUES, table->multiply(a, a, out, N, TILE));
    TIME("row_sums", VALUES, table->row_sums(a, N, TILE, sums));
    TIME("square_sums", VALUES, table->square_sums(a, N, TILE, out.values));
    TIME("rotate", 2 * TILE, table->rotate(a.values, out.values, 0.6, 0.8, TILE));
    TIME("pair_moments", 2 * TILE, table->pair_moments(a.values, out.values, TILE, sums));
}
