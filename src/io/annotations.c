/* Annotations, and the runs and bad spans that they mark. The conventions are MNE's and EEGLAB's. */
#include "file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

cubica_status cubica_annotate(cubica_file *file, double onset, double duration, const char *text,
                              cubica_error *error) {
    cubica_recording *recording = &file->recording;
    cubica_annotation *grown =
        cubica_pool_extend(&file->pool, recording->annotations, recording->annotation_count, sizeof *grown);
    if (!grown || !text)
        return out_of_memory(error);
    if (!(fabs(onset) < 1e11 && duration >= 0 && duration < 1e11))
        return cubica_refuse(file, error, "annotation \"%s\" has an onset of %g s and a duration of %g s",
                             text, onset, duration);
    grown[recording->annotation_count++] = (cubica_annotation){onset, duration, text};
    recording->annotations = grown;
    return CUBICA_OK;
}

static cubica_status add_span(cubica_pool *pool, cubica_span **spans, int64_t *count, cubica_span span,
                              cubica_error *error) {
    cubica_span *grown = cubica_pool_extend(pool, *spans, *count, sizeof *grown);
    if (!grown)
        return out_of_memory(error);
    grown[(*count)++] = span;
    *spans = grown;
    return CUBICA_OK;
}

/* Until cubica_derive_spans, the runs are only starts, in any order. */
static cubica_status start_run(cubica_file *file, int64_t sample, cubica_error *error) {
    return add_span(&file->pool, &file->recording.runs, &file->recording.run_count, (cubica_span){sample},
                    error);
}

cubica_status cubica_add_boundary(cubica_file *file, int64_t sample, double sample_rate,
                                  cubica_error *error) {
    if (sample_rate > 0)
        return cubica_annotate(file, (double)sample / sample_rate, 0, CUBICA_BOUNDARY, error);
    return start_run(file, sample, error);
}

/* BrainVision has no markers of free text but comments. */
static bool begins_with(const char *annotation, const char *word) {
    const char *text = strncmp(annotation, "Comment/", 8) == 0 ? annotation + 8 : annotation;
    return strncasecmp(text, word, strlen(word)) == 0;
}

bool cubica_is_boundary(const char *annotation) {
    return strcmp(annotation, "boundary") == 0 || begins_with(annotation, CUBICA_BOUNDARY) ||
           begins_with(annotation, "New Segment");
}

static int64_t sample_at(const cubica_recording *recording, double seconds) {
    return (int64_t)fmin(fmax(nearest_sample(seconds, recording->sample_rate), 0),
                         (double)recording->samples);
}

static int by_start(const void *a, const void *b) {
    int64_t first = ((const cubica_span *)a)->start, second = ((const cubica_span *)b)->start;
    return (first > second) - (first < second);
}

cubica_status cubica_derive_spans(cubica_file *file, cubica_error *error) {
    cubica_recording *recording = &file->recording;
    TRY(start_run(file, 0, error));
    for (int64_t i = 0; i < recording->annotation_count; i++) {
        const cubica_annotation *annotation = &recording->annotations[i];
        cubica_span span = {sample_at(recording, annotation->onset),
                            sample_at(recording, annotation->onset + annotation->duration)};
        if (cubica_is_boundary(annotation->text))
            TRY(start_run(file, span.start, error));
        else if (begins_with(annotation->text, "bad") && span.stop > span.start)
            TRY(add_span(&file->pool, &recording->bad_spans, &recording->bad_span_count, span, error));
    }
    cubica_span *runs = recording->runs;
    qsort(runs, recording->run_count, sizeof *runs, by_start);
    int64_t kept = 1;
    for (int64_t i = 1; i < recording->run_count; i++)
        if (runs[i].start > runs[kept - 1].start && runs[i].start < recording->samples) {
            runs[kept - 1].stop = runs[i].start;
            runs[kept++] = runs[i];
        }
    runs[kept - 1].stop = recording->samples;
    recording->run_count = kept;
    return CUBICA_OK;
}
