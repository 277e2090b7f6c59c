/* NumPy's NPY, versions 1 to 3: a Python dictionary that describes an array, and then the array. */
#include "writer.h"

#include <string.h>

enum { MAGIC_BYTES = 6, MAX_HEADER = 1 << 16, ALIGNMENT = 64 };
static const char magic[] = "\x93NUMPY";

/* What follows 'key': in the header; empty if the key is absent. */
static cubica_text value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    at = at ? strchr(at, ':') : nullptr;
    return cubica_trim(cubica_text_of(at ? at + 1 : ""));
}

static cubica_status parse_type(cubica_file *file, cubica_text value, cubica_error *error) {
    static const struct {
        const char *code;
        cubica_type type;
    } types[] = {{"f8", CUBICA_F64}, {"f4", CUBICA_F32}, {"i1", CUBICA_I8}, {"i2", CUBICA_I16},
                 {"i4", CUBICA_I32}, {"i8", CUBICA_I64}, {"u1", CUBICA_U8}, {"u2", CUBICA_U16},
                 {"u4", CUBICA_U32}, {"u8", CUBICA_U64}, {"b1", CUBICA_U8}};
    const char *at = value.start; /* such as '<f4' */
    for (int i = 0; text_length(value) >= 5 && at[4] == at[0] && i < COUNT_OF(types); i++)
        if (strchr("<>|=", at[1]) && strncmp(at + 2, types[i].code, 2) == 0) {
            file->layout.type = types[i].type;
            file->layout.big_endian = at[1] == '>';
            return CUBICA_OK;
        }
    cubica_text shown = cubica_split(&value, ',');
    return cubica_refuse(file, error, "its descr is %.*s; save the array as float32, float64 or integers",
                         (int)smaller(text_length(shown), 40), shown.start);
}

static cubica_status parse_shape(cubica_file *file, cubica_text value, int64_t shape[2],
                                 cubica_error *error) {
    cubica_text rest = cubica_split(&value, ')');
    bool sound = *rest.start == '(';
    rest.start += sound;
    int rank = 0;
    for (; sound && text_length(cubica_trim(rest)) > 0; rank++) {
        cubica_text item = cubica_split(&rest, ',');
        int64_t length = 0;
        sound = cubica_parse_count(cubica_split(&item, 'L'), &length) && length >= 0; /* Python 2 wrote 3L */
        if (rank < 2)
            shape[rank] = length;
    }
    if (!sound)
        return cubica_refuse(file, error, "the header's shape is missing or damaged");
    if (rank < 1 || rank > 2)
        return cubica_refuse(file, error, "its shape has %d dimensions; reshape it to samples x channels",
                             rank);
    return CUBICA_OK;
}

static cubica_status read_header(cubica_file *file, const char **header, cubica_error *error) {
    unsigned char start[12] = {};
    TRY(cubica_read_at(file->descriptor, file->data_path, 0, smaller(sizeof start, file->size), start,
                       error));
    if (memcmp(start, magic, MAGIC_BYTES) != 0)
        return cubica_refuse(file, error, "this is not an NPY file: it lacks the magic string");
    int version = start[MAGIC_BYTES], before = version == 1 ? 10 : 12;
    if (version < 1 || version > 3)
        return cubica_refuse(file, error, "its NPY version is %d, and only 1 to 3 are known", version);
    int64_t length = 0;
    for (int i = before - 1; i >= 8; i--)
        length = length << 8 | start[i];
    if (length > MAX_HEADER)
        return cubica_refuse(file, error, "its header length of %lld bytes is damaged", (long long)length);
    char *text = cubica_pool_take(&file->pool, length + 1, 1);
    if (!text)
        return out_of_memory(error);
    *header = text;
    file->layout.offset = before + length;
    return cubica_read_at(file->descriptor, file->data_path, before, length, text, error);
}

static cubica_status open_npy(cubica_file *file, cubica_error *error) {
    const char *header = "";
    int64_t shape[2] = {0, 1};
    TRY(cubica_open_data(file, file->recording.path, error));
    TRY(read_header(file, &header, error));
    TRY(parse_type(file, value_of(header, "descr"), error));
    TRY(parse_shape(file, value_of(header, "shape"), shape, error));
    const char *order = value_of(header, "fortran_order").start;
    bool fortran = strncmp(order, "True", 4) == 0, transpose = file->options.transpose;
    if (!fortran && strncmp(order, "False", 5) != 0)
        return cubica_refuse(file, error, "the header's fortran_order is missing or damaged");
    int64_t samples = shape[transpose], channels = shape[!transpose];
    TRY(cubica_add_array_channels(file, channels, samples, file->options.sample_rate, error));
    file->layout.planar = fortran != transpose;
    file->layout.channels = (int)channels;
    file->layout.samples = samples;
    return cubica_check_layout(file, "its shape", error);
}

static cubica_status begin_npy(cubica_writer *writer, cubica_error *) {
    enum { BEFORE = 10, LENGTH = 2 * ALIGNMENT - BEFORE };
    char header[LENGTH];
    snprintf(header, sizeof header, "{'descr': '%cf%zu', 'fortran_order': False, 'shape': (%lld, %d), }",
             __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<', cubica_type_size(writer->type),
             (long long)writer->samples, writer->channels);
    fprintf(writer->stream, "%s\1%c%c%c%-*s\n", magic, 0, LENGTH, 0, LENGTH - 1, header);
    return CUBICA_OK;
}

static cubica_status append_npy(cubica_writer *writer, const cubica_signals *block, cubica_error *) {
    fwrite(block->data, block->sample_stride, block->samples, writer->stream);
    return CUBICA_OK;
}

const cubica_format cubica_npy_formats[] = {
    {{"NPY", "npy", true},
     .open = open_npy,
     .read = cubica_read_layout,
     .transposable = true,
     .begin = begin_npy,
     .append = append_npy},
    {},
};
