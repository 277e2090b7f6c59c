/* Builds the JSON result, and prints parts of it as tables. */
#include "cli.h"

#include <math.h>

enum { CELL_ROOM = 128, MAX_COLUMNS = 16 };

void cubica_cli_put(cli_run *run, json_t *object, const char *key, json_t *value) {
    run->result_lost |= json_object_set_new(object, key, value) != 0;
}

void cubica_cli_add(cli_run *run, json_t *object, const char *key, json_t *value) {
    if (!json_object_get(object, key))
        cubica_cli_put(run, object, key, json_array());
    run->result_lost |= json_array_append_new(json_object_get(object, key), value) != 0;
}

/* A path may hold any bytes, and JSON only UTF-8. */
json_t *cubica_cli_text(const char *text) {
    json_t *value = json_string(text);
    char *ascii = value ? nullptr : strdup(text);
    if (!ascii)
        return value;
    for (char *at = ascii; *at; at++)
        if (*at & 0x80)
            *at = '?';
    value = json_string(ascii);
    free(ascii);
    return value;
}

json_t *cubica_cli_real(double value) {
    return isnan(value)   ? json_null()
           : isinf(value) ? json_string(value > 0 ? "inf" : "-inf")
                          : json_real(value);
}

void cubica_cli_note(cli_run *run, const char *format, ...) {
    char note[2 * sizeof run->error.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    cubica_cli_add(run, run->result, "notes", cubica_cli_text(note));
}

/* Row -1 is the heading. Returns the cell's width in characters. */
static int format_cell(const json_t *object, const cli_column *column, int row, char cell[CELL_ROOM]) {
    const json_t *value =
        column->key && row >= 0 ? json_array_get(json_object_get(object, column->key), row) : nullptr;
    if (row < 0 || json_is_string(value))
        snprintf(cell, CELL_ROOM, "%s", row < 0 ? column->heading : json_string_value(value));
    else if (!column->key || json_is_integer(value))
        snprintf(cell, CELL_ROOM, "%lld", column->key ? (long long)json_integer_value(value) : row + 1);
    else if (json_is_real(value))
        snprintf(cell, CELL_ROOM, column->decimals < 0 ? "%.*g" : "%.*f", abs(column->decimals),
                 json_real_value(value));
    else
        snprintf(cell, CELL_ROOM, "%s", json_is_boolean(value) ? json_is_true(value) ? "yes" : "no" : "-");
    int width = 0;
    for (const char *at = cell; *at; at++)
        width += (*at & 0xC0) != 0x80;
    return width;
}

/* Returns 0 for a column with nothing to show. */
static int measure_column(const json_t *object, const cli_column *column, int rows, bool *numeric) {
    char cell[CELL_ROOM];
    int width = format_cell(object, column, -1, cell);
    bool filled = !column->key;
    *numeric = !column->key;
    for (int row = 0; row < rows; row++) {
        int own = format_cell(object, column, row, cell);
        width = own > width ? own : width;
        filled |= *cell && strcmp(cell, "-") != 0;
        *numeric = *numeric || json_is_number(json_array_get(json_object_get(object, column->key), row));
    }
    return filled ? width : 0;
}

void cubica_cli_show_table(const cli_run *run, const json_t *object, const cli_column *columns, int count) {
    int rows = 0, widths[MAX_COLUMNS], last = 0;
    bool numeric[MAX_COLUMNS];
    for (int c = 0; c < count && rows == 0; c++)
        rows = columns[c].key ? (int)json_array_size(json_object_get(object, columns[c].key)) : 0;
    for (int c = 0; c < count; c++)
        if ((widths[c] = measure_column(object, &columns[c], rows, &numeric[c])))
            last = c;
    for (int row = -1; rows > 0 && row < rows; row++) {
        for (int c = 0; c < count; c++) {
            char cell[CELL_ROOM];
            int padding = widths[c] - format_cell(object, &columns[c], row, cell);
            if (widths[c] > 0)
                fprintf(run->text, "  %*s%s%*s", numeric[c] ? padding : 0, "", cell,
                        numeric[c] || c == last ? 0 : padding, "");
        }
        fputc('\n', run->text);
    }
}

static void print_written(const cli_run *run) {
    const json_t *paths = json_object_get(run->result, "written");
    size_t count = json_array_size(paths);
    if (count == 0 || run->text != stdout)
        return;
    for (size_t i = 0; i < count; i++)
        if (i < 2 || i + 3 >= count || count <= 6)
            printf("%s%s", i ? ", " : "Wrote ", json_string_value(json_array_get(paths, i)));
        else if (i == 2)
            printf(", %zu more", count - 5);
    putchar('\n');
}

void cubica_cli_show_result(const cli_run *run) {
    run->command->show(run);
    const json_t *notes = json_object_get(run->result, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        fprintf(run->text, "Note: %s\n", json_string_value(json_array_get(notes, i)));
    print_written(run);
}

void cubica_cli_show_warnings(const cli_run *run, const char *path) {
    const json_t *warnings = json_object_get(run->result, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        fprintf(stderr, "cubica: warning: %s%s%s\n", path ? path : "", path ? ": " : "",
                json_string_value(json_array_get(warnings, i)));
}
