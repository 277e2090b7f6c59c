/* Sound, through libsndfile. */
#include "writer.h"

#include <math.h>
#include <sndfile.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    SNDFILE *handle;
    int64_t position;
} sound_state;

/* libsndfile reads what there is of a cut file, and says so only in its log: "data : 1000 (should be 500)".
 */
static cubica_status check_complete(cubica_file *file, SNDFILE *handle, cubica_error *error) {
    enum { UNKNOWN_SIZE = 0x7F000000 }; /* a program that writes to a pipe leaves a size from here to 2^32 */
    char log[4096] = "";
    sf_command(handle, SFC_GET_LOG_INFO, log, sizeof log);
    for (cubica_text rest = cubica_text_of(log); rest.start < rest.stop;) {
        cubica_text line = cubica_next_line(&rest), name = cubica_trim(cubica_split(&line, ':'));
        int64_t promised, held;
        bool is_size = cubica_text_in(name, "data SSND") || cubica_text_is(name, "Data Size") ||
                       cubica_text_is(name, "Riff size") || strncmp(name.start, "riff", 4) == 0;
        if (!is_size || !cubica_parse_count(cubica_split(&line, '('), &promised) ||
            strncmp(line.start, "should be ", 10) != 0)
            continue;
        line.start += 10;
        if (cubica_parse_count(cubica_split(&line, ')'), &held) && promised > held + 1 &&
            (promised < UNKNOWN_SIZE || promised > UINT32_MAX))
            return cubica_refuse(file, error,
                                 "the file is cut short: its header promises %lld bytes, and it has %lld",
                                 (long long)promised, (long long)held);
    }
    return CUBICA_OK;
}

static cubica_status open_sound(cubica_file *file, cubica_error *error) {
    TRY(cubica_open_data(file, file->recording.path, error));
    sound_state *state = cubica_pool_take(&file->pool, 1, sizeof *state);
    if (!state)
        return out_of_memory(error);
    SF_INFO info = {};
    state->handle = sf_open(file->data_path, SFM_READ, &info);
    if (!state->handle)
        return cubica_refuse(file, error, "this cannot be read as sound: %s", sf_strerror(nullptr));
    file->state = state;
    TRY(check_complete(file, state->handle, error));
    if (info.frames == SF_COUNT_MAX)
        return cubica_refuse(file, error, "the file does not state its length, and may be cut short");
    int encoding = info.format & SF_FORMAT_SUBMASK;
    file->type = encoding == SF_FORMAT_PCM_32 || encoding == SF_FORMAT_DOUBLE ? CUBICA_F64 : CUBICA_F32;
    file->recording.compressed =
        (info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC || encoding > SF_FORMAT_ALAW;
    return cubica_add_channels(file, info.channels, "its header", info.frames, info.samplerate, error);
}

static cubica_status read_frames(cubica_file *file, int64_t first, int64_t count, void *out,
                                 cubica_error *error) {
    sound_state *state = file->state;
    int64_t got = 0;
    if (state->position == first || sf_seek(state->handle, first, SEEK_SET) == first)
        got = file->type == CUBICA_F32 ? sf_readf_float(state->handle, out, count)
                                       : sf_readf_double(state->handle, out, count);
    state->position = got == count ? first + count : -1;
    if (got == count)
        return CUBICA_OK;
    return cubica_refuse(file, error, "the file is cut short or damaged at sample %lld of %lld",
                         (long long)(first + got + 1), (long long)file->recording.samples);
}

static cubica_status read_sound(cubica_file *file, const cubica_request *request, cubica_error *error) {
    int channels = file->recording.channel_count;
    int64_t step = CUBICA_CHUNK_BYTES / (channels * (int64_t)cubica_type_size(file->type));
    void *chunk = malloc(CUBICA_CHUNK_BYTES);
    cubica_status status = chunk ? CUBICA_OK : out_of_memory(error);
    for (int64_t done = 0; status == CUBICA_OK && done < request->count; done += step) {
        cubica_signals block =
            cubica_interleaved(chunk, file->type, smaller(step, request->count - done), channels);
        status = read_frames(file, request->first + done, block.samples, chunk, error);
        if (status == CUBICA_OK)
            status = cubica_gather(&block, request->channels, request->channel_count,
                                   buffer_at(request->out, done, 0), error);
    }
    free(chunk);
    return status;
}

static void close_sound(cubica_file *file) {
    sf_close(((sound_state *)file->state)->handle);
}

/* Writing goes through the stream, which remembers a failed write that an encoder would pass over. */
static sf_count_t stream_tell(void *stream) {
    return ftello(stream);
}

static sf_count_t stream_seek(sf_count_t offset, int whence, void *stream) {
    return fseeko(stream, offset, whence) == 0 ? ftello(stream) : -1;
}

static sf_count_t stream_length(void *stream) {
    sf_count_t position = ftello(stream), length = stream_seek(0, SEEK_END, stream);
    stream_seek(position, SEEK_SET, stream);
    return length;
}

static sf_count_t stream_read(void *out, sf_count_t count, void *stream) {
    return (sf_count_t)fread(out, 1, count, stream);
}

static sf_count_t stream_write(const void *bytes, sf_count_t count, void *stream) {
    return (sf_count_t)fwrite(bytes, 1, count, stream);
}

static int choose_encoding(const cubica_writer *writer) {
    static const struct {
        const char *extensions;
        int format;
    } encodings[] = {
        {"flac", SF_FORMAT_FLAC | SF_FORMAT_PCM_24},     {"ogg oga", SF_FORMAT_OGG | SF_FORMAT_VORBIS},
        {"opus", SF_FORMAT_OGG | SF_FORMAT_OPUS},        {"mp3", SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III},
        {"aiff aif", SF_FORMAT_AIFF | SF_FORMAT_PCM_24}, {"au", SF_FORMAT_AU | SF_FORMAT_FLOAT},
        {"caf", SF_FORMAT_CAF | SF_FORMAT_FLOAT},        {"w64", SF_FORMAT_W64 | SF_FORMAT_FLOAT},
        {"rf64", SF_FORMAT_RF64 | SF_FORMAT_FLOAT}};
    for (int i = 0; i < COUNT_OF(encodings); i++)
        if (cubica_text_in(cubica_text_of(cubica_extension(writer->path)), encodings[i].extensions))
            return encodings[i].format;
    bool fits_wav = writer->samples * writer->channels * (int64_t)sizeof(float) < UINT32_MAX - 65536;
    return (fits_wav ? SF_FORMAT_WAV : SF_FORMAT_RF64) | SF_FORMAT_FLOAT;
}

static cubica_status begin_sound(cubica_writer *writer, cubica_error *error) {
    SF_INFO info = {.samplerate = (int)lrint(fmin(writer->sample_rate, INT32_MAX)),
                    .channels = writer->channels,
                    .format = choose_encoding(writer)};
    if ((info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_AIFF &&
        writer->samples * writer->channels * 3 > INT32_MAX)
        return cubica_set_error(error, CUBICA_BAD_INPUT, "%s: AIFF holds 2 GiB at most; write .wav",
                                writer->path);
    if (info.samplerate != writer->sample_rate)
        TRY(cubica_outputs_add_note(writer->outputs, error, "%s: states the rate of %.10g Hz as %d Hz",
                                    writer->path, writer->sample_rate, info.samplerate));
    SF_VIRTUAL_IO calls = {stream_length, stream_seek, stream_read, stream_write, stream_tell};
    writer->state = sf_open_virtual(&calls, SFM_WRITE, &info, writer->stream);
    if (!writer->state) {
        TRY(check_stream(writer->stream, writer->path, error));
        return cubica_set_error(error, CUBICA_BAD_INPUT,
                                "%s: this format cannot hold %d channels at %g Hz (%s); try .wav or .npy",
                                writer->path, writer->channels, writer->sample_rate, sf_strerror(nullptr));
    }
    sf_command(writer->state, SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE); /* it holds the time of writing */
    sf_command(writer->state, SFC_SET_CLIPPING, nullptr,
               SF_TRUE); /* integers then scale as they do on reading */
    return CUBICA_OK;
}

static cubica_status append_sound(cubica_writer *writer, const cubica_signals *block, cubica_error *error) {
    int64_t step =
        larger(16384 / block->channels, 1); /* the Vorbis encoder puts a call's samples on the stack */
    for (int64_t done = 0; done < block->samples; done += step) {
        cubica_signals part = cubica_slice(block, done, smaller(step, block->samples - done));
        sf_count_t written = part.type == CUBICA_F32
                                 ? sf_writef_float(writer->state, part.data, part.samples)
                                 : sf_writef_double(writer->state, part.data, part.samples);
        TRY(check_stream(writer->stream, writer->path, error));
        if (written != part.samples)
            return cubica_set_error(error, CUBICA_IO_FAILED, "%s: %s", writer->path,
                                    sf_strerror(writer->state));
    }
    return CUBICA_OK;
}

static cubica_status finish_sound(cubica_writer *writer, cubica_error *error) {
    int failure = sf_close(writer->state);
    return failure
               ? cubica_set_error(error, CUBICA_IO_FAILED, "%s: %s", writer->path, sf_error_number(failure))
               : CUBICA_OK;
}

const cubica_format cubica_sound_formats[] = {
    {{"sound", "wav flac ogg oga opus mp3 aiff aif au caf w64 rf64", true},
     .open = open_sound,
     .read = read_sound,
     .close = close_sound,
     .needs_rate = true,
     .needs_ranges = true,
     .full_scale = true,
     .begin = begin_sound,
     .append = append_sound,
     .finish = finish_sound},
    {},
};
