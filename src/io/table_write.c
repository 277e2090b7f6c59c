/* Writes a table, and writes one back with some cells changed. */
#include "table.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum { CELLS_A_TASK = 2048, CELLS_FOR_A_THREAD = 16 * CELLS_A_TASK };

static char delimiter_of(const char *path) {
    return cubica_text_in(cubica_text_of(cubica_extension(path)), "tsv txt") ? '\t' : ',';
}

/* Quotes keep a name from being split, or taken for a number or a comment. */
static void put_name(const char *name, FILE *stream) {
    double number;
    bool formula = *name && strchr(TABLE_FORMULA_STARTS, *name);
    bool quoted = strpbrk(name, "\",;|#%/\t\r\n") || cubica_table_number(cubica_text_of(name), '.', &number);
    fprintf(stream, "%s%s", quoted ? "\"" : "", formula ? "'" : "");
    for (; *name; name++) {
        if (*name == '"')
            fputc('"', stream);
        fputc(*name, stream);
    }
    fputs(quoted ? "\"" : "", stream);
}

cubica_status cubica_table_begin(cubica_writer *writer, cubica_error *) {
    for (int c = 0; c < writer->channels; c++) {
        put_name(writer->names[c], writer->stream);
        fputc(c + 1 < writer->channels ? delimiter_of(writer->path) : '\n', writer->stream);
    }
    return CUBICA_OK;
}

/* Returns the length of the text for these of the block's values, which are counted row by row. */
static size_t put_cells(const cubica_signals *block, int64_t first, int64_t stop, char delimiter,
                        char *text) {
    char *at = text;
    for (int64_t cell = first, column = first % block->channels; cell < stop; cell++) {
        at += cubica_format_real(block_value(block, 0, (int)cell), block->type, at);
        column = column + 1 < block->channels ? column + 1 : 0;
        *at++ = (char)(column ? delimiter : '\n');
    }
    return at - text;
}

static int writing_threads(const cubica_writer *writer, int64_t cells) {
    return table_threads(cubica_outputs_options(writer->outputs)->threads, cells / CELLS_FOR_A_THREAD);
}

/* One thread writes its text while the others make theirs. */
cubica_status cubica_table_append(cubica_writer *writer, const cubica_signals *block, cubica_error *error) {
    const int64_t cells = block->samples * block->channels;
    const char delimiter = delimiter_of(writer->path);
    int failure = 0; /* errno is each thread's own */
#pragma omp parallel for ordered schedule(dynamic) num_threads(writing_threads(writer, cells))
    for (int64_t first = 0; first < cells; first += CELLS_A_TASK) {
        char text[CELLS_A_TASK * CUBICA_NUMBER_ROOM];
        const size_t length = put_cells(block, first, smaller(first + CELLS_A_TASK, cells), delimiter, text);
#pragma omp ordered
        if (!failure && fwrite(text, 1, length, writer->stream) < length)
            failure = errno;
    }
    errno = failure;
    return failure ? cubica_system_error(writer->path, error) : CUBICA_OK;
}

typedef struct {
    const cubica_rewriting *job;
    cubica_text text;
    const char *copied; /* the text before this is written */
    int *sources;       /* for each column, its place in the replacement plus 1; 0 if it stays */
    int64_t dropped;    /* rows that have been passed over */
} splicing;

static table_cursor row_at(const splicing *state, int64_t start) {
    const table_file *table = state->job->file->state;
    return (table_cursor){state->text.start + start, 0, table->dialect.data.delimiter, true};
}

static void copy_up_to(splicing *state, const char *stop) {
    const table_file *table = state->job->file->state;
    for (; state->dropped < table->dropped; state->dropped++) {
        table_cursor row = row_at(state, table->dropped_starts[state->dropped]);
        if (row.at >= stop || row.at < state->copied)
            break;
        fwrite(state->copied, 1, row.at - state->copied, state->job->stream);
        while (row.more)
            cubica_table_next_cell(&row);
        state->copied = row.at < stop ? row.at : stop;
    }
    fwrite(state->copied, 1, stop - state->copied, state->job->stream);
}

static void replace_cell(splicing *state, table_cell cell, double value, cubica_type type) {
    const table_dialect *dialect = &((const table_file *)state->job->file->state)->dialect;
    char number[CUBICA_NUMBER_ROOM];
    cubica_format_real(value, type, number);
    char *point = strchr(number, '.');
    if (point)
        *point = dialect->decimal_mark;
    copy_up_to(state, cell.text.start);
    if (dialect->decimal_mark == dialect->data.delimiter && !cell.quoted)
        fprintf(state->job->stream, "\"%s\"", number);
    else
        fputs(number, state->job->stream);
    state->copied = cell.text.stop;
}

static cubica_status splice_rows(void *context, const cubica_signals *block, cubica_error *error) {
    splicing *state = context;
    const table_file *table = state->job->file->state;
    for (int64_t t = 0; t < block->samples; t++) {
        int64_t row = block->origin + t;
        table_cursor cursor = row_at(state, table->row_starts[row]);
        for (int c = 0; c < table->dialect.columns && cursor.more; c++) {
            table_cell cell = cubica_table_next_cell(&cursor);
            if (!state->sources[c] || cell.text.start < state->copied)
                continue;
            double value = block_value(block, t, state->sources[c] - 1);
            double old = table->values[row * table->dialect.columns + c];
            if (value != old && !(isnan(value) && isnan(old)))
                replace_cell(state, cell, value, block->type);
        }
    }
    return check_stream(state->job->stream, state->job->path, error);
}

cubica_status cubica_table_rewrite(const cubica_rewriting *job, cubica_error *error) {
    const table_file *table = job->file->state;
    splicing state = {job, .sources = cubica_pool_take(job->pool, table->dialect.columns, sizeof(int))};
    if (!state.sources)
        return out_of_memory(error);
    TRY(cubica_read_text(job->pool, job->file->recording.path, CUBICA_MAX_TEXT_BYTES, &state.text, error));
    if (state.text.stop - state.text.start != table->bytes)
        return cubica_refuse(job->file, error, "the file has changed since it was read");
    state.copied = state.text.start;
    for (int i = 0; i < job->replacement.channels; i++)
        state.sources[job->channels[i]] = i + 1;
    TRY(cubica_for_blocks(&job->replacement, floating_type(&job->replacement), 1, "writing",
                          cubica_outputs_options(job->outputs), splice_rows, &state, error));
    copy_up_to(&state, state.text.stop);
    return CUBICA_OK;
}
