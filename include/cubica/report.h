/* A separation as one HTML page that needs no other file, no script and no network. */
#ifndef CUBICA_REPORT_H
#define CUBICA_REPORT_H

#include "model.h"

/* Zero or NULL always means the default. All text is UTF-8, and is shown as text. */
typedef struct {
    const char *title; /* such as the input's name */
    cubica_flag sound; /* players and spectrograms; default: for 8 kHz or more, unless the channels are EEG */
    const cubica_signals *references; /* the true sources, to score the components against */

    const char *const *labels;   /* for each component, such as "blink"; or NULL for it */
    const char *const *evidence; /* for each component, why it has its label; or NULL for it */
    const int *removed;          /* components, from 0, whose removal is shown before and after */
    int removed_count;
    const cubica_signals *original; /* what they are removed from, if x is a filtered copy of it */

    const char *const *notes; /* sentences to show beside the model's own */
    int note_count;
} cubica_report_options;

/* Describes the model's components on x. Names and the sample rate come from x, or else from the model; the
 * page numbers channels and components from x->count_from. `contents` may be NULL. Sets `html` to a string
 * that cubica_report_free releases. */
CUBICA_API cubica_status cubica_report(const cubica_model *model, const cubica_signals *x,
                                       const cubica_report_options *contents, const cubica_options *options,
                                       char **html, cubica_error *error);
CUBICA_API void cubica_report_free(char *html);

#endif
