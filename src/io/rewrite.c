/* Writes a recording again, with some channels replaced or none. */
#include "writer.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    cubica_signals original, replacement;
    int columns[]; /* where each of the replacement's channels goes; -1 for nowhere */
} merging;

static cubica_status read_merged(void *context, int64_t first, int64_t count, void *out,
                                 cubica_error *error) {
    const merging *merged = context;
    int replaced = merged->replacement.channels;
    cubica_buffer all =
        cubica_interleaved_buffer(out, floating_type(&merged->original), merged->original.channels);
    cubica_signals part = cubica_slice(&merged->original, first, count);
    TRY(cubica_copy(&part, &all, error));
    double *values = reallocarray(nullptr, count * replaced, sizeof *values);
    if (!values)
        return out_of_memory(error);
    cubica_buffer buffer = cubica_interleaved_buffer(values, CUBICA_F64, replaced);
    cubica_signals block = cubica_interleaved_f64(values, count, replaced);
    part = cubica_slice(&merged->replacement, first, count);
    cubica_status status = cubica_copy(&part, &buffer, error);
    for (int i = 0; status == CUBICA_OK && i < replaced; i++)
        if (merged->columns[i] >= 0)
            status = cubica_gather(&block, &i, 1, buffer_at(all, 0, merged->columns[i]), error);
    free(values);
    return status;
}

static int position_of(int channel, const int *channels, int count) {
    for (int position = count - 1; position >= 0; position--)
        if (channels[position] == channel)
            return position;
    return -1;
}

cubica_status cubica_merged_view(const cubica_rewriting *job, const int *channels, int count,
                                 cubica_signals *view, cubica_error *error) {
    TRY(cubica_recording_signals(&job->file->recording, channels, count, view, error));
    int replaced = job->replacement.channels;
    if (!job->channels)
        return CUBICA_OK;
    merging *merged = cubica_pool_take(job->pool, 1, sizeof *merged + replaced * sizeof(int));
    if (!merged)
        return out_of_memory(error);
    *merged = (merging){*view, job->replacement};
    for (int i = 0; i < replaced; i++)
        merged->columns[i] = position_of(job->channels[i], channels, count);
    point_at(view, cubica_streamed(read_merged, merged, floating_type(view), view->samples, count));
    return CUBICA_OK;
}

/* null if the format can hold the channel beside others of this length. */
static const char *misfit(const cubica_format *format, const cubica_channel *channel, int64_t samples) {
    if (channel->samples != samples)
        return "another rate";
    if (channel->kind == CUBICA_KIND_TEXT || (format->needs_rate && is_clock(channel->kind)) ||
        (format->full_scale && channel->kind == CUBICA_KIND_TRIGGER))
        return cubica_kind_name(channel->kind);
    return nullptr;
}

static cubica_status write_what_fits(const cubica_rewriting *job, const cubica_format *format,
                                     cubica_write_options options, cubica_error *error) {
    const cubica_recording *recording = &job->file->recording;
    int *channels = cubica_pool_take(job->pool, recording->channel_count, sizeof *channels), count = 0;
    const char **units = cubica_pool_take(job->pool, recording->channel_count, sizeof *units);
    if (!channels || !units)
        return out_of_memory(error);
    int64_t samples = job->replacement.channels ? job->replacement.samples : recording->samples;
    for (int i = 0; i < recording->channel_count; i++) {
        const cubica_channel *channel = &recording->channels[i];
        const char *reason = misfit(format, channel, samples);
        if (reason && !(job->channels && position_of(i, job->channels, job->replacement.channels) >= 0)) {
            TRY(cubica_outputs_add_note(job->outputs, error, "%s: has no place for \"%s\" (%s)", job->path,
                                        channel->name, reason));
        } else {
            units[count] = channel->unit;
            channels[count++] = i;
        }
    }
    if (recording->annotation_count > 0 && !format->annotated)
        TRY(cubica_outputs_add_note(job->outputs, error, "%s: has no place for annotations (%lld)", job->path,
                                    (long long)recording->annotation_count));
    cubica_signals view;
    TRY(cubica_merged_view(job, channels, count, &view, error));
    options.like = recording;
    options.units = units;
    return cubica_write(job->outputs, job->path, &view, &options, error);
}

/* A table keeps its delimiter, so it must keep its extension. With nothing to replace, it is written afresh:
 * whoever converts a table to a table wants a plain one. */
static bool keeps_format(const cubica_rewriting *job, const cubica_format *format) {
    const cubica_file *file = job->file;
    if (format == cubica_table_formats && !job->channels)
        return false;
    if (format != file->format || !format->rewrite || file->options.transpose)
        return false;
    return strcmp(file->recording.path, "-") != 0 &&
           cubica_text_is(cubica_text_of(cubica_extension(job->path)),
                          cubica_extension(file->recording.path));
}

static cubica_status rewrite(cubica_rewriting *job, const cubica_write_options *options,
                             cubica_error *error) {
    cubica_recording *recording = &job->file->recording;
    if (job->channels) {
        cubica_signals replaced;
        TRY(cubica_recording_signals(recording, job->channels, job->replacement.channels, &replaced, error));
        if (replaced.samples != job->replacement.samples)
            return cubica_refuse(job->file, error, "%lld samples cannot replace its %lld",
                                 (long long)job->replacement.samples, (long long)replaced.samples);
    }
    for (int i = 0; i < recording->file_count; i++)
        TRY(cubica_outputs_protect(job->outputs, recording->files[i], error));
    const cubica_format *format;
    TRY(cubica_output_format(job->path, options, &format, error));
    if (!keeps_format(job, format))
        return write_what_fits(job, format, options ? *options : (cubica_write_options){}, error);
    TRY(cubica_outputs_open(job->outputs, job->path, &job->stream, error));
    TRY(format->rewrite(job, error));
    return check_stream(job->stream, job->path, error);
}

cubica_status cubica_rewrite(cubica_outputs *outputs, const char *path, cubica_recording *recording,
                             const int *channels, const cubica_signals *replacement,
                             const cubica_write_options *options, cubica_error *error) {
    cubica_pool pool = {};
    cubica_rewriting job = {outputs, &pool, path, .file = (cubica_file *)recording};
    if (channels && replacement) {
        job.channels = channels;
        job.replacement = *replacement;
    }
    cubica_status status = rewrite(&job, options, error);
    cubica_pool_free(&pool);
    return status;
}
