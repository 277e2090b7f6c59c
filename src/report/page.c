#include "report/page.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { SHADES = 65, STOPS = 5, BMP_HEADER = 54, WAV_HEADER = 44 };

/* Room for `more` bytes and a terminator, at the end of the text. */
static char *room_for(page *page, size_t more) {
    if (page->length + more >= page->capacity) {
        page->capacity = 2 * (page->length + more + 1);
        char *larger = cubica_allocate(page->job, page->capacity, 1);
        page->text = page->text ? memcpy(larger, page->text, page->length) : larger;
    }
    return page->text + page->length;
}

void cubica_put(page *page, const char *format, ...) {
    for (size_t needed = 0;;) {
        char *end = room_for(page, needed);
        va_list arguments;
        va_start(arguments, format);
        needed = (size_t)vsnprintf(end, page->capacity - page->length, format, arguments);
        va_end(arguments);
        if (page->length + needed < page->capacity) {
            page->length += needed;
            return;
        }
    }
}

const char *cubica_escaped(page *page, const char *text) {
    static const char special[] = "&<>\"'";
    if (!strpbrk(text, special))
        return text;
    char *escaped = NEW(page->job, char, strlen(text) * sizeof "&#00;" + 1), *end = escaped;
    for (; *text; text++)
        if (strchr(special, *text))
            end += snprintf(end, sizeof "&#000;", "&#%d;", *text & 127);
        else
            *end++ = *text;
    return escaped;
}

/* `bytes` is followed by two zeros. */
static void put_data_url(page *page, const char *type, const uint8_t *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    cubica_put(page, "data:%s;base64,", type);
    char *end = room_for(page, (size + 2) / 3 * 4);
    for (size_t i = 0; i < size; i += 3) {
        unsigned group = (unsigned)bytes[i] << 16 | (unsigned)bytes[i + 1] << 8 | bytes[i + 2];
        for (size_t digit = 0; digit < 4; digit++)
            *end++ = (char)(i + digit <= size ? digits[group >> (18 - 6 * digit) & 63] : '=');
    }
    *end = '\0';
    page->length = end - page->text;
}

static uint8_t *little_endian(uint8_t *out, uint32_t value, int size) {
    for (int i = 0; i < size; i++)
        *out++ = (uint8_t)(value >> 8 * i);
    return out;
}

/* A header is a list of {value, bytes}. */
static uint8_t *write_header(uint8_t *out, const uint32_t (*fields)[2], int count) {
    for (int i = 0; i < count; i++)
        out = little_endian(out, fields[i][0], (int)fields[i][1]);
    return out;
}

static uint32_t tag(const char *letters) {
    uint32_t value = 0;
    for (int i = 0; letters[i]; i++)
        value |= (uint32_t)letters[i] << 8 * i;
    return value;
}

static uint32_t colour_of(colour_scale colours, int shade) {
    static const uint32_t stops[][STOPS] = {
        [SIGNED_COLOURS] = {0x1d4e9e, 0x7fb0dd, 0xf8f7f4, 0xf0a07c, 0xb3202c},
        [HEAT_COLOURS] = {0x0b0d1c, 0x3b1f6b, 0xa8327a, 0xf47d4a, 0xfdf0a8},
        [INK_COLOURS] = {0xf6f8fb, 0xbcd3ee, 0x6fa0dc, 0x2f62b8, 0x142c63},
    };
    double place = (double)shade * (STOPS - 1) / (SHADES - 1);
    int stop = MIN((int)place, STOPS - 2);
    uint32_t colour = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double from = stops[colours][stop] >> shift & 255, to = stops[colours][stop + 1] >> shift & 255;
        colour |= (uint32_t)lround(from + (to - from) * (place - stop)) << shift;
    }
    return colour;
}

/* A BMP with a palette: every browser shows it, and it needs neither compression nor checksums. */
void cubica_put_image(page *page, const double *levels, int width, int height, colour_scale colours) {
    uint32_t stride = (uint32_t)round_up(width, 4), start = BMP_HEADER + 4 * SHADES;
    uint32_t size = start + stride * height;
    const uint32_t file_header[][2] = {{tag("BM"), 2}, {size, 4}, {0, 4}, {start, 4}};
    const uint32_t layout[][2] = {{40, 4}, {width, 4}, {height, 4}, {1, 2},      {8, 2}, {0, 4},
                                  {0, 4},  {0, 4},     {0, 4},      {SHADES, 4}, {0, 4}};
    uint8_t *file = NEW(page->job, uint8_t, size + 2);
    uint8_t *out = write_header(write_header(file, file_header, LENGTH(file_header)), layout, LENGTH(layout));
    for (int shade = 0; shade < SHADES; shade++)
        out = little_endian(out, colour_of(colours, shade), 4);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            out[y * stride + x] = (uint8_t)lround(fmin(fmax(levels[y * width + x], 0), 1) * (SHADES - 1));
    put_data_url(page, "image/bmp", file, size);
}

void cubica_put_sound(page *page, const double *samples, int count, double sample_rate) {
    uint32_t rate = (uint32_t)lround(sample_rate), size = WAV_HEADER + 2 * count;
    const uint32_t header[][2] = {{tag("RIFF"), 4}, {size - 8, 4}, {tag("WAVE"), 4}, {tag("fmt "), 4},
                                  {16, 4},          {1, 2},        {1, 2},           {rate, 4},
                                  {2 * rate, 4},    {2, 2},        {16, 2},          {tag("data"), 4},
                                  {2 * count, 4}};
    uint8_t *file = NEW(page->job, uint8_t, size + 2), *out = write_header(file, header, LENGTH(header));
    double mean = 0, peak = 0;
    for (int t = 0; t < count; t++)
        mean += samples[t] / count;
    for (int t = 0; t < count; t++)
        peak = MAX(peak, fabs(samples[t] - mean));
    double gain = peak > 1e-9 * fabs(mean) ? 0.9 * INT16_MAX / peak : 0;
    for (int t = 0; t < count; t++)
        out = little_endian(out, (uint32_t)lrint((samples[t] - mean) * gain), 2);
    put_data_url(page, "audio/wav", file, size);
}
