#include "cubica/signals.h"

size_t cubica_type_size(cubica_type type) {
    static const size_t sizes[] = {
        [CUBICA_F64] = 8, [CUBICA_F32] = 4, [CUBICA_I8] = 1,  [CUBICA_I16] = 2, [CUBICA_I32] = 4,
        [CUBICA_I64] = 8, [CUBICA_U8] = 1,  [CUBICA_U16] = 2, [CUBICA_U32] = 4, [CUBICA_U64] = 8,
    };
    return (unsigned)type <= CUBICA_U64 ? sizes[type] : 0;
}

cubica_signals cubica_interleaved(const void *data, cubica_type type, int64_t samples, int channels) {
    ptrdiff_t size = (ptrdiff_t)cubica_type_size(type);
    return (cubica_signals){data, type, samples, channels, size * channels, size};
}

cubica_signals cubica_interleaved_f32(const float *data, int64_t samples, int channels) {
    return cubica_interleaved(data, CUBICA_F32, samples, channels);
}

cubica_signals cubica_interleaved_f64(const double *data, int64_t samples, int channels) {
    return cubica_interleaved(data, CUBICA_F64, samples, channels);
}

cubica_signals cubica_planar(const void *data, cubica_type type, int64_t samples, int channels) {
    ptrdiff_t size = (ptrdiff_t)cubica_type_size(type);
    return (cubica_signals){data, type, samples, channels, size, size * samples};
}

cubica_signals cubica_streamed(cubica_reader read, void *context, cubica_type type, int64_t samples,
                               int channels) {
    cubica_signals x = cubica_interleaved(nullptr, type, samples, channels);
    x.read = read;
    x.context = context;
    return x;
}

cubica_signals cubica_slice(const cubica_signals *x, int64_t first, int64_t count) {
    cubica_signals slice = *x;
    if (x->data)
        slice.data = (const char *)x->data + first * x->sample_stride;
    slice.origin += first;
    slice.samples = count;
    return slice;
}

cubica_buffer cubica_interleaved_buffer(void *data, cubica_type type, int channels) {
    ptrdiff_t size = (ptrdiff_t)cubica_type_size(type);
    return (cubica_buffer){data, type, size * channels, size};
}

cubica_buffer cubica_planar_buffer(void *data, cubica_type type, int64_t samples) {
    ptrdiff_t size = (ptrdiff_t)cubica_type_size(type);
    return (cubica_buffer){data, type, size, size * samples};
}
