/* Convolutive separation's inner loops. Contracts are in room.h. */
#include "kernels/room.h"
#include "kernels/vec.h"

/* Runs the statement with `size` as the constant SIZE, so that its loops unroll into registers. */
#define CASE(value, statement)                                                                               \
    case value: {                                                                                            \
        enum { SIZE = (value) };                                                                             \
        statement;                                                                                           \
    } break;
#define WITH_SIZE(size, statement)                                                                           \
    switch (size) {                                                                                          \
        CASE(1, statement)                                                                                   \
        CASE(2, statement)                                                                                   \
        CASE(3, statement)                                                                                   \
        CASE(4, statement)                                                                                   \
        CASE(5, statement)                                                                                   \
        CASE(6, statement)                                                                                   \
        CASE(7, statement)                                                                                   \
        CASE(8, statement)                                                                                   \
    default:                                                                                                 \
        break;                                                                                               \
    }

enum { CACHED_FRAMES = 24 }; /* of one vector of bins, for eight channels and weights, in 36 kB */

typedef struct {
    vec re, im;
} phasor;

INLINE phasor add_product(phasor sum, phasor a, phasor b) {
    return (phasor){sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re};
}

INLINE phasor times(phasor a, phasor b) {
    return (phasor){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

INLINE phasor conjugated(phasor a) {
    return (phasor){a.re, -a.im};
}

INLINE phasor scaled(phasor a, vec factor) {
    return (phasor){a.re * factor, a.im * factor};
}

INLINE vec power(phasor a) {
    return a.re * a.re + a.im * a.im;
}

INLINE phasor entry(tile matrix, int index, int bin) {
    return (phasor){vec_load(row(matrix, 2 * index) + bin), vec_load(row(matrix, 2 * index + 1) + bin)};
}

INLINE void set_entry(tile matrix, int index, int bin, phasor value) {
    vec_store(row(matrix, 2 * index) + bin, value.re);
    vec_store(row(matrix, 2 * index + 1) + bin, value.im);
}

/* One frame of every channel, as a column matrix. */
INLINE tile frame_of(planes x, int frame) {
    return (tile){row(x.first, frame), x.stride};
}

INLINE void mix_sized(tile matrix, int rows, int columns, planes in, planes out, int frames, int bins) {
    for (int frame = 0; frame < frames; frame++)
        for (int bin = 0; bin < padded(bins); bin += LANES) {
            phasor x[MAX_MICROPHONES];
            UNROLL for (int j = 0; j < columns; j++) x[j] = entry(frame_of(in, frame), j, bin);
            for (int i = 0; i < rows; i++) {
                phasor y = {};
                UNROLL for (int j = 0; j < columns; j++) y =
                    add_product(y, entry(matrix, i * columns + j, bin), x[j]);
                set_entry(frame_of(out, frame), i, bin, y);
            }
        }
}

static void mix(tile matrix, int rows, int columns, planes in, planes out, int frames,
                int bins){WITH_SIZE(columns, mix_sized(matrix, rows, SIZE, in, out, frames, bins))}

INLINE void power_sized(tile filter, int channels, planes x, tile weights, tile out, int frames, int bins) {
    for (int frame = 0; frame < frames; frame++)
        for (int bin = 0; bin < padded(bins); bin += LANES) {
            phasor y = {};
            UNROLL for (int j = 0; j < channels; j++) y =
                add_product(y, entry(filter, j, bin), entry(frame_of(x, frame), j, bin));
            vec weight = vec_load(row(weights, frame) + bin);
            vec_store(row(out, frame) + bin, power(y) * weight * weight);
        }
}

static void weighted_power(tile filter, int channels, planes x, tile weights, tile out, int frames,
                           int bins) {
    WITH_SIZE(channels, power_sized(filter, SIZE, x, weights, out, frames, bins))
}

static void reciprocal(tile v, double floor, int frames, int bins) {
    for (int frame = 0; frame < frames; frame++)
        for (int bin = 0; bin < padded(bins); bin += LANES)
            vec_store(row(v, frame) + bin, 1 / (vec_load(row(v, frame) + bin) + (real)floor));
}

/* Adds frames first to stop - 1 to the lower triangles. */
INLINE void add_frames(planes x, int channels, planes weights, int count, int first, int stop, int bin,
                       tile out) {
    for (int i = 0; i < channels; i++)
        for (int j = 0; j <= i; j++) {
            phasor sums[MAX_MICROPHONES];
            UNROLL for (int k = 0; k < count; k++) sums[k] = (phasor){};
            for (int frame = first; frame < stop; frame++) {
                tile column = frame_of(x, frame);
                phasor cross = times(entry(column, i, bin), conjugated(entry(column, j, bin)));
                UNROLL for (int k = 0; k < count; k++) {
                    vec weight = vec_pin(vec_load(row(plane(weights, k), frame) + bin));
                    sums[k].re += weight * cross.re;
                    sums[k].im += weight * cross.im;
                }
            }
            UNROLL for (int k = 0; k < count; k++) {
                int index = (k * channels + i) * channels + j;
                phasor before = entry(out, index, bin);
                set_entry(out, index, bin, (phasor){before.re + sums[k].re, before.im + sums[k].im});
            }
        }
}

static void finish_covariance(tile sums, int channels, int frames, int bin) {
    const vec share = vec_splat(1 / (real)frames);
    vec trace = {};
    for (int i = 0; i < channels; i++)
        trace += entry(sums, i * channels + i, bin).re * share;
    for (int i = 0; i < channels; i++) {
        vec diagonal = entry(sums, i * channels + i, bin).re * share;
        set_entry(sums, i * channels + i, bin,
                  (phasor){diagonal + trace * (real)COVARIANCE_LOADING + (real)COVARIANCE_FLOOR});
        for (int j = 0; j < i; j++) {
            phasor mean = scaled(entry(sums, i * channels + j, bin), share);
            set_entry(sums, i * channels + j, bin, mean);
            set_entry(sums, j * channels + i, bin, conjugated(mean));
        }
    }
}

static void covariances(planes x, int channels, planes weights, int count, int frames, int bins, tile out) {
    const int matrix_rows = 2 * channels * channels;
    for (int r = 0; r < count * matrix_rows; r++)
        memset(row(out, r), 0, padded(bins) * sizeof(real));
    for (int first = 0; first < frames; first += CACHED_FRAMES) {
        int stop = first + CACHED_FRAMES < frames ? first + CACHED_FRAMES : frames;
        for (int bin = 0; bin < padded(bins); bin += LANES)
            WITH_SIZE(count, add_frames(x, channels, weights, SIZE, first, stop, bin, out))
    }
    for (int k = 0; k < count; k++)
        for (int bin = 0; bin < padded(bins); bin += LANES)
            finish_covariance(tile_from(out, k * matrix_rows), channels, frames, bin);
}

/* A covariance as two rows u and v see it: u V u^H, v V v^H and u V v^H. */
typedef struct {
    vec uu, vv;
    phasor uv;
} pair_form;

INLINE pair_form seen_by(const phasor *u, const phasor *v, tile covariance, int channels, int bin) {
    pair_form form = {};
    for (int j = 0; j < channels; j++) {
        phasor left = {}, right = {};
        UNROLL for (int i = 0; i < channels; i++) {
            phasor value = entry(covariance, i * channels + j, bin);
            left = add_product(left, u[i], value);
            right = add_product(right, v[i], value);
        }
        form.uu += times(left, conjugated(u[j])).re;
        form.vv += times(right, conjugated(v[j])).re;
        form.uv = add_product(form.uv, left, conjugated(v[j]));
    }
    return form;
}

/* Differences of nearly equal sums are trusted down to this share of them. */
constexpr real RESOLUTION = (real)(KERNEL_BITS == 32 ? 1e-6 : 1e-14);

/* Makes u and v orthonormal under `form`, and returns `other` as the new rows see it. */
INLINE pair_form orthonormalise(phasor *u, phasor *v, int channels, pair_form form, pair_form other) {
    phasor shift = scaled(form.uv, -1 / form.vv);
    vec rest = vec_max(form.uu - power(form.uv) / form.vv, form.uu * RESOLUTION);
    vec u_gain = 1 / vec_sqrt(rest), v_gain = 1 / vec_sqrt(form.vv);
    UNROLL for (int i = 0; i < channels; i++) {
        u[i] = scaled(add_product(u[i], shift, v[i]), u_gain);
        v[i] = scaled(v[i], v_gain);
    }
    vec uu = other.uu + 2 * times(shift, conjugated(other.uv)).re + power(shift) * other.vv;
    phasor uv = add_product(other.uv, shift, (phasor){other.vv});
    return (pair_form){vec_max(uu, other.uu * RESOLUTION) / rest, other.vv / form.vv,
                       scaled(uv, u_gain * v_gain)};
}

/* Turns u and v to the eigenvectors of `form`, with u the lesser one and of unit length under `form`. */
INLINE void diagonalise(phasor *u, phasor *v, int channels, pair_form form) {
    vec mean = (form.uu + form.vv) / 2;
    /* The nudge leaves the rows in place when the eigenvalues are equal. */
    vec gap = (form.vv - form.uu) / (2 * mean) + RESOLUTION;
    phasor cross = scaled(form.uv, 1 / mean);
    vec radius = vec_sqrt(gap * gap + power(cross)), lead = vec_abs(gap) + radius + RESOLUTION;
    vec gain = 1 / vec_sqrt(lead * lead + power(cross));
    vec large = lead * gain;
    phasor small = scaled(cross, -gain);
    ivec stay = gap >= 0;
    phasor keep = {vec_select(stay, large, small.re), vec_keep(~stay, -small.im)};
    phasor take = {vec_select(stay, small.re, large), vec_keep(stay, small.im)};
    vec u_gain = 1 / vec_sqrt(mean * vec_max(1 - radius, vec_splat(RESOLUTION)));
    UNROLL for (int i = 0; i < channels; i++) {
        phasor turned = add_product(times(keep, u[i]), take, v[i]);
        v[i] = add_product(times(conjugated(keep), v[i]), (phasor){-take.re, take.im}, u[i]);
        u[i] = scaled(turned, u_gain);
    }
}

/* For two channels this is the exact minimum, known as IP2. */
INLINE void sweep_sized(tile covariances, int count, tile unmixing, int channels, int bin) {
    const int matrix_rows = 2 * channels * channels;
    phasor w[MAX_MICROPHONES][MAX_MICROPHONES];
    for (int i = 0; i < channels * channels; i++)
        w[i / channels][i % channels] = entry(unmixing, i, bin);
    for (int i = 0; i < channels; i++)
        for (int j = i + 1; j < channels; j++) {
            tile of_i = tile_from(covariances, (i < count ? i : count - 1) * matrix_rows);
            tile of_j = tile_from(covariances, (j < count ? j : count - 1) * matrix_rows);
            pair_form second = seen_by(w[i], w[j], of_j, channels, bin);
            pair_form first = i < count - 1 ? seen_by(w[i], w[j], of_i, channels, bin) : second;
            first = orthonormalise(w[i], w[j], channels, second, first);
            if (i < count - 1)
                diagonalise(w[i], w[j], channels, first);
        }
    for (int i = 0; i < channels * channels; i++)
        set_entry(unmixing, i, bin, w[i / channels][i % channels]);
}

static void sweep(tile covariances, int count, tile unmixing, int channels, int bins) {
    for (int bin = 0; bin < padded(bins); bin += LANES)
        WITH_SIZE(channels, sweep_sized(covariances, count, unmixing, SIZE, bin))
}

const room_kernels KERNEL(cubica_room_kernels) = {
    .mix = mix,
    .weighted_power = weighted_power,
    .reciprocal = reciprocal,
    .covariances = covariances,
    .sweep = sweep,
};
