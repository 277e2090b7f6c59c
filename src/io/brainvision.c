/* Reads BrainVision: binary or ASCII, multiplexed or vectorized. */
#include "brainvision.h"

#include <math.h>
#include <string.h>

enum { MAX_HEADER_BYTES = 1 << 28 };

bool cubica_brainvision_next(brainvision_cursor *cursor) {
    if (cursor->rest.start == cursor->rest.stop)
        return false;
    cursor->line = cubica_next_line(&cursor->rest);
    cubica_text line = cubica_trim(cursor->line);
    cursor->key = cursor->value = (cubica_text){line.stop, line.stop};
    if (line.start < line.stop && *line.start == '[') {
        line.start++;
        cursor->section = cubica_trim(cubica_split(&line, ']'));
    } else if (line.start < line.stop && *line.start != ';' &&
               memchr(line.start, '=', line.stop - line.start)) {
        cursor->key = cubica_trim(cubica_split(&line, '='));
        cursor->value = cubica_trim(line);
    }
    return true;
}

static bool next_in_section(brainvision_cursor *cursor, const char *section) {
    while (cubica_brainvision_next(cursor))
        if (text_length(cursor->key) > 0 && cubica_text_is(cursor->section, section))
            return true;
    return false;
}

static cubica_text setting(const cubica_file *file, const char *section, const char *key,
                           const char *otherwise) {
    brainvision_cursor cursor = {((const brainvision_file *)file->state)->header};
    while (next_in_section(&cursor, section))
        if (cubica_text_is(cursor.key, key) && text_length(cursor.value) > 0)
            return cursor.value;
    return cubica_text_of(otherwise);
}

static cubica_status refuse_setting(const cubica_file *file, cubica_text key, cubica_text value,
                                    const char *due, cubica_error *error) {
    return cubica_refuse(file, error, "%.*s is \"%.*s\", and must be %s", (int)smaller(text_length(key), 40),
                         key.start, (int)smaller(text_length(value), 80), value.start, due);
}

static cubica_status read_count(const cubica_file *file, const char *section, const char *key,
                                const char *otherwise, int64_t *count, cubica_error *error) {
    cubica_text value = setting(file, section, key, otherwise);
    if (cubica_parse_count(value, count) && *count >= 0)
        return CUBICA_OK;
    return refuse_setting(file, cubica_text_of(key), value, "a whole number", error);
}

/* Sets `choice` to the place of the value among the `choices`, the first of which is the default. */
static cubica_status read_choice(const cubica_file *file, const char *section, const char *key,
                                 const char *choices, int *choice, cubica_error *error) {
    cubica_text value = setting(file, section, key, ""), rest = cubica_text_of(choices);
    for (*choice = 0; rest.start < rest.stop; ++*choice)
        if (cubica_same_text(value, cubica_trim(cubica_split(&rest, '|'))) || value.start == value.stop)
            return CUBICA_OK;
    return refuse_setting(file, cubica_text_of(key), value, choices, error);
}

/* A comma within a field is written "\1". */
static char *unescape(char *text) {
    char *out = text;
    for (const char *at = text; at && *at; at++) {
        bool comma = at[0] == '\\' && at[1] == '1';
        *out++ = (char)(comma ? ',' : *at);
        at += comma;
    }
    if (out)
        *out = '\0';
    return text;
}

/* "Ch3=name,reference,resolution,unit" */
static cubica_status read_channel(cubica_file *file, const brainvision_cursor *cursor, double *gains,
                                  cubica_error *error) {
    int64_t number;
    if (text_length(cursor->key) < 3 ||
        !cubica_parse_count((cubica_text){cursor->key.start + 2, cursor->key.stop}, &number) || number < 1 ||
        number > file->recording.channel_count || gains[number - 1] != 0)
        return cubica_refuse(file, error, "%.*s is repeated, or not among the NumberOfChannels, %d",
                             (int)smaller(text_length(cursor->key), 40), cursor->key.start,
                             file->recording.channel_count);
    cubica_text rest = cursor->value;
    const char *name = unescape(cubica_pool_text(&file->pool, cubica_split(&rest, ',')));
    if (!name)
        return out_of_memory(error);
    cubica_split(&rest, ',');
    cubica_text resolution = cubica_trim(cubica_split(&rest, ',')),
                unit = cubica_trim(cubica_split(&rest, ','));
    double *gain = &gains[number - 1];
    *gain = 1;
    if (text_length(resolution) > 0 && (!cubica_parse_real(resolution, '.', gain) || !isnormal(*gain)))
        return refuse_setting(file, cursor->key, cursor->value, "name,reference,resolution,unit", error);
    if (*gain != 1)
        file->layout.gains = gains;
    if (text_length(unit) == 0 || cubica_text_is(unit, "n/a"))
        unit = cubica_text_of(text_length(unit) ? "" : "\u00B5V");
    return cubica_name_channel(file, (int)number - 1, cubica_text_of(name), unit, error);
}

static cubica_status read_channels(cubica_file *file, cubica_error *error) {
    int64_t count;
    double microseconds;
    TRY(read_count(file, "Common Infos", "NumberOfChannels", "", &count, error));
    cubica_text interval = setting(file, "Common Infos", "SamplingInterval", "");
    if (!cubica_parse_real(interval, '.', &microseconds) || !(microseconds > 1e-6 && microseconds < 1e15))
        return refuse_setting(file, cubica_text_of("SamplingInterval"), interval, "a time in microseconds",
                              error);
    double rate = 1e6 / microseconds; /* the interval of a whole rate, such as 300 Hz, is rounded */
    TRY(cubica_add_channels(file, count, "NumberOfChannels", 0,
                            fabs(rint(rate) / rate - 1) < 1e-12 ? rint(rate) : rate, error));
    file->layout.channels = (int)count;
    double *gains = cubica_pool_take(&file->pool, count, sizeof *gains);
    if (!gains)
        return out_of_memory(error);
    brainvision_cursor cursor = {((const brainvision_file *)file->state)->header};
    while (next_in_section(&cursor, "Channel Infos"))
        TRY(read_channel(file, &cursor, gains, error));
    for (int i = 0; i < count; i++)
        if (gains[i] == 0)
            return cubica_refuse(file, error, "NumberOfChannels is %d, and [Channel Infos] lacks Ch%d",
                                 (int)count, i + 1);
    return CUBICA_OK;
}

static cubica_status open_binary(cubica_file *file, const char *path, int64_t points, cubica_error *error) {
    static const char section[] = "Binary Infos";
    static const cubica_type types[] = {CUBICA_I16, CUBICA_U16, CUBICA_I32, CUBICA_F32};
    cubica_layout *layout = &file->layout;
    int type, big_endian, none;
    int64_t trailer;
    TRY(read_choice(file, section, "BinaryFormat", "INT_16 | UINT_16 | INT_32 | IEEE_FLOAT_32", &type,
                    error));
    TRY(read_choice(file, section, "UseBigEndianOrder", "NO | YES", &big_endian, error));
    TRY(read_choice(file, section, "ChannelOffset", "0", &none, error));
    TRY(read_choice(file, section, "SegmentHeaderSize", "0", &none, error));
    TRY(read_count(file, section, "DataOffset", "0", &layout->offset, error));
    TRY(read_count(file, section, "TrailerSize", "0", &trailer, error));
    TRY(cubica_open_data(file, path, error));
    layout->type = types[type];
    layout->big_endian = big_endian && layout->type != CUBICA_F32; /* the setting is for integers alone */
    int64_t bytes = file->size - layout->offset - trailer;
    int64_t row = layout->channels * (int64_t)cubica_type_size(layout->type);
    if (bytes < 0)
        return cubica_refuse(file, error, "DataOffset and TrailerSize are more than %s holds", path);
    if (points == 0 && bytes % row != 0) {
        if (layout->planar)
            return cubica_refuse(file, error, "%s is cut short, or NumberOfChannels or BinaryFormat is wrong",
                                 path);
        TRY(cubica_note(file, error, "the last sample of %s is incomplete, and is ignored", path));
    }
    layout->samples = points ? points : bytes / row;
    return cubica_check_layout(file, "DataPoints", error);
}

static cubica_text next_word(cubica_text *line) {
    *line = cubica_trim(*line);
    cubica_text word = {line->start, line->start};
    while (word.stop < line->stop && *word.stop != ' ' && *word.stop != '\t')
        word.stop++;
    line->start = word.stop;
    return word;
}

/* Counts the table's lines and the values in each, and stores them unless `values` is null. */
static cubica_status scan_ascii(cubica_file *file, cubica_text rest, double *values, int64_t *lines,
                                int64_t *width, cubica_error *error) {
    int64_t skip_lines, skip_columns;
    int comma;
    TRY(read_count(file, "ASCII Infos", "SkipLines", "0", &skip_lines, error));
    TRY(read_count(file, "ASCII Infos", "SkipColumns", "0", &skip_columns, error));
    TRY(read_choice(file, "ASCII Infos", "DecimalSymbol", ". | ,", &comma, error));
    *lines = 0;
    for (long long number = 1; rest.start < rest.stop; number++) {
        cubica_text line = cubica_trim(cubica_next_line(&rest));
        if (number <= skip_lines || line.start == line.stop)
            continue;
        int64_t count = -skip_columns;
        for (; line.start < line.stop; count++) {
            cubica_text word = next_word(&line);
            if (count < 0 || !values)
                continue;
            if (!cubica_parse_real(word, comma ? ',' : '.', values++))
                return cubica_refuse(file, error, "line %lld of %s holds \"%.*s\", which is not a number",
                                     number, file->data_path, (int)smaller(text_length(word), 40),
                                     word.start);
        }
        if (count < 1 || (++*lines > 1 && count != *width))
            return cubica_refuse(file, error,
                                 "line %lld of %s has too few or too many values; check SkipColumns", number,
                                 file->data_path);
        *width = count;
    }
    return CUBICA_OK;
}

static cubica_status open_ascii(cubica_file *file, const char *path, int64_t points, cubica_error *error) {
    cubica_layout *layout = &file->layout;
    cubica_text text;
    int64_t lines, width = 0;
    file->data_path = path;
    TRY(cubica_read_text(&file->pool, path, CUBICA_MAX_TEXT_BYTES, &text, error));
    TRY(scan_ascii(file, text, nullptr, &lines, &width, error));
    layout->samples = layout->planar ? width : lines;
    if ((layout->planar ? lines : width) != layout->channels || (points && points != layout->samples))
        return cubica_refuse(
            file, error,
            "%s has %lld lines of %lld values, which does not fit NumberOfChannels and DataPoints", path,
            (long long)lines, (long long)width);
    double *values = cubica_pool_take(&file->pool, lines * width, sizeof *values);
    if (!values)
        return out_of_memory(error);
    layout->memory = (const char *)values;
    layout->type = CUBICA_F64;
    return scan_ascii(file, text, values, &lines, &width, error);
}

/* "YYYYMMDDhhmmssuuuuuu" */
static cubica_date parse_date(cubica_text text) {
    static const int widths[] = {4, 2, 2, 2, 2, 8}, limits[] = {9999, 12, 31, 23, 59, 59999999};
    int64_t parts[COUNT_OF(widths)];
    bool sound = text_length(text) == 20;
    for (int i = 0; sound && i < COUNT_OF(widths); text.start += widths[i++])
        sound = cubica_parse_count((cubica_text){text.start, text.start + widths[i]}, &parts[i]) &&
                parts[i] >= (i < 3) && parts[i] <= limits[i];
    if (!sound)
        return (cubica_date){};
    return (cubica_date){(int)parts[0], (int)parts[1], (int)parts[2],
                         (int)parts[3], (int)parts[4], (double)parts[5] / 1e6};
}

/* "Mk2=type,description,position,size,channel,date" becomes the annotation "type/description", as in MNE. */
static cubica_status read_marker(cubica_file *file, const brainvision_cursor *cursor, cubica_error *error) {
    cubica_text rest = cursor->value, type = cubica_split(&rest, ','), description = cubica_split(&rest, ',');
    cubica_text where = cubica_split(&rest, ','), extent = cubica_trim(cubica_split(&rest, ','));
    int64_t position, size = 0;
    if (!cubica_parse_count(where, &position) ||
        (text_length(extent) > 0 && !cubica_parse_count(extent, &size)))
        return refuse_setting(file, cursor->key, cursor->value, "type,description,position,size", error);
    if (cubica_text_is(type, "New Segment") && position == 1) {
        cubica_split(&rest, ',');
        file->recording.start = parse_date(cubica_trim(cubica_split(&rest, ',')));
        return CUBICA_OK;
    }
    const char *bytes = cubica_pool_print(&file->pool, "%.*s/%.*s", text_length(type), type.start,
                                          text_length(description), description.start);
    double rate = file->recording.channels[0].sample_rate;
    return cubica_annotate(file, (double)(position - 1) / rate, (double)size / rate,
                           bytes ? unescape(cubica_pool_text(&file->pool, cubica_text_of(bytes))) : nullptr,
                           error);
}

static cubica_status read_markers(cubica_file *file, cubica_error *error) {
    brainvision_file *state = file->state;
    cubica_text name = setting(file, "Common Infos", "MarkerFile", "");
    const char *path;
    TRY(cubica_find_companion(file, name, &path, error));
    if (!path)
        return text_length(name) ? cubica_note(file, error, "its MarkerFile is missing, so it has no markers")
                                 : CUBICA_OK;
    TRY(cubica_read_text(&file->pool, path, MAX_HEADER_BYTES, &state->markers, error));
    for (brainvision_cursor cursor = {state->markers}; next_in_section(&cursor, "Marker Infos");)
        TRY(read_marker(file, &cursor, error));
    return CUBICA_OK;
}

static cubica_status open_brainvision(cubica_file *file, cubica_error *error) {
    static const char section[] = "Common Infos";
    brainvision_file *state = file->state = cubica_pool_take(&file->pool, 1, sizeof *state);
    if (!state)
        return out_of_memory(error);
    TRY(cubica_read_text(&file->pool, file->recording.path, MAX_HEADER_BYTES, &state->header, error));
    int ascii, planar, domain;
    int64_t points;
    TRY(read_channels(file, error));
    TRY(read_choice(file, section, "DataFormat", "BINARY | ASCII", &ascii, error));
    TRY(read_choice(file, section, "DataOrientation", "MULTIPLEXED | VECTORIZED", &planar, error));
    TRY(read_choice(file, section, "DataType", "TIMEDOMAIN", &domain, error));
    TRY(read_count(file, section, "DataPoints", "0", &points, error));
    state->ascii = ascii;
    file->layout.planar = planar;
    const char *path;
    cubica_text name = setting(file, section, "DataFile", "");
    TRY(cubica_find_companion(file, name, &path, error));
    if (!path)
        return refuse_setting(file, cubica_text_of("DataFile"), name, "a file in the same folder", error);
    TRY((ascii ? open_ascii : open_binary)(file, path, points, error));
    for (int i = 0; i < file->recording.channel_count; i++)
        file->recording.channels[i].samples = file->layout.samples;
    return read_markers(file, error);
}

const cubica_format cubica_brainvision_formats[] = {
    {{"BrainVision", "vhdr", true},
     .open = open_brainvision,
     .read = cubica_read_layout,
     .needs_rate = true,
     .annotated = true,
     .begin = cubica_brainvision_begin,
     .append = cubica_brainvision_append,
     .rewrite = cubica_brainvision_rewrite},
    {},
};
