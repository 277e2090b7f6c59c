/* AuxIVA and ILRMA, from samples to filters. */
#include "room/demix.h"
#include "room/project.h"

enum { DEFAULT_BASES = 10, MOST_BASES = 256, DEFAULT_ITERATIONS = 300 };
static const double DEFAULT_TOLERANCE = 5e-3;

typedef struct {
    demixer *state;
    int iterations, limit;
} schedule;

/* Takes at most `steps` steps, and returns whether the last was within the tolerance. */
static bool iterate(job *job, schedule *run, int steps, double tolerance) {
    for (int step = 0; step < steps && run->iterations < run->limit; step++) {
        job->progress.iteration = ++run->iterations;
        if (cubica_demix_step(job, run->state) <= tolerance)
            return true;
    }
    return false;
}

static void check_recording(job *job, const cubica_signals *x, const char *method) {
    if (x->channels < 2 || x->channels > MAX_MICROPHONES)
        cubica_fail(job, CUBICA_BAD_INPUT,
                    "%s takes 2 to %d microphones, and this recording has %d channel%s", method,
                    MAX_MICROPHONES, x->channels, x->channels == 1 ? "" : "s");
    if (!(x->sample_rate > 0))
        cubica_fail(job, CUBICA_BAD_INPUT,
                    "%s sets its frames in seconds, and the sample rate is unknown; give the sample rate",
                    method);
    if (job->options->bases > MOST_BASES)
        cubica_fail(job, CUBICA_BAD_OPTION, "bases is %d, and the limit is %d", job->options->bases,
                    MOST_BASES);
}

static void check_memory(job *job, const cubica_signals *x, framing framing, int bases) {
    const int n = x->channels, sources = job->options->components ? MIN(job->options->components, n) : n;
    const int strips = (int)ceil_div(framing.length / 2 + 1, STRIP);
    int64_t bins = (int64_t)strips * STRIP;
    int64_t resident = bins * (framing.frames + 2 * n) * n * (int64_t)sizeof(float complex);
    int64_t model = 4 * bins * n * sources * (int64_t)sizeof(double complex);
    int64_t need = resident + model + cubica_demixer_bytes(job, strips, framing.frames, sources, bases);
    int64_t budget = cubica_memory_budget(job);
    if (need > budget)
        cubica_fail(
            job, CUBICA_NO_MEMORY,
            "this recording's spectra need %.1f MB of memory and %.1f MB are allowed; fit a part of it, and "
            "apply that model to the whole",
            (double)need / 1e6, (double)budget / 1e6);
}

static room_solution fit(job *job, const cubica_signals *x, const char *method, source_model model,
                         int bases) {
    const cubica_options *options = job->options;
    check_recording(job, x, method);
    span_list used = cubica_room_spans(job, x);
    framing framing = cubica_choose_frames(job, x, used);
    check_memory(job, x, framing, bases);

    cubica_begin_stage(job, "checking");
    microphones heard = cubica_survey_microphones(job, x, used);
    if (options->components > heard.live)
        cubica_fail(job, CUBICA_BAD_INPUT, "%d components need as many microphones, and there are %d%s%s",
                    options->components, heard.live, heard.warning ? ": " : "",
                    heard.warning ? heard.warning : "");
    cubica_begin_stage(job, "whitening");
    spectra all = cubica_whitened_spectra(job, x, &heard, framing,
                                          options->components ? options->components : heard.live);

    cubica_begin_stage(job, method);
    schedule run = {cubica_new_demixer(job, &all, bases), 0,
                    options->max_iterations ? options->max_iterations : DEFAULT_ITERATIONS};
    double tolerance = options->tolerance > 0 ? options->tolerance : DEFAULT_TOLERANCE;
    cubica_start_model(job, run.state, LAPLACE_IVA, 1);
    iterate(job, &run, 5, tolerance);
    cubica_start_model(job, run.state, GAUSS_IVA, 1);
    iterate(job, &run, 15, tolerance);
    cubica_start_model(job, run.state, model, bases);
    bool converged = iterate(job, &run, run.limit, tolerance);

    room_solution solution = cubica_project_back(job, &all, &heard, framing);
    solution.iterations = run.iterations;
    solution.converged = converged;
    return solution;
}

room_solution cubica_fit_auxiva(job *job, const cubica_signals *x) {
    return fit(job, x, "auxiva", GAUSS_IVA, 1);
}

room_solution cubica_fit_ilrma(job *job, const cubica_signals *x) {
    return fit(job, x, "ilrma", LOW_RANK, job->options->bases ? job->options->bases : DEFAULT_BASES);
}
