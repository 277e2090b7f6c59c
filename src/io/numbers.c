/* Decimal numbers in and out. Tables spend most of their time here, and strtod and printf are several times
 * slower than the integer arithmetic that serves all but very large and very small numbers. */
#include "support.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_EXACT_POWER = 27, MAX_EXACT_DIGITS = 19, MAX_DIGITS = 400 };

static const uint64_t powers_of_five[MAX_EXACT_POWER + 1] = {1,
                                                             5,
                                                             25,
                                                             125,
                                                             625,
                                                             3125,
                                                             15625,
                                                             78125,
                                                             390625,
                                                             1953125,
                                                             9765625,
                                                             48828125,
                                                             244140625,
                                                             1220703125,
                                                             6103515625,
                                                             30517578125,
                                                             152587890625,
                                                             762939453125,
                                                             3814697265625,
                                                             19073486328125,
                                                             95367431640625,
                                                             476837158203125,
                                                             2384185791015625,
                                                             11920928955078125,
                                                             59604644775390625,
                                                             298023223876953125,
                                                             1490116119384765625,
                                                             7450580596923828125};

static double power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double compose_any(uint64_t digits, int exponent) {
    if (digits == 0)
        return 0;
    if (abs(exponent) > MAX_EXACT_POWER) {
        char text[48]; /* with no decimal mark, the locale has no say */
        snprintf(text, sizeof text, "%llue%d", (unsigned long long)digits, exponent);
        return strtod(text, NULL);
    }
    uint64_t five = powers_of_five[abs(exponent)];
    if (exponent >= 0)
        return (double)((unsigned __int128)digits * five) * power_of_two(exponent);
    int digits_shift = __builtin_clzll(digits), five_shift = __builtin_clzll(five);
    unsigned __int128 dividend = (unsigned __int128)(digits << digits_shift) << 62;
    uint64_t divisor = five << five_shift, quotient = (uint64_t)(dividend / divisor);
    quotient |= (unsigned __int128)quotient * divisor != dividend; /* a remainder breaks a tie upward */
    return (double)(int64_t)quotient * power_of_two(exponent + five_shift - digits_shift - 62);
}

/* digits x 10^exponent, correctly rounded. */
static inline double compose(uint64_t digits, int exponent) {
    static const double tens[] = {1,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                  1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (digits >> 53 || abs(exponent) >= COUNT_OF(tens))
        return compose_any(digits, exponent);
    double whole = (double)(int64_t)digits; /* both are exact doubles, so only one step rounds */
    return exponent > 0 ? whole * tens[exponent] : whole / tens[-exponent];
}

static double compose_long(cubica_text mantissa, int exponent) {
    char text[MAX_DIGITS + 16], *out = text;
    for (const char *at = mantissa.start; at < mantissa.stop; at++)
        if (is_digit(*at))
            *out++ = *at;
    snprintf(out, 16, "e%d", exponent);
    return strtod(text, NULL);
}

static const char *scan_digits(const char *at, const char *stop, uint64_t *digits) {
    uint64_t sum = *digits;
    for (; at < stop && is_digit(*at); at++)
        sum = sum * 10 + (uint64_t)(*at - '0');
    *digits = sum;
    return at;
}

static bool scan_sign(const char **at, const char *stop) {
    if (*at == stop)
        return false;
    bool negative = **at == '-';
    *at += negative | (**at == '+');
    return negative;
}

static int significant_digits(cubica_text mantissa) {
    int count = 0;
    for (const char *at = mantissa.start; at < mantissa.stop; at++)
        count += is_digit(*at) && (count > 0 || *at != '0');
    return count;
}

const char *cubica_scan_real(cubica_text text, char decimal_mark, double *value) {
    const char *at = text.start;
    bool negative = scan_sign(&at, text.stop);
    uint64_t digits = 0;
    cubica_text mantissa = {at, scan_digits(at, text.stop, &digits)};
    int64_t count = mantissa.stop - at, decimals = 0;
    if (mantissa.stop < text.stop && *mantissa.stop == decimal_mark) {
        at = mantissa.stop + 1;
        mantissa.stop = scan_digits(at, text.stop, &digits);
        decimals = mantissa.stop - at;
    }
    count += decimals;
    if (count == 0 || count > MAX_DIGITS)
        return NULL;
    int exponent = -(int)decimals;
    const char *end = mantissa.stop;
    if (end < text.stop && (*end | ' ') == 'e') {
        at = end + 1;
        bool downward = scan_sign(&at, text.stop);
        uint64_t power = 0;
        end = scan_digits(at, text.stop, &power);
        if (end == at || end - at > 6)
            return NULL;
        exponent += downward ? -(int)power : (int)power;
    }
    bool exact = count <= MAX_EXACT_DIGITS || significant_digits(mantissa) <= MAX_EXACT_DIGITS;
    double size = exact ? compose(digits, exponent) : compose_long(mantissa, exponent);
    *value = copysign(size, 0.5 - negative);
    return isfinite(size) ? end : NULL;
}

bool cubica_parse_real(cubica_text text, char decimal_mark, double *value) {
    const char *end = cubica_scan_real(text, decimal_mark, value);
    return end && end == text.stop;
}

bool cubica_parse_count(cubica_text text, int64_t *value) {
    double real;
    if (!cubica_parse_real(cubica_trim(text), '.', &real) || real != floor(real) || fabs(real) > 0x1p53)
        return false;
    *value = (int64_t)real;
    return true;
}

/* size = digits x 10^exponent, to 17 digits, which tell any two doubles apart. */
static uint64_t seventeen_digits(double size, int *exponent) {
    *exponent = (int)floor(ilogb(size) * 0.30102999566398120) - 16; /* right, or one too low */
    for (; LDBL_MANT_DIG >= 64 && abs(*exponent) <= MAX_EXACT_POWER; ++*exponent) {
        long double ten = (long double)(int64_t)powers_of_five[abs(*exponent)] * power_of_two(abs(*exponent));
        long long digits = llrintl(*exponent < 0 ? size * ten : size / ten);
        if (digits < 100000000000000000)
            return (uint64_t)digits;
    }
    char text[CUBICA_NUMBER_ROOM];
    snprintf(text, sizeof text, "%.16e", size);
    uint64_t digits = (uint64_t)(text[0] - '0');
    const char *letter = strchr(text, 'e');
    scan_digits(letter - 16, letter, &digits);
    *exponent = (int)strtol(letter + 1, NULL, 10) - 16;
    return digits;
}

/* Drops the last `dropped` of the digits, if the number still reads back the same. */
static inline bool shorten(double size, cubica_type type, int dropped, uint64_t *digits, int *exponent) {
    uint64_t unit = powers_of_five[dropped] << dropped, fewer = (*digits + unit / 2) / unit;
    double back = compose(fewer, *exponent + dropped);
    if (type == CUBICA_F32 ? (float)back != (float)size : back != size)
        return false;
    *digits = fewer;
    *exponent += dropped;
    return true;
}

/* Writes the digits up to `stop`, and returns where they start. Halves and pairs keep the divisions short. */
static char *put_digits_before(char *stop, uint64_t value) {
    for (; value >= 100000000; value /= 100000000) {
        uint32_t eight = (uint32_t)(value % 100000000);
        for (int pair = 0; pair < 4; pair++, eight /= 100) {
            *--stop = (char)('0' + eight % 100 % 10);
            *--stop = (char)('0' + eight % 100 / 10);
        }
    }
    for (uint32_t rest = (uint32_t)value; rest > 0; rest /= 10)
        *--stop = (char)('0' + rest % 10);
    return stop;
}

int cubica_format_fixed(int64_t digits, int exponent, char *out) {
    uint64_t size = digits < 0 ? -(uint64_t)digits : (uint64_t)digits;
    for (; exponent < 0 && size % 10 == 0; exponent++)
        size /= 10;
    char text[2 * CUBICA_NUMBER_ROOM];
    memset(text, '0', sizeof text);
    const char *point = text + CUBICA_NUMBER_ROOM + exponent,
               *first = put_digits_before(text + CUBICA_NUMBER_ROOM, size);
    first = first < point ? first : point - 1;
    *out = '-';
    char *at = mempcpy(out + (digits < 0), first, point - first);
    if (exponent < 0) {
        *at++ = '.';
        at = mempcpy(at, point, -exponent);
    }
    *at = '\0';
    return (int)(at - out);
}

int cubica_format_real(double value, cubica_type type, char *out) {
    if (value == 0 || !isfinite(value))
        return snprintf(out, CUBICA_NUMBER_ROOM, "%g", isnan(value) ? NAN : value);
    double size = fabs(value);
    int exponent;
    uint64_t digits = seventeen_digits(size, &exponent);
    int magnitude = exponent + 16;
    if (type == CUBICA_F32)
        (void)(shorten(size, type, 10, &digits, &exponent) || shorten(size, type, 9, &digits, &exponent) ||
               shorten(size, type, 8, &digits, &exponent));
    else
        (void)(shorten(size, type, 2, &digits, &exponent) || shorten(size, type, 1, &digits, &exponent));
    int kept = magnitude - exponent + 1;
    magnitude += digits == powers_of_five[kept] << kept; /* 9.99... was rounded up */
    int64_t signed_digits = value < 0 ? -(int64_t)digits : (int64_t)digits;
    if (magnitude >= -5 && magnitude < 16)
        return cubica_format_fixed(signed_digits, exponent, out);
    int length = cubica_format_fixed(signed_digits, exponent - magnitude, out);
    out[length++] = 'e';
    return length + cubica_format_fixed(magnitude, 0, out + length);
}
