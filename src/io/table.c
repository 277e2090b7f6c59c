/* Reads a table: a row for each sample and a column for each channel. Rows are numbered as the file's lines.
 */
#include "table.h"

#include <math.h>
#include <string.h>

enum { SHOWN = 40 }; /* bytes of a cell that a message quotes */

/* A cell of the header, with doubled quotes and a guarding apostrophe undone. */
static char *next_label(cubica_pool *pool, table_cursor *cursor) {
    table_cell cell = cursor->more ? cubica_table_next_cell(cursor) : (table_cell){cubica_text_of("")};
    const char *start = cell.text.start;
    cell.text.start +=
        text_length(cell.text) > 1 && start[0] == '\'' && strchr(TABLE_FORMULA_STARTS, start[1]);
    char *label = cubica_pool_text(pool, cell.text), *out = label;
    for (const char *at = label; at && *at; at++) {
        *out++ = *at;
        at += cell.quoted && at[0] == '"' && at[1] == '"';
    }
    if (out)
        *out = '\0';
    return label;
}

static cubica_text bare_unit(cubica_text unit) {
    if (cubica_text_in(unit, "- --"))
        return cubica_text_of("");
    bool bracketed = text_length(unit) >= 2 && strchr("[(", *unit.start) && strchr("])", unit.stop[-1]);
    return (cubica_text){unit.start + bracketed, unit.stop - bracketed};
}

static cubica_status add_columns(cubica_file *file, cubica_error *error) {
    table_file *table = file->state;
    TRY(cubica_add_array_channels(file, table->dialect.columns, table->rows, 0, error));
    table_cursor names = table->dialect.names, units = table->dialect.units;
    for (int c = table->dialect.names_shift; c < table->dialect.columns; c++) {
        const char *name = next_label(&file->pool, &names), *unit = next_label(&file->pool, &units);
        if (!name || !unit)
            return out_of_memory(error);
        TRY(cubica_name_channel(file, c, cubica_text_of(name), bare_unit(cubica_text_of(unit)), error));
    }
    /* A delimiter at the end of each row makes no column. */
    int *count = &file->recording.channel_count;
    while (*count > 1 && !*file->recording.channels[*count - 1].name &&
           table->columns[*count - 1].numbers + table->columns[*count - 1].words == 0)
        --*count;
    cubica_table_classify(file);
    return CUBICA_OK;
}

static const char *describe_fault(cubica_file *file, int column, int64_t line, cubica_text cell,
                                  const char *advice) {
    const char *name = column < file->recording.channel_count && !file->options.transpose
                           ? file->recording.channels[column].name
                           : "";
    cell.stop = cell.start + smaller(text_length(cell), SHOWN);
    char place[128];
    if (*name)
        snprintf(place, sizeof place, "row %lld, column \"%.80s\"", (long long)line, name);
    else
        snprintf(place, sizeof place, "row %lld, column %d", (long long)line, column + 1);
    if (cell.start == cell.stop)
        return cubica_pool_print(&file->pool, "%s: %s is empty; fill it%s", file->recording.path, place,
                                 advice);
    return cubica_pool_print(&file->pool, "%s: %s is \"%.*s\", not a finite number; mend it%s",
                             file->recording.path, place, text_length(cell), cell.start, advice);
}

static cubica_status fail_with(const char *message, cubica_error *error) {
    return message ? cubica_set_error(error, CUBICA_BAD_INPUT, "%s", message) : out_of_memory(error);
}

/* A gap in a signal is an error only for those who ask for that signal. A word among the times shows a row
 * that is no sample at all. */
static cubica_status keep_refusals(cubica_file *file, cubica_error *error) {
    static const char advice[] = " or pass --drop-missing";
    const table_file *table = file->state;
    file->refusals = cubica_pool_take(&file->pool, file->recording.channel_count, sizeof *file->refusals);
    if (!file->refusals)
        return out_of_memory(error);
    for (int c = 0; c < file->recording.channel_count; c++) {
        const table_column *column = &table->columns[c];
        cubica_channel_kind kind = file->recording.channels[c].kind;
        if (is_clock(kind) && column->words > 0)
            return fail_with(describe_fault(file, c, column->word_line, column->word, advice), error);
        if (is_measured(kind) && column->fault_line &&
            !(file->refusals[c] = describe_fault(file, c, column->fault_line, column->fault, advice)))
            return out_of_memory(error);
    }
    return CUBICA_OK;
}

static bool is_incomplete(const cubica_file *file, const double *row) {
    const table_file *table = file->state;
    for (int c = 0; c < file->recording.channel_count; c++) {
        cubica_channel_kind kind = file->recording.channels[c].kind;
        if (isnan(row[c]) && (is_measured(kind) || (is_clock(kind) && table->columns[c].words > 0)))
            return true;
    }
    return false;
}

/* Drops incomplete rows if asked to, and starts a new run after them and wherever the clock jumps. */
static cubica_status find_runs(cubica_file *file, int clock, double gap, double rate, cubica_error *error) {
    table_file *table = file->state;
    int64_t columns = table->dialect.columns, kept = 0;
    bool broken = false;
    for (int64_t row = 0; row < table->rows; row++) {
        const double *values = table->values + row * columns;
        if (file->options.drop_missing && is_incomplete(file, values)) {
            table->dropped_starts =
                cubica_pool_extend(&file->pool, table->dropped_starts, table->dropped, sizeof(int64_t));
            if (!table->dropped_starts)
                return out_of_memory(error);
            table->dropped_starts[table->dropped++] = table->row_starts[row];
            broken = true;
            continue;
        }
        double step =
            clock >= 0 && kept > 0 ? values[clock] - table->values[(kept - 1) * columns + clock] : 0;
        if (kept > 0 && (broken || clock_jumps(step, gap)))
            TRY(cubica_add_boundary(file, kept, rate, error));
        broken = false;
        if (kept < row)
            memcpy(table->values + kept * columns, values, columns * sizeof *values);
        table->row_starts[kept++] = table->row_starts[row];
    }
    if (kept < table->rows)
        TRY(cubica_note(file, error, "rows with missing values are dropped (%lld of %lld)",
                        (long long)(table->rows - kept), (long long)table->rows));
    table->rows = kept;
    return CUBICA_OK;
}

static cubica_status use_columns(cubica_file *file, cubica_error *error) {
    table_file *table = file->state;
    TRY(add_columns(file, error));
    if (!file->options.drop_missing)
        TRY(keep_refusals(file, error));
    int clock = -1;
    double rate = 0, gap = INFINITY;
    for (int c = 0; c < file->recording.channel_count && rate == 0; c++)
        if (file->recording.channels[c].kind == CUBICA_KIND_TIME &&
            (rate = cubica_table_rate(file, c, &gap)) > 0)
            clock = c;
    /* A rate worked out from times gives way to one that is stated. */
    rate = table->dialect.sample_rate  ? table->dialect.sample_rate
           : file->options.sample_rate ? file->options.sample_rate
                                       : rate;
    TRY(find_runs(file, clock, gap, rate, error));
    for (int c = 0; c < file->recording.channel_count; c++) {
        file->recording.channels[c].sample_rate = rate;
        file->recording.channels[c].samples = table->rows;
    }
    file->layout = (cubica_layout){(const char *)table->values, .type = CUBICA_F64,
                                   .channels = (int)table->dialect.columns, .samples = table->rows};
    return CUBICA_OK;
}

static cubica_text heading_of(const table_dialect *dialect, int64_t column) {
    table_cursor names = dialect->names;
    for (int64_t c = dialect->names_shift; c < column && names.more; c++)
        cubica_table_next_cell(&names);
    return names.more ? cubica_table_next_cell(&names).text : cubica_text_of("");
}

/* Each row is a channel, and may begin with its name. */
static cubica_status use_rows(cubica_file *file, cubica_text text, cubica_error *error) {
    const table_file *table = file->state;
    int64_t columns = table->dialect.columns, named = table->columns[0].numbers == 0,
            samples = columns - named;
    samples -= samples > 0 && table->columns[columns - 1].numbers + table->columns[columns - 1].words == 0;
    if (samples > 2 && cubica_table_names_a_summary(heading_of(&table->dialect, named + samples - 1)))
        TRY(cubica_note(file, error, "the table ends before column %lld, which sums it up",
                        (long long)(named + samples--)));
    for (int64_t c = named; c < named + samples; c++)
        if (table->columns[c].fault_line)
            return fail_with(
                describe_fault(file, (int)c, table->columns[c].fault_line, table->columns[c].fault, ""),
                error);
    double rate = table->dialect.sample_rate ? table->dialect.sample_rate : file->options.sample_rate;
    TRY(cubica_add_array_channels(file, table->rows, samples, rate, error));
    for (int row = 0; named && row < table->rows; row++) {
        table_cursor cursor = {text.start + table->row_starts[row], 0, table->dialect.data.delimiter, true};
        const char *name = next_label(&file->pool, &cursor);
        TRY(name ? cubica_name_channel(file, row, cubica_text_of(name), cubica_text_of(""), error)
                 : out_of_memory(error));
    }
    file->layout = (cubica_layout){(const char *)(table->values + named), .type = CUBICA_F64, .planar = true,
                                   .channels = (int)table->rows, .samples = columns};
    return CUBICA_OK;
}

static cubica_status parse_table(cubica_file *file, cubica_pool *text_pool, cubica_error *error) {
    table_file *table = file->state;
    cubica_text text;
    TRY(cubica_read_text(text_pool, file->recording.path, CUBICA_MAX_TEXT_BYTES, &text, error));
    table->bytes = text.stop - text.start;
    TRY(cubica_table_dialect(file, text, &table->dialect, error));
    TRY(cubica_table_parse_rows(file, text, error));
    return file->options.transpose ? use_rows(file, text, error) : use_columns(file, error);
}

static cubica_status open_table(cubica_file *file, cubica_error *error) {
    file->state = cubica_pool_take(&file->pool, 1, sizeof(table_file));
    cubica_pool text_pool = {};
    cubica_status status = file->state ? parse_table(file, &text_pool, error) : out_of_memory(error);
    cubica_pool_free(&text_pool);
    return status;
}

const cubica_format cubica_table_formats[] = {
    {{"table", "csv tsv txt", true},
     .open = open_table,
     .read = cubica_read_layout,
     .transposable = true,
     .begin = cubica_table_begin,
     .append = cubica_table_append,
     .rewrite = cubica_table_rewrite},
    {},
};
