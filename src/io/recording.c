/* Opening and closing a recording, and views of it. */
#include "file.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

cubica_status cubica_refuse(const cubica_file *file, cubica_error *error, const char *format, ...) {
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return cubica_set_error(error, CUBICA_BAD_INPUT, "%s: %s", file->recording.path, cause);
}

cubica_status cubica_note(cubica_file *file, cubica_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = cubica_pool_vprint(&file->pool, format, arguments);
    va_end(arguments);
    if (text)
        text = cubica_pool_print(&file->pool, "%s: %s", file->recording.path, text);
    return cubica_pool_append(&file->pool, &file->recording.notes, &file->recording.note_count, text, error);
}

cubica_status cubica_add_file(cubica_file *file, const char *path, cubica_error *error) {
    return cubica_pool_append(&file->pool, &file->recording.files, &file->recording.file_count, path, error);
}

cubica_status cubica_open_data(cubica_file *file, const char *path, cubica_error *error) {
    struct stat about;
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor < 0 || fstat(file->descriptor, &about) != 0)
        return cubica_system_error(path, error);
    if (!S_ISREG(about.st_mode))
        return cubica_set_error(error, CUBICA_BAD_INPUT, "%s: this is not an ordinary file", path);
    if (about.st_size == 0)
        return cubica_set_error(error, CUBICA_BAD_INPUT, "%s: the file is empty", path);
    file->data_path = path;
    file->size = about.st_size;
    return CUBICA_OK;
}

cubica_status cubica_find_companion(cubica_file *file, cubica_text name, const char **path,
                                    cubica_error *error) {
    /* Folders in the name are those of the machine that wrote it. */
    for (const char *at = name.start; at < name.stop; at++)
        if (*at == '/' || *at == '\\')
            name.start = at + 1;
    const char *header = file->recording.path, *base = cubica_pool_text(&file->pool, name);
    if (!base)
        return out_of_memory(error);
    const char *candidates[] = {
        cubica_pool_print(&file->pool, "%.*s%s", (int)(cubica_base_name(header) - header), header, base),
        cubica_with_extension(&file->pool, header, cubica_extension(base))};
    *path = nullptr;
    for (int i = 0; i < COUNT_OF(candidates) && *base; i++) {
        if (!candidates[i])
            return out_of_memory(error);
        if (access(candidates[i], F_OK) == 0) {
            *path = candidates[i];
            return cubica_add_file(file, *path, error);
        }
    }
    return CUBICA_OK;
}

cubica_status cubica_file_new(const char *path, const cubica_format *format, cubica_file **file,
                              cubica_error *error) {
    cubica_file *made = *file = calloc(1, sizeof *made);
    if (!made)
        return out_of_memory(error);
    *made = (cubica_file){.format = format, .descriptor = -1, .type = CUBICA_F64};
    made->recording.format = format->info.name;
    made->recording.path = cubica_pool_print(&made->pool, "%s", path);
    return made->recording.path ? CUBICA_OK : out_of_memory(error);
}

cubica_status cubica_file_complete(cubica_file *file, cubica_error *error) {
    TRY(cubica_complete_channels(file, error));
    if (file->recording.samples == 0)
        return cubica_refuse(file, error, "the file holds no samples");
    return cubica_derive_spans(file, error);
}

static cubica_status open_file(cubica_file *file, cubica_error *error) {
    double rate = file->options.sample_rate;
    if (!(rate >= 0) || isinf(rate))
        return cubica_set_error(error, CUBICA_BAD_OPTION, "the sample rate must be positive");
    if (file->options.transpose && !file->format->transposable)
        return cubica_set_error(error, CUBICA_BAD_OPTION, "%s: only tables and NPY arrays can be transposed",
                                file->recording.path);
    TRY(cubica_add_file(file, file->recording.path, error));
    TRY(file->format->open(file, error));
    TRY(cubica_file_complete(file, error));
    if (rate > 0 && rate != file->recording.sample_rate)
        return cubica_refuse(file, error, "the file states a sample rate of %g Hz, not %g Hz",
                             file->recording.sample_rate, rate);
    return CUBICA_OK;
}

cubica_status cubica_recording_open(const char *path, const cubica_read_options *options,
                                    cubica_recording **recording, cubica_error *error) {
    *recording = nullptr;
    struct stat about;
    if (strcmp(path, "-") != 0 && stat(path, &about) != 0)
        return cubica_system_error(path, error);
    const cubica_format *format;
    TRY(cubica_find_format(path, false, &format, error));
    cubica_file *file;
    cubica_status status = cubica_file_new(path, format, &file, error);
    if (status == CUBICA_OK) {
        file->options = options ? *options : (cubica_read_options){};
        status = open_file(file, error);
    }
    if (status == CUBICA_OK)
        *recording = &file->recording;
    else
        cubica_recording_close((cubica_recording *)file);
    return status;
}

void cubica_recording_close(cubica_recording *recording) {
    cubica_file *file = (cubica_file *)recording;
    if (!file)
        return;
    if (file->format->close && file->state)
        file->format->close(file);
    if (file->descriptor >= 0)
        close(file->descriptor);
    cubica_pool_free(&file->pool);
    free(file);
}

typedef struct {
    cubica_file *file;
    int count;
    int channels[];
} selection;

static cubica_status read_selection(void *context, int64_t first, int64_t count, void *out,
                                    cubica_error *error) {
    const selection *chosen = context;
    cubica_request request = {chosen->channels, chosen->count, first, count,
                              cubica_interleaved_buffer(out, chosen->file->type, chosen->count)};
    return chosen->file->format->read(chosen->file, &request, error);
}

static cubica_status check_selection(const cubica_file *file, const int *channels, int count,
                                     cubica_error *error) {
    if (count < 1)
        return cubica_refuse(file, error, "no channel holds a signal");
    for (int i = 0; i < count; i++) {
        if (channels[i] < 0 || channels[i] >= file->recording.channel_count)
            return cubica_refuse(file, error, "there is no channel %lld", channels[i] + 1LL);
        const cubica_channel *first = &file->recording.channels[channels[0]];
        const cubica_channel *channel = &file->recording.channels[channels[i]];
        if (file->refusals && file->refusals[channels[i]])
            return cubica_set_error(error, CUBICA_BAD_INPUT, "%s", file->refusals[channels[i]]);
        if (channel->kind == CUBICA_KIND_TEXT)
            return cubica_refuse(file, error, "column \"%s\" holds no numbers", channel->name);
        if (channel->samples != first->samples)
            return cubica_refuse(file, error,
                                 "\"%s\" is sampled at %g Hz and \"%s\" at %g Hz; choose one rate",
                                 first->name, first->sample_rate, channel->name, channel->sample_rate);
    }
    return CUBICA_OK;
}

cubica_status cubica_recording_signals(cubica_recording *recording, const int *channels, int count,
                                       cubica_signals *view, cubica_error *error) {
    cubica_file *file = (cubica_file *)recording;
    TRY(check_selection(file, channels, count, error));
    selection *chosen = cubica_pool_take(&file->pool, 1, sizeof *chosen + count * sizeof(int));
    const char **names = cubica_pool_take(&file->pool, count, sizeof *names);
    if (!chosen || !names)
        return out_of_memory(error);
    *chosen = (selection){file, count};
    bool consecutive = true;
    for (int i = 0; i < count; i++) {
        chosen->channels[i] = channels[i];
        names[i] = recording->channels[channels[i]].name;
        consecutive &= channels[i] == channels[0] + i;
    }
    const cubica_channel *first = &recording->channels[channels[0]];
    const cubica_layout *layout = &file->layout;
    if (layout->memory && consecutive && !layout->gains) {
        *view = cubica_layout_view(layout, layout->memory, layout->samples);
        view->data = layout->memory + channels[0] * view->channel_stride;
        view->channels = count;
        view->samples =
            first->samples; /* a transposed table's rows may be longer, by a name or a last comma */
    } else {
        *view = cubica_streamed(read_selection, chosen, file->type, first->samples, count);
    }
    view->sample_rate = first->sample_rate;
    /* Made-up names say nothing, unless they tell which channels were chosen. */
    view->names = recording->named || !consecutive || channels[0] > 0 ? names : nullptr;
    view->count_from = 1;
    return CUBICA_OK;
}
