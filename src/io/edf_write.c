/* Writes EDF+ and BDF+. */
#include "edf.h"

#include <math.h>
#include <string.h>

enum { MAX_RECORDS = 99999999 };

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
    for (char *at = list ? strchr(list, '\24') + 1 : nullptr; at && at[1]; at++)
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
    cubica_edf_set_field(edf, EDF_RECORDING, 0, text);
    snprintf(text, sizeof text, "%02d.%02d.%02d", start.day, start.month, start.year % 100);
    cubica_edf_set_field(edf, EDF_DATE, 0, text);
    snprintf(text, sizeof text, "%02d.%02d.%02d", start.hour, start.minute, (int)start.second);
    cubica_edf_set_field(edf, EDF_TIME, 0, text);
    memcpy(edf->header,
           edf->width == 2 ? "0       "
                           : "\xFF"
                             "BIOSEMI",
           EDF_NUMBER_WIDTH);
    cubica_edf_set_field(edf, EDF_PATIENT, 0, "X X X X");
    cubica_edf_set_field(edf, EDF_VARIANT, 0, edf->width == 2 ? "EDF+C" : "BDF+C");
    cubica_edf_set_count(edf, EDF_HEADER_BYTES, 0, edf_record_start(edf, 0));
    cubica_edf_set_count(edf, EDF_RECORDS, 0, edf->records);
    cubica_edf_set_count(edf, EDF_SIGNALS, 0, edf->signal_count);
    format_seconds(edf->duration, text);
    cubica_edf_set_field(edf, EDF_DURATION, 0, text);
}

static cubica_status describe_signals(const cubica_writer *writer, edf_writing *job, cubica_error *error) {
    edf_file *edf = &job->edf;
    for (int i = 0; i < edf->signal_count; i++) {
        edf_signal *signal = &edf->channels[i];
        bool is_channel = i < writer->channels;
        *signal = (edf_signal){i, is_channel ? job->per_record : signal->per_record, edf->record_bytes};
        edf->record_bytes += signal->per_record * edf->width;
        cubica_edf_set_count(edf, EDF_PER_RECORD, i, signal->per_record);
        TRY(cubica_edf_set_range(edf, signal, is_channel ? writer->ranges[i] : (cubica_range){0, 0, true},
                                 writer->path, error));
        if (!is_channel)
            cubica_edf_set_field(edf, EDF_LABEL, i, edf->width == 2 ? "EDF Annotations" : "BDF Annotations");
        else if (!cubica_edf_set_field(edf, EDF_LABEL, i, writer->names[i]) +
                 !cubica_edf_set_field(edf, EDF_UNIT, i, writer->units[i]))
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
        cubica_edf_encode(&job->edf, &job->edf.channels[c], block, c, first, count, job->record, job->filled);
    job->filled += count;
    if (job->filled == job->per_record)
        write_record(job, stream);
}

cubica_status cubica_edf_append(cubica_writer *writer, const cubica_signals *block, cubica_error *) {
    edf_writing *job = writer->state;
    for (int64_t done = 0, count; done < block->samples; done += count) {
        count = smaller(job->per_record - job->filled, block->samples - done);
        put_samples(job, block, done, count, writer->stream);
    }
    while (job->filled > 0 && job->written * job->per_record + job->filled >= writer->samples)
        put_samples(job, block, block->samples - 1, 1, writer->stream);
    return CUBICA_OK;
}
