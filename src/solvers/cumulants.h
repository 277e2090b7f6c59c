/* Maximises CuBICA's contrast (Blaschke and Wiskott 2004, eq. 6) over all pairs at once. */
#ifndef CUBICA_SOLVERS_CUMULANTS_H
#define CUBICA_SOLVERS_CUMULANTS_H

#include "engine/dataset.h"
#include "solvers/pair.h"

/* Up to here, one pass for every moment costs less than the passes that a search would make. */
enum { MOST_TENSOR_ROWS = 20 };

/* <y_i y_j y_l> and <y_i y_j y_l y_m> of y = unmixing z, with a row for each pair (i, j) and a column for
 * each l, or each pair (l, m), as pair_index numbers them. */
typedef struct {
    matrix third, fourth;
} moment_tensors;

moment_tensors cubica_moment_tensors(job *job, const dataset *data, matrix unmixing);

/* Row r holds the weights of the products y_i y_j in (w_r . y)^2. */
matrix cubica_pair_products(job *job, matrix w);

typedef struct {
    contrast_kind kind;
    double tolerance; /* on every pair's angle */
    int max_iterations;
    bool from_scratch;           /* the matrix is not yet near a maximum */
    double *skewness, *kurtosis; /* filled, for each source */
} contrast_search;

/* `unmixing` must give white sources on `data`, and still does afterwards. Packs the data if that pays. */
outcome cubica_maximise_contrast(job *job, dataset *data, const contrast_search *search, matrix unmixing);

/* One source's part of eq. 6. */
static inline double source_contrast(double skewness, double kurtosis) {
    return square(skewness) / 6 + square(kurtosis) / 24;
}

#endif
