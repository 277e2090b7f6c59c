/* Writes a view to one file, or to a folder with a file for each channel, in one pass over the samples. */
#include "writer.h"

#include <math.h>
#include <string.h>

static const double normalised_peak = 0.9; /* leaves room for the overshoot of resampling and lossy coding */

typedef struct {
    const cubica_format *format;
    cubica_pool pool;
    cubica_writer *writers;
    int count, begun;
    double *gains; /* or null */
    void *column;  /* for a folder: one channel of a block */
} writing;

static bool is_folder(const char *path) {
    return *path && !*cubica_base_name(path);
}

static const char *folder_extension(const cubica_write_options *options) {
    return options && options->folder_format ? options->folder_format : "csv";
}

cubica_status cubica_output_format(const char *path, const cubica_write_options *options,
                                   const cubica_format **format, cubica_error *error) {
    char example[64];
    snprintf(example, sizeof example, "*.%s", folder_extension(options));
    return cubica_find_format(is_folder(path) ? example : path, true, format, error);
}

cubica_status cubica_check_write(const cubica_outputs *outputs, const char *path, double sample_rate,
                                 const cubica_write_options *options, cubica_error *error) {
    const cubica_format *format;
    TRY(cubica_output_format(path, options, &format, error));
    if (format->needs_rate && !(sample_rate > 0))
        return cubica_set_error(error, CUBICA_BAD_INPUT,
                                "%s: this format needs a sample rate, and the input states none; pass --rate",
                                path);
    return is_folder(path) ? CUBICA_OK : cubica_outputs_check(outputs, path, error);
}

static double peak_of(cubica_range range) {
    return fmax(-range.low, range.high);
}

static cubica_status choose_gains(writing *job, const cubica_writer *whole, bool normalise,
                                  cubica_error *error) {
    double peak = 0;
    for (int c = 0; c < whole->channels; c++)
        peak = fmax(peak, peak_of(whole->ranges[c]));
    if (!normalise && peak <= 1)
        return CUBICA_OK;
    job->gains = cubica_pool_take(&job->pool, whole->channels, sizeof(double));
    if (!job->gains)
        return out_of_memory(error);
    double common = normalise ? 1 : ldexp(1, -ilogb(peak) - 1); /* a power of two loses no bits */
    for (int c = 0; c < whole->channels; c++) {
        double own = peak_of(whole->ranges[c]);
        job->gains[c] = normalise && isnormal(own) ? normalised_peak / own : common;
    }
    if (normalise)
        return CUBICA_OK;
    return cubica_outputs_add_note(
        whole->outputs, error,
        "%s: the peak of %.4g is beyond full scale, so all samples are divided by %.17g", whole->path, peak,
        1 / common);
}

static void apply_gains(const double *gains, const cubica_signals *block) {
    for (int64_t t = 0, at = 0; t < block->samples; t++)
        for (int c = 0; c < block->channels; c++, at++) {
            double value = block_value(block, t, c) * gains[c];
            if (block->type == CUBICA_F32)
                ((float *)block->data)[at] = (float)value;
            else
                ((double *)block->data)[at] = value;
        }
}

static cubica_status append_block(void *context, const cubica_signals *block, cubica_error *error) {
    writing *job = context;
    if (job->gains)
        apply_gains(job->gains, block);
    if (job->count > 1 && !job->column && /* the first block is the longest */
        !(job->column = cubica_pool_take(&job->pool, block->samples, sizeof(double))))
        return out_of_memory(error);
    for (int i = 0; i < job->count; i++) {
        cubica_writer *writer = &job->writers[i];
        cubica_signals own = *block;
        if (job->count > 1) {
            TRY(cubica_gather(block, &i, 1, cubica_interleaved_buffer(job->column, block->type, 1), error));
            own = cubica_interleaved(job->column, block->type, block->samples, 1);
        }
        TRY(job->format->append(writer, &own, error));
        TRY(check_stream(writer->stream, writer->path, error));
    }
    return CUBICA_OK;
}

static cubica_status label_channels(cubica_writer *whole, const cubica_signals *x, const char *const *units,
                                    cubica_error *error) {
    const char **labels = cubica_pool_take(whole->pool, 2 * (size_t)x->channels, sizeof *labels);
    if (!labels)
        return out_of_memory(error);
    whole->names = labels;
    whole->units = labels + x->channels;
    for (int c = 0; c < x->channels; c++) {
        labels[c] = x->names ? x->names[c] : cubica_pool_print(whole->pool, "ch%d", c + 1);
        labels[x->channels + c] = units ? units[c] : "";
        if (!labels[c])
            return out_of_memory(error);
    }
    return CUBICA_OK;
}

/* A channel's name must not lead out of the folder, or hide the file. */
static const char *path_in_folder(const cubica_writer *whole, int channel, const char *extension) {
    char *path = cubica_pool_print(whole->pool, "%s%s.%s", whole->path, whole->names[channel], extension);
    if (!path)
        return nullptr;
    char *name = path + strlen(whole->path);
    for (char *at = name; *at; at++)
        if (*at == '/' || *at == '\\' || (at == name && *at == '.'))
            *at = '_';
    return path;
}

static cubica_status begin_writers(writing *job, const cubica_writer *whole, const char *extension,
                                   cubica_error *error) {
    bool folder = is_folder(whole->path);
    job->count = folder ? whole->channels : 1;
    job->writers = cubica_pool_take(&job->pool, job->count, sizeof *job->writers);
    if (!job->writers)
        return out_of_memory(error);
    if (folder)
        TRY(cubica_outputs_folder(whole->outputs, whole->path, error));
    for (int i = 0; i < job->count; i++) {
        cubica_writer *writer = &job->writers[i];
        *writer = *whole;
        if (folder) {
            writer->channels = 1;
            writer->names += i;
            writer->units += i;
            writer->ranges += i;
            if (!(writer->path = path_in_folder(whole, i, extension)))
                return out_of_memory(error);
        }
        TRY(cubica_outputs_open(writer->outputs, writer->path, &writer->stream, error));
        TRY(job->format->begin(writer, error));
        job->begun++;
    }
    return CUBICA_OK;
}

static cubica_status write_all(writing *job, cubica_outputs *outputs, const char *path,
                               const cubica_signals *x, const cubica_write_options *options,
                               cubica_error *error) {
    cubica_range *ranges = cubica_pool_take(&job->pool, x->channels, sizeof *ranges);
    if (!ranges)
        return out_of_memory(error);
    cubica_writer whole = {outputs,
                           &job->pool,
                           path,
                           .type = floating_type(x),
                           .channels = x->channels,
                           .samples = x->samples,
                           .sample_rate = x->sample_rate,
                           .ranges = ranges};
    if (options->like) {
        whole.annotations = options->like->annotations;
        whole.annotation_count = options->like->annotation_count;
        whole.start = options->like->start;
    }
    TRY(label_channels(&whole, x, options->units, error));
    if (job->format->needs_ranges)
        TRY(cubica_measure_ranges(x, path, cubica_outputs_options(outputs), ranges, error));
    if (job->format->full_scale)
        TRY(choose_gains(job, &whole, options->normalise, error));
    TRY(begin_writers(job, &whole, folder_extension(options), error));
    return cubica_for_blocks(x, whole.type, 1, "writing", cubica_outputs_options(outputs), append_block, job,
                             error);
}

cubica_status cubica_write(cubica_outputs *outputs, const char *path, const cubica_signals *x,
                           const cubica_write_options *options, cubica_error *error) {
    if (x->samples < 1 || x->channels < 1 || x->channels > CUBICA_MAX_CHANNELS)
        return cubica_set_error(error, CUBICA_BAD_INPUT, "%s: %lld samples of %d channels cannot be written",
                                path, (long long)x->samples, x->channels);
    writing job = {};
    TRY(cubica_check_write(outputs, path, x->sample_rate, options, error));
    TRY(cubica_output_format(path, options, &job.format, error));
    cubica_status status =
        write_all(&job, outputs, path, x, options ? options : &(cubica_write_options){}, error);
    for (int i = 0; i < job.begun; i++) {
        cubica_writer *writer = &job.writers[i];
        cubica_status finished = job.format->finish
                                     ? job.format->finish(writer, status == CUBICA_OK ? error : nullptr)
                                     : CUBICA_OK;
        if (status == CUBICA_OK)
            status = finished == CUBICA_OK ? check_stream(writer->stream, writer->path, error) : finished;
    }
    cubica_pool_free(&job.pool);
    return status;
}
