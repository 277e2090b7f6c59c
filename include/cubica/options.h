/* The options of a fit, and the tables of methods and options that front ends build themselves from. */
#ifndef CUBICA_OPTIONS_H
#define CUBICA_OPTIONS_H

#include "signals.h"

typedef enum { CUBICA_NO = -1, CUBICA_DEFAULT = 0, CUBICA_YES = 1 } cubica_flag;

typedef struct {
    const double *values;
    int64_t count;
} cubica_list;

typedef struct {
    const char *stage; /* such as "whitening", or the method's name */
    int iteration;     /* steps taken so far; 0 outside a solver */
    double fraction;   /* of the stage, 0 to 1; negative if unknown */
} cubica_progress;

/* Called on the calling thread, between steps and during long ones. Return nonzero to cancel. */
typedef int (*cubica_progress_callback)(void *context, const cubica_progress *progress);

/* A score function of the caller's own. `y` holds `count` samples of each of `rows` sources, row after row.
 * Write g(y) to `score` in the same shape, and each row's sums of g'(y) and of the integral of g to `slope`
 * and `loss`. `loss` is NULL when it is not needed. Called on the calling thread; return nonzero to cancel.
 */
typedef int (*cubica_score_callback)(void *context, const double *y, int rows, int count, double *score,
                                     double *slope, double *loss);

/* Zero or NULL always means the default. Setting an option that the method does not use is an error.
 * Calls other than cubica_fit take options too (or NULL), and read only `threads` and `progress` unless
 * they say otherwise. */
typedef struct {
    const char *method; /* default "auto" */
    int components;     /* default: the rank of the data */
    double tolerance;   /* the step (for Infomax and Picard, the gradient) that counts as converged */
    int max_iterations;
    const char
        *precision; /* of the samples in a pass: "single" or "double"; default as the tolerance needs */
    int decimate;   /* fit on every n-th sample */
    int bootstrap;  /* refit this many block resamples for each component's stability */

    const char *schedule; /* CuBICA and Comon: "matrix" (default) or the paper's "pairwise" */
    int sweeps;           /* pairwise: exactly this many sweeps; default: until no angle exceeds tolerance */
    cubica_flag trace;    /* pairwise: keep each rotation in the model's field "trace" */

    const char *algorithm;    /* FastICA: "symmetric" (default) or "deflation" */
    const char *nonlinearity; /* FastICA: "logcosh" (default), "exp", "cube" or "skew" */
    const char *density;    /* Infomax, Picard: "tanh" (default), "logistic", "exp", "cube" or "switching" */
    double alpha;           /* the score is tanh(alpha y) or y exp(-alpha y^2 / 2); default 1 */
    cubica_flag orthogonal; /* keep sources uncorrelated; default: Picard yes, Infomax no */
    cubica_flag extended;   /* let each source be sub- or super-Gaussian; default yes */
    int history;            /* L-BFGS: steps remembered; default 7 */
    int line_searches;      /* L-BFGS: halvings of a step; default 10 */
    double curvature_floor; /* L-BFGS: least eigenvalue of the preconditioner; default 0.01 */

    cubica_list lags;    /* SOBI, SONS: in samples */
    cubica_list lags_ms; /* the same in milliseconds; needs the sample rate */
    int windows;         /* SONS: stretches of time with their own covariances */
    cubica_flag robust;  /* SONS: whiten by lagged covariances; default: where sensor noise makes it help */

    double frame_seconds; /* AuxIVA, ILRMA: length of a Fourier frame */
    int bases;            /* ILRMA: spectral patterns for each source */

    /* FastICA, Infomax, Picard: a components x channels matrix to start from. Its rows also choose the
     * subspace. The solver then takes the textbook's steps from there, on all samples. */
    cubica_list start;
    cubica_flag whiten;    /* no: the samples are white already; default yes */
    cubica_flag centre;    /* no: the mean is taken to be zero; default yes */
    cubica_flag canonical; /* no: leave order, sign and scale as the solver found them; default yes */
    cubica_score_callback score;
    void *score_context;

    /* Runs or epochs, in order and not overlapping; default: all samples as one run. Lags never cross an
     * edge of a run or of a span left out. */
    const cubica_span *segments;
    int64_t segment_count;
    const cubica_span *exclude; /* spans to leave out, in any order */
    int64_t exclude_count;

    int threads;    /* default: OpenMP's. Results have the same bits for any count */
    int64_t memory; /* bytes that a fit may hold, its input aside; default: what the system has free */
    cubica_progress_callback progress;
    void *progress_context;
} cubica_options;

CUBICA_API cubica_options cubica_default_options(void);

/* The C type of an option's member in cubica_options. */
typedef enum {
    CUBICA_OPTION_INT,    /* int */
    CUBICA_OPTION_REAL,   /* double */
    CUBICA_OPTION_FLAG,   /* cubica_flag */
    CUBICA_OPTION_CHOICE, /* const char * */
    CUBICA_OPTION_LIST    /* cubica_list */
} cubica_option_type;

typedef struct {
    const char *name; /* the member's name */
    cubica_option_type type;
    size_t offset;       /* of the member */
    const char *choices; /* separated by spaces; NULL unless the type is CUBICA_OPTION_CHOICE */
    const char *help;
    int for_libraries; /* serves the drop-in functions; a command line need not offer it */
} cubica_option_info;

typedef struct {
    const char *name;
    const char *help;
    int convolutive;
} cubica_method_info;

/* Rows 0, 1, ... of the tables; NULL past the end. The option table holds every number, flag, choice and
 * list above but `method` and `memory`. */
CUBICA_API const cubica_option_info *cubica_option_at(int index);
CUBICA_API const cubica_method_info *cubica_method_at(int index);
CUBICA_API int cubica_method_takes(const char *method, const char *option);

/* The checks of cubica_fit that need no samples, so that a front end can refuse before it reads any. */
CUBICA_API cubica_status cubica_check_options(const cubica_options *options, cubica_error *error);

#endif
