/* AuxIVA and ILRMA, from samples to filters. */
#include "room/align.h"
#include "room/demix.h"
#include "room/project.h"

enum {
    DEFAULT_BASES = 16,
    MOST_BASES = 256,
    DEFAULT_ITERATIONS = 500,
    LAPLACE_STEPS = 10, /* the Laplace model separates less, but finds its way from anywhere */
    ROUGH_STEPS = 15    /* before the bins are aligned for the last time */
};
constexpr double DEFAULT_TOLERANCE = 2e-3;

typedef struct {
    const char *name;
    source_model model;
    int bases;
    double knee; /* see cubica_whitened_spectra: a single pattern does best to serve the loudest bins */
} method;

typedef struct {
    demixer *state;
    int iterations, limit;
    double tolerance;
} schedule;

/* Takes at most `steps` steps, and returns whether the last was within the tolerance. */
static bool iterate(job *job, schedule *run, int steps) {
    for (int step = 0; step < steps && run->iterations < run->limit; step++) {
        job->progress.iteration = ++run->iterations;
        if (cubica_demix_step(job, run->state) <= run->tolerance)
            return true;
    }
    return false;
}

/* Returns whether the last model converged. The early ones leave it half of the iterations or more. */
static bool solve(job *job, schedule *run, const spectra *all, const method *method) {
    cubica_start_model(job, run->state, LAPLACE_IVA, 1);
    iterate(job, run, MIN(LAPLACE_STEPS, run->limit / 4));
    cubica_align_bins(job, all);
    cubica_start_model(job, run->state, method->model, method->bases);
    iterate(job, run, MIN(ROUGH_STEPS, run->limit / 4));
    cubica_align_bins(job, all);
    /* Patterns that have learned a band in the wrong order would hold it there, so they start afresh. */
    cubica_start_model(job, run->state, method->model, method->bases);
    return iterate(job, run, run->limit);
}

/* One source more than was asked for takes up the echoes, which are no stationary background. */
static int modelled_sources(int components, int microphones) {
    return components ? MIN(components + 1, microphones) : microphones;
}

static void check_request(job *job, const cubica_signals *x, const method *method) {
    if (x->channels < 2 || x->channels > MAX_MICROPHONES)
        cubica_fail(job, CUBICA_BAD_INPUT,
                    "%s takes 2 to %d microphones, and this recording has %d channel%s", method->name,
                    MAX_MICROPHONES, x->channels, plural(x->channels));
    if (!(x->sample_rate > 0))
        cubica_fail(job, CUBICA_BAD_INPUT,
                    "%s sets its frames in seconds, and the sample rate is unknown; give the sample rate",
                    method->name);
    if (method->bases > MOST_BASES)
        cubica_fail(job, CUBICA_BAD_OPTION, "bases is %d, and the limit is %d", method->bases, MOST_BASES);
}

static void check_memory(job *job, const cubica_signals *x, framing framing, int bases) {
    const int n = x->channels, sources = modelled_sources(job->options->components, n);
    const int strips = (int)ceil_div(framing.length / 2 + 1, STRIP);
    int64_t bins = (int64_t)strips * STRIP;
    int64_t resident = bins * (framing.frames + 2 * n + 1) * n * (int64_t)sizeof(float[2]);
    int64_t model = 4 * bins * n * sources * (int64_t)sizeof(double[2]);
    /* Aligning holds as much again as a demixer with one pattern. */
    int64_t solving = model + cubica_demixer_bytes(job, strips, framing.frames, sources, bases) +
                      cubica_demixer_bytes(job, strips, framing.frames, sources, 1);
    int64_t need = resident + MAX(solving, cubica_analysis_bytes(job, framing, n));
    int64_t budget = cubica_memory_budget(job);
    if (need > budget)
        cubica_fail(
            job, CUBICA_NO_MEMORY,
            "this recording's spectra need %.1f MB of memory and %.1f MB are allowed; fit a part of it, and "
            "apply that model to the whole",
            (double)need / 1e6, (double)budget / 1e6);
}

static room_solution fit(job *job, const cubica_signals *x, const method *method) {
    const cubica_options *options = job->options;
    check_request(job, x, method);
    span_list used = cubica_room_spans(job, x);
    framing framing = cubica_choose_frames(job, x, used);
    check_memory(job, x, framing, method->bases);

    cubica_begin_stage(job, "checking");
    microphones heard = cubica_survey_microphones(job, x, used);
    int components = options->components ? options->components : heard.live;
    if (components > heard.live)
        cubica_fail(job, CUBICA_BAD_INPUT,
                    "%d components need as many microphones, and this recording has %d%s%s", components,
                    heard.live, heard.warning ? ": " : "", heard.warning ? heard.warning : "");
    cubica_begin_stage(job, "whitening");
    spectra all = cubica_whitened_spectra(job, x, &heard, framing, modelled_sources(components, heard.live),
                                          method->knee);

    cubica_begin_stage(job, method->name);
    schedule run = {cubica_new_demixer(job, &all, method->bases), 0,
                    options->max_iterations ? options->max_iterations : DEFAULT_ITERATIONS,
                    options->tolerance > 0 ? options->tolerance : DEFAULT_TOLERANCE};
    bool converged = solve(job, &run, &all, method);

    room_solution solution = cubica_project_back(job, &all, &heard, framing, components);
    solution.iterations = run.iterations;
    solution.converged = converged;
    return solution;
}

room_solution cubica_fit_auxiva(job *job, const cubica_signals *x) {
    return fit(job, x, &(method){"auxiva", GAUSS_IVA, 1, 10});
}

room_solution cubica_fit_ilrma(job *job, const cubica_signals *x) {
    int bases = job->options->bases ? job->options->bases : DEFAULT_BASES;
    return fit(job, x, &(method){"ilrma", LOW_RANK, bases, 0.03});
}
