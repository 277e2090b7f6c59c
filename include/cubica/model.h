/* Fitting a model, and using it. Matrices are row-major doubles. */
#ifndef CUBICA_MODEL_H
#define CUBICA_MODEL_H

#include "options.h"

/* sources = unmixing (x - mean). Sources have unit variance and come in order of the variance they explain;
 * the largest entry of each mixing column is positive. */
typedef struct cubica_model cubica_model;

/* A fit that does not converge still succeeds: see cubica_model_converged and the warnings. */
CUBICA_API cubica_status cubica_fit(const cubica_signals *x, const cubica_options *options,
                                    cubica_model **model, cubica_error *error);
CUBICA_API void cubica_model_free(cubica_model *model);

CUBICA_API int cubica_model_channels(const cubica_model *model);
CUBICA_API int cubica_model_components(const cubica_model *model);
CUBICA_API const char *cubica_model_method(const cubica_model *model);
CUBICA_API int cubica_model_converged(const cubica_model *model);
CUBICA_API int cubica_model_iterations(const cubica_model *model);
CUBICA_API const double *cubica_model_mean(const cubica_model *model);
CUBICA_API const double *cubica_model_variance_shares(const cubica_model *model);
/* Components x channels, and channels x components. NULL for a convolutive model. */
CUBICA_API const double *cubica_model_unmixing(const cubica_model *model);
CUBICA_API const double *cubica_model_mixing(const cubica_model *model);
/* Sentences 0, 1, ... on why the result may not be what the user expects; NULL past the end. */
CUBICA_API const char *cubica_model_warning(const cubica_model *model, int index);

/* Each of these refuses NaN and infinity, and writes as many samples as it is given. An instantaneous model
 * works sample by sample, so a long recording can go through slice by slice. */
CUBICA_API cubica_status cubica_transform(const cubica_model *model, const cubica_signals *x,
                                          const cubica_buffer *sources, const cubica_options *options,
                                          cubica_error *error);
CUBICA_API cubica_status cubica_inverse_transform(const cubica_model *model, const cubica_signals *sources,
                                                  const cubica_buffer *x, const cubica_options *options,
                                                  cubica_error *error);
/* Subtracts the listed components (numbered from 0) and keeps all else, dimensions outside the model too. */
CUBICA_API cubica_status cubica_remove(const cubica_model *model, const cubica_signals *x,
                                       const int *components, int count, const cubica_buffer *cleaned,
                                       const cubica_options *options, cubica_error *error);
/* out = matrix x, for a matrix of rows x channels. */
CUBICA_API cubica_status cubica_apply_matrix(const double *matrix, int rows, const cubica_signals *x,
                                             const cubica_buffer *out, const cubica_options *options,
                                             cubica_error *error);

/* How many components a fit would find: flat, repeated and re-referenced channels add none. Reads the
 * options' segments. */
CUBICA_API cubica_status cubica_rank(const cubica_signals *x, const cubica_options *options, int *rank,
                                     cubica_error *error);

/* Textbook PCA in the channels' own units: `mean` (channels), `axes` (channels x channels, one unit vector a
 * row) and the standard deviation along each, largest first. Reads the options' segments and `centre`. */
CUBICA_API cubica_status cubica_principal_axes(const cubica_signals *x, const cubica_options *options,
                                               double *mean, double *axes, double *deviations,
                                               cubica_error *error);

/* All that a model holds is a list of named arrays, so that saving, pickling and printing need not know
 * them one by one. docs/model.md describes each. A field that does not apply is absent. */
enum { CUBICA_MODEL_FORMAT = 1, CUBICA_FIELD_MAX_RANK = 4 };

typedef enum {
    CUBICA_FIELD_INT,  /* int64_t */
    CUBICA_FIELD_REAL, /* double, always finite */
    CUBICA_FIELD_TEXT  /* const char *, in UTF-8 */
} cubica_field_type;

typedef struct {
    const char *name;
    cubica_field_type type;
    int rank; /* 0 for a single value */
    int64_t shape[CUBICA_FIELD_MAX_RANK];
    const void *values; /* row-major; never empty */
} cubica_field;

/* Fields 0, 1, ..., or the one with this name; NULL if there is none. They live as long as the model. */
CUBICA_API const cubica_field *cubica_model_field_at(const cubica_model *model, int index);
CUBICA_API const cubica_field *cubica_model_field(const cubica_model *model, const char *name);

/* Checks and copies the fields. Integers are accepted where reals are due. */
CUBICA_API cubica_status cubica_model_from_fields(const cubica_field *fields, int count, cubica_model **model,
                                                  cubica_error *error);

#endif
