/* Rough searches from nowhere, which keep the methods out of their false optima. */
#ifndef CUBICA_METHODS_SEARCH_H
#define CUBICA_METHODS_SEARCH_H

#include "methods/ladder.h"

/* Turns some rows of an unmixing to a rough CuBICA34 solution, with the least Gaussian sources first. Third
 * and fourth cumulants have next to no false maxima. Returns how many of the last sources are too weak for
 * this rung's samples, and so are worth another search on the next. */
int cubica_search_roughly(const fit *fit, const rung *rung, matrix rows);

/* The same for all rows, on the first rung alone. */
void cubica_start_on_subsample(fit *fit);

/* cubica_search_roughly, and then a look among the weak sources for any that have a shape but no skewness or
 * kurtosis. */
int cubica_search_any_shape(const fit *fit, const rung *rung, matrix rows);

/* In nats, of sources of about unit variance. */
double *cubica_coarse_entropies(job *job, const dataset *data, matrix rows);

/* The sum and the difference of two sources can be an optimum too (Tichavsky, Koldovsky and Oja 2006). Gives
 * an eighth of a turn to each pair of fit->unmixing whose entropy falls by it. Returns whether any did. */
bool cubica_turn_stuck_pairs(const fit *fit, const rung *rung);

#endif
