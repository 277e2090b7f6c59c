/* Turns a table's rows into numbers. */
#include "table.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

enum { MOST_SUMMARIES = 8, PIECE_BYTES = 1 << 18 };

static int64_t count_byte(cubica_text text, char byte) {
    int64_t count = 0;
    for (const char *at = text.start; (at = memchr(at, byte, text.stop - at)); at++)
        count++;
    return count;
}

static void keep_fault(table_column *column, cubica_text cell, int64_t line) {
    if (!column->fault_line) {
        column->fault_line = line;
        column->fault = cell;
    }
    if (!cubica_table_is_missing(cell) && column->words++ == 0) {
        column->word_line = line;
        column->word = cell;
    }
}

static const char *scan_cell(const table_cursor *cursor, const char *stop, char decimal_mark, double *value) {
    return cubica_scan_real((cubica_text){cursor->at + (cursor->at < stop && *cursor->at == ' '), stop},
                            decimal_mark, value);
}

/* Nearly every cell is a bare number and then a delimiter, and such a cell needs no splitting first. */
static bool take_bare_number(table_cursor *cursor, const char *stop, char decimal_mark, double *value) {
    const char *end = scan_cell(cursor, stop, decimal_mark, value);
    if (!end || *end != cursor->delimiter || (*end == ' ' && (unsigned char)end[1] <= ' '))
        return false;
    cursor->at = end + 1;
    return true;
}

static cubica_status parse_row(cubica_file *file, table_cursor *cursor, const char *stop, double *values,
                               cubica_error *error) {
    table_file *table = file->state;
    const table_dialect *dialect = &table->dialect;
    int64_t line = cursor->line, cells = 0, filled = 0;
    bool bare = dialect->decimal_mark != cursor->delimiter;
    for (; cursor->more; cells++) {
        if (bare && cells < dialect->columns &&
            take_bare_number(cursor, stop, dialect->decimal_mark, &values[cells])) {
            table->columns[cells].numbers++;
            continue;
        }
        cubica_text text = cubica_table_next_cell(cursor).text;
        filled = text.start < text.stop ? cells + 1 : filled;
        if (cells >= dialect->columns)
            continue;
        if (cubica_table_number(text, dialect->decimal_mark, &values[cells])) {
            table->columns[cells].numbers++;
        } else {
            values[cells] = NAN;
            keep_fault(&table->columns[cells], text, line);
        }
    }
    bool short_row = cells < dialect->least_cells;
    if (filled > dialect->columns || (short_row && !file->options.drop_missing))
        return cubica_refuse(file, error, "row %lld has %lld %s, and the others have %lld; mend it%s",
                             (long long)line, (long long)cells, cells == 1 ? "cell" : "cells",
                             (long long)dialect->columns, short_row ? " or pass --drop-missing" : "");
    for (int64_t c = short_row ? 0 : cells; c < dialect->columns; c++) { /* which cells it lost is unknown */
        values[c] = NAN;
        keep_fault(&table->columns[c], cubica_text_of(""), line);
    }
    return CUBICA_OK;
}

bool cubica_table_names_a_summary(cubica_text cell) {
    cell.stop -= text_length(cell) > 0 && cell.stop[-1] == ':';
    return cubica_text_in(
               cell, "total totals sum mean average avg median min max minimum maximum sd std stdev count") ||
           cubica_text_is(cell, "grand total");
}

/* Whether this row and the few after it are all what a spreadsheet adds below its data. */
static bool only_summaries_follow(table_cursor cursor) {
    for (int row = 0; row < MOST_SUMMARIES; row++) {
        if (is_digit(*cursor.at) || *cursor.at == '-' ||
            !cubica_table_names_a_summary(cubica_table_next_cell(&cursor).text))
            return false;
        if (!cubica_table_next_row(&cursor))
            return true;
    }
    return false;
}

/* A plain row is bare numbers alone. Returns where the next line starts, or null if this one is not plain. */
static const char *parse_plain_row(const table_dialect *dialect, cubica_text rest, double *values) {
    table_cursor cursor = {rest.start, .delimiter = dialect->data.delimiter};
    for (int64_t c = 0; c + 1 < dialect->columns; c++)
        if (!take_bare_number(&cursor, rest.stop, dialect->decimal_mark, &values[c]))
            return nullptr;
    const char *end = scan_cell(&cursor, rest.stop, dialect->decimal_mark, &values[dialect->columns - 1]);
    return end && end[*end == '\r'] == '\n' ? end + 1 + (*end == '\r') : nullptr;
}

/* Whole lines. If every line before them is a row, they start at `row`. Both move on as rows are parsed. */
typedef struct piece {
    cubica_text rest;
    int64_t row;
} piece;

static int64_t cut_into_pieces(cubica_text text, piece *pieces) {
    int64_t count = 0;
    for (int64_t row = 0; text.start < text.stop; text.start = pieces[count++].rest.stop) {
        const char *from = text.start + smaller(PIECE_BYTES, text.stop - text.start),
                   *end = memchr(from, '\n', text.stop - from);
        pieces[count] = (piece){{text.start, end ? end + 1 : text.stop}, row};
        row += count_byte(pieces[count].rest, '\n');
    }
    return count;
}

/* Returns whether all its lines were plain rows. */
static bool parse_piece(const table_file *table, const char *text, int64_t room, piece *piece) {
    struct piece own = *piece; /* its neighbours share its cache line */
    const char *next;
    while (own.row < room && (next = parse_plain_row(&table->dialect, own.rest,
                                                     table->values + own.row * table->dialect.columns))) {
        table->row_starts[own.row++] = own.rest.start - text;
        own.rest.start = next;
    }
    *piece = own;
    return own.rest.start == own.rest.stop;
}

/* Long tables are mostly plain from top to bottom, and then need not be read in order. Takes the rows up to
 * the first that is not, and leaves the cursor before that. */
static cubica_status parse_plain_rows(cubica_file *file, cubica_text text, int64_t room, table_cursor *cursor,
                                      cubica_error *error) {
    table_file *table = file->state;
    const cubica_text data = {cursor->at, text.stop};
    if (table->dialect.decimal_mark == cursor->delimiter)
        return CUBICA_OK;
    piece *pieces = cubica_pool_take(&file->pool, (data.stop - data.start) / PIECE_BYTES + 1, sizeof *pieces);
    if (!pieces)
        return out_of_memory(error);
    const int64_t count = cut_into_pieces(data, pieces);
    atomic_bool plain_so_far = true;
#pragma omp parallel for schedule(dynamic) num_threads(table_threads(file->options.threads, count / 2))
    for (int64_t i = 0; i < count; i++)
        if (plain_so_far && !parse_piece(table, text.start, room, &pieces[i]))
            plain_so_far = false;
    const piece *last = pieces;
    while (last + 1 < pieces + count && last->rest.start == last->rest.stop)
        last++;
    table->rows = last->row;
    for (int64_t c = 0; c < table->dialect.columns; c++)
        table->columns[c].numbers = table->rows;
    if (table->rows > 0)
        *cursor = (table_cursor){last->rest.start, cursor->line + table->rows, cursor->delimiter};
    return CUBICA_OK;
}

cubica_status cubica_table_parse_rows(cubica_file *file, cubica_text text, cubica_error *error) {
    table_file *table = file->state;
    int64_t columns = table->dialect.columns, lines = count_byte(text, '\n') + 1;
    for (const char *at = text.start; (at = memchr(at, '\r', text.stop - at)); at++)
        lines += at[1] != '\n';
    /* A sound table spends a byte or more on most cells, which bounds what a damaged one can ask for. */
    int64_t room = smaller(lines, 16 * (text.stop - text.start) / columns + 1);
    table->values = cubica_pool_take(&file->pool, room * columns, sizeof(double));
    table->row_starts = cubica_pool_take(&file->pool, room, sizeof(int64_t));
    table->columns = cubica_pool_take(&file->pool, columns, sizeof(table_column));
    if (!table->values || !table->row_starts || !table->columns)
        return out_of_memory(error);
    table_cursor cursor = table->dialect.data;
    TRY(parse_plain_rows(file, text, room, &cursor, error));
    while (table->rows == 0 || cubica_table_next_row(&cursor)) {
        if (table->rows >= 2 && only_summaries_follow(cursor))
            return cubica_note(file, error, "the table ends before row %lld, which sums it up",
                               (long long)cursor.line);
        if (table->rows == room)
            return cubica_refuse(file, error, "most rows lack most of the %lld columns", (long long)columns);
        table->row_starts[table->rows] = cursor.at - text.start;
        TRY(parse_row(file, &cursor, text.stop, table->values + table->rows++ * columns, error));
    }
    return CUBICA_OK;
}
