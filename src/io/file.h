/* An open recording from the inside, and what a format must provide. */
#ifndef CUBICA_IO_FILE_H
#define CUBICA_IO_FILE_H

#include "support.h"

#include <math.h>

#define CUBICA_BOUNDARY "EDGE boundary" /* the annotation at which a run starts */
#define CUBICA_MAX_TEXT_BYTES (8LL << 30)

enum { CUBICA_CHUNK_BYTES = 1 << 18 }; /* read at a time: small enough to be converted while in cache */

/* An array of samples x channels, in a file or in memory. */
typedef struct {
    const char *memory; /* null if the samples are in the recording's open file */
    int64_t offset;
    cubica_type type;
    bool big_endian, planar;
    int channels;
    int64_t samples;
    const double *gains; /* one for each channel; or null */
} cubica_layout;

/* Samples of some channels that share a rate. */
typedef struct {
    const int *channels;
    int channel_count;
    int64_t first, count;
    cubica_buffer out; /* in the file's type or in doubles, with a sample's channels next to each other */
} cubica_request;

typedef struct cubica_format cubica_format;
typedef struct cubica_writer cubica_writer;
typedef struct cubica_rewriting cubica_rewriting;

typedef struct {
    cubica_recording recording; /* first, so that the public pointer converts */
    const cubica_format *format;
    cubica_read_options options;
    cubica_pool pool;
    cubica_type type; /* CUBICA_F32 if that holds every sample exactly; or CUBICA_F64 */
    /* For each channel, null or the message that asking for its samples gets; or null. */
    const char **refusals;

    const char *data_path; /* the file that is open, and its size */
    int descriptor;
    int64_t size;
    cubica_layout layout;
    void *state; /* the format's own */
} cubica_file;

struct cubica_format {
    cubica_format_info info;
    /* Adds the channels, with their rates and lengths, and any annotations. */
    cubica_status (*open)(cubica_file *file, cubica_error *error);
    cubica_status (*read)(cubica_file *file, const cubica_request *request, cubica_error *error);
    void (*close)(cubica_file *file); /* optional; also called if `open` fails */

    bool transposable; /* a file may have a row for each channel, if the options say so */
    bool needs_rate;   /* it keeps time itself, and so has no use for a column of times */
    bool needs_ranges; /* it must know each channel's extremes before it begins */
    bool full_scale;   /* its samples lie within -1 to 1 */
    bool annotated;
    cubica_status (*begin)(cubica_writer *writer, cubica_error *error);
    /* `block` is in memory, interleaved, in the writer's type. */
    cubica_status (*append)(cubica_writer *writer, const cubica_signals *block, cubica_error *error);
    /* Optional; also called after a failure, to release what `begin` took. */
    cubica_status (*finish)(cubica_writer *writer, cubica_error *error);
    /* Optional: writes a file of this format back, keeping all that `begin` could not be told. */
    cubica_status (*rewrite)(const cubica_rewriting *job, cubica_error *error);
};

/* Each NAME.c among `format_files` in meson.build defines cubica_NAME_formats[], ending in a row without a
 * name. */
#define FORMAT_FILE(name) extern const cubica_format cubica_##name##_formats[];
FORMAT_FILES
#undef FORMAT_FILE

cubica_status cubica_find_format(const char *path, bool to_write, const cubica_format **format,
                                 cubica_error *error);

cubica_status cubica_file_new(const char *path, const cubica_format *format, cubica_file **file,
                              cubica_error *error);
/* Derives all that follows from the channels and annotations. */
cubica_status cubica_file_complete(cubica_file *file, cubica_error *error);

/* Both put the file's path first. */
[[gnu::format(printf, 3, 4)]]
cubica_status cubica_refuse(const cubica_file *file, cubica_error *error, const char *format, ...);
[[gnu::format(printf, 3, 4)]]
cubica_status cubica_note(cubica_file *file, cubica_error *error, const char *format, ...);

/* Unnamed signal channels, all alike. `field` is where the count came from. */
cubica_status cubica_add_channels(cubica_file *file, int64_t count, const char *field, int64_t samples,
                                  double sample_rate, cubica_error *error);
/* The same for a bare array, which may well have been saved the wrong way round. */
cubica_status cubica_add_array_channels(cubica_file *file, int64_t count, int64_t samples, double sample_rate,
                                        cubica_error *error);
/* Also sets the kind that the name suggests. */
cubica_status cubica_name_channel(cubica_file *file, int channel, cubica_text name, cubica_text unit,
                                  cubica_error *error);
cubica_status cubica_add_file(cubica_file *file, const char *path, cubica_error *error);
cubica_status cubica_open_data(cubica_file *file, const char *path, cubica_error *error);
/* Finds the file that a header names beside it or, as files get renamed, the one with the header's own name
 * and that extension. Leaves null if there is neither. */
cubica_status cubica_find_companion(cubica_file *file, cubica_text name, const char **path,
                                    cubica_error *error);

/* The text is not copied; null counts as a failed allocation. */
cubica_status cubica_annotate(cubica_file *file, double onset, double duration, const char *text,
                              cubica_error *error);
/* Starts a new run. Without a rate there can be no annotation, so only the run is kept. */
cubica_status cubica_add_boundary(cubica_file *file, int64_t sample, double sample_rate, cubica_error *error);
bool cubica_is_boundary(const char *annotation);
cubica_status cubica_derive_spans(cubica_file *file, cubica_error *error);

/* Whether a word of the name is among `words`. "EEG.rawCq2" has the words EEG, raw and Cq. */
bool cubica_name_has(const char *name, const char *words);
cubica_channel_kind cubica_kind_from_name(const char *name);
cubica_status cubica_complete_channels(cubica_file *file, cubica_error *error);
double cubica_volts_per_unit(const char *unit); /* 0 if it is no voltage */

static inline bool is_measured(cubica_channel_kind kind) {
    return kind <= CUBICA_KIND_EMG;
}

static inline bool is_clock(cubica_channel_kind kind) {
    return kind == CUBICA_KIND_TIME || kind == CUBICA_KIND_INDEX;
}

/* EEGLAB puts a boundary halfway between two samples; it belongs to the later one. */
static inline double nearest_sample(double seconds, double sample_rate) {
    return floor(seconds * sample_rate + 0.501);
}

static inline cubica_buffer buffer_at(cubica_buffer buffer, int64_t sample, int channel) {
    buffer.data = (char *)buffer.data + sample * buffer.sample_stride + channel * buffer.channel_stride;
    return buffer;
}

/* Copies the listed channels of a view in memory. */
cubica_status cubica_gather(const cubica_signals *block, const int *channels, int count, cubica_buffer out,
                            cubica_error *error);
/* A view of `samples` samples that are laid out this way at `data`. */
cubica_signals cubica_layout_view(const cubica_layout *layout, const void *data, int64_t samples);
/* The `read` of every format that fills in the file's layout. */
cubica_status cubica_read_layout(cubica_file *file, const cubica_request *request, cubica_error *error);
/* Sets the file's type from its layout, and checks that the open file holds all of it. */
cubica_status cubica_check_layout(cubica_file *file, const char *field, cubica_error *error);

#endif
