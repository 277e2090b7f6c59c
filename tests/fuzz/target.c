/* A libFuzzer target for the parser of the files whose extension is EXTENSION. What opens is also read and
 * written back. A BrainVision input is its header, its markers and its samples, with a form feed between. */
#include "cubica_io.h"

#include <stdlib.h>
#include <string.h>

#ifndef EXTENSION
#define EXTENSION "csv"
#endif

/* The writer tries every length of record up to a minute, so a high rate would take most of the time. */
enum { MAX_VALUES = 1 << 14, MAX_CONVERTED_RATE = 50 };

static void write_file(const char *path, const void *bytes, size_t size) {
    remove(path); /* truncating it would make some file systems wait for the disk */
    FILE *stream = fopen(path, "w");
    if (!stream || fwrite(bytes, 1, size, stream) != size || fclose(stream) != 0)
        abort();
}

static void write_brainvision(const uint8_t *bytes, size_t size) {
    static const char *const paths[] = {"input.vhdr", "input.vmrk", "input.eeg"};
    for (int i = 0; i < 3; i++) {
        const uint8_t *feed = i < 2 ? memchr(bytes, '\f', size) : nullptr;
        size_t length = feed ? (size_t)(feed - bytes) : size;
        write_file(paths[i], bytes, length);
        bytes += length + (feed != nullptr);
        size -= length + (feed != nullptr);
    }
}

static void use_model(void) {
    cubica_model *model;
    if (cubica_model_load("input.json", &model, nullptr) != CUBICA_OK)
        return;
    static double zeros[CUBICA_MAX_CHANNELS * 4], sources[CUBICA_MAX_CHANNELS * 4];
    cubica_signals x = cubica_interleaved_f64(zeros, 4, cubica_model_channels(model));
    cubica_buffer out = cubica_interleaved_buffer(sources, CUBICA_F64, cubica_model_components(model));
    cubica_transform(model, &x, &out, nullptr, nullptr);
    cubica_model_free(model);
}

static void use_recording(const cubica_read_options *options) {
    cubica_recording *recording;
    if (cubica_recording_open("input." EXTENSION, options, &recording, nullptr) != CUBICA_OK)
        return;
    int channels[CUBICA_MAX_CHANNELS], count;
    cubica_signals x;
    cubica_outputs *outputs;
    if (cubica_recording_select(recording, nullptr, channels, &count, nullptr) == CUBICA_OK &&
        cubica_recording_signals(recording, channels, count, &x, nullptr) == CUBICA_OK &&
        x.samples * count < MAX_VALUES && cubica_outputs_new(nullptr, &outputs, nullptr) == CUBICA_OK) {
        cubica_rewrite(outputs, "output." EXTENSION, recording, channels, &x, nullptr, nullptr);
        if (recording->sample_rate < MAX_CONVERTED_RATE)
            cubica_rewrite(outputs, "other.bdf", recording, nullptr, nullptr, nullptr, nullptr);
        cubica_outputs_free(outputs);
    }
    cubica_recording_close(recording);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (strcmp(EXTENSION, "vhdr") == 0)
        write_brainvision(bytes, size);
    else
        write_file("input." EXTENSION, bytes, size);
    if (strcmp(EXTENSION, "json") == 0) {
        use_model();
        return 0;
    }
    use_recording(nullptr);
    if (strcmp(EXTENSION, "csv") == 0 || strcmp(EXTENSION, "npy") == 0)
        use_recording(&(cubica_read_options){.drop_missing = size % 2 == 0, .transpose = size % 2 == 1});
    return 0;
}
