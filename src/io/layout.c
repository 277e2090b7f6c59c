/* Reads plain arrays of samples: NPY, BrainVision, EEGLAB, and tables once they are parsed. */
#include "file.h"

#include <stdlib.h>

cubica_status cubica_gather(const cubica_signals *block, const int *channels, int count, cubica_buffer out,
                            cubica_error *error) {
    for (int start = 0, stop; start < count; start = stop) {
        for (stop = start + 1; stop < count && channels[stop] == channels[stop - 1] + 1;)
            stop++;
        cubica_signals neighbours = *block;
        neighbours.data = (const char *)block->data + channels[start] * block->channel_stride;
        neighbours.channels = stop - start;
        cubica_buffer target = buffer_at(out, 0, start);
        TRY(cubica_copy(&neighbours, &target, error));
    }
    return CUBICA_OK;
}

cubica_signals cubica_layout_view(const cubica_layout *layout, const void *data, int64_t samples) {
    return (layout->planar ? cubica_planar : cubica_interleaved)(data, layout->type, samples,
                                                                 layout->channels);
}

static bool is_swapped(const cubica_layout *layout) {
    return !layout->memory && layout->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

static void swap_bytes(char *bytes, int64_t count, int64_t size) {
    for (int64_t i = 0; i < count; i++, bytes += size)
        for (int64_t low = 0, high = size - 1; low < high; low++, high--) {
            char kept = bytes[low];
            bytes[low] = bytes[high];
            bytes[high] = kept;
        }
}

/* Fills `chunk` as the file is laid out, but for channels of a planar file that nobody asked for. */
static cubica_status fetch(const cubica_file *file, const cubica_request *part, char *chunk,
                           cubica_error *error) {
    const cubica_layout *layout = &file->layout;
    int64_t size = (int64_t)cubica_type_size(layout->type);
    int64_t values = layout->planar ? part->count : part->count * layout->channels;
    for (int i = 0; i < (layout->planar ? part->channel_count : 1); i++) {
        int channel = layout->planar ? part->channels[i] : 0;
        int64_t first =
            layout->planar ? channel * layout->samples + part->first : part->first * layout->channels;
        char *out = chunk + channel * values * size;
        TRY(cubica_read_at(file->descriptor, file->data_path, layout->offset + first * size, values * size,
                           out, error));
        if (is_swapped(layout))
            swap_bytes(out, values, size);
    }
    return CUBICA_OK;
}

static cubica_status convert(const cubica_layout *layout, const cubica_signals *block,
                             const cubica_request *part, cubica_error *error) {
    TRY(cubica_gather(block, part->channels, part->channel_count, part->out, error));
    for (int64_t t = 0; layout->gains && t < part->count; t++)
        for (int i = 0; i < part->channel_count; i++)
            *(double *)buffer_at(part->out, t, i).data *= layout->gains[part->channels[i]];
    return CUBICA_OK;
}

static bool is_verbatim(const cubica_layout *layout, const cubica_request *request) {
    ptrdiff_t size = (ptrdiff_t)cubica_type_size(layout->type);
    bool same = !layout->planar && !layout->gains && request->out.type == layout->type &&
                request->channel_count == layout->channels && request->out.channel_stride == size &&
                request->out.sample_stride == size * layout->channels;
    for (int i = 0; same && i < request->channel_count; i++)
        same = request->channels[i] == i;
    return same;
}

cubica_status cubica_read_layout(cubica_file *file, const cubica_request *request, cubica_error *error) {
    const cubica_layout *layout = &file->layout;
    if (layout->memory) {
        cubica_signals whole = cubica_layout_view(layout, layout->memory, layout->samples);
        cubica_signals block = cubica_slice(&whole, request->first, request->count);
        return convert(layout, &block, request, error);
    }
    if (is_verbatim(layout, request))
        return fetch(file, request, request->out.data, error);

    int64_t row = (int64_t)cubica_type_size(layout->type) * layout->channels;
    int64_t step = CUBICA_CHUNK_BYTES / row + (layout->planar ? 1000 : 1); /* planar: a call a channel */
    char *chunk = malloc(smaller(step, request->count + 1) * row);
    cubica_status status = chunk ? CUBICA_OK : out_of_memory(error);
    for (int64_t done = 0; status == CUBICA_OK && done < request->count; done += step) {
        cubica_request part = {request->channels, request->channel_count, request->first + done,
                               smaller(step, request->count - done), buffer_at(request->out, done, 0)};
        cubica_signals block = cubica_layout_view(layout, chunk, part.count);
        status = fetch(file, &part, chunk, error);
        if (status == CUBICA_OK)
            status = convert(layout, &block, &part, error);
    }
    free(chunk);
    return status;
}

cubica_status cubica_check_layout(cubica_file *file, const char *field, cubica_error *error) {
    const cubica_layout *layout = &file->layout;
    file->type = layout->type == CUBICA_F32 && !layout->gains ? CUBICA_F32 : CUBICA_F64;
    if (layout->memory)
        return CUBICA_OK;
    int64_t held = (file->size - layout->offset) / (int64_t)cubica_type_size(layout->type) / layout->channels;
    if (held < layout->samples)
        return cubica_set_error(error, CUBICA_BAD_INPUT,
                                "%s: the file is cut short: it holds %lld samples of %d channels, and %s "
                                "promises %lld",
                                file->data_path, (long long)held, layout->channels, field,
                                (long long)layout->samples);
    return CUBICA_OK;
}
