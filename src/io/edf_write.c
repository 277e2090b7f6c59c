/* Writes EDF+ and BDF+, and writes a file back with new samples. */
#include "edf.h"

#include <math.h>
#include <string.h>

enum { MAX_RECORDS = 99999999 };

/* Header text is printable ASCII, padded with spaces. False if the text had to change. */
static bool set_field(const edf_file *edf, edf_field field, int signal, const char *text) {
    cubica_text room = cubica_edf_field(edf, field, signal);
    char *out = memset(edf->header + (room.start - edf->header), ' ', text_length(room));
    bool exact = true;
    for (; *text && out < room.stop; text++) {
        bool micro = strncmp(text, "\u00B5", 2) == 0 || strncmp(text, "\u03BC", 2) == 0;
        bool plain = *text >= ' ' && *text <= '~';
        if ((*text & 0xC0) != 0x80) {
            *out++ = (char)(micro ? 'u' : plain ? *text : '_');
            exact &= plain || micro;
        }
    }
    return exact && !*text;
}

static void set_count(const edf_file *edf, edf_field field, int signal, int64_t count) {
    char text[CUBICA_NUMBER_ROOM];
    cubica_format_fixed(count, 0, text);
    set_field(edf, field, signal, text);
}

/* Rounds a limit outward, to the most digits that its field can hold, and returns what readers will see. */
static double set_limit(const edf_file *edf, edf_field field, int signal, double limit, double peak) {
    bool ordinary = peak >= 1e-3 && peak < 1e6;
    char text[CUBICA_NUMBER_ROOM];
    for (int exponent = ordinary ? -6 : (int)floor(log10(peak)) - 5;; exponent++) {
        double scaled = limit / pow(10, exponent);
        int64_t digits = (int64_t)(field == EDF_PHYSICAL_LOW ? floor(scaled) : ceil(scaled));
        int length = ordinary ? cubica_format_fixed(digits, exponent, text)
                              : snprintf(text, sizeof text, "%llde%d", (long long)digits, exponent);
        if (length <= EDF_NUMBER_WIDTH)
            break;
    }
    set_field(edf, field, signal, text);
    return cubica_parse_real(cubica_text_of(text), '.', &limit) ? limit : NAN;
}

static cubica_status set_range(const edf_file *edf, edf_signal *signal, cubica_range range, const char *path,
                               cubica_error *error) {
    signal->digital_high = edf->width == 2 ? INT16_MAX : (1 << 23) - 1;
    signal->digital_low = -signal->digital_high - 1;
    set_count(edf, EDF_DIGITAL_LOW, signal->number, (int64_t)signal->digital_low);
    set_count(edf, EDF_DIGITAL_HIGH, signal->number, (int64_t)signal->digital_high);
    double steps = signal->digital_high - signal->digital_low, peak = fmax(-range.low, range.high);
    double low, high;
    if (range.whole && range.high - range.low <= steps && range.low > -1e7 && range.high < 8e7) {
        /* A gain of 1 keeps codes and counts exact. */
        low = range.low >= signal->digital_low && range.high <= signal->digital_high ? signal->digital_low
                                                                                     : range.low;
        high = low + steps;
        set_count(edf, EDF_PHYSICAL_LOW, signal->number, (int64_t)low);
        set_count(edf, EDF_PHYSICAL_HIGH, signal->number, (int64_t)high);
    } else if (peak > 1e-290 && peak < 1e290) {
        low = set_limit(edf, EDF_PHYSICAL_LOW, signal->number, range.low, peak);
        high = set_limit(edf, EDF_PHYSICAL_HIGH, signal->number, fmax(range.high, low + 1e-6 * peak), peak);
    } else {
        low = high = 0;
    }
    if (cubica_edf_calibrate(signal, low, high))
        return CUBICA_OK;
    return cubica_set_error(error, CUBICA_BAD_INPUT,
                            "%s: this format cannot hold signal %d, with its peak of %g", path,
                            signal->number + 1, peak);
}

/* Puts `count` samples of a channel, from the block's `first`, at `position` in a record. */
static void encode(const edf_file *edf, const edf_signal *signal, const cubica_signals *block, int channel,
                   int64_t first, int64_t count, char *record, int64_t position) {
    char *out = record + signal->offset + position * edf->width;
    long top = edf->width == 2 ? INT16_MAX : (1 << 23) - 1;
    double zero = signal->zero, steps_per_unit = 1 / signal->gain;
    for (int64_t t = first; t < first + count; t++) {
        long digital = lrint((block_value(block, t, channel) - zero) * steps_per_unit);
        digital = digital > top ? top : digital < -top - 1 ? -top - 1 : digital;
        *out++ = (char)digital;
        *out++ = (char)(digital >> 8);
        if (edf->width == 3)
            *out++ = (char)(digital >> 16);
    }
}

typedef struct {
    edf_file edf;
    char *record;
    int64_t per_record, filled, written; /* samples in a record, and in this one so far; records */
    double first_second;                 /* the fraction of a second at which the first record starts */
    const char **lists;                  /* annotations, as they stand in the file */
    int list_count, next_list;
} edf_writing;

static int format_seconds(double seconds, char *out) {
    int decimals = fabs(seconds) < 1e9 ? 9 : 6;
    return cubica_format_fixed(llrint(seconds * pow(10, decimals)), -decimals, out);
}

static bool has_exact_duration(int64_t per_record, double rate) {
    char text[CUBICA_NUMBER_ROOM];
    double duration = (double)per_record / rate;
    return duration < 1e8 && format_seconds(duration, text) <= EDF_NUMBER_WIDTH &&
           cubica_parse_real(cubica_text_of(text), '.', &duration) &&
           fabs(duration * rate / (double)per_record - 1) < 1e-12;
}

/* A record's duration must be exact in 8 characters. Of such records, takes the one nearest to a second that
 * divides the samples, or else the one nearest to a second. Returns 0 if there is none. */
static int64_t choose_record(int64_t samples, double rate) {
    int64_t best = 0;
    double least = INFINITY;
    for (int pass = 0; pass < 2 && best == 0; pass++)
        for (int64_t count = (int64_t)ceil(fmin(rate / 100, 1e6)); count <= 1000000 && count <= 60 * rate + 1;
             count++) {
            if (pass == 0 && samples % count != 0)
                continue;
            double distance = fabs(log((double)count / rate));
            if (distance < least && has_exact_duration(count, rate)) {
                least = distance;
                best = count;
            }
        }
    return best;
}

static cubica_status plan_records(const cubica_writer *writer, edf_writing *job, cubica_error *error) {
    double rate = writer->sample_rate;
    job->per_record = choose_record(writer->samples, rate);
    job->edf.duration = (double)job->per_record / rate;
    if (job->per_record == 0) {
        job->per_record = llrint(fmin(fmax(rate, 1), 1e6));
        job->edf.duration = rint((double)job->per_record / rate * 1e6) / 1e6;
        if (!(job->edf.duration >= 1e-3 && job->edf.duration < 10))
            return cubica_set_error(error, CUBICA_BAD_INPUT, "%s: this format cannot state a rate of %g Hz",
                                    writer->path, rate);
        TRY(cubica_outputs_add_note(writer->outputs, error, "%s: states the rate of %.12g Hz as %.12g Hz",
                                    writer->path, rate, (double)job->per_record / job->edf.duration));
    }
    job->edf.records = (writer->samples + job->per_record - 1) / job->per_record;
    if (job->edf.records > MAX_RECORDS)
        return cubica_set_error(error, CUBICA_BAD_INPUT, "%s: this format holds %d records at most",
                                writer->path, MAX_RECORDS);
    return CUBICA_OK;
}

static cubica_status add_list(const cubica_writer *writer, edf_writing *job, cubica_annotation annotation,
                              cubica_error *error) {
    char onset[CUBICA_NUMBER_ROOM], duration[1 + CUBICA_NUMBER_ROOM] = "";
    format_seconds(annotation.onset + job->first_second, onset);
    if (annotation.duration > 0) {
        duration[0] = '\25';
        format_seconds(annotation.duration, duration + 1);
    }
    char *list = cubica_pool_print(writer->pool, "%s%s%s\24%s\24", *onset == '-' ? "" : "+", onset, duration,
                                   annotation.text);
    for (char *at = list ? strchr(list, '\24') + 1 : NULL; at && at[1]; at++)
        if (*at == '\24' || *at == '\25')
            *at = ' ';
    return cubica_pool_append(writer->pool, &job->lists, &job->list_count, list, error);
}

/* Gives every record room for its share of the annotations and one more, so that they fit in order. */
static cubica_status plan_annotations(const cubica_writer *writer, edf_writing *job, cubica_error *error) {
    for (int64_t i = 0; i < writer->annotation_count; i++)
        TRY(add_list(writer, job, writer->annotations[i], error));
    int64_t padding = job->edf.records * job->per_record - writer->samples;
    if (padding > 0) {
        cubica_annotation skip = {(double)writer->samples / writer->sample_rate,
                                  (double)padding / writer->sample_rate, "BAD_ACQ_SKIP"};
        TRY(add_list(writer, job, skip, error));
        TRY(cubica_outputs_add_note(
            writer->outputs, error,
            "%s: the last sample is repeated %lld times to fill a record, and annotated %s", writer->path,
            (long long)padding, skip.text));
    }
    int64_t total = 0, longest = 0;
    for (int i = 0; i < job->list_count; i++) {
        total += (int64_t)strlen(job->lists[i]) + 1;
        longest = larger(longest, (int64_t)strlen(job->lists[i]) + 1);
    }
    int64_t bytes = CUBICA_NUMBER_ROOM + total / job->edf.records + 1 + longest;
    job->edf.annotations->per_record = (bytes + job->edf.width - 1) / job->edf.width;
    return CUBICA_OK;
}

static void describe_recording(const edf_file *edf, cubica_date start) {
    static const char months[] = "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC";
    char text[96] = "Startdate X X X X";
    if (start.year > 0 && start.month >= 1 && start.month <= 12)
        snprintf(text, sizeof text, "Startdate %02d-%.3s-%04d X X X", start.day,
                 &months[3L * (start.month - 1)], start.year);
    else
        start = (cubica_date){1985, 1, 1, start.hour, start.minute, start.second};
    set_field(edf, EDF_RECORDING, 0, text);
    snprintf(text, sizeof text, "%02d.%02d.%02d", start.day, start.month, start.year % 100);
    set_field(edf, EDF_DATE, 0, text);
    snprintf(text, sizeof text, "%02d.%02d.%02d", start.hour, start.minute, (int)start.second);
    set_field(edf, EDF_TIME, 0, text);
    memcpy(edf->header,
           edf->width == 2 ? "0       "
                           : "\xFF"
                             "BIOSEMI",
           EDF_NUMBER_WIDTH);
    set_field(edf, EDF_PATIENT, 0, "X X X X");
    set_field(edf, EDF_VARIANT, 0, edf->width == 2 ? "EDF+C" : "BDF+C");
    set_count(edf, EDF_HEADER_BYTES, 0, edf_record_start(edf, 0));
    set_count(edf, EDF_RECORDS, 0, edf->records);
    set_count(edf, EDF_SIGNALS, 0, edf->signal_count);
    format_seconds(edf->duration, text);
    set_field(edf, EDF_DURATION, 0, text);
}

static cubica_status describe_signals(const cubica_writer *writer, edf_writing *job, cubica_error *error) {
    edf_file *edf = &job->edf;
    for (int i = 0; i < edf->signal_count; i++) {
        edf_signal *signal = &edf->channels[i];
        bool is_channel = i < writer->channels;
        *signal = (edf_signal){i, is_channel ? job->per_record : signal->per_record, edf->record_bytes};
        edf->record_bytes += signal->per_record * edf->width;
        set_count(edf, EDF_PER_RECORD, i, signal->per_record);
        TRY(set_range(edf, signal, is_channel ? writer->ranges[i] : (cubica_range){0, 0, true}, writer->path,
                      error));
        if (!is_channel)
            set_field(edf, EDF_LABEL, i, edf->width == 2 ? "EDF Annotations" : "BDF Annotations");
        else if (!set_field(edf, EDF_LABEL, i, writer->names[i]) +
                 !set_field(edf, EDF_UNIT, i, writer->units[i]))
            TRY(cubica_outputs_add_note(
                writer->outputs, error,
                "%s: the name or unit of \"%s\" is changed to fit 16 and 8 ASCII characters", writer->path,
                writer->names[i]));
    }
    return CUBICA_OK;
}

cubica_status cubica_edf_begin(cubica_writer *writer, cubica_error *error) {
    edf_writing *job = writer->state = cubica_pool_take(writer->pool, 1, sizeof *job);
    if (!job)
        return out_of_memory(error);
    edf_file *edf = &job->edf;
    edf->width = cubica_text_is(cubica_text_of(cubica_extension(writer->path)), "bdf") ? 3 : 2;
    edf->signal_count = writer->channels + 1;
    edf->header = cubica_pool_take(writer->pool, edf_record_start(edf, 0), 1);
    edf->channels = cubica_pool_take(writer->pool, edf->signal_count, sizeof(edf_signal));
    if (!edf->header || !edf->channels)
        return out_of_memory(error);
    edf->annotations = &edf->channels[writer->channels];
    memset(edf->header, ' ', edf_record_start(edf, 0));
    job->first_second = writer->start.second - floor(writer->start.second);
    TRY(plan_records(writer, job, error));
    TRY(plan_annotations(writer, job, error));
    describe_recording(edf, writer->start);
    TRY(describe_signals(writer, job, error));
    fwrite(edf->header, 1, edf_record_start(edf, 0), writer->stream);
    job->record = cubica_pool_take(writer->pool, edf->record_bytes, 1);
    return job->record ? CUBICA_OK : out_of_memory(error);
}

static void write_record(edf_writing *job, FILE *stream) {
    const edf_file *edf = &job->edf;
    char *out = job->record + edf->annotations->offset, *end = job->record + edf->record_bytes;
    memset(out, 0, end - out);
    *out++ = '+';
    out += format_seconds(job->first_second + (double)job->written++ * edf->duration, out);
    out = stpcpy(out, "\24\24") + 1;
    while (job->next_list < job->list_count && (ptrdiff_t)strlen(job->lists[job->next_list]) < end - out)
        out = stpcpy(out, job->lists[job->next_list++]) + 1;
    fwrite(job->record, 1, edf->record_bytes, stream);
    job->filled = 0;
}

static void put_samples(edf_writing *job, const cubica_signals *block, int64_t first, int64_t count,
                        FILE *stream) {
    for (int c = 0; c < block->channels; c++)
        encode(&job->edf, &job->edf.channels[c], block, c, first, count, job->record, job->filled);
    job->filled += count;
    if (job->filled == job->per_record)
        write_record(job, stream);
}

cubica_status cubica_edf_append(cubica_writer *writer, const cubica_signals *block, cubica_error *error) {
    (void)error;
    edf_writing *job = writer->state;
    for (int64_t done = 0, count; done < block->samples; done += count) {
        count = smaller(job->per_record - job->filled, block->samples - done);
        put_samples(job, block, done, count, writer->stream);
    }
    while (job->filled > 0 && job->written * job->per_record + job->filled >= writer->samples)
        put_samples(job, block, block->samples - 1, 1, writer->stream);
    return CUBICA_OK;
}

typedef struct {
    const cubica_rewriting *job;
    edf_file edf; /* with a header and channels of its own */
    char *record;
} edf_rewriting;

static bool covers(double low, double high, cubica_range range, double step) {
    return range.low >= fmin(low, high) - fabs(step) / 2 && range.high <= fmax(low, high) + fabs(step) / 2;
}

/* A channel keeps its scale, and so its unchanged samples their bits, unless the new samples go beyond both
 * its stated range and the old samples, which real recorders do not always keep within that range. */
static cubica_status widen_ranges(edf_rewriting *state, cubica_error *error) {
    const cubica_rewriting *job = state->job;
    const cubica_options *options = cubica_outputs_options(job->outputs);
    int count = job->replacement.channels;
    cubica_range *new = cubica_pool_take(job->pool, 2 * (size_t)count, sizeof *new), *old = NULL;
    if (!new)
        return out_of_memory(error);
    TRY(cubica_measure_ranges(&job->replacement, job->path, options, new, error));
    for (int i = 0; i < count; i++) {
        edf_signal *signal = &state->edf.channels[job->channels[i]];
        double top = state->edf.width == 2 ? INT16_MAX : (1 << 23) - 1;
        double low = fmin(fmax(signal->digital_low, -top - 1), top) * signal->gain + signal->zero;
        double high = fmin(fmax(signal->digital_high, -top - 1), top) * signal->gain + signal->zero;
        if (covers(low, high, new[i], signal->gain))
            continue;
        if (!old) {
            cubica_signals original;
            TRY(cubica_recording_signals(&job->file->recording, job->channels, count, &original, error));
            TRY(cubica_measure_ranges(&original, job->path, options, old = new + count, error));
        }
        if (covers(fmin(fmin(low, high), old[i].low), fmax(fmax(low, high), old[i].high), new[i],
                   signal->gain))
            continue;
        TRY(set_range(&state->edf, signal, new[i], job->path, error));
        TRY(cubica_outputs_add_note(
            job->outputs, error, "%s: \"%s\" gets a new physical range, to hold %g to %g", job->path,
            job->file->recording.channels[job->channels[i]].name, new[i].low, new[i].high));
    }
    return CUBICA_OK;
}

static cubica_status rewrite_records(void *context, const cubica_signals *block, cubica_error *error) {
    const edf_rewriting *state = context;
    const cubica_rewriting *job = state->job;
    const edf_file *edf = &state->edf;
    int64_t per_record = edf->channels[job->channels ? job->channels[0] : 0].per_record;
    for (int64_t first = 0; first < block->samples; first += per_record) {
        TRY(cubica_read_at(job->file->descriptor, job->file->data_path,
                           edf_record_start(edf, (block->origin + first) / per_record), edf->record_bytes,
                           state->record, error));
        for (int c = 0; job->channels && c < job->replacement.channels; c++)
            encode(edf, &edf->channels[job->channels[c]], block, c, first, per_record, state->record, 0);
        fwrite(state->record, 1, edf->record_bytes, job->stream);
        TRY(check_stream(job->stream, job->path, error));
    }
    return CUBICA_OK;
}

cubica_status cubica_edf_rewrite(const cubica_rewriting *job, cubica_error *error) {
    const edf_file *original = job->file->state;
    int64_t header_bytes = edf_record_start(original, 0);
    edf_rewriting state = {job, *original, cubica_pool_take(job->pool, original->record_bytes, 1)};
    state.edf.header = cubica_pool_take(job->pool, header_bytes, 1);
    state.edf.channels = cubica_pool_take(job->pool, original->channel_count, sizeof(edf_signal));
    if (!state.record || !state.edf.header || !state.edf.channels)
        return out_of_memory(error);
    memcpy(state.edf.header, original->header, header_bytes);
    memcpy(state.edf.channels, original->channels, original->channel_count * sizeof(edf_signal));
    int64_t stated;
    if (!cubica_parse_count(cubica_edf_field(original, EDF_RECORDS, 0), &stated) ||
        stated != original->records)
        set_count(&state.edf, EDF_RECORDS, 0, original->records);
    cubica_signals pace = job->replacement; /* with none, the first channel sets the pace of a plain copy */
    if (job->channels)
        TRY(widen_ranges(&state, error));
    else
        TRY(cubica_recording_signals(&job->file->recording, &(int){0}, 1, &pace, error));
    fwrite(state.edf.header, 1, header_bytes, job->stream);
    return cubica_for_blocks(&pace, CUBICA_F64, pace.samples / original->records, "writing",
                             cubica_outputs_options(job->outputs), rewrite_records, &state, error);
}
