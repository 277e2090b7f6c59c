/* Reads the header and the samples of EDF and BDF. */
#include "edf.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    int width;
    const char *name;
} fields[] = {{8, "version"},
              {80, "patient"},
              {80, "recording"},
              {8, "start date"},
              {8, "start time"},
              {8, "number of bytes in the header"},
              {44, "reserved"},
              {8, "number of data records"},
              {8, "duration of a data record"},
              {4, "number of signals"},
              {16, "label"},
              {80, "transducer"},
              {8, "physical dimension"},
              {8, "physical minimum"},
              {8, "physical maximum"},
              {8, "digital minimum"},
              {8, "digital maximum"},
              {80, "prefiltering"},
              {8, "number of samples in a record"}};

cubica_text cubica_edf_field(const edf_file *edf, edf_field field, int signal) {
    const char *at = edf->header;
    for (edf_field before = 0; before < field; before++)
        at += (ptrdiff_t)fields[before].width * (before < EDF_LABEL ? 1 : edf->signal_count);
    at += (ptrdiff_t)signal * fields[field].width;
    return (cubica_text){at, at + fields[field].width};
}

static cubica_text field_text(const edf_file *edf, edf_field field, int signal) {
    cubica_text text = cubica_trim(cubica_edf_field(edf, field, signal));
    return cubica_trim(cubica_split(&text, '\0'));
}

static cubica_status refuse_field(cubica_file *file, edf_field field, int signal, const char *fault,
                                  cubica_error *error) {
    const char *text = cubica_pool_text(&file->pool, field_text(file->state, field, signal));
    if (!text)
        return out_of_memory(error);
    if (field < EDF_LABEL)
        return cubica_refuse(file, error, "the header's %s, \"%s\", %s", fields[field].name, text, fault);
    return cubica_refuse(file, error, "the %s of signal %d, \"%s\", %s", fields[field].name, signal + 1, text,
                         fault);
}

static cubica_status read_real(cubica_file *file, edf_field field, int signal, double *value,
                               cubica_error *error) {
    cubica_text text = field_text(file->state, field, signal);
    if (cubica_parse_real(text, '.', value) || cubica_parse_real(text, ',', value))
        return CUBICA_OK;
    return refuse_field(file, field, signal, "is not a number", error);
}

static cubica_status read_count(cubica_file *file, edf_field field, int signal, int64_t least, int64_t *value,
                                cubica_error *error) {
    if (!cubica_parse_count(field_text(file->state, field, signal), value))
        return refuse_field(file, field, signal, "is not a whole number", error);
    if (*value < least || *value > 99999999)
        return refuse_field(file, field, signal, "is out of range", error);
    return CUBICA_OK;
}

static cubica_status read_header_bytes(cubica_file *file, edf_file *edf, cubica_error *error) {
    int64_t size = edf_record_start(edf, 0);
    if (size > file->size)
        return edf->signal_count
                   ? refuse_field(file, EDF_SIGNALS, 0, "needs a longer header than the file has", error)
                   : cubica_refuse(file, error, "the file is cut short within its header");
    edf->header = cubica_pool_take(&file->pool, size, 1);
    return edf->header ? cubica_read_at(file->descriptor, file->data_path, 0, size, edf->header, error)
                       : out_of_memory(error);
}

static cubica_status read_header(cubica_file *file, edf_file *edf, cubica_error *error) {
    TRY(read_header_bytes(file, edf, error));
    edf->width = memcmp(edf->header,
                        "\xFF"
                        "BIOSEMI",
                        8) == 0
                     ? 3
                     : 2;
    if (edf->width == 2 && !cubica_text_is(field_text(edf, EDF_VERSION, 0), "0"))
        return refuse_field(file, EDF_VERSION, 0, "is that of neither EDF nor BDF", error);
    file->format = &cubica_edf_formats[edf->width == 3]; /* whatever its extension */
    file->recording.format = file->format->info.name;
    int64_t signals, bytes;
    TRY(read_count(file, EDF_SIGNALS, 0, 1, &signals, error));
    TRY(read_count(file, EDF_HEADER_BYTES, 0, 0, &bytes, error));
    if (bytes != (signals + 1) * EDF_HEADER_UNIT || signals > 9999)
        return cubica_refuse(file, error,
                             "the header's number of signals, %lld, does not fit its number of bytes, %lld",
                             (long long)signals, (long long)bytes);
    edf->signal_count = (int)signals;
    TRY(read_header_bytes(file, edf, error));
    TRY(read_count(file, EDF_RECORDS, 0, -1, &edf->records, error));
    return read_real(file, EDF_DURATION, 0, &edf->duration, error);
}

bool cubica_edf_calibrate(edf_signal *signal, double physical_low, double physical_high) {
    signal->gain = (physical_high - physical_low) / (signal->digital_high - signal->digital_low);
    signal->zero = physical_low - signal->digital_low * signal->gain;
    return isnormal(signal->gain) && isfinite(fabs(signal->gain) * 0x1p23 + fabs(signal->zero));
}

static cubica_status read_calibration(cubica_file *file, edf_signal *signal, cubica_error *error) {
    double low, high;
    TRY(read_real(file, EDF_PHYSICAL_LOW, signal->number, &low, error));
    TRY(read_real(file, EDF_PHYSICAL_HIGH, signal->number, &high, error));
    TRY(read_real(file, EDF_DIGITAL_LOW, signal->number, &signal->digital_low, error));
    TRY(read_real(file, EDF_DIGITAL_HIGH, signal->number, &signal->digital_high, error));
    if (cubica_edf_calibrate(signal, low, high))
        return CUBICA_OK;
    signal->gain = 1;
    signal->zero = 0;
    return cubica_note(
        file, error, "the %s minimum and maximum of signal %d give no scale, so it is read unscaled",
        signal->digital_low == signal->digital_high ? "digital" : "physical", signal->number + 1);
}

static cubica_status read_signals(cubica_file *file, edf_file *edf, cubica_error *error) {
    edf->channels = cubica_pool_take(&file->pool, 2 * (size_t)edf->signal_count, sizeof(edf_signal));
    if (!edf->channels)
        return out_of_memory(error);
    edf->annotations = edf->channels + edf->signal_count;
    for (int i = 0; i < edf->signal_count; i++) {
        edf_signal signal = {.number = i, .offset = edf->record_bytes};
        TRY(read_count(file, EDF_PER_RECORD, i, 1, &signal.per_record, error));
        edf->record_bytes += signal.per_record * edf->width;
        if (signal.per_record * edf->width > file->size)
            return refuse_field(file, EDF_PER_RECORD, i, "is more than the file holds", error);
        cubica_text label = field_text(edf, EDF_LABEL, i);
        if (cubica_text_is(label, "EDF Annotations") || cubica_text_is(label, "BDF Annotations")) {
            edf->annotations[edf->annotation_count++] = signal;
        } else {
            TRY(read_calibration(file, &signal, error));
            edf->channels[edf->channel_count++] = signal;
        }
    }
    if (edf->channel_count == 0)
        return cubica_refuse(file, error, "the file holds annotations but no signals");
    if (!(edf->duration > 1e-9 && edf->duration < 1e9))
        return refuse_field(file, EDF_DURATION, 0, "is out of range", error);
    return CUBICA_OK;
}

/* A recorder that was not stopped properly leaves the count at -1 or 0, or its last record unfinished. */
static cubica_status count_records(cubica_file *file, edf_file *edf, cubica_error *error) {
    int64_t bytes = file->size - edf_record_start(edf, 0), stated = edf->records;
    long long held = edf->records = bytes / edf->record_bytes, extra = bytes % edf->record_bytes;
    if (stated > held + 1)
        return cubica_refuse(
            file, error,
            "the file is cut short: the header's number of data records is %lld, and it holds %lld",
            (long long)stated, held);
    if (stated > 0 && stated != held)
        return cubica_note(file, error,
                           "the header states %lld data records; the %lld whole ones in the file are read",
                           (long long)stated, held);
    return extra ? cubica_note(file, error, "%lld bytes after the last whole record are ignored", extra)
                 : CUBICA_OK;
}

/* "dd.mm.yy" or "hh.mm.ss", each part within its limit. */
static bool parse_triple(cubica_text text, const int limits[3], int parts[3]) {
    for (int i = 0; i < 3; i++, text.start += 3) {
        int64_t part;
        if (!cubica_parse_count((cubica_text){text.start, text.start + 2}, &part) || part < 0 ||
            part > limits[i])
            return false;
        parts[i] = (int)part;
    }
    return true;
}

static cubica_date read_date(const edf_file *edf) {
    int day[3], time[3];
    if (!parse_triple(cubica_edf_field(edf, EDF_DATE, 0), (int[]){31, 12, 99}, day) || !day[0] || !day[1] ||
        !parse_triple(cubica_edf_field(edf, EDF_TIME, 0), (int[]){23, 59, 59}, time))
        return (cubica_date){};
    cubica_date date = {day[2] + (day[2] >= 85 ? 1900 : 2000), day[1], day[0], time[0], time[1], time[2]};
    const char *full = cubica_edf_field(edf, EDF_RECORDING, 0).start; /* "Startdate 02-MAR-2002" in EDF+ */
    int64_t year;
    if (strncmp(full, "Startdate X ", 12) == 0 && date.year == 1985)
        date.year = 0;
    else if (strncmp(full, "Startdate ", 10) == 0 && full[16] == '-' &&
             cubica_parse_count((cubica_text){full + 17, full + 21}, &year) && year > 0 && year <= 9999)
        date.year = (int)year;
    return date;
}

static cubica_status open_edf(cubica_file *file, cubica_error *error) {
    edf_file *edf = file->state = cubica_pool_take(&file->pool, 1, sizeof *edf);
    if (!edf)
        return out_of_memory(error);
    TRY(cubica_open_data(file, file->recording.path, error));
    TRY(read_header(file, edf, error));
    TRY(read_signals(file, edf, error));
    TRY(count_records(file, edf, error));
    TRY(cubica_add_channels(file, edf->channel_count, "the header's number of signals", 0, 0, error));
    for (int i = 0; i < edf->channel_count; i++) {
        const edf_signal *signal = &edf->channels[i];
        file->recording.channels[i].samples = signal->per_record * edf->records;
        file->recording.channels[i].sample_rate = (double)signal->per_record / edf->duration;
        TRY(cubica_name_channel(file, i, field_text(edf, EDF_LABEL, signal->number),
                                field_text(edf, EDF_UNIT, signal->number), error));
    }
    file->recording.start = read_date(edf);
    return edf->annotation_count ? cubica_edf_read_annotations(file, error) : CUBICA_OK;
}

/* Channels are decoded a cache line of output at a time, which is several times faster than one by one. */
enum { GROUP = 8 };

typedef struct {
    const unsigned char *bytes[GROUP];
    double gains[GROUP], zeros[GROUP];
} channel_group;

[[gnu::always_inline]] static inline void decode(channel_group group, int channels, int width, int64_t count,
                                                 cubica_buffer out) {
    for (int64_t t = 0; t < count; t++) {
        double *row = buffer_at(out, t, 0).data;
        for (int c = 0; c < channels; c++) {
            const unsigned char *bytes = group.bytes[c] + t * width;
            int digital = (int16_t)(bytes[width - 1] << 8 | bytes[width - 2]);
            row[c] = (width == 2 ? digital : digital * 256 + bytes[0]) * group.gains[c] + group.zeros[c];
        }
    }
}

/* Reads a request that lies within one record. A record that fits `chunk` takes one call, and a longer one,
 * which may be a whole night, a call for each channel. */
static cubica_status read_in_record(const cubica_file *file, const cubica_request *part, int64_t record,
                                    unsigned char *chunk, cubica_error *error) {
    const edf_file *edf = file->state;
    int64_t start = edf_record_start(edf, record), size = part->count * edf->width;
    bool whole = edf->record_bytes <= CUBICA_CHUNK_BYTES;
    if (whole)
        TRY(cubica_read_at(file->descriptor, file->data_path, start, edf->record_bytes, chunk, error));
    for (int first = 0; first < part->channel_count; first += GROUP) {
        channel_group group;
        int channels = (int)smaller(GROUP, part->channel_count - first);
        for (int c = 0; c < channels; c++) {
            const edf_signal *signal = &edf->channels[part->channels[first + c]];
            int64_t offset = signal->offset + part->first * edf->width;
            if (!whole)
                TRY(cubica_read_at(file->descriptor, file->data_path, start + offset, size, chunk + c * size,
                                   error));
            group.bytes[c] = chunk + (whole ? offset : c * size);
            group.gains[c] = signal->gain;
            group.zeros[c] = signal->zero;
        }
        cubica_buffer out = buffer_at(part->out, 0, first);
        if (channels == GROUP && edf->width == 2) /* constants let the compiler unroll */
            decode(group, GROUP, 2, part->count, out);
        else if (channels == GROUP)
            decode(group, GROUP, 3, part->count, out);
        else
            decode(group, channels, edf->width, part->count, out);
    }
    return CUBICA_OK;
}

static cubica_status read_edf(cubica_file *file, const cubica_request *request, cubica_error *error) {
    const edf_file *edf = file->state;
    int64_t per_record = edf->channels[request->channels[0]].per_record;
    int64_t most = CUBICA_CHUNK_BYTES / GROUP / edf->width;
    unsigned char *chunk = malloc(CUBICA_CHUNK_BYTES);
    cubica_status status = chunk ? CUBICA_OK : out_of_memory(error);
    cubica_request part = *request;
    for (int64_t done = 0; status == CUBICA_OK && done < request->count; done += part.count) {
        part.first = (request->first + done) % per_record;
        part.count = smaller(smaller(per_record - part.first, request->count - done), most);
        part.out = buffer_at(request->out, done, 0);
        status = read_in_record(file, &part, (request->first + done) / per_record, chunk, error);
    }
    free(chunk);
    return status;
}

#define EDF_CALLS                                                                                            \
    .open = open_edf, .read = read_edf, .needs_rate = true, .needs_ranges = true, .annotated = true,         \
    .begin = cubica_edf_begin, .append = cubica_edf_append, .rewrite = cubica_edf_rewrite

const cubica_format cubica_edf_formats[] = {
    {{"EDF", "edf", true}, EDF_CALLS},
    {{"BDF", "bdf", true}, EDF_CALLS},
    {},
};
