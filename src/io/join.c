/* Several recordings as one: runs after each other, or channels side by side. */
#include "file.h"

#include <string.h>

typedef struct {
    cubica_file *file;
    int *channels; /* for each joined channel, this part's own; -1 if another part has it */
    int *wanted;   /* room for a request's channels */
} joined_part;

typedef struct {
    cubica_join how;
    int count;
    joined_part parts[];
} joined_parts;

static cubica_status read_runs(const joined_parts *joined, const cubica_request *request,
                               cubica_error *error) {
    int64_t start = 0;
    for (const joined_part *part = joined->parts; part < joined->parts + joined->count; part++) {
        for (int i = 0; i < request->channel_count; i++)
            part->wanted[i] = part->channels[request->channels[i]];
        int64_t stop = start + part->file->recording.channels[part->wanted[0]].samples;
        int64_t first = larger(start, request->first), last = smaller(stop, request->first + request->count);
        if (first < last) {
            cubica_request own = {part->wanted, request->channel_count, first - start, last - first,
                                  buffer_at(request->out, first - request->first, 0)};
            TRY(part->file->format->read(part->file, &own, error));
        }
        start = stop;
    }
    return CUBICA_OK;
}

static cubica_status read_channels(const joined_parts *joined, const cubica_request *request,
                                   cubica_error *error) {
    for (int done = 0; done < request->channel_count;) {
        const joined_part *part = joined->parts;
        while (part->channels[request->channels[done]] < 0)
            part++;
        cubica_request own = {part->wanted, 0, request->first, request->count,
                              buffer_at(request->out, 0, done)};
        while (done < request->channel_count && part->channels[request->channels[done]] >= 0)
            part->wanted[own.channel_count++] = part->channels[request->channels[done++]];
        TRY(part->file->format->read(part->file, &own, error));
    }
    return CUBICA_OK;
}

static cubica_status read_joined(cubica_file *file, const cubica_request *request, cubica_error *error) {
    const joined_parts *joined = file->state;
    return (joined->how == CUBICA_JOIN_RUNS ? read_runs : read_channels)(joined, request, error);
}

static void close_joined(cubica_file *file) {
    joined_parts *joined = file->state;
    for (int i = 0; i < joined->count; i++)
        cubica_recording_close(&joined->parts[i].file->recording);
}

static const cubica_format joined_format = {{"several files"}, .read = read_joined, .close = close_joined};

static cubica_status make_maps(cubica_file *file, joined_parts *joined, cubica_error *error) {
    int count = file->recording.channel_count;
    int *wanted = cubica_pool_take(&file->pool, CUBICA_MAX_CHANNELS, sizeof(int));
    file->refusals = cubica_pool_take(&file->pool, count, sizeof *file->refusals);
    for (joined_part *part = joined->parts; part < joined->parts + joined->count; part++) {
        part->wanted = wanted;
        part->channels = cubica_pool_take(&file->pool, count, sizeof(int));
        if (!wanted || !file->refusals || !part->channels)
            return out_of_memory(error);
        memset(part->channels, -1, count * sizeof(int));
    }
    return CUBICA_OK;
}

static void map_channel(cubica_file *file, const joined_part *part, int channel, int own) {
    part->channels[channel] = own;
    if (part->file->refusals && !file->refusals[channel])
        file->refusals[channel] = part->file->refusals[own];
}

static cubica_status copy_annotations(cubica_file *file, const cubica_recording *part, int64_t start,
                                      cubica_error *error) {
    double rate = part->sample_rate;
    for (int64_t i = 0; i < part->annotation_count; i++) {
        const cubica_annotation *annotation = &part->annotations[i];
        TRY(cubica_annotate(file, (double)start / rate + annotation->onset, annotation->duration,
                            annotation->text, error));
    }
    for (int64_t i = 1; rate == 0 && i < part->run_count; i++)
        TRY(cubica_add_boundary(file, start + part->runs[i].start, 0, error));
    return start > 0 ? cubica_add_boundary(file, start, rate, error) : CUBICA_OK;
}

static cubica_status add_run(cubica_file *file, const joined_part *part, const cubica_recording *first,
                             cubica_error *error) {
    const cubica_recording *run = &part->file->recording;
    if (run->channel_count != first->channel_count)
        return cubica_refuse(part->file, error, "it has %d channels and %s has %d; runs must have the same",
                             run->channel_count, first->path, first->channel_count);
    for (int i = 0; i < first->channel_count; i++) {
        cubica_channel *channel = &file->recording.channels[i];
        int own = run->named && first->named ? cubica_recording_find(run, channel->name) : i;
        if (own < 0)
            return cubica_refuse(part->file, error, "it lacks the channel \"%s\" of %s", channel->name,
                                 first->path);
        const cubica_channel *other = &run->channels[own];
        bool same_unit = strcmp(other->unit, channel->unit) == 0 || !*other->unit || !*channel->unit ||
                         cubica_volts_per_unit(other->unit) == cubica_volts_per_unit(channel->unit);
        if (!same_unit || other->sample_rate != channel->sample_rate ||
            (other->kind == CUBICA_KIND_TEXT && is_measured(channel->kind)))
            return cubica_refuse(part->file, error, "\"%s\" differs in unit, rate or kind from that of %s",
                                 channel->name, first->path);
        channel->samples += other->samples;
        map_channel(file, part, i, own);
    }
    return CUBICA_OK;
}

static cubica_status join_runs(cubica_file *file, joined_parts *joined, cubica_error *error) {
    const cubica_recording *first = &joined->parts[0].file->recording;
    TRY(cubica_add_channels(file, first->channel_count, "the first file", 0, 0, error));
    TRY(make_maps(file, joined, error));
    file->recording.named = first->named;
    for (int i = 0; i < first->channel_count; i++) {
        file->recording.channels[i] = first->channels[i];
        file->recording.channels[i].samples = 0;
    }
    int64_t start = 0;
    for (const joined_part *part = joined->parts; part < joined->parts + joined->count; part++) {
        TRY(add_run(file, part, first, error));
        TRY(copy_annotations(file, &part->file->recording, start, error));
        start += part->file->recording.samples;
    }
    return CUBICA_OK;
}

/* A file of one channel lends it its name. */
static cubica_status add_side_by_side(cubica_file *file, const joined_part *part, int *next,
                                      cubica_error *error) {
    const cubica_recording *own = &part->file->recording;
    int count;
    TRY(cubica_recording_select(own, nullptr, part->wanted, &count, error));
    const char *base = cubica_base_name(own->path);
    const char *stem = cubica_pool_text(&file->pool, (cubica_text){base, cubica_extension(base) - 1});
    for (int i = 0; i < count; i++, ++*next) {
        cubica_channel *channel = &file->recording.channels[*next];
        const cubica_channel *source = &own->channels[part->wanted[i]];
        channel->unit = source->unit;
        channel->name =
            count == 1 || !stem ? stem : cubica_pool_print(&file->pool, "%s %s", stem, source->name);
        if (!channel->name)
            return out_of_memory(error);
        map_channel(file, part, *next, part->wanted[i]);
    }
    return copy_annotations(file, own, 0, error);
}

static cubica_status join_channels(cubica_file *file, joined_parts *joined, cubica_error *error) {
    const cubica_file *shortest = joined->parts[0].file;
    int64_t longest = 0, total = 0;
    for (const joined_part *part = joined->parts; part < joined->parts + joined->count; part++) {
        int channels[CUBICA_MAX_CHANNELS], count;
        TRY(cubica_recording_select(&part->file->recording, nullptr, channels, &count, error));
        if (count == 0)
            return cubica_refuse(part->file, error, "no channel holds a signal");
        total += count;
        longest = larger(longest, part->file->recording.samples);
        if (part->file->recording.samples < shortest->recording.samples)
            shortest = part->file;
    }
    int64_t samples = shortest->recording.samples;
    TRY(cubica_add_channels(file, total, "joining the files", samples, shortest->recording.sample_rate,
                            error));
    TRY(make_maps(file, joined, error));
    file->recording.named = true;
    for (int i = 0, next = 0; i < joined->count; i++)
        TRY(add_side_by_side(file, &joined->parts[i], &next, error));
    if (longest == samples)
        return CUBICA_OK;
    return cubica_note(file, error,
                       "the files differ in length (up to %lld samples), so all are cut to the %lld of %s",
                       (long long)longest, (long long)samples, shortest->recording.path);
}

static cubica_status inherit(cubica_file *file, const cubica_file *part, const cubica_recording *first,
                             cubica_error *error) {
    const cubica_recording *own = &part->recording;
    if (own->sample_rate != first->sample_rate && own->sample_rate * first->sample_rate == 0)
        return cubica_refuse(part, error, "only one of this file and %s states a sample rate; pass --rate",
                             first->path);
    if (own->sample_rate != first->sample_rate)
        return cubica_refuse(part, error, "it is sampled at %g Hz and %s at %g Hz; resample one of them",
                             own->sample_rate, first->path, first->sample_rate);
    for (int i = 0; i < own->file_count; i++)
        TRY(cubica_add_file(file, own->files[i], error));
    for (int i = 0; i < own->note_count; i++)
        TRY(cubica_pool_append(&file->pool, &file->recording.notes, &file->recording.note_count,
                               own->notes[i], error));
    file->recording.compressed |= own->compressed;
    if (part->type == CUBICA_F64)
        file->type = CUBICA_F64;
    return CUBICA_OK;
}

static cubica_status join(cubica_file *file, cubica_error *error) {
    joined_parts *joined = file->state;
    const cubica_recording *first = &joined->parts[0].file->recording;
    file->recording.path = cubica_pool_print(&file->pool, "%s and %d more", first->path, joined->count - 1);
    if (!file->recording.path)
        return out_of_memory(error);
    file->recording.format = first->format;
    file->recording.start = first->start;
    file->type = CUBICA_F32;
    for (int i = 0; i < joined->count; i++)
        TRY(inherit(file, joined->parts[i].file, first, error));
    TRY((joined->how == CUBICA_JOIN_RUNS ? join_runs : join_channels)(file, joined, error));
    return cubica_file_complete(file, error);
}

cubica_status cubica_recording_join(cubica_recording *const *parts, int count, cubica_join how,
                                    cubica_recording **joined, cubica_error *error) {
    *joined = count == 1 ? parts[0] : nullptr;
    if (count <= 1)
        return *joined ? CUBICA_OK : cubica_set_error(error, CUBICA_BAD_OPTION, "there is no file to join");
    cubica_file *file;
    joined_parts *state = nullptr;
    if (cubica_file_new("", &joined_format, &file, error) == CUBICA_OK)
        file->state = state = cubica_pool_take(&file->pool, 1, sizeof *state + count * sizeof *state->parts);
    for (int i = 0; i < count; i++) {
        if (state)
            state->parts[state->count++].file = (cubica_file *)parts[i];
        else
            cubica_recording_close(parts[i]);
    }
    if (state)
        state->how = how;
    cubica_status status = state ? join(file, error) : out_of_memory(error);
    if (status == CUBICA_OK)
        *joined = &file->recording;
    else
        cubica_recording_close((cubica_recording *)file);
    return status;
}
