/* Pieces of text, and paths. */
#include "support.h"

#include <string.h>
#include <strings.h>

cubica_text cubica_text_of(const char *string) {
    return (cubica_text){string, string + strlen(string)};
}

static bool is_padding(char c) {
    return c == ' ' || c == '\t' || c == '\0';
}

cubica_text cubica_trim(cubica_text text) {
    while (text.start < text.stop && is_padding(*text.start))
        text.start++;
    while (text.start < text.stop && is_padding(text.stop[-1]))
        text.stop--;
    return text;
}

bool cubica_same_text(cubica_text a, cubica_text b) {
    return text_length(a) == text_length(b) && strncasecmp(a.start, b.start, text_length(a)) == 0;
}

bool cubica_text_is(cubica_text text, const char *word) {
    return cubica_same_text(text, cubica_text_of(word));
}

bool cubica_text_in(cubica_text text, const char *words) {
    for (cubica_text rest = cubica_text_of(words); rest.start < rest.stop;)
        if (cubica_same_text(text, cubica_split(&rest, ' ')))
            return true;
    return false;
}

cubica_text cubica_split(cubica_text *rest, char separator) {
    const char *found = memchr(rest->start, separator, rest->stop - rest->start);
    cubica_text first = {rest->start, found ? found : rest->stop};
    rest->start = found ? found + 1 : rest->stop;
    return first;
}

cubica_text cubica_next_line(cubica_text *rest) {
    cubica_text line = {rest->start, rest->start};
    while (line.stop < rest->stop && *line.stop != '\n' && *line.stop != '\r')
        line.stop++;
    rest->start = line.stop;
    if (rest->start < rest->stop && *rest->start == '\r')
        rest->start++;
    if (rest->start < rest->stop && *rest->start == '\n')
        rest->start++;
    return line;
}

/* The well-formed sequences of the Unicode standard's table 3-7. */
static bool is_utf8(const unsigned char *at, const unsigned char *stop) {
    while (at < stop) {
        unsigned lead = *at++;
        if (lead < 0x80)
            continue;
        int following = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
        if (lead < 0xC2 || lead > 0xF4 || stop - at < following)
            return false;
        unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
        unsigned high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
        for (; following > 0; following--, at++, low = 0x80, high = 0xBF)
            if (*at < low || *at > high)
                return false;
    }
    return true;
}

char *cubica_pool_text(cubica_pool *pool, cubica_text text) {
    const unsigned char *at = (const unsigned char *)text.start, *stop = (const unsigned char *)text.stop;
    bool as_it_is = is_utf8(at, stop);
    char *string = cubica_pool_take(pool, stop - at + 1, as_it_is ? 1 : 2);
    for (char *out = string; string && at < stop; at++) {
        if (as_it_is || *at < 0x80) {
            *out++ = (char)*at;
        } else {
            *out++ = (char)(0xC0 | *at >> 6);
            *out++ = (char)(0x80 | (*at & 0x3F));
        }
    }
    return string;
}

const char *cubica_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *cubica_extension(const char *path) {
    const char *dot = strrchr(cubica_base_name(path), '.');
    return dot ? dot + 1 : path + strlen(path);
}

char *cubica_with_extension(cubica_pool *pool, const char *path, const char *extension) {
    return cubica_pool_print(pool, "%.*s%s", (int)(cubica_extension(path) - path), path, extension);
}
