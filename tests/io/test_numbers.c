/* Parsing and printing, against the C library's. */
#include "io/support.h"

#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { TRIALS = 200000 };

static void assert_parses_as_strtod(const char *text) {
    double value, expected = strtod(text, nullptr);
    assert_true(cubica_parse_real(cubica_text_of(text), '.', &value));
    assert_memory_equal(&value, &expected, sizeof value);
}

static void parsing_rounds_correctly(void **) {
    static const char *const hard[] = {"9007199254740993",
                                       "9007199254740993.001",
                                       "-0",
                                       "4.9e-324",
                                       "1e23",
                                       "0.00000000000000000000000000001",
                                       "18446744073709551616",
                                       ".5",
                                       "5.",
                                       "4503599627370496.5",
                                       "4503599627370497.5",
                                       "1.7976931348623157E+308"};
    for (int i = 0; i < COUNT_OF(hard); i++)
        assert_parses_as_strtod(hard[i]);
    unsigned short seed[3] = {1};
    for (int i = 0; i < TRIALS; i++) {
        double value = ldexp(erand48(seed) - 0.5, (int)(nrand48(seed) % 240) - 120);
        long double halfway = ((long double)value + nextafter(value, INFINITY)) / 2;
        char text[64];
        snprintf(text, sizeof text, "%.*Le", i % 24, halfway);
        assert_parses_as_strtod(text);
    }
}

static void only_whole_finite_numbers_parse(void **) {
    static const char *const bad[] = {"",      "-",   ".",    "1e",  "e1",    "1e+",
                                      "1.2.3", "1,5", "0x10", "nan", "1e999", "1 "};
    double value;
    for (int i = 0; i < COUNT_OF(bad); i++)
        assert_false(cubica_parse_real(cubica_text_of(bad[i]), '.', &value));
}

static void printing_reads_back(void **) {
    char text[CUBICA_NUMBER_ROOM];
    unsigned short seed[3] = {2};
    for (int i = 0; i < TRIALS; i++) {
        int reach = i % 10 ? 100 : 1020;
        double value = ldexp(erand48(seed) - 0.5, (int)(nrand48(seed) % (2L * reach)) - reach);
        int length = cubica_format_real(value, CUBICA_F64, text);
        assert_int_equal(length, strlen(text));
        assert_true(strtod(text, nullptr) == value);
        cubica_format_real((float)value, CUBICA_F32, text);
        assert_true(strtof(text, nullptr) == (float)value);
    }
}

/* At a power of two the neighbours are not equally far. */
static void powers_and_their_neighbours_read_back(void **) {
    char text[CUBICA_NUMBER_ROOM];
    for (int exponent = -1074; exponent < 1024; exponent++)
        for (int side = -1; side <= 1; side++) {
            double power = ldexp(1, exponent), value = nextafter(power, power * (1 + side));
            cubica_format_real(value, CUBICA_F64, text);
            assert_true(strtod(text, nullptr) == value);
            float narrow = nextafterf((float)power, (float)power * (float)(1 + side));
            cubica_format_real(narrow, CUBICA_F32, text);
            assert_true(isnan(narrow) || strtof(text, nullptr) == narrow);
        }
}

static void short_decimals_come_back_as_they_were(void **) {
    char given[CUBICA_NUMBER_ROOM], text[CUBICA_NUMBER_ROOM];
    unsigned short seed[3] = {3};
    for (int i = 0; i < TRIALS; i++) {
        int digits = 1 + i % 15;
        snprintf(given, sizeof given, "%.*g", digits, pow(10, (digits + 3.9) * erand48(seed) - 4));
        cubica_format_real(strtod(given, nullptr), digits <= 6 && i % 2 ? CUBICA_F32 : CUBICA_F64, text);
        assert_string_equal(text, given);
    }
}

static void printing_is_short(void **) {
    static const char *const texts[] = {"0.1", "-12.5", "1000", "0.00025", "1e-9", "1.5e20", "0"};
    char text[CUBICA_NUMBER_ROOM];
    for (int i = 0; i < COUNT_OF(texts); i++) {
        cubica_format_real(strtod(texts[i], nullptr), CUBICA_F64, text);
        assert_string_equal(text, texts[i]);
        cubica_format_real(strtof(texts[i], nullptr), CUBICA_F32, text);
        assert_string_equal(text, texts[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(parsing_rounds_correctly),
                                       cmocka_unit_test(only_whole_finite_numbers_parse),
                                       cmocka_unit_test(printing_reads_back),
                                       cmocka_unit_test(powers_and_their_neighbours_read_back),
                                       cmocka_unit_test(short_decimals_come_back_as_they_were),
                                       cmocka_unit_test(printing_is_short)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
