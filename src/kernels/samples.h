/* Samples between the caller's memory and tiles. Contracts are in kernels.h. */
#include "kernels/vec.h"

#include <math.h>
#include <stdlib.h>

#define SAMPLE_TYPES(X)                                                                                      \
    X(CUBICA_F64, double)                                                                                    \
    X(CUBICA_F32, float)                                                                                     \
    X(CUBICA_I8, int8_t)                                                                                     \
    X(CUBICA_I16, int16_t)                                                                                   \
    X(CUBICA_I32, int32_t)                                                                                   \
    X(CUBICA_I64, int64_t)                                                                                   \
    X(CUBICA_U8, uint8_t)                                                                                    \
    X(CUBICA_U16, uint16_t)                                                                                  \
    X(CUBICA_U32, uint32_t)                                                                                  \
    X(CUBICA_U64, uint64_t)

/* Up to LANES samples, `stride` bytes apart. `type` is a constant. */
INLINE vec gather(cubica_type type, const char *first, ptrdiff_t stride, int count) {
    typedef int32_t integers __attribute__((vector_size(LANES * sizeof(int32_t))));
    switch (type) {
#define GATHER(name, c_type)                                                                                 \
    case name: {                                                                                             \
        typedef c_type unaligned __attribute__((aligned(1), may_alias));                                     \
        typedef c_type samples __attribute__((vector_size(LANES * sizeof(c_type))));                         \
        samples found = {};                                                                                  \
        if (count == LANES && stride == sizeof(c_type))                                                      \
            memcpy(&found, first, sizeof found);                                                             \
        else                                                                                                 \
            for (int lane = 0; lane < count; lane++)                                                         \
                found[lane] = *(const unaligned *)(first + lane * stride);                                   \
        if (sizeof(c_type) < sizeof(int32_t)) /* GCC would convert these one by one */                       \
            return __builtin_convertvector(__builtin_convertvector(found, integers), vec);                   \
        return __builtin_convertvector(found, vec);                                                          \
    }
        SAMPLE_TYPES(GATHER)
#undef GATHER
    }
    unreachable();
}

INLINE vec calibrate(vec raw, const double *scale, const double *shift, int channel) {
    return scale ? raw * (real)scale[channel] - (real)shift[channel] : raw;
}

/* Interleaved samples: squares of LANES samples by LANES channels, transposed in registers. A last square
 * that sticks out reads on into the next samples, so this stops short of the end. Returns the samples done.
 */
INLINE int load_squares(cubica_type type, ptrdiff_t size, const cubica_signals *x, const double *scale,
                        const double *shift, tile out) {
    const ptrdiff_t stride = x->sample_stride;
    const int channels = x->channels;
    if (x->channel_stride != size || stride < channels * size)
        return 0;
    int spare = (int)(((-channels & (LANES - 1)) * size + stride - 1) / stride);
    int t = 0;
    for (; t + LANES + spare <= x->samples; t += LANES)
        for (int first = 0; first < channels; first += LANES) {
            const char *corner = (const char *)x->data + t * stride + first * size;
            vec square[LANES];
            UNROLL for (int i = 0; i < LANES; i++) {
                __builtin_prefetch(corner + (i + 4 * LANES) * stride);
                square[i] = gather(type, corner + i * stride, size, LANES);
            }
            vec_transpose(square);
            UNROLL for (int i = 0; i < LANES; i++) {
                if (first + i < channels)
                    vec_store(row(out, first + i) + t, calibrate(square[i], scale, shift, first + i));
            }
        }
    return t;
}

INLINE void load_typed(cubica_type type, ptrdiff_t size, const cubica_signals *x, const double *scale,
                       const double *shift, tile out) {
    const ptrdiff_t stride = x->sample_stride;
    const int count = (int)x->samples, done = load_squares(type, size, x, scale, shift, out);
    for (int channel = 0; channel < x->channels; channel++) {
        const char *samples = (const char *)x->data + channel * x->channel_stride;
        int t = done;
        for (; t + LANES <= count; t += LANES)
            vec_store(row(out, channel) + t,
                      calibrate(gather(type, samples + t * stride, stride, LANES), scale, shift, channel));
        for (; t < padded(count); t += LANES) {
            vec rest = t < count ? gather(type, samples + t * stride, stride, count - t) : (vec){};
            vec_store(row(out, channel) + t,
                      vec_keep(vec_first_lanes(count - t), calibrate(rest, scale, shift, channel)));
        }
    }
}

static void load_any(const cubica_signals *x, const double *scale, const double *shift, tile out) {
    const cubica_signals view = *x; /* a copy, which the stores cannot alias */
    switch (x->type) {
#define LOAD(name, c_type)                                                                                   \
    case name:                                                                                               \
        load_typed(name, sizeof(c_type), &view, scale, shift, out);                                          \
        break;
        SAMPLE_TYPES(LOAD)
#undef LOAD
    }
}

INLINE void deal(const real *interleaved, int channels, int count, const double *scale, const double *shift,
                 tile out) {
    for (int t = 0; t < padded(count); t += LANES) {
        UNROLL for (int channel = 0; channel < channels; channel++) {
            vec raw = vec_lookup(interleaved + t * channels, channels * LANES,
                                 (ivec){EVEN_LANES} / 2 * channels + channel);
            vec_store(row(out, channel) + t,
                      vec_keep(vec_first_lanes(count - t), calibrate(raw, scale, shift, channel)));
        }
    }
}

/* A few interleaved channels would leave most of a square empty, so they are converted as one and then dealt.
 */
static void load(const cubica_signals *x, const double *scale, const double *shift, tile out) {
    enum { FEW = 4 };
#define SIZE(name, c_type) [name] = sizeof(c_type),
    static const ptrdiff_t sizes[] = {SAMPLE_TYPES(SIZE)};
#undef SIZE
    const ptrdiff_t size = sizes[x->type];
    const int count = (int)x->samples, values = count * x->channels;
    if (x->channels == 1 || x->channels > FEW || x->channels >= LANES || x->channel_stride != size ||
        x->sample_stride != x->channels * size) {
        load_any(x, scale, shift, out);
        return;
    }
    alignas(vec) real interleaved[FEW * TILE];
    load_any(&(cubica_signals){x->data, x->type, values, 1, size}, nullptr, nullptr, (tile){interleaved});
    memset(interleaved + padded(values), 0, (padded(count) * x->channels - padded(values)) * sizeof(real));
    WITH_CONSTANT(channels, x->channels, FEW, deal(interleaved, channels, count, scale, shift, out))
}

INLINE void store_one(cubica_type type, real value, char *place) {
    float narrow = (float)value;
    double wide = value;
    if (type == CUBICA_F32)
        memcpy(place, &narrow, sizeof narrow);
    else
        memcpy(place, &wide, sizeof wide);
}

/* Follows the output's layout, as its cache lines are the ones that come from main memory. */
INLINE void store_typed(cubica_type type, tile in, int rows, int count, cubica_buffer out) {
    char *data = out.data;
    const ptrdiff_t size = type == CUBICA_F32 ? sizeof(float) : sizeof(double);
    if (out.sample_stride == size) /* a constant stride lets the compiler use vectors */
        for (int r = 0; r < rows; r++)
            for (int t = 0; t < count; t++)
                store_one(type, row(in, r)[t], data + t * size + r * out.channel_stride);
    else if (rows < 4 || labs(out.sample_stride) < labs(out.channel_stride))
        for (int r = 0; r < rows; r++)
            for (int t = 0; t < count; t++)
                store_one(type, row(in, r)[t], data + t * out.sample_stride + r * out.channel_stride);
    else
        for (int t = 0; t < count; t++) {
            _Pragma("GCC unroll 4") for (int r = 0; r < rows; r++)
                store_one(type, row(in, r)[t], data + t * out.sample_stride + r * out.channel_stride);
        }
}

static void store(tile in, int rows, int count, const cubica_buffer *out) {
    if (out->type == CUBICA_F32)
        store_typed(CUBICA_F32, in, rows, count, *out);
    else
        store_typed(CUBICA_F64, in, rows, count, *out);
}

static void from_double(const double *restrict in, void *restrict out, size_t count) {
    for (size_t i = 0; i < count; i++)
        ((real *)out)[i] = (real)in[i];
}

static extremes find_extremes(const void *samples, int count) {
    const real *y = samples;
    const vec none = vec_splat(INFINITY);
    vec least = vec_splat(y[count - 1]), greatest = least, least_step = none;
    int t = 0;
    for (; t + LANES < count; t += LANES) {
        vec now = vec_load(y + t), step = vec_abs(vec_load(y + t + 1) - now);
        least = vec_min(now, least);
        greatest = vec_max(now, greatest);
        least_step = vec_min(vec_select(step > 0, step, none), least_step);
    }
    extremes found = {INFINITY, -INFINITY, INFINITY};
    for (int lane = 0; lane < LANES; lane++) {
        found.least = least[lane] < found.least ? least[lane] : found.least;
        found.greatest = greatest[lane] > found.greatest ? greatest[lane] : found.greatest;
        found.least_step = least_step[lane] < found.least_step ? least_step[lane] : found.least_step;
    }
    for (; t + 1 < count; t++) {
        real step = (real)fabs(y[t + 1] - y[t]);
        found.least = y[t] < found.least ? y[t] : found.least;
        found.greatest = y[t] > found.greatest ? y[t] : found.greatest;
        found.least_step = step > 0 && step < found.least_step ? step : found.least_step;
    }
    return found;
}
