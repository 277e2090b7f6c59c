/* Writes decimal numbers. All but the very large and the very small are found in integers, exactly, and many
 * times faster than printf would. */
#include "powers.h"
#include "support.h"

#include <endian.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t digits;
    int exponent;
} decimal;

/* Scales a positive number so that its whole part has enough digits, and then rounds it as coarsely as leaves
 * it nearer to itself than to its neighbours. Gives no digits if the scale is out of reach. */
static inline decimal shortest_in_integers(double size, int precision, int enough_digits) {
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    const int octave = (int)(bits >> 52) - 1023;
    const int scale = enough_digits - 1 - (octave * 315653 >> 20); /* log10(2) is 315653 / 2^20 */
    const int shift = precision + 1 - octave - scale;
    if (scale < 0 || scale > MAX_EXACT_POWER || shift < 1)
        return (decimal){};
    /* In quarters of the spacing. Below a power of two the neighbour is half as far. */
    const uint64_t quarters = (bits << 11 | 1ULL << 63) >> (62 - precision), five = powers_of_five[scale];
    const unsigned __int128 scaled = (unsigned __int128)quarters * five;
    const uint64_t least = (uint64_t)((scaled - (bits << 12 ? 2 * five : five)) >> shift) + 1;
    const uint64_t greatest = (uint64_t)((scaled + 2 * five - 1) >> shift);
    const uint64_t halves = (uint64_t)(scaled >> (shift - 1));
    uint64_t digits = (halves + 1) / 2;
    for (uint64_t unit = 10; unit <= 1000; unit *= 10) {
        const uint64_t rounded = (halves / 2 + unit / 2) / unit * unit;
        digits = rounded - least <= greatest - least ? rounded : digits;
    }
    return (decimal){digits, -scale};
}

static decimal shortest_by_trial(double size, cubica_type type) {
    char text[CUBICA_NUMBER_ROOM];
    int decimals = (type == CUBICA_F32 ? FLT_DIG : DBL_DIG) - 2;
    do
        snprintf(text, sizeof text, "%.*e", ++decimals, size);
    while ((type == CUBICA_F32 ? (float)strtod(text, nullptr) : strtod(text, nullptr)) != size);
    const char *letter = strchr(text, 'e');
    return (decimal){(text[0] - '0') * power_of_ten(decimals) + strtoull(letter - decimals, nullptr, 10),
                     (int)strtol(letter + 1, nullptr, 10) - decimals};
}

/* Splits a number under 10^8 into halves, quarters and single digits, side by side in one word. */
static inline void put_eight_digits(uint64_t value, char *out) {
    const uint64_t fours = value / 10000 | value % 10000 << 32;
    const uint64_t hundreds = fours * 10486 >> 20 & 0x7F0000007F, pairs = hundreds | (fours - 100 * hundreds)
                                                                                         << 16;
    const uint64_t tens = pairs * 103 >> 10 & 0x000F000F000F000F;
    const uint64_t text = htole64(tens | (pairs - 10 * tens) << 8 | 0x3030303030303030);
    memcpy(out, &text, sizeof text);
}

static inline int count_digits(uint64_t value) {
    const int guess = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;
    return guess + (value >= power_of_ten(guess));
}

int cubica_format_fixed(int64_t digits, int exponent, char *out) {
    const uint64_t size = digits < 0 ? -(uint64_t)digits : (uint64_t)digits, eight = power_of_ten(8);
    char text[3 * CUBICA_NUMBER_ROOM], *const units_stop = text + CUBICA_NUMBER_ROOM;
    memset(text, '0', sizeof text);
    put_eight_digits(size / eight / eight, units_stop - 24);
    put_eight_digits(size / eight % eight, units_stop - 16);
    put_eight_digits(size % eight, units_stop - 8);
    const char *point = units_stop + exponent, *first = units_stop - count_digits(size), *stop = units_stop;
    first = first < point ? first : point - 1;
    while (stop > point && stop[-1] == '0')
        stop--;
    *out = '-';
    char *at = mempcpy(out + (digits < 0), first, point - first);
    if (stop > point) {
        *at++ = '.';
        at = mempcpy(at, point, stop - point);
    }
    *at = '\0';
    return (int)(at - out);
}

int cubica_format_real(double value, cubica_type type, char *out) {
    if (type == CUBICA_F32)
        value = (float)value;
    if (!isfinite(value))
        return snprintf(out, CUBICA_NUMBER_ROOM, "%g", isnan(value) ? NAN : value);
    if (value == 0)
        return (int)(stpcpy(out, signbit(value) ? "-0" : "0") - out);
    decimal found = type == CUBICA_F32 ? shortest_in_integers(fabs(value), FLT_MANT_DIG, FLT_DECIMAL_DIG)
                                       : shortest_in_integers(fabs(value), DBL_MANT_DIG, DBL_DECIMAL_DIG);
    if (found.digits == 0)
        found = shortest_by_trial(fabs(value), type);
    const int magnitude = found.exponent + count_digits(found.digits) - 1;
    const int64_t digits = value < 0 ? -(int64_t)found.digits : (int64_t)found.digits;
    if (magnitude >= -5 && magnitude < 16)
        return cubica_format_fixed(digits, found.exponent, out);
    int length = cubica_format_fixed(digits, found.exponent - magnitude, out);
    out[length++] = 'e';
    return length + cubica_format_fixed(magnitude, 0, out + length);
}
