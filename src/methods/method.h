/* What a method is given, what it leaves, and the table of them. */
#ifndef CUBICA_METHODS_METHOD_H
#define CUBICA_METHODS_METHOD_H

#include "prepare/whiten.h"
#include "room/room.h"

#include "solvers/trust.h"

#include <math.h>
#include <string.h>

typedef struct method method;

typedef struct fit {
    job *job;
    const cubica_options *options;
    const method *method;
    remarks *remarks;
    prepared input;

    matrix unmixing; /* on the white data; comes as the options' start, or the identity. Any scale will do */
    outcome outcome;
    matrix leaks; /* see solvers/trust.h; null values if not predicted */

    /* Only some methods set these. */
    const char *chosen;
    int64_t left_out_samples;
    const cubica_span *left_out;
    int64_t left_out_count;
    matrix trace;
} fit;

/* Each NAME.c among `method_files` in meson.build defines cubica_NAME_methods[], ending in a row without a
 * name. */
struct method {
    cubica_method_info info;
    const char *options; /* those it takes beyond the common ones, separated by spaces */
    void (*separate)(fit *fit);
    const void *variant; /* for rows that share their `separate` */
    bool screened;       /* it is not shown silence and wild samples */
    room_solution (*separate_room)(job *job, const cubica_signals *x);
};

/* Checks the options, and returns the method that they name. */
const method *cubica_checked_method(job *job);

/* Whitens the surveyed samples, and runs the fit's method on them. */
void cubica_run_method(fit *fit, const survey *survey, precision precision);

static inline bool is_choice(const char *option, const char *choice) {
    return option && strcmp(option, choice) == 0;
}

static inline bool flag_or(cubica_flag flag, bool otherwise) {
    return flag == CUBICA_DEFAULT ? otherwise : flag == CUBICA_YES;
}

/* The sampling error of a mean of these data, for tolerances that are well inside it. */
static inline double sampling_error(const dataset *data) {
    return 1 / sqrt((double)dataset_samples(data));
}

static inline double tolerance_or(const fit *fit, double otherwise) {
    return fit->options->tolerance > 0 ? fit->options->tolerance : otherwise;
}

static inline int iterations_or(const fit *fit, int otherwise) {
    return fit->options->max_iterations > 0 ? fit->options->max_iterations : otherwise;
}

/* Given a start, a method takes the textbook's steps from there, and nothing more. */
static inline bool follows_textbook(const fit *fit) {
    return fit->input.start.values != nullptr;
}

/* Sets fit->leaks. A caller's own score cannot give its curvature. */
static inline void predict_from_scores(fit *fit, const scores *scores, constraint constraint) {
    if (!fit->options->score && fit->options->canonical != CUBICA_NO)
        fit->leaks = cubica_leaks_of_scores(fit->job, &fit->input.white, scores, constraint, fit->unmixing);
}

#endif
