/* Reads decimal numbers. Tables spend most of their time here, and strtod is several times
 * slower than the integer arithmetic that serves all but very large and very small numbers. */
#include "powers.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_EXACT_DIGITS = 19, MAX_DIGITS = 400 };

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
        return strtod(text, nullptr);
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
    return strtod(text, nullptr);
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
        return nullptr;
    int exponent = -(int)decimals;
    const char *end = mantissa.stop;
    if (end < text.stop && (*end | ' ') == 'e') {
        at = end + 1;
        bool downward = scan_sign(&at, text.stop);
        uint64_t power = 0;
        end = scan_digits(at, text.stop, &power);
        if (end == at || end - at > 6)
            return nullptr;
        exponent += downward ? -(int)power : (int)power;
    }
    bool exact = count <= MAX_EXACT_DIGITS || significant_digits(mantissa) <= MAX_EXACT_DIGITS;
    double size = exact ? compose(digits, exponent) : compose_long(mantissa, exponent);
    *value = copysign(size, 0.5 - negative);
    return isfinite(size) ? end : nullptr;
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
