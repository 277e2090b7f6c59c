/* Splits a table into rows and cells. */
#include "table.h"

#include <string.h>

static bool ends_line(char c) {
    return c == '\n' || c == '\r' || c == '\0';
}

static const char *skip_padding(const char *at, char delimiter) {
    while (*at == ' ' || (*at == '\t' && delimiter != '\t'))
        at++;
    return at;
}

static void leave_line(table_cursor *cursor, const char *end) {
    cursor->more = false;
    cursor->at = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    cursor->line++;
}

/* The closing quote of a cell; null if the opening one was only a stray character. */
static const char *closing_quote(const char *at, char delimiter) {
    while ((at = strchr(at + 1, '"')) && at[1] == '"')
        at++;
    if (!at)
        return nullptr;
    const char *next = skip_padding(at + 1, delimiter);
    return *next == delimiter || ends_line(*next) || (delimiter == ' ' && next > at + 1) ? at : nullptr;
}

table_cell cubica_table_next_cell(table_cursor *cursor) {
    char delimiter = cursor->delimiter, other = (char)(delimiter == ' ' ? '\t' : delimiter);
    const char *at = skip_padding(cursor->at, delimiter),
               *close = *at == '"' ? closing_quote(at, delimiter) : nullptr;
    table_cell cell = {{at, at}, close != nullptr};
    if (close) {
        cell.text = cubica_trim((cubica_text){at + 1, close});
        for (; at <= close; at++)
            cursor->line += *at == '\n';
    }
    while (*at != delimiter && *at != other && ((unsigned char)*at > '\r' || !ends_line(*at)))
        at++;
    if (!close)
        cell.text.stop = at > cell.text.start && (unsigned char)at[-1] <= ' '
                             ? cubica_trim((cubica_text){cell.text.start, at}).stop
                             : at;
    if (delimiter == ' ')
        at = skip_padding(at, delimiter);
    if (ends_line(*at))
        leave_line(cursor, at);
    else
        cursor->at = at + (delimiter != ' ');
    return cell;
}

bool cubica_table_is_missing(cubica_text text) {
    return text.start == text.stop || cubica_text_in(text, "nan -nan na n/a null none - ? . #N/A");
}

static bool is_comment(const char *at) {
    static const char *const spreadsheet_errors[] = {"#N/A",  "#DIV/0!", "#VALUE!",
                                                     "#NUM!", "#REF!",   "#NAME?"};
    for (int i = 0; *at == '#' && i < COUNT_OF(spreadsheet_errors); i++)
        if (strncmp(at, spreadsheet_errors[i], strlen(spreadsheet_errors[i])) == 0)
            return false;
    return *at == '#' || *at == '%' || (at[0] == '/' && at[1] == '/');
}

bool cubica_table_next_row(table_cursor *cursor) {
    while (cursor->more)
        cubica_table_next_cell(cursor);
    while (*cursor->at) {
        const char *at = cursor->at;
        while (*at == ' ' || *at == '\t' || *at == '"' || *at == cursor->delimiter)
            at++;
        if (!ends_line(*at) && !is_comment(skip_padding(cursor->at, ' ')))
            return cursor->more = true;
        leave_line(cursor, at + strcspn(at, "\r\n"));
    }
    return false;
}

static bool starts_with(cubica_text text, const char *prefix) {
    return (size_t)text_length(text) >= strlen(prefix) && memcmp(text.start, prefix, strlen(prefix)) == 0;
}

/* The length of a separator of thousands at the start of the text, if exactly three digits follow it. */
static int group_separator(cubica_text text, char decimal_mark) {
    const char *const separators[] = {
        decimal_mark == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2019"};
    for (int i = 0; i < COUNT_OF(separators); i++)
        if (starts_with(text, separators[i])) {
            const char *digits = text.start + strlen(separators[i]), *at = digits;
            while (at < text.stop && is_digit(*at))
                at++;
            return at - digits == 3 ? (int)(digits - text.start) : 0;
        }
    return 0;
}

bool cubica_table_number(cubica_text text, char decimal_mark, double *value) {
    if (cubica_parse_real(text, decimal_mark, value))
        return true;
    char plain[64], *out = plain;
    if (text_length(text) >= (int)sizeof plain)
        return false;
    while (starts_with(text, "\u00A0"))
        text.start += strlen("\u00A0");
    while (text_length(text) >= 2 && starts_with((cubica_text){text.stop - 2, text.stop}, "\u00A0"))
        text.stop -= 2;
    if (starts_with(text, "\u2212")) {
        *out++ = '-';
        text.start += strlen("\u2212");
    }
    bool whole_part = true;
    for (int digits = 0; text.start < text.stop;) {
        bool may_group = whole_part && digits >= 1 && digits <= 3 && !(digits == 1 && out[-1] == '0');
        int skipped = may_group ? group_separator(text, decimal_mark) : 0;
        whole_part &= *text.start != decimal_mark;
        digits = skipped ? 0 : digits + is_digit(*text.start);
        if (!skipped)
            *out++ = *text.start;
        text.start += skipped ? skipped : 1;
    }
    return cubica_parse_real((cubica_text){plain, out}, decimal_mark, value);
}
