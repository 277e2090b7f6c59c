/* How far to trust a fit, and what to warn of. */
#ifndef CUBICA_MODEL_VERDICT_H
#define CUBICA_MODEL_VERDICT_H

#include "methods/method.h"
#include "model/model.h"

/* Adds an instantaneous fit's predicted SIR and arbitrary groups, and its warnings. */
void cubica_judge_fit(const fit *fit, field_list *fields);

void cubica_warn_unconverged(const fit *fit);

#endif
