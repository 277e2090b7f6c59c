/* Tables of text, as devices, spreadsheets and scripts save them. Cells are split here and not by a CSV
 * library, since columns may be set apart by runs of spaces, and since writing a table back with all else
 * unchanged needs each cell's place in the text. */
#ifndef CUBICA_IO_TABLE_H
#define CUBICA_IO_TABLE_H

#include "writer.h"

#include <omp.h>

/* The text ends in a NUL. */
typedef struct {
    const char *at;
    int64_t line;   /* from 1 */
    char delimiter; /* a space stands for any run of spaces and tabs */
    bool more;      /* the current row has another cell */
} table_cursor;

typedef struct {
    cubica_text text; /* without padding or outer quotes */
    bool quoted;
} table_cell;

/* Finishes the current row, and moves to the next that is neither blank nor a comment. False at the end. */
bool cubica_table_next_row(table_cursor *cursor);
table_cell cubica_table_next_cell(table_cursor *cursor);
/* Also takes "1,234.5" and a typographer's minus. */
bool cubica_table_number(cubica_text text, char decimal_mark, double *value);
bool cubica_table_is_missing(cubica_text text);

typedef struct {
    table_cursor names, units, data; /* at the first cell of each; `at` is null if there is none */
    int names_shift;                 /* 1 if the first column has no cell in the header, as R writes it */
    int64_t columns, least_cells;    /* a row with fewer than least_cells has lost some */
    char decimal_mark;
    double sample_rate; /* from a comment or title; 0 if none states it */
} table_dialect;

cubica_status cubica_table_dialect(cubica_file *file, cubica_text text, table_dialect *dialect,
                                   cubica_error *error);

typedef struct {
    int64_t numbers, words; /* cells of each sort; the others are missing */
    int64_t fault_line;     /* of the first cell that is not a number; 0 if there is none */
    cubica_text fault;
    int64_t word_line; /* of the first word */
    cubica_text word;
} table_column;

typedef struct {
    table_dialect dialect;
    int64_t rows, bytes;
    double *values;      /* rows x columns; NaN where a cell is not a number */
    int64_t *row_starts; /* in the text */
    int64_t *dropped_starts, dropped;
    table_column *columns;
} table_file;

/* Fills in the rows, values and columns of the file's table, whose dialect is known. */
cubica_status cubica_table_parse_rows(cubica_file *file, cubica_text text, cubica_error *error);
bool cubica_table_names_a_summary(cubica_text cell);

/* Sets each channel's kind from its name and values. */
void cubica_table_classify(cubica_file *file);
/* The rate that a column of times gives, or 0. Steps longer than `*gap` are pauses between runs. */
double cubica_table_rate(const cubica_file *file, int column, double *gap);

/* `asked` is 0 for OpenMP's default. */
static inline int table_threads(int asked, int64_t worthwhile) {
    return (int)larger(smaller(asked > 0 ? asked : omp_get_max_threads(), worthwhile), 1);
}

/* A clock that jitters may step back a little. */
static inline bool clock_jumps(double step, double gap) {
    return step > gap || step < -gap / 10;
}

cubica_status cubica_table_begin(cubica_writer *writer, cubica_error *error);
cubica_status cubica_table_append(cubica_writer *writer, const cubica_signals *block, cubica_error *error);
cubica_status cubica_table_rewrite(const cubica_rewriting *job, cubica_error *error);

/* Spreadsheets run a cell that starts with one of these as a formula, unless an apostrophe comes first. */
#define TABLE_FORMULA_STARTS "=+-@"

#endif
