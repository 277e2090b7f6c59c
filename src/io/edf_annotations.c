/* Reads EDF+ annotations. Each record holds lists "+onset[\25duration]\24text\24text\24\0", and its first
 * list, whose first text is empty, tells when the record starts. */
#include "edf.h"

#include <math.h>
#include <string.h>

typedef struct {
    double file_time, sample_time; /* at which a run starts: as the file counts, and with gaps closed */
} run_start;

typedef struct {
    cubica_file *file;
    bool discontinuous;
    double sample_seconds;
    run_start *runs;
    int64_t run_count, damaged;
} reading;

static cubica_status keep_time(reading *job, int64_t record, double time, cubica_error *error) {
    double sample_time = (double)record * ((const edf_file *)job->file->state)->duration;
    if (job->run_count > 0) {
        const run_start *last = &job->runs[job->run_count - 1];
        double gap = (time - last->file_time) - (sample_time - last->sample_time);
        if (!job->discontinuous || !(gap > job->sample_seconds / 2))
            return CUBICA_OK;
    }
    job->runs = cubica_pool_extend(&job->file->pool, job->runs, job->run_count, sizeof *job->runs);
    if (!job->runs)
        return out_of_memory(error);
    job->runs[job->run_count++] = (run_start){time, sample_time};
    return CUBICA_OK;
}

static cubica_status parse_lists(reading *job, cubica_text rest, int64_t record, bool keeps_time,
                                 cubica_error *error) {
    for (rest = cubica_trim(rest); rest.start < rest.stop; rest = cubica_trim(rest), keeps_time = false) {
        cubica_text list = cubica_split(&rest, '\0'), times = cubica_split(&list, '\24');
        double onset, duration = 0;
        if (!cubica_parse_real(cubica_split(&times, '\25'), '.', &onset) ||
            (times.start < times.stop && !cubica_parse_real(times, '.', &duration))) {
            job->damaged++;
            continue;
        }
        if (keeps_time && (list.start == list.stop || *list.start == '\24'))
            TRY(keep_time(job, record, onset, error));
        while (list.start < list.stop) {
            cubica_text text = cubica_split(&list, '\24');
            if (text.start < text.stop)
                TRY(cubica_annotate(job->file, onset, duration, cubica_pool_text(&job->file->pool, text),
                                    error));
        }
    }
    return CUBICA_OK;
}

/* A time within a gap becomes the start of the next run. */
static double close_gaps(const reading *job, double time) {
    int64_t run = 0, after = job->run_count;
    while (after - run > 1) {
        int64_t middle = (run + after) / 2;
        *(job->runs[middle].file_time <= time ? &run : &after) = middle;
    }
    double closed = time - job->runs[run].file_time + job->runs[run].sample_time;
    return after < job->run_count ? fmin(closed, job->runs[after].sample_time) : closed;
}

static cubica_status use_sample_time(const reading *job, cubica_error *error) {
    cubica_recording *recording = &job->file->recording;
    for (int64_t i = 0; i < recording->annotation_count; i++) {
        cubica_annotation *annotation = &recording->annotations[i];
        double onset = close_gaps(job, annotation->onset);
        if (job->run_count > 1)
            annotation->duration = fmax(close_gaps(job, annotation->onset + annotation->duration) - onset, 0);
        annotation->onset = onset;
    }
    if (job->runs[0].file_time > 0 && job->runs[0].file_time < 1)
        recording->start.second += job->runs[0].file_time;
    for (int64_t run = 1; run < job->run_count; run++)
        TRY(cubica_annotate(job->file, job->runs[run].sample_time, 0, CUBICA_BOUNDARY, error));
    return CUBICA_OK;
}

cubica_status cubica_edf_read_annotations(cubica_file *file, cubica_error *error) {
    const edf_file *edf = file->state;
    int64_t longest = 0, fastest = 0;
    for (int i = 0; i < edf->annotation_count; i++)
        longest = larger(longest, edf->annotations[i].per_record * edf->width);
    for (int i = 0; i < edf->channel_count; i++)
        fastest = larger(fastest, edf->channels[i].per_record);
    char *bytes = cubica_pool_take(&file->pool, longest, 1);
    if (!bytes)
        return out_of_memory(error);
    reading job = {file, memcmp(cubica_edf_field(edf, EDF_VARIANT, 0).start + 1, "DF+D", 4) == 0,
                   edf->duration / (double)fastest};
    for (int64_t record = 0; record < edf->records; record++)
        for (int i = 0; i < edf->annotation_count; i++) {
            int64_t size = edf->annotations[i].per_record * edf->width;
            TRY(cubica_read_at(file->descriptor, file->data_path,
                               edf_record_start(edf, record) + edf->annotations[i].offset, size, bytes,
                               error));
            TRY(parse_lists(&job, (cubica_text){bytes, bytes + size}, record, i == 0, error));
        }
    if (job.damaged)
        TRY(cubica_note(file, error, "annotations with a damaged onset or duration are ignored (%lld)",
                        (long long)job.damaged));
    return job.run_count ? use_sample_time(&job, error) : CUBICA_OK;
}
