/* What every format needs: early returns, memory that is freed in one go, text and numbers. */
#ifndef CUBICA_IO_SUPPORT_H
#define CUBICA_IO_SUPPORT_H

#include "cubica_io.h"

#include <stdarg.h>

#define TRY(call)                                                                                            \
    do {                                                                                                     \
        cubica_status tried = (call);                                                                        \
        if (tried != CUBICA_OK)                                                                              \
            return tried;                                                                                    \
    } while (0)

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof(typeof((array)[0]))))

static inline int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline cubica_status out_of_memory(cubica_error *error) {
    cubica_set_error(error, CUBICA_NO_MEMORY, "there is not enough memory");
    return CUBICA_NO_MEMORY;
}

/* "PATH: " and the system's words for errno. */
cubica_status cubica_system_error(const char *path, cubica_error *error);

/* Each call that takes from a pool returns null if there is no memory. */
typedef struct {
    struct cubica_pool_block *last;
} cubica_pool;

void *cubica_pool_take(cubica_pool *pool, size_t count, size_t size); /* zeroed */
/* `array`, or a copy of it, with room for one more than its `count` items. It must have grown by this call.
 */
void *cubica_pool_extend(cubica_pool *pool, void *array, size_t count, size_t size);
char *cubica_pool_vprint(cubica_pool *pool, const char *format, va_list arguments);
[[gnu::format(printf, 2, 3)]]
char *cubica_pool_print(cubica_pool *pool, const char *format, ...);
cubica_status cubica_pool_append(cubica_pool *pool, const char ***list, int *count, const char *text,
                                 cubica_error *error); /* a null text counts as a failed allocation */
void cubica_pool_free(cubica_pool *pool);

/* Bytes start to stop - 1 of some longer text. */
typedef struct {
    const char *start, *stop;
} cubica_text;

static inline int text_length(cubica_text text) {
    return (int)smaller(text.stop - text.start, INT32_MAX);
}

cubica_text cubica_text_of(const char *string);
cubica_text cubica_trim(cubica_text text);           /* of spaces, tabs and NULs */
bool cubica_same_text(cubica_text a, cubica_text b); /* these three ignore case */
bool cubica_text_is(cubica_text text, const char *word);
bool cubica_text_in(cubica_text text, const char *words); /* one of these, separated by spaces */
/* Returns what comes before the first `separator`, and leaves what comes after it in `rest`. */
cubica_text cubica_split(cubica_text *rest, char separator);
cubica_text cubica_next_line(cubica_text *rest);
/* A string in UTF-8. Recording equipment writes either that or Latin-1, and does not say which. */
char *cubica_pool_text(cubica_pool *pool, cubica_text text);

/* Reads a file of at most `limit` bytes, less any byte-order mark, and ends it with a NUL. */
cubica_status cubica_read_text(cubica_pool *pool, const char *path, int64_t limit, cubica_text *text,
                               cubica_error *error);
cubica_status cubica_read_at(int descriptor, const char *path, int64_t offset, int64_t size, void *out,
                             cubica_error *error);

const char *cubica_base_name(const char *path);
const char *cubica_extension(const char *path); /* after the dot; the end of the path if it has none */
char *cubica_with_extension(cubica_pool *pool, const char *path, const char *extension);

/* Numbers, whatever the locale. Parsing takes the whole text, rounds correctly and refuses overflow. */
bool cubica_parse_real(cubica_text text, char decimal_mark, double *value);
/* The same for a number at the start of the text. Returns where it ends, or null. */
const char *cubica_scan_real(cubica_text text, char decimal_mark, double *value);
bool cubica_parse_count(cubica_text text, int64_t *value); /* a whole number, of at most 2^53 */

enum { CUBICA_NUMBER_ROOM = 32 };
/* Write a number and a NUL, and return its length: with enough digits to read back to the same double or
 * float and seldom more; or as digits x 10^exponent without an exponent, which must fit the room. */
int cubica_format_real(double value, cubica_type type, char *out);
int cubica_format_fixed(int64_t digits, int exponent, char *out);

#endif
