/* cubica's files: recordings in and out, and saved models. The extension picks the format; docs/formats.md
 * describes each. Channels and samples are numbered from 0 here, and from 1 in messages. */
#ifndef CUBICA_IO_H
#define CUBICA_IO_H

#include "cubica.h"

#include <stdio.h>

typedef enum {
    CUBICA_KIND_SIGNAL, /* EEG, sound, or anything not known to be something else */
    CUBICA_KIND_EOG,
    CUBICA_KIND_ECG,
    CUBICA_KIND_EMG,
    CUBICA_KIND_AUXILIARY, /* motion, breathing, temperature, contact quality */
    CUBICA_KIND_TRIGGER,
    CUBICA_KIND_TIME,
    CUBICA_KIND_INDEX,
    CUBICA_KIND_TEXT /* has no samples to read */
} cubica_channel_kind;

typedef struct {
    const char *name; /* in UTF-8, and unique in its recording */
    const char *unit; /* "" if unknown */
    cubica_channel_kind kind;
    double sample_rate;
    int64_t samples;
} cubica_channel;

/* Times are in seconds from the first sample, with any gaps between runs closed. */
typedef struct {
    double onset, duration;
    const char *text;
} cubica_annotation;

typedef struct {
    int year, month, day, hour, minute; /* the year is 0 if the date is unknown */
    double second;
} cubica_date;

/* An open file. All that it points to, and every view of it, lives until it is closed. One thread at a time
 * may read its samples. */
typedef struct {
    const char *path;
    const char *format; /* a name from cubica_format_at */
    int compressed;     /* reading samples again is slow, so they are best loaded once */
    int named;          /* the channels' names come from the file, and are not "ch1", "ch2", ... */
    cubica_date start;

    cubica_channel *channels;
    int channel_count;
    double sample_rate; /* of most signal channels; 0 if unknown */
    int64_t samples;    /* at that rate */

    cubica_annotation *annotations;
    int64_t annotation_count;
    cubica_span *runs; /* runs or epochs, which cover all samples; ready for cubica_options.segments */
    int64_t run_count;
    cubica_span *bad_spans; /* from BAD annotations; ready for cubica_options.exclude */
    int64_t bad_span_count;

    const char **notes; /* what was irregular, and how it was read */
    int note_count;
    const char **files; /* every file that it reads */
    int file_count;
} cubica_recording;

typedef struct {
    double sample_rate; /* for a file that states none */
    int drop_missing;   /* tables: skip rows in which a measured value is missing */
    int transpose;      /* tables and NPY: the file has a row for each channel */
    int threads;        /* tables: 0 for every core */
} cubica_read_options;

typedef struct {
    const char *name;
    const char *extensions; /* separated by spaces, without dots */
    int writable;
} cubica_format_info;

/* Rows 0, 1, ... of the table of formats; NULL past the end. */
CUBICA_API const cubica_format_info *cubica_format_at(int index);
CUBICA_API const char *cubica_kind_name(cubica_channel_kind kind);

/* `options` may be NULL. The path "-" is a table on standard input. */
CUBICA_API cubica_status cubica_recording_open(const char *path, const cubica_read_options *options,
                                               cubica_recording **recording, cubica_error *error);
CUBICA_API void cubica_recording_close(cubica_recording *recording);

typedef enum {
    CUBICA_JOIN_RUNS,    /* one after another; all have the same channels */
    CUBICA_JOIN_CHANNELS /* the default channels of each, side by side, cut to the shortest */
} cubica_join;

/* Takes over the parts, even if it fails. */
CUBICA_API cubica_status cubica_recording_join(cubica_recording *const *parts, int count, cubica_join how,
                                               cubica_recording **joined, cubica_error *error);

/* Fills `channels`, which has room for all of the recording's, from a list such as "Fp1,Cz,5-8": names, or
 * numbers from 1. A NULL list gives the default: the channels that are worth separating. */
CUBICA_API cubica_status cubica_recording_select(const cubica_recording *recording, const char *list,
                                                 int *channels, int *count, cubica_error *error);
/* The channel with this name, or else with this name but for case and padding; -1 if there is none. */
CUBICA_API int cubica_recording_find(const cubica_recording *recording, const char *name);

/* A view of channels that share a sample rate, in their physical units. It reads the file on demand. */
CUBICA_API cubica_status cubica_recording_signals(cubica_recording *recording, const int *channels, int count,
                                                  cubica_signals *view, cubica_error *error);

/* Copies a view into memory, interleaved, and points the view at the copy. Free `*storage` afterwards. */
CUBICA_API cubica_status cubica_load(cubica_signals *view, void **storage, const cubica_options *options,
                                     cubica_error *error);

/* The same for a view that is too large for memory: the copy is a nameless file of floats, in the folder of
 * the path `beside`. The view stays as it is if that would take over a quarter of the free space. Free
 * `*spill` afterwards, even if this fails. */
typedef struct cubica_spill cubica_spill;
CUBICA_API cubica_status cubica_spill_view(cubica_signals *view, const char *beside, cubica_spill **spill,
                                           const cubica_options *options, cubica_error *error);
CUBICA_API void cubica_spill_free(cubica_spill *spill);

/* Files that appear together or not at all. Each is written under a temporary name until the commit. */
typedef struct cubica_outputs cubica_outputs;

/* Writing reports to the options' progress callback, which can cancel it. `options` may be NULL. */
CUBICA_API cubica_status cubica_outputs_new(const cubica_options *options, cubica_outputs **outputs,
                                            cubica_error *error);
/* Makes it an error to write over this file, by whatever name. */
CUBICA_API cubica_status cubica_outputs_protect(cubica_outputs *outputs, const char *path,
                                                cubica_error *error);
/* Finds out, before long work, whether `path` could be written. */
CUBICA_API cubica_status cubica_outputs_check(const cubica_outputs *outputs, const char *path,
                                              cubica_error *error);
/* A stream for contents of the caller's own, who does not close it. The path "-" is standard output. */
CUBICA_API cubica_status cubica_outputs_open(cubica_outputs *outputs, const char *path, FILE **stream,
                                             cubica_error *error);
/* Makes a folder if there is none. Without a commit it is removed again. */
CUBICA_API cubica_status cubica_outputs_folder(cubica_outputs *outputs, const char *path,
                                               cubica_error *error);
CUBICA_API cubica_status cubica_outputs_commit(cubica_outputs *outputs, cubica_error *error);
/* Files 0, 1, ..., and sentences 0, 1, ... on what a format could not hold as given; NULL past the end. */
CUBICA_API const char *cubica_outputs_path(const cubica_outputs *outputs, int index);
CUBICA_API const char *cubica_outputs_note(const cubica_outputs *outputs, int index);
/* Removes whatever was not committed. */
CUBICA_API void cubica_outputs_free(cubica_outputs *outputs);

typedef struct {
    const cubica_recording *like; /* gives the annotations and the date; or NULL */
    const char *const *units;     /* one for each channel; or NULL */
    /* Sound never passes full scale. By default all channels are turned down together, and only if need be;
     * with this set, each is brought to a peak of 0.9. */
    int normalise;
    const char *folder_format; /* the extension of the files in a folder; default "csv" */
} cubica_write_options;

/* Writes any view, block by block. A path that ends in "/" is a folder with a file for each channel, and "-"
 * is CSV on standard output. `options` may be NULL. */
CUBICA_API cubica_status cubica_write(cubica_outputs *outputs, const char *path, const cubica_signals *x,
                                      const cubica_write_options *options, cubica_error *error);
/* The checks of cubica_write that need no samples. */
CUBICA_API cubica_status cubica_check_write(const cubica_outputs *outputs, const char *path,
                                            double sample_rate, const cubica_write_options *options,
                                            cubica_error *error);

/* Writes a recording with the samples of `channels` taken from `replacement`; if that is NULL, as it is.
 * In the recording's own format all else survives exactly. In another, a note names what does not fit. */
CUBICA_API cubica_status cubica_rewrite(cubica_outputs *outputs, const char *path,
                                        cubica_recording *recording, const int *channels,
                                        const cubica_signals *replacement,
                                        const cubica_write_options *options, cubica_error *error);

/* One JSON object, as docs/model.md describes. It reloads to the same bits. */
CUBICA_API cubica_status cubica_model_save(cubica_outputs *outputs, const char *path,
                                           const cubica_model *model, cubica_error *error);
CUBICA_API cubica_status cubica_model_load(const char *path, cubica_model **model, cubica_error *error);

/* Writes PREFIXicaweights.txt, PREFIXicasphere.txt and PREFIXicachansind.txt for EEGLAB's pop_editset. The
 * model was fitted to `channels` of the recording; the matrices are for the same channels in microvolts. */
CUBICA_API cubica_status cubica_export_eeglab(cubica_outputs *outputs, const char *prefix,
                                              const cubica_model *model, const cubica_recording *recording,
                                              const int *channels, cubica_error *error);

#endif
