#include "harness.h"

#include <stdlib.h>

static const int TYPE_SIZES[] = {8, 4, 1, 2, 4, 8, 1, 2, 4, 8};

typedef enum { INTERLEAVED, PLANAR, SPARSE, UNALIGNED, BACKWARDS, FLIPPED, REPEATED, LAYOUTS } layout;

static const char *const LAYOUT_NAMES[] = {"interleaved", "planar",  "sparse",  "unaligned",
                                           "backwards",   "flipped", "repeated"};

/* The samples touch a guard page at one end. */
static cubica_buffer laid_out(cubica_type type, layout layout, int channels, int count, bool at_start) {
    const ptrdiff_t size = TYPE_SIZES[type], frame = size * channels;
    const ptrdiff_t strides[LAYOUTS][2] = {{frame, size},     {size, size * count}, {3 * frame, size},
                                           {frame + 1, size}, {-frame, size},       {size, -size * count},
                                           {frame, 0}};
    ptrdiff_t along = strides[layout][0] * (count - 1), across = strides[layout][1] * (channels - 1);
    char *lowest = guarded(labs(along) + labs(across) + size, at_start);
    return (cubica_buffer){lowest - (along < 0 ? along : 0) - (across < 0 ? across : 0), type,
                           strides[layout][0], strides[layout][1]};
}

static char *place_of(cubica_buffer buffer, int channel, int t) {
    return (char *)buffer.data + t * buffer.sample_stride + channel * buffer.channel_stride;
}

typedef union {
    double f64;
    float f32;
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
} any_sample;

static double sample_of(cubica_buffer buffer, int channel, int t) {
    any_sample s = {};
    memcpy(&s, place_of(buffer, channel, t), TYPE_SIZES[buffer.type]);
    const double as[] = {s.f64, s.f32, s.i8, s.i16, s.i32, (double)s.i64, s.u8, s.u16, s.u32, (double)s.u64};
    return as[buffer.type];
}

static cubica_signals random_signals(cubica_buffer buffer, int channels, int count) {
    for (int channel = 0; channel < channels; channel++)
        for (int t = 0; t < count; t++) {
            any_sample s = {.f64 = uniform()};
            if (buffer.type == CUBICA_F32)
                s.f32 = (float)s.f64;
            else if (buffer.type != CUBICA_F64)
                s.u64 *= 0x9E3779B97F4A7C15U;
            memcpy(place_of(buffer, channel, t), &s, TYPE_SIZES[buffer.type]);
        }
    return (cubica_signals){buffer.data, buffer.type,          count,
                            channels,    buffer.sample_stride, buffer.channel_stride};
}

static double *random_doubles(int count) {
    double *values = guarded(count * sizeof *values, false);
    for (int i = 0; i < count; i++)
        values[i] = uniform();
    return values;
}

static void check_load(cubica_type type, layout layout, int channels, int count, bool calibrated) {
    begin_case("load type %d, %s, %d x %d", type, LAYOUT_NAMES[layout], channels, count);
    cubica_buffer in = laid_out(type, layout, channels, count, uniform() < -0.5);
    cubica_signals x = random_signals(in, channels, count);
    const double *scale = calibrated ? random_doubles(channels) : nullptr;
    const double *shift = calibrated ? random_doubles(channels) : nullptr;
    tile out = blank_rows(channels, padded(count));
    table->load(&x, scale, shift, out);
    for (int channel = 0; channel < channels; channel++)
        for (int t = 0; t < padded(count); t++) {
            double raw = t < count ? sample_of(in, channel, t) : 0;
            if (calibrated && t < count)
                expect(get(out, channel, t), raw * scale[channel] - shift[channel], fabs(raw) + 1);
            else
                expect(get(out, channel, t), raw, table->size == sizeof(float) ? fabs(raw) / 8 : 0);
        }
}

static void check_store(cubica_type type, layout layout, int rows, int count) {
    begin_case("store type %d, %s, %d x %d", type, LAYOUT_NAMES[layout], rows, count);
    tile in = random_rows(rows, count, 1);
    cubica_buffer out = laid_out(type, layout, rows, count, uniform() < -0.5);
    table->store(in, rows, count, &out);
    for (int r = 0; r < rows; r++)
        for (int t = 0; t < count; t++) {
            expect(sample_of(out, r, t), type == CUBICA_F32 ? (float)get(in, r, t) : get(in, r, t), 0);
            if (layout == SPARSE && t + 1 < count)
                expect(sample_of(out, rows + r, t), 0, 0);
        }
}

static void check_from_double(int count) {
    begin_case("from_double of %d", count);
    const double *in = random_doubles(count);
    tile out = blank_rows(1, count);
    table->from_double(in, out.values, count);
    for (int t = 0; t < count; t++)
        expect(get(out, 0, t), table->size == sizeof(float) ? (float)in[t] : in[t], 0);
}

static void check_extremes(int count, int levels) {
    begin_case("extremes of %d on %d levels", count, levels);
    tile y = random_rows(1, count, levels);
    extremes expected = {INFINITY, -INFINITY, INFINITY};
    for (int t = 0; t < count; t++) {
        put(y, 0, t, round(get(y, 0, t)) + 2 * levels + 1);
        double step = t > 0 ? fabs(get(y, 0, t) - get(y, 0, t - 1)) : 0;
        expected = (extremes){fmin(expected.least, get(y, 0, t)), fmax(expected.greatest, get(y, 0, t)),
                              fmin(expected.least_step, step > 0 ? step : INFINITY)};
    }
    extremes found = table->extremes(y.values, count);
    expect(found.least, expected.least, 0);
    expect(found.greatest, expected.greatest, 0);
    expect(found.least_step, expected.least_step, 0);
}

void check_samples(void) {
    for (cubica_type type = CUBICA_F64; type <= CUBICA_U64; type++)
        for (layout layout = 0; layout < LAYOUTS; layout++)
            FOR_EACH(channels, 1, 2, 3, 4, 5, 8, 17) {
                FOR_EACH(count, 1, 16, 47, 64) {
                    check_load(type, layout, channels, count, uniform() > 0);
                    if (type <= CUBICA_F32 && layout != REPEATED)
                        check_store(type, layout, channels, count);
                }
            }
    FOR_EACH_COUNT(count) {
        FOR_EACH(channels, 1, 2, 3, 4, 5, 6, 7, 9, 12, 16, 33) {
            check_load(CUBICA_F64, INTERLEAVED, channels, count, true);
            check_load(CUBICA_F32, INTERLEAVED, channels, count, false);
            check_store(CUBICA_F64, INTERLEAVED, channels, count);
            check_store(CUBICA_F32, INTERLEAVED, channels, count);
        }
        check_from_double(count);
        FOR_EACH(levels, 0, 2, 100000) {
            check_extremes(count, levels);
        }
    }
}

static void time_layout(cubica_type type, layout layout, int channels) {
    begin_case("timing");
    cubica_buffer buffer = laid_out(type, layout, channels, TILE, true);
    cubica_signals x = random_signals(buffer, channels, TILE);
    const double *scale = random_doubles(channels);
    tile rows = blank_rows(channels, TILE);
    char name[64];
    snprintf(name, sizeof name, "load %d-byte %s, %d", TYPE_SIZES[type], LAYOUT_NAMES[layout], channels);
    TIME(name, channels * TILE, table->load(&x, scale, scale, rows));
    snprintf(name, sizeof name, "store %d-byte %s, %d", TYPE_SIZES[type], LAYOUT_NAMES[layout], channels);
    if (type <= CUBICA_F32)
        TIME(name, channels * TILE, table->store(rows, channels, TILE, &buffer));
}

void time_samples(void) {
    FOR_EACH(type, CUBICA_F64, CUBICA_F32, CUBICA_I16) {
        time_layout(type, PLANAR, TIMED_ROWS);
        FOR_EACH(channels, 2, 3, 5, TIMED_ROWS) {
            time_layout(type, INTERLEAVED, channels);
        }
    }
    const double *in = random_doubles(TILE);
    tile y = blank_rows(1, TILE);
    TIME("from_double", TILE, table->from_double(in, y.values, TILE));
    TIME("extremes", TILE, table->extremes(y.values, TILE));
}
