/* BrainVision: a header (.vhdr) and markers (.vmrk), both as sections of settings, and a file of samples. */
#ifndef CUBICA_IO_BRAINVISION_H
#define CUBICA_IO_BRAINVISION_H

#include "writer.h"

typedef struct {
    cubica_text header, markers;
    bool ascii;
} brainvision_file;

typedef struct {
    cubica_text rest, line;
    cubica_text section, key, value; /* the key is empty on a line that holds no setting */
} brainvision_cursor;

/* Moves to the next line; false at the end. */
bool cubica_brainvision_next(brainvision_cursor *cursor);

cubica_status cubica_brainvision_begin(cubica_writer *writer, cubica_error *error);
cubica_status cubica_brainvision_append(cubica_writer *writer, const cubica_signals *block,
                                        cubica_error *error);
cubica_status cubica_brainvision_rewrite(const cubica_rewriting *job, cubica_error *error);

#endif
