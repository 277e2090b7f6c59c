/* Measures each component on excerpts of the recording, and has it judged. */
#include "quality/artifacts/features.h"
#include "quality/artifacts/highpass.h"
#include "quality/components.h"
#include "quality/profile.h"
#include "quality/spectra.h"

#include <math.h>

constexpr double LOWEST_RATE = 32;
constexpr double HIGHEST_RATE = 50000;
constexpr double FEWEST_SECONDS = 4;
constexpr double EXCERPT_SECONDS = 20;
constexpr double SHORTEST_TOTAL = 60;
constexpr double LONGEST_TOTAL = 600;
constexpr double MOST_VALUES = 16e6;
constexpr double FRAME_SECONDS = 2;
constexpr double MONITOR_HIGHPASS_HZ = 1;

typedef struct {
    run_list runs, excerpts;
    int samples; /* in the excerpts */
    double rate;
} sampling;

/* Cuts the runs into pieces and keeps as many, evenly spread, as fill `wanted` samples. */
static sampling choose_excerpts(job *job, const cubica_signals *x, int components) {
    sampling s = {cubica_chosen_runs(job, x), .rate = x->sample_rate};
    double values = fmin(MOST_VALUES, (double)cubica_memory_budget(job) / (2 * sizeof(double)));
    double wanted = fmin(fmax(values / components, SHORTEST_TOTAL * s.rate), LONGEST_TOTAL * s.rate);
    double total = 0, passed = 0;
    for (int64_t i = 0; i < s.runs.count; i++)
        total += (double)(s.runs.spans[i].stop - s.runs.spans[i].start);
    if (total < FEWEST_SECONDS * s.rate)
        cubica_fail(job, CUBICA_BAD_INPUT, "finding artifacts needs %g s of recording or more, not %.2g s",
                    FEWEST_SECONDS, total / s.rate);
    int64_t length = (int64_t)(EXCERPT_SECONDS * s.rate);
    for (const cubica_span *run = s.runs.spans; run < s.runs.spans + s.runs.count; run++)
        for (int64_t start = run->start; start < run->stop; start += length) {
            int count = (int)MIN(length, run->stop - start);
            if (s.samples <= passed * wanted / total) {
                cubica_add_run(job, &s.excerpts, (cubica_span){start, start + count});
                s.samples += count;
            }
            passed += count;
        }
    return s;
}

/* The excerpts of some rows, end to end. */
static cubica_signals gather(job *job, const sampling *s, const row_source *source) {
    tile rows = new_rows(job, row_count(source), s->samples);
    int64_t done = 0;
    for (const cubica_span *at = s->excerpts.spans; at < s->excerpts.spans + s->excerpts.count; at++) {
        cubica_read_rows(job, source, at->start, at->stop - at->start, rows_after(rows, done));
        done += at->stop - at->start;
        cubica_poll_at(job, done, s->samples);
    }
    return (cubica_signals){rows.values,           CUBICA_F64,     s->samples,
                            row_count(source),     sizeof(double), rows.stride,
                            .sample_rate = s->rate};
}

static cubica_signals gather_monitors(job *job, const sampling *s, cubica_signals monitors) {
    monitors.sample_rate = s->rate;
    const cubica_highpass *filter = cubica_new_highpass(job, &monitors, MONITOR_HIGHPASS_HZ, s->runs);
    row_source source = channels_of(cubica_highpass_signals(filter));
    return gather(job, s, &source);
}

static time_course course_of(const cubica_signals *gathered, int row) {
    return (time_course){row_of((tile){(void *)gathered->data, gathered->channel_stride}, row),
                         (int)gathered->samples, gathered->sample_rate};
}

static double energy_of(time_course course) {
    matrix row = {(double *)course.values, 1, course.count};
    return cubica_inner(row, row);
}

static void offer_match(monitor_match *best, const char *channel, double strength) {
    if (strength >= best->strength)
        *best = (monitor_match){channel, strength};
}

static void match_eog(job *job, const sampling *s, const cubica_signals *components,
                      const cubica_signals *eog, features *all) {
    cubica_signals monitors = gather_monitors(job, s, *eog);
    row_source a = channels_of(components), b = channels_of(&monitors);
    matrix products = cubica_mean_products(job, &a, &b);
    for (int j = 0; j < eog->channels; j++) {
        const char *channel = cubica_channel_label(job, eog, j);
        double energy = energy_of(course_of(&monitors, j));
        for (int i = 0; energy > 0 && i < components->channels; i++)
            offer_match(&all[i].eog, channel,
                        fabs(AT(products, i, j)) * s->samples /
                            sqrt(energy * energy_of(course_of(components, i))));
    }
}

/* The heart's field has another shape at the head than in a lead, so it is matched by timing alone. */
static void match_ecg(job *job, const sampling *s, const cubica_signals *components,
                      const cubica_signals *ecg, features *all) {
    cubica_signals monitors = gather_monitors(job, s, *ecg);
    for (int j = 0; j < ecg->channels; j++) {
        const char *channel = cubica_channel_label(job, ecg, j);
        beats pulse = cubica_find_beats(job, course_of(&monitors, j));
        for (int i = 0; pulse.count > 0 && i < components->channels; i++)
            offer_match(&all[i].ecg, channel, cubica_share_locked_to(job, course_of(components, i), pulse));
    }
}

static double *channel_variances(job *job, matrix patterns) {
    double *variances = NEW(job, double, patterns.columns);
    for (size_t i = 0; i < entries(patterns); i++)
        variances[i % patterns.columns] += square(patterns.values[i]);
    return variances;
}

static double dominance(matrix patterns, int component, const double *variances) {
    double greatest = 0;
    for (int channel = 0; channel < patterns.columns; channel++)
        if (variances[channel] > 0)
            greatest = fmax(greatest, square(AT(patterns, component, channel)) / variances[channel]);
    return greatest;
}

static features *measure(job *job, const cubica_model *model, const cubica_signals *x,
                         const cubica_signals *components) {
    int count = components->channels;
    row_source source = channels_of(components);
    matrix spectra = cubica_power_spectra(job, &source, (cubica_span){0, components->samples},
                                          cubica_frame_length(FRAME_SECONDS * x->sample_rate), 1);
    matrix patterns =
        cubica_transposed(job, (matrix){(double *)cubica_model_mixing(model), x->channels, count});
    const double *variances = channel_variances(job, patterns);
    scalp head = cubica_find_scalp(job, x->names, x->channels);
    features *all = NEW(job, features, count);
    for (int i = 0; i < count; i++) {
        job_mark mark = cubica_mark(job);
        time_course course = course_of(components, i);
        beats pulse = cubica_find_beats(job, course);
        all[i] =
            (features){cubica_spectrum_features(job, &AT(spectra, i, 0), spectra.columns, x->sample_rate),
                       cubica_pattern_features(job, &AT(patterns, i, 0), x->channels, &head),
                       cubica_model_variance_shares(model)[i],
                       course.count / course.rate / 60,
                       dominance(patterns, i, variances),
                       cubica_find_slow_peaks(job, course),
                       pulse.a_minute,
                       pulse.count ? cubica_share_locked_to(job, course, pulse) : 0};
        cubica_release(job, mark);
        cubica_poll_at(job, i + 1, count);
    }
    return all;
}

static void check_monitors(job *job, const cubica_signals *x, const cubica_signals *monitors,
                           const char *kind) {
    if (!monitors)
        return;
    cubica_check_view(job, monitors);
    if (monitors->samples != x->samples)
        cubica_fail(job, CUBICA_BAD_INPUT, "the %s has %lld samples but the recording has %lld", kind,
                    (long long)monitors->samples, (long long)x->samples);
}

static void find_artifacts(job *job, const cubica_model *model, const cubica_signals *given,
                           const cubica_signals *eog, const cubica_signals *ecg, cubica_artifact *artifacts) {
    cubica_signals x = cubica_signals_for_model(job, model, given);
    if (!cubica_model_unmixing(model) || !artifacts)
        cubica_fail(job, CUBICA_BAD_INPUT,
                    "finding artifacts needs an instantaneous model, and room for labels");
    if (!(x.sample_rate >= LOWEST_RATE && x.sample_rate <= HIGHEST_RATE))
        cubica_fail(job, CUBICA_BAD_INPUT, "finding artifacts needs a sample rate of %g to %g Hz, not %g",
                    LOWEST_RATE, HIGHEST_RATE, x.sample_rate);
    check_monitors(job, &x, eog, "EOG");
    check_monitors(job, &x, ecg, "ECG");
    cubica_begin_stage(job, "finding artifacts");

    sampling s = choose_excerpts(job, &x, cubica_model_components(model));
    row_source source = cubica_component_rows(job, model, &x);
    cubica_signals components = gather(job, &s, &source);
    features *all = measure(job, model, &x, &components);
    if (eog)
        match_eog(job, &s, &components, eog, all);
    if (ecg)
        match_ecg(job, &s, &components, ecg, all);
    for (int i = 0; i < components.channels; i++)
        artifacts[i] = cubica_judge(job, &all[i], &x);
}

cubica_status cubica_find_artifacts(const cubica_model *model, const cubica_signals *x,
                                    const cubica_signals *eog, const cubica_signals *ecg,
                                    const cubica_options *options, cubica_artifact *artifacts,
                                    cubica_error *error) {
    RETURN_JOB(options, error, find_artifacts, model, x, eog, ecg, artifacts);
}
