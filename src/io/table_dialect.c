/* Works out from a table's first rows how it is written: its delimiter, its decimal mark, and where the
 * titles end and the header and the data begin. */
#include "table.h"

#include <math.h>
#include <string.h>

enum { SAMPLE_ROWS = 400, SAMPLE_BYTES = 1 << 20, SAMPLE_COLUMNS = CUBICA_MAX_CHANNELS };

typedef struct {
    table_cursor start;
    int64_t cells, filled;  /* all cells, and those up to the last that is not empty */
    int64_t numbers, words; /* in the columns that count */
    int64_t numeric_bytes;
    bool quoted, fractional; /* all numbers are in quotes; some number is not written as an integer */
    bool counting;           /* the numbers run 0, 1, 2, ... or 1, 2, 3, ... */
} row_summary;

typedef struct {
    row_summary rows[SAMPLE_ROWS];
    int count;
    int votes[SAMPLE_COLUMNS]; /* numbers less words; a column of numbers has a positive sum */
} table_sample;

static bool is_number(cubica_text text, double *value) {
    return cubica_table_number(text, '.', value) || cubica_table_number(text, ',', value);
}

/* With `votes`, words count only in columns of numbers. With `tally`, adds this row's votes to it. */
static row_summary summarise(table_cursor *cursor, const int *votes, int *tally) {
    row_summary row = {*cursor, .quoted = true, .counting = true};
    for (double value, last = 0; cursor->more; row.cells++) {
        table_cell cell = cubica_table_next_cell(cursor);
        int64_t column = smaller(row.cells, SAMPLE_COLUMNS - 1);
        bool number = is_number(cell.text, &value), word = !number && !cubica_table_is_missing(cell.text);
        if (text_length(cell.text) > 0)
            row.filled = row.cells + 1;
        if (tally)
            tally[column] += number - word;
        row.words += word && (!votes || votes[column] > 0);
        if (!number)
            continue;
        /* Spaces between thousands must not make a row of "1 234 567" look like one cell. */
        row.numeric_bytes += memchr(cell.text.start, ' ', text_length(cell.text))
                                 ? text_length(cell.text) - 1
                                 : text_length(cell.text) + 1;
        row.quoted &= cell.quoted;
        row.fractional |= (int)strspn(cell.text.start, "+-0123456789") < text_length(cell.text);
        row.counting &= row.numbers++ ? value == last + 1 : value == 0 || value == 1;
        last = value;
    }
    return row;
}

static int64_t take_sample(cubica_text text, char delimiter, table_sample *sample) {
    table_cursor cursor = {text.start, 1, delimiter};
    int64_t numeric_bytes = 0;
    for (sample->count = 0; sample->count < SAMPLE_ROWS && cursor.at - text.start < SAMPLE_BYTES &&
                            cubica_table_next_row(&cursor);
         sample->count++) {
        sample->rows[sample->count] = summarise(&cursor, nullptr, nullptr);
        numeric_bytes += sample->rows[sample->count].numeric_bytes;
    }
    return numeric_bytes;
}

/* The right delimiter leaves the most text in cells that are numbers. */
static char choose_delimiter(cubica_text text, table_sample *sample) {
    char best = ',';
    int64_t most = 0;
    for (const char *delimiter = ",;\t| "; *delimiter; delimiter++) {
        if (!memchr(text.start, *delimiter, smaller(text.stop - text.start, SAMPLE_BYTES)) &&
            *delimiter != ' ')
            continue;
        int64_t numeric_bytes = take_sample(text, *delimiter, sample);
        if (numeric_bytes > most) {
            most = numeric_bytes;
            best = *delimiter;
        }
    }
    return best;
}

/* The most common count of cells, or of filled cells, among rows with numbers. Later rows win a tie. */
static int64_t usual_count(const table_sample *sample, bool filled) {
    int64_t usual = 0, most = 0;
    for (const row_summary *row = sample->rows; row < sample->rows + sample->count; row++) {
        int64_t count = filled ? row->filled : row->cells, alike = 0;
        for (const row_summary *other = sample->rows; other <= row; other++)
            alike += other->numbers > 0 && (filled ? other->filled : other->cells) == count;
        if (row->numbers > 0 && alike >= most) {
            most = alike;
            usual = count;
        }
    }
    return usual;
}

static void count_words_in_numeric_columns(table_sample *sample) {
    for (int i = 0; i < sample->count; i++)
        if (sample->rows[i].numbers > 0) {
            table_cursor cursor = sample->rows[i].start;
            summarise(&cursor, nullptr, sample->votes);
        }
    for (int i = 0; i < sample->count; i++) {
        table_cursor cursor = sample->rows[i].start;
        sample->rows[i] = summarise(&cursor, sample->votes, nullptr);
    }
}

static bool is_header(const row_summary *row, const table_dialect *dialect) {
    return row->words > 0 && row->words >= row->numbers && row->filled >= dialect->least_cells - 1;
}

/* Channels that are named 0, 1, 2, as pandas does, or by numbers in quotes. */
static bool is_numbered_header(const table_sample *sample, int index) {
    const row_summary *row = &sample->rows[index], *next = row + 1;
    if (index + 1 == sample->count || next->numbers == 0)
        return false;
    bool corner = row->numbers < next->numbers; /* above the column of times or row numbers */
    return (row->quoted && !next->quoted) ||
           (row->counting && !row->fractional && row->numbers >= 2 && sample->count > row->numbers + 2 &&
            (next->fractional || corner));
}

static int first_data_row(const table_sample *sample, const table_dialect *dialect) {
    for (int i = 0; i < sample->count; i++) {
        const row_summary *row = &sample->rows[i];
        bool headed = i > 0 && is_header(row - 1, dialect) && row[-1].filled >= dialect->least_cells;
        bool header_follows = false; /* then this is a title that happens to hold numbers */
        for (int j = i + 1; j < sample->count - 1 && j <= i + 2 && !headed; j++)
            header_follows |= is_header(&sample->rows[j], dialect) && sample->rows[j].numbers == 0;
        if (row->numbers > 0 && !header_follows &&
            (headed || (row->numbers > row->words && row->cells >= dialect->least_cells)))
            return i + (!headed && is_numbered_header(sample, i));
    }
    return sample->count;
}

static bool holds_units(const row_summary *row) {
    int64_t units = 0;
    for (table_cursor cursor = row->start; cursor.more;) {
        cubica_text text = cubica_table_next_cell(&cursor).text;
        units +=
            (text_length(text) > 0 && strchr("[(", *text.start)) ||
            cubica_text_in(text, "- -- s ms sec V mV uV \u00B5V \u03BCV nV Pa g a.u. au microvolts seconds");
    }
    return 2 * units > row->filled;
}

/* NumPy writes the header as a comment, just above the data. */
static table_cursor commented_header(cubica_text before, const table_dialect *dialect) {
    table_cursor names = {nullptr};
    for (cubica_text rest = before; rest.start < rest.stop;) {
        cubica_text line = cubica_trim(cubica_next_line(&rest));
        if (line.start < line.stop)
            names = (table_cursor){line.start + strspn(line.start, "#%/"), 0, dialect->data.delimiter, true};
    }
    table_cursor cursor = names;
    row_summary row = summarise(&cursor, nullptr, nullptr);
    return row.cells == dialect->columns && row.numbers == 0 && row.cells > 1 ? names
                                                                              : (table_cursor){nullptr};
}

static void find_header(const table_sample *sample, int first, cubica_text text, table_dialect *dialect) {
    const row_summary *row = first > 0 ? &sample->rows[first - 1] : nullptr;
    if (first > 1 && row[-1].filled >= dialect->least_cells && holds_units(row))
        dialect->units = (row--)->start;
    bool spaced = dialect->data.delimiter == ' '; /* then a title's words could pass for names */
    if (row && row->filled >= dialect->least_cells && (!spaced || row->filled == dialect->columns)) {
        dialect->names = row->start;
        dialect->columns = larger(dialect->columns, row->filled);
    } else if (row && row->cells == dialect->columns - 1 && row->quoted && *row->start.at == '"' &&
               *dialect->data.at == '"') {
        dialect->names = row->start;
        dialect->names_shift = 1;
    } else if (row && row->cells == dialect->columns && row->filled > 1) {
        dialect->names = row->start;
    } else {
        dialect->names = commented_header((cubica_text){text.start, dialect->data.at}, dialect);
    }
}

/* A cell that is a number under only one of the marks settles it. "1,234" alone does not. */
static cubica_status choose_decimal_mark(cubica_file *file, table_dialect *dialect, cubica_error *error) {
    int64_t lead = 0, doubt_line = 0; /* of the comma over the point */
    cubica_text doubt = {nullptr};
    table_cursor cursor = dialect->data;
    for (int64_t row = 0;
         (row < SAMPLE_ROWS || (lead == 0 && doubt.start)) && (row == 0 || cubica_table_next_row(&cursor));
         row++)
        for (int64_t line = cursor.line; cursor.more;) {
            cubica_text text = cubica_table_next_cell(&cursor).text;
            double as_point, as_comma;
            bool point = cubica_table_number(text, '.', &as_point),
                 comma = cubica_table_number(text, ',', &as_comma);
            lead += comma - point;
            if (point && comma && !doubt.start && memchr(text.start, ',', text_length(text))) {
                doubt = text;
                doubt_line = line;
            }
        }
    if (lead == 0 && doubt.start && cursor.delimiter != ';')
        return cubica_refuse(
            file, error,
            "row %lld holds %.*s, whose comma could mark decimals or thousands; save the table "
            "with decimal points and no thousands separators",
            (long long)doubt_line, text_length(doubt), doubt.start);
    dialect->decimal_mark = lead > 0 || (lead == 0 && doubt.start) ? ',' : '.';
    return CUBICA_OK;
}

/* Such as "%Sample Rate = 250 Hz" or "sampling rate:eeg_128". */
static double stated_rate(cubica_text before) {
    static const char *const phrases[] = {"sample rate",   "sampling rate", "sample_rate",
                                          "sampling_rate", "samplerate",    "sampling frequency"};
    for (const char *at = before.start; at < before.stop; at++)
        for (int i = 0; (*at | ' ') == 's' && i < COUNT_OF(phrases); i++) {
            if (strncasecmp(at, phrases[i], strlen(phrases[i])) != 0)
                continue;
            cubica_text number = {at + strcspn(at, "0123456789\r\n")};
            number.stop = number.start + strspn(number.start, "0123456789.");
            double rate;
            if (number.start - at < 32 && cubica_parse_real(number, '.', &rate) && isnormal(rate))
                return strncasecmp(number.stop + strspn(number.stop, " "), "kHz", 3) == 0 ? 1000 * rate
                                                                                          : rate;
        }
    return 0;
}

cubica_status cubica_table_dialect(cubica_file *file, cubica_text text, table_dialect *dialect,
                                   cubica_error *error) {
    table_sample *sample = cubica_pool_take(&file->pool, 1, sizeof *sample);
    if (!sample)
        return out_of_memory(error);
    take_sample(text, choose_delimiter(text, sample), sample);
    dialect->columns = usual_count(sample, false);
    dialect->least_cells = smaller(usual_count(sample, true), dialect->columns);
    count_words_in_numeric_columns(sample);
    int first = first_data_row(sample, dialect);
    if (first == sample->count)
        return cubica_refuse(file, error,
                             text.start == text.stop ? "the file is empty" : "no rows of numbers were found");
    dialect->data = sample->rows[first].start;
    find_header(sample, first, text, dialect);
    dialect->sample_rate =
        stated_rate((cubica_text){text.start, dialect->names.at ? dialect->names.at : dialect->data.at});
    if (dialect->sample_rate == 0 && dialect->names.line == 0)
        dialect->sample_rate = stated_rate((cubica_text){text.start, dialect->data.at});
    int titles = first - (dialect->names.line > 0) - (dialect->units.line > 0);
    if (titles > 0)
        TRY(cubica_note(file, error, "the first %d %s taken to be a title", titles,
                        titles > 1 ? "rows are" : "row is"));
    return choose_decimal_mark(file, dialect, error);
}
