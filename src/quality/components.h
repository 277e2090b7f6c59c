/* A model's components on given signals. */
#ifndef CUBICA_QUALITY_COMPONENTS_H
#define CUBICA_QUALITY_COMPONENTS_H

#include "model/model.h"
#include "quality/rows.h"

/* x, checked to suit the model, and with the model's names and sample rate where it has none. */
cubica_signals cubica_signals_for_model(job *job, const cubica_model *model, const cubica_signals *x);

/* For an instantaneous model. */
row_source cubica_component_rows(job *job, const cubica_model *model, const cubica_signals *x);

#endif
