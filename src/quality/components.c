#include "quality/components.h"

#include <math.h>

cubica_signals cubica_signals_for_model(job *job, const cubica_model *model, const cubica_signals *x) {
    if (!model)
        cubica_fail(job, CUBICA_BAD_INPUT, "there is no model");
    cubica_check_view(job, x);
    if (x->channels != cubica_model_channels(model))
        cubica_fail(job, CUBICA_BAD_INPUT, "the model has %d channels but the signals have %d",
                    cubica_model_channels(model), x->channels);
    cubica_signals described = *x;
    if (!x->names)
        described.names = cubica_model_values(model, "names");
    const double *rate = cubica_model_values(model, "sample_rate");
    if (!(x->sample_rate > 0 && isfinite(x->sample_rate)))
        described.sample_rate = rate ? *rate : 0;
    return described;
}

row_source cubica_component_rows(job *job, const cubica_model *model, const cubica_signals *x) {
    matrix unmixing = {(double *)cubica_model_unmixing(model), cubica_model_components(model), x->channels};
    double *offsets = NEW(job, double, unmixing.rows);
    const double *mean = cubica_model_mean(model);
    for (int i = 0; i < unmixing.rows; i++)
        for (int j = 0; j < unmixing.columns; j++)
            offsets[i] -= AT(unmixing, i, j) * mean[j];
    return (row_source){x, unmixing, offsets};
}
