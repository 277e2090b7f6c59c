/* Puts values into an EDF or BDF file's header and records. */
#include "edf.h"

#include <math.h>
#include <string.h>

bool cubica_edf_set_field(const edf_file *edf, edf_field field, int signal, const char *text) {
    cubica_text room = cubica_edf_field(edf, field, signal);
    char *out = memset(edf->header + (room.start - edf->header), ' ', text_length(room));
    bool exact = true;
    for (; *text && out < room.stop; text++) {
        bool micro = strncmp(text, "\u00B5", 2) == 0 || strncmp(text, "\u03BC", 2) == 0;
        bool plain = *text >= ' ' && *text <= '~';
        if ((*text & 0xC0) != 0x80) {
            *out++ = (char)(micro ? 'u' : plain ? *text : '_');
            exact &= plain || micro;
        }
    }
    return exact && !*text;
}

void cubica_edf_set_count(const edf_file *edf, edf_field field, int signal, int64_t count) {
    char text[CUBICA_NUMBER_ROOM];
    cubica_format_fixed(count, 0, text);
    cubica_edf_set_field(edf, field, signal, text);
}

/* Rounds a limit outward, to the most digits that its field can hold, and returns what readers will see. */
static double set_limit(const edf_file *edf, edf_field field, int signal, double limit, double peak) {
    bool ordinary = peak >= 1e-3 && peak < 1e6;
    char text[CUBICA_NUMBER_ROOM];
    for (int exponent = ordinary ? -6 : (int)floor(log10(peak)) - 5;; exponent++) {
        double scaled = limit / pow(10, exponent);
        int64_t digits = (int64_t)(field == EDF_PHYSICAL_LOW ? floor(scaled) : ceil(scaled));
        int length = ordinary ? cubica_format_fixed(digits, exponent, text)
                              : snprintf(text, sizeof text, "%llde%d", (long long)digits, exponent);
        if (length <= EDF_NUMBER_WIDTH)
            break;
    }
    cubica_edf_set_field(edf, field, signal, text);
    return cubica_parse_real(cubica_text_of(text), '.', &limit) ? limit : NAN;
}

cubica_status cubica_edf_set_range(const edf_file *edf, edf_signal *signal, cubica_range range,
                                   const char *path, cubica_error *error) {
    signal->digital_high = edf_digital_top(edf);
    signal->digital_low = -signal->digital_high - 1;
    cubica_edf_set_count(edf, EDF_DIGITAL_LOW, signal->number, (int64_t)signal->digital_low);
    cubica_edf_set_count(edf, EDF_DIGITAL_HIGH, signal->number, (int64_t)signal->digital_high);
    double steps = signal->digital_high - signal->digital_low, peak = fmax(-range.low, range.high);
    double low, high;
    if (range.whole && range.high - range.low <= steps && range.low > -1e7 && range.high < 8e7) {
        /* A gain of 1 keeps codes and counts exact. */
        low = range.low >= signal->digital_low && range.high <= signal->digital_high ? signal->digital_low
                                                                                     : range.low;
        high = low + steps;
        cubica_edf_set_count(edf, EDF_PHYSICAL_LOW, signal->number, (int64_t)low);
        cubica_edf_set_count(edf, EDF_PHYSICAL_HIGH, signal->number, (int64_t)high);
    } else if (peak > 1e-290 && peak < 1e290) {
        low = set_limit(edf, EDF_PHYSICAL_LOW, signal->number, range.low, peak);
        high = set_limit(edf, EDF_PHYSICAL_HIGH, signal->number, fmax(range.high, low + 1e-6 * peak), peak);
    } else {
        low = high = 0;
    }
    if (cubica_edf_calibrate(signal, low, high))
        return CUBICA_OK;
    return cubica_set_error(error, CUBICA_BAD_INPUT,
                            "%s: this format cannot hold signal %d, with its peak of %g", path,
                            signal->number + 1, peak);
}

void cubica_edf_encode(const edf_file *edf, const edf_signal *signal, const cubica_signals *block,
                       int channel, int64_t first, int64_t count, char *record, int64_t position) {
    char *out = record + signal->offset + position * edf->width;
    long top = edf_digital_top(edf);
    double zero = signal->zero, steps_per_unit = 1 / signal->gain;
    for (int64_t t = first; t < first + count; t++) {
        long digital = lrint((block_value(block, t, channel) - zero) * steps_per_unit);
        digital = digital > top ? top : digital < -top - 1 ? -top - 1 : digital;
        *out++ = (char)digital;
        *out++ = (char)(digital >> 8);
        if (edf->width == 3)
            *out++ = (char)(digital >> 16);
    }
}
