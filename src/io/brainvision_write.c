/* Writes BrainVision, and writes a recording back with new samples. Samples are always multiplexed. */
#include "brainvision.h"

#include <endian.h>
#include <math.h>
#include <string.h>

typedef struct {
    const char *data_path, *marker_path;
    FILE *data, *markers;
    bool ascii;
    cubica_type type;    /* of binary samples */
    const double *gains; /* or null */
} companions;

static cubica_status open_companions(cubica_outputs *outputs, cubica_pool *pool, const char *path,
                                     companions *out, cubica_error *error) {
    out->data_path = cubica_with_extension(pool, path, "eeg");
    out->marker_path = cubica_with_extension(pool, path, "vmrk");
    if (!out->data_path || !out->marker_path)
        return out_of_memory(error);
    TRY(cubica_outputs_open(outputs, out->data_path, &out->data, error));
    return cubica_outputs_open(outputs, out->marker_path, &out->markers, error);
}

/* Returns the number of bytes, or 0 for a value that is too large. */
static int encode(const companions *out, double value, char *bytes) {
    if (out->ascii)
        return cubica_format_real(value, CUBICA_F64, bytes) + 1;
    float single = (float)value;
    uint32_t bits;
    if (out->type == CUBICA_F32)
        memcpy(&bits, &single, sizeof bits);
    else
        bits = (uint32_t)llrint(value);
    bits = htole32(bits);
    memcpy(bytes, &bits, sizeof bits);
    return isinf(single) && isfinite(value) ? 0 : out->type == CUBICA_I16 || out->type == CUBICA_U16 ? 2 : 4;
}

static cubica_status write_samples(void *context, const cubica_signals *block, cubica_error *error) {
    const companions *out = context;
    char bytes[1 << 16], *at = bytes;
    for (int64_t t = 0; t < block->samples; t++)
        for (int c = 0; c < block->channels; c++) {
            double value = block_value(block, t, c);
            int size = encode(out, out->gains ? value / out->gains[c] : value, at);
            if (size == 0)
                return cubica_set_error(error, CUBICA_BAD_INPUT,
                                        "%s: %g, in channel %d, is too large for 32 bits", out->data_path,
                                        value, c + 1);
            at += size;
            if (out->ascii)
                at[-1] = c + 1 < block->channels ? ' ' : '\n';
            if (at + CUBICA_NUMBER_ROOM > bytes + sizeof bytes) {
                fwrite(bytes, 1, at - bytes, out->data);
                at = bytes;
            }
        }
    fwrite(bytes, 1, at - bytes, out->data);
    return check_stream(out->data, out->data_path, error);
}

static void put_field(const char *text, FILE *stream) {
    for (; *text; text++)
        if (*text == ',')
            fputs("\\1", stream);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, stream);
}

/* An annotation that came from a marker, "Stimulus/S 1", becomes that marker again. */
static void put_marker_text(const char *text, FILE *stream) {
    static const char *const types[] = {"Stimulus/",     "Response/",     "Comment/", "New Segment/",
                                        "Bad Interval/", "SyncStatus/",   "Event/",   "Optic/",
                                        "Time 0/",       "DC Correction/"};
    for (int i = 0; i < COUNT_OF(types); i++)
        if (strncmp(text, types[i], strlen(types[i])) == 0) {
            fprintf(stream, "%.*s,", (int)strlen(types[i]) - 1, text);
            put_field(text + strlen(types[i]), stream);
            return;
        }
    fputs(cubica_is_boundary(text) ? "New Segment," : "Comment,", stream);
    put_field(cubica_is_boundary(text) ? "" : text, stream);
}

static void write_markers(const cubica_writer *writer, const companions *out) {
    fprintf(out->markers,
            "Brain Vision Data Exchange Marker File, Version 1.0\r\n\r\n[Common Infos]\r\nCodepage=UTF-8\r\n"
            "DataFile=%s\r\n\r\n[Marker Infos]\r\nMk1=New Segment,,1,1,0",
            cubica_base_name(out->data_path));
    cubica_date start = writer->start;
    if (start.year > 0)
        fprintf(out->markers, ",%04d%02d%02d%02d%02d%08ld", start.year, start.month, start.day, start.hour,
                start.minute, lrint(fmin(start.second * 1e6, 59999999)));
    for (int64_t i = 0; i < writer->annotation_count; i++) {
        const cubica_annotation *annotation = &writer->annotations[i];
        fprintf(out->markers, "\r\nMk%lld=", (long long)i + 2);
        put_marker_text(annotation->text, out->markers);
        fprintf(out->markers, ",%.0f,%.0f,0", nearest_sample(annotation->onset, writer->sample_rate) + 1,
                rint(annotation->duration * writer->sample_rate));
    }
    fputs("\r\n", out->markers);
}

cubica_status cubica_brainvision_begin(cubica_writer *writer, cubica_error *error) {
    companions *out = writer->state = cubica_pool_take(writer->pool, 1, sizeof *out);
    if (!out)
        return out_of_memory(error);
    out->type = CUBICA_F32;
    TRY(open_companions(writer->outputs, writer->pool, writer->path, out, error));
    char interval[CUBICA_NUMBER_ROOM];
    cubica_format_real(1e6 / writer->sample_rate, CUBICA_F64, interval);
    fprintf(
        writer->stream,
        "Brain Vision Data Exchange Header File Version 1.0\r\n\r\n[Common Infos]\r\nCodepage=UTF-8\r\n"
        "DataFile=%s\r\nMarkerFile=%s\r\nDataFormat=BINARY\r\nDataOrientation=MULTIPLEXED\r\n"
        "NumberOfChannels=%d\r\nSamplingInterval=%s\r\n\r\n[Binary Infos]\r\nBinaryFormat=IEEE_FLOAT_32\r\n"
        "\r\n[Channel Infos]\r\n",
        cubica_base_name(out->data_path), cubica_base_name(out->marker_path), writer->channels, interval);
    for (int c = 0; c < writer->channels; c++) {
        const char *unit = writer->units[c];
        fprintf(writer->stream, "Ch%d=", c + 1);
        put_field(writer->names[c], writer->stream);
        fputs(",,1,", writer->stream);
        put_field(cubica_volts_per_unit(unit) == 1e-6 ? "\u00B5V" : *unit ? unit : "n/a", writer->stream);
        fputs("\r\n", writer->stream);
    }
    write_markers(writer, out);
    return check_stream(out->markers, out->marker_path, error);
}

cubica_status cubica_brainvision_append(cubica_writer *writer, const cubica_signals *block,
                                        cubica_error *error) {
    return write_samples(writer->state, block, error);
}

/* Integers stay integers if the new samples fit. If not, floats in the same resolution hold the old exactly.
 */
static cubica_status choose_type(const cubica_rewriting *job, companions *out, cubica_error *error) {
    int count = job->replacement.channels;
    if (out->ascii || out->type == CUBICA_F32 || count == 0)
        return CUBICA_OK;
    cubica_range *ranges = cubica_pool_take(job->pool, count, sizeof *ranges);
    if (!ranges)
        return out_of_memory(error);
    TRY(cubica_measure_ranges(&job->replacement, job->path, cubica_outputs_options(job->outputs), ranges,
                              error));
    double top = out->type == CUBICA_I16 ? INT16_MAX : out->type == CUBICA_U16 ? UINT16_MAX : INT32_MAX;
    double bottom = out->type == CUBICA_U16 ? 0 : -top - 1;
    for (int i = 0; i < count; i++) {
        double gain = out->gains ? out->gains[job->channels[i]] : 1;
        double a = rint(ranges[i].low / gain), b = rint(ranges[i].high / gain);
        if (fmin(a, b) < bottom || fmax(a, b) > top) {
            out->type = CUBICA_F32;
            return cubica_outputs_add_note(
                job->outputs, error, "%s: the samples no longer fit its integers, and are written as floats",
                job->path);
        }
    }
    return CUBICA_OK;
}

/* Copies a header or markers byte for byte, but for the settings that describe the new files. */
static void copy_settings(cubica_text text, const companions *out, FILE *stream) {
    const char *const changes[][2] = {{"DataFile", cubica_base_name(out->data_path)},
                                      {"MarkerFile", cubica_base_name(out->marker_path)},
                                      {"DataOrientation", "MULTIPLEXED"},
                                      {"BinaryFormat", out->type == CUBICA_F32 ? "IEEE_FLOAT_32" : nullptr},
                                      {"UseBigEndianOrder", "NO"},
                                      {"DataOffset", "0"},
                                      {"TrailerSize", "0"},
                                      {"SkipLines", "0"},
                                      {"SkipColumns", "0"},
                                      {"DecimalSymbol", "."}};
    const char *copied = text.start;
    for (brainvision_cursor cursor = {text}; cubica_brainvision_next(&cursor);)
        for (int i = 0; i < COUNT_OF(changes); i++)
            if (changes[i][1] && cubica_text_is(cursor.key, changes[i][0])) {
                fwrite(copied, 1, cursor.value.start - copied, stream);
                fputs(changes[i][1], stream);
                copied = cursor.value.stop;
            }
    fwrite(copied, 1, text.stop - copied, stream);
}

cubica_status cubica_brainvision_rewrite(const cubica_rewriting *job, cubica_error *error) {
    const brainvision_file *original = job->file->state;
    const cubica_layout *layout = &job->file->layout;
    companions out = {.ascii = original->ascii, .type = layout->type, .gains = layout->gains};
    int *all = cubica_pool_take(job->pool, layout->channels, sizeof *all);
    if (!all)
        return out_of_memory(error);
    for (int c = 0; c < layout->channels; c++)
        all[c] = c;
    cubica_signals view;
    TRY(cubica_merged_view(job, all, layout->channels, &view, error));
    TRY(choose_type(job, &out, error));
    TRY(open_companions(job->outputs, job->pool, job->path, &out, error));
    copy_settings(original->header, &out, job->stream);
    if (original->markers.start)
        copy_settings(original->markers, &out, out.markers);
    else
        write_markers(&(cubica_writer){}, &out);
    TRY(check_stream(out.markers, out.marker_path, error));
    return cubica_for_blocks(&view, floating_type(&view), 1, "writing", cubica_outputs_options(job->outputs),
                             write_samples, &out, error);
}
