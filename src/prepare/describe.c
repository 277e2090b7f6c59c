/* The public calls that stop at preparation. */
#include "cubica/model.h"
#include "engine/blocks.h"
#include "prepare/whiten.h"

#include <math.h>

static survey survey_view(job *job, const cubica_signals *x) {
    cubica_check_view(job, x);
    return cubica_survey_channels(job, x, cubica_select_samples(job, x->samples));
}

static void find_rank(job *job, const cubica_signals *x, int *rank) {
    survey survey = survey_view(job, x);
    bool flat = cubica_largest_entry(survey.covariance) == 0;
    *rank = flat ? 0 : cubica_find_rank(job, &survey, NEW(job, remarks, 1)).whitening.rows;
}

cubica_status cubica_rank(const cubica_signals *x, const cubica_options *options, int *rank,
                          cubica_error *error) {
    RETURN_JOB(options, error, find_rank, x, rank);
}

static void find_axes(job *job, const cubica_signals *x, double *mean, double *axes, double *deviations) {
    survey survey = survey_view(job, x);
    const double *units = cubica_relative_units(job, &survey), *scale = survey.centred.scale;
    double unit = 0;
    for (int c = 0; c < x->channels; c++) {
        mean[c] = survey.centred.shift[c] / scale[c];
        unit = units[c] == 1 ? 1 / scale[c] : unit;
        for (int other = 0; other < x->channels; other++)
            AT(survey.covariance, c, other) *= units[c] * units[other];
    }
    decomposition eigen = cubica_eigensystem(job, survey.covariance);
    cubica_assign((matrix){axes, x->channels, x->channels}, eigen.vectors);
    for (int c = 0; c < x->channels; c++)
        deviations[c] = unit * sqrt(fmax(eigen.values[c], 0));
}

cubica_status cubica_principal_axes(const cubica_signals *x, const cubica_options *options, double *mean,
                                    double *axes, double *deviations, cubica_error *error) {
    RETURN_JOB(options, error, find_axes, x, mean, axes, deviations);
}
