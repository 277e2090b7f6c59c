/* EDF (Kemp et al. 1992), EDF+ (Kemp and Olivan 2003), and BioSemi's BDF, which has 24-bit samples. A header
 * of fixed-width text is followed by records, each with a stretch of every signal in turn. */
#ifndef CUBICA_IO_EDF_H
#define CUBICA_IO_EDF_H

#include "writer.h"

enum { EDF_HEADER_UNIT = 256, EDF_NUMBER_WIDTH = 8 };

/* In the header's order. From EDF_LABEL on, a field stands once for each signal. */
typedef enum {
    EDF_VERSION,
    EDF_PATIENT,
    EDF_RECORDING,
    EDF_DATE,
    EDF_TIME,
    EDF_HEADER_BYTES,
    EDF_VARIANT,
    EDF_RECORDS,
    EDF_DURATION,
    EDF_SIGNALS,
    EDF_LABEL,
    EDF_TRANSDUCER,
    EDF_UNIT,
    EDF_PHYSICAL_LOW,
    EDF_PHYSICAL_HIGH,
    EDF_DIGITAL_LOW,
    EDF_DIGITAL_HIGH,
    EDF_PREFILTERING,
    EDF_PER_RECORD
} edf_field;

typedef struct {
    int number;                 /* among the header's signals */
    int64_t per_record, offset; /* samples in a record, and the byte at which they start */
    double gain, zero;          /* physical = gain x digital + zero */
    double digital_low, digital_high;
} edf_signal;

typedef struct {
    char *header;
    int signal_count, width; /* bytes in a sample */
    int64_t records, record_bytes;
    double duration; /* of a record, in seconds */
    edf_signal *channels, *annotations;
    int channel_count, annotation_count;
} edf_file;

static inline int64_t edf_record_start(const edf_file *edf, int64_t record) {
    return (edf->signal_count + 1LL) * EDF_HEADER_UNIT + record * edf->record_bytes;
}

static inline int edf_digital_top(const edf_file *edf) {
    return edf->width == 2 ? INT16_MAX : (1 << 23) - 1;
}

cubica_text cubica_edf_field(const edf_file *edf, edf_field field, int signal);
/* Sets the signal's gain and zero. False if the ranges give none. */
bool cubica_edf_calibrate(edf_signal *signal, double physical_low, double physical_high);

cubica_status cubica_edf_read_annotations(cubica_file *file, cubica_error *error);

/* Header text is printable ASCII, padded with spaces. False if the text had to change. */
bool cubica_edf_set_field(const edf_file *edf, edf_field field, int signal, const char *text);
void cubica_edf_set_count(const edf_file *edf, edf_field field, int signal, int64_t count);
cubica_status cubica_edf_set_range(const edf_file *edf, edf_signal *signal, cubica_range range,
                                   const char *path, cubica_error *error);
/* Puts `count` samples of a channel, from the block's `first`, at `position` in a record. */
void cubica_edf_encode(const edf_file *edf, const edf_signal *signal, const cubica_signals *block,
                       int channel, int64_t first, int64_t count, char *record, int64_t position);

cubica_status cubica_edf_begin(cubica_writer *writer, cubica_error *error);
cubica_status cubica_edf_append(cubica_writer *writer, const cubica_signals *block, cubica_error *error);
cubica_status cubica_edf_rewrite(const cubica_rewriting *job, cubica_error *error);

#endif
