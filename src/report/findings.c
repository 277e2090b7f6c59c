#include "report/findings.h"

#include "quality/components.h"
#include "quality/spectra.h"
#include "quality/truth.h"

enum { MOST_SHOWN = 256, MOST_MIXTURES_HEARD = 8, MOST_SOURCES_HEARD = 16, MOST_FOR_BSS_EVAL = 16 };

constexpr double LOWEST_SOUND_RATE = 8000;
constexpr double LOWEST_PLAYABLE_RATE = 3000;
constexpr double HIGHEST_PLAYABLE_RATE = 384000;
constexpr double LONGEST_CLIP_SECONDS = 15;
constexpr double ALL_CLIPS_SAMPLES = 2e6;

static void check_contents(job *job, const cubica_model *model, const cubica_signals *x,
                           const cubica_report_options *contents) {
    if (contents->original) {
        cubica_check_view(job, contents->original);
        if (contents->original->channels != x->channels || contents->original->samples != x->samples)
            cubica_fail(job, CUBICA_BAD_INPUT,
                        "the original recording and its filtered copy differ in shape");
    }
    if ((contents->removed_count > 0 && !contents->removed) || (contents->note_count > 0 && !contents->notes))
        cubica_fail(job, CUBICA_BAD_OPTION, "the report's options count a list that is NULL");
    for (int i = 0; i < contents->removed_count; i++)
        if (contents->removed[i] < 0 || contents->removed[i] >= cubica_model_components(model))
            cubica_fail(job, CUBICA_BAD_OPTION, "there is no component %lld: the model has %d",
                        (long long)contents->removed[i] + x->count_from, cubica_model_components(model));
}

/* For a convolutive model, each channel's mean share of a source over the frequencies, as an amplitude. */
static matrix mixing_patterns(job *job, const cubica_model *model) {
    int n = cubica_model_channels(model), k = cubica_model_components(model);
    if (cubica_model_mixing(model))
        return cubica_transposed(job, (matrix){(double *)cubica_model_mixing(model), n, k});
    const cubica_field *responses = cubica_model_field(model, "responses");
    matrix patterns = cubica_zeros(job, k, n), sizes = cubica_zeros(job, k, n);
    const double *response = responses->values;
    for (int64_t bin = 0; bin < responses->shape[0]; bin++) {
        for (int i = 0; i < n * k; i++, response += 2)
            AT(sizes, i % k, i / k) = hypot(response[0], response[1]);
        cubica_normalise_rows(sizes);
        cubica_add_scaled(patterns, 1, sizes);
    }
    return patterns;
}

static cubica_signals resident_sources(job *job, const findings *f) {
    float *samples = cubica_allocate(job, f->x.samples, f->components * sizeof(float));
    cubica_buffer out = cubica_planar_buffer(samples, CUBICA_F32, f->x.samples);
    cubica_error error;
    if (cubica_transform(f->model, &f->x, &out, job->options, &error) != CUBICA_OK)
        cubica_fail(job, error.status, "%s", error.message);
    cubica_signals sources = cubica_planar(samples, CUBICA_F32, f->x.samples, f->components);
    sources.sample_rate = f->x.sample_rate;
    sources.count_from = f->x.count_from;
    return sources;
}

static reference_scores score(job *job, const findings *f, const cubica_signals *sources) {
    const cubica_signals *references = f->contents.references;
    cubica_check_scorable(job, references, sources);
    int n = references->channels;
    reference_scores scores = {n, NEW(job, int, n)};
    bool convolutive = !cubica_model_unmixing(f->model);
    if (!convolutive) {
        scores.si_sdr = NEW(job, double, n);
        cubica_match_sources(job, references, sources, nullptr, nullptr, scores.si_sdr, scores.component);
    }
    if (convolutive || f->components <= MOST_FOR_BSS_EVAL) {
        scores.sdr = NEW(job, double, n);
        scores.sir = n > 1 ? NEW(job, double, n) : nullptr;
        scores.sar = NEW(job, double, n);
        int *component = NEW(job, int, n);
        cubica_evaluate_sources(job, references, sources, scores.sdr, scores.sir, scores.sar, component);
        /* A row of the table must speak of one component. The two matchings part only where nothing was
         * separated, or where delays and filters hide a source from plain correlation. */
        for (int j = 0; j < n; j++)
            if (component[j] != scores.component[j])
                scores.si_sdr = nullptr;
        scores.component = component;
    }
    return scores;
}

cubica_span cubica_liveliest_span(const findings *f, const bool *chosen, int64_t wanted) {
    int64_t samples = f->x.samples, count = MIN(wanted, samples);
    int columns = f->waveform_columns, width = (int)MAX(count * columns / samples, 1), best = 0;
    double so_far[WAVEFORM_COLUMNS + 1] = {};
    for (int column = 0; column < columns; column++) {
        so_far[column + 1] = so_far[column];
        for (int i = 0; i < f->shown; i++) {
            const row_profile *profile = &f->profiles[i];
            if ((!chosen || chosen[i]) && profile->statistics.kind != CUBICA_FLAT)
                so_far[column + 1] +=
                    sqrt((profile->envelope[column].greatest - profile->envelope[column].least) /
                         profile->statistics.deviation);
        }
    }
    for (int column = 1; column + width <= columns; column++)
        if (so_far[column + width] - so_far[column] > so_far[best + width] - so_far[best])
            best = column;
    int64_t start = MIN(best * samples / columns, samples - count);
    return (cubica_span){start, start + count};
}

static bool is_sound(job *job, const findings *f) {
    double rate = f->x.sample_rate;
    bool playable = rate >= LOWEST_PLAYABLE_RATE && rate <= HIGHEST_PLAYABLE_RATE;
    if (f->contents.sound == CUBICA_YES && !playable)
        cubica_fail(job, CUBICA_BAD_OPTION, "players need a sample rate of %g to %g Hz, not %g",
                    LOWEST_PLAYABLE_RATE, HIGHEST_PLAYABLE_RATE, rate);
    if (f->contents.sound != CUBICA_DEFAULT)
        return f->contents.sound == CUBICA_YES;
    return playable && rate >= LOWEST_SOUND_RATE && f->head.count == 0;
}

static row_source leading_rows(job *job, const row_source *source, int rows) {
    matrix weights = source->weights;
    if (!weights.values && rows < source->x->channels) {
        weights = cubica_zeros(job, rows, source->x->channels);
        for (int i = 0; i < rows; i++)
            AT(weights, i, i) = 1;
    }
    weights.rows = weights.values ? rows : 0;
    return (row_source){source->x, weights, source->offsets};
}

static clips cut_clips(job *job, const findings *f, const row_source *source, int rows) {
    row_source leading = leading_rows(job, source, rows);
    int64_t count = f->heard.stop - f->heard.start;
    clips cut = {rows, new_rows(job, rows, count)};
    cubica_read_rows(job, &leading, f->heard.start, count, cut.samples);
    cut.spectrograms = cubica_power_spectra(
        job, &leading, f->heard, cubica_frame_length(0.02 * f->x.sample_rate), SPECTROGRAM_COLUMNS);
    return cut;
}

static void listen(job *job, findings *f, const row_source *components) {
    int mixtures = MIN(f->x.channels, MOST_MIXTURES_HEARD), sources = MIN(f->shown, MOST_SOURCES_HEARD);
    double samples = MIN(LONGEST_CLIP_SECONDS * f->x.sample_rate, ALL_CLIPS_SAMPLES / (mixtures + sources));
    f->heard = cubica_liveliest_span(f, nullptr, (int64_t)samples);
    row_source channels = channels_of(&f->x);
    f->mixtures = cut_clips(job, f, &channels, mixtures);
    f->sources = cut_clips(job, f, components, sources);
}

static void examine(job *job, findings *f, const row_source *components) {
    cubica_begin_stage(job, "report");
    f->waveform_columns = (int)MIN(WAVEFORM_COLUMNS, f->x.samples);
    profile_plan plan = {DENSITY_BINS, DENSITY_REACH, f->waveform_columns, cubica_draws_for_pairs(f->shown)};
    f->profiles = cubica_profile_rows(job, components, plan);
    f->dependence = cubica_pair_information(job, f->profiles, f->shown);
    bool sound = is_sound(job, f);
    double frame = f->x.sample_rate > 0 ? f->x.sample_rate * (sound ? 0.1 : 1.5) : 256;
    int length = cubica_frame_length(MIN(frame, (double)f->x.samples / 8));
    f->spectra = cubica_power_spectra(job, components, (cubica_span){0, f->x.samples}, length, 1);
    if (sound)
        listen(job, f, components);
}

findings cubica_gather_findings(job *job, const cubica_model *model, const cubica_signals *x,
                                const cubica_report_options *contents) {
    findings f = {model, contents ? *contents : (cubica_report_options){}};
    f.x = cubica_signals_for_model(job, model, x);
    check_contents(job, model, x, &f.contents);
    f.components = cubica_model_components(model);
    f.shown = MIN(f.components, MOST_SHOWN);
    f.patterns = mixing_patterns(job, model);
    f.predicted_sir = cubica_model_values(model, "predicted_sir");
    f.stability = cubica_model_values(model, "stability");
    f.arbitrary = cubica_model_values(model, "arbitrary");
    f.head = cubica_find_scalp(job, f.x.names, x->channels);
    f.removed = NEW(job, bool, f.components);
    for (int i = 0; i < f.contents.removed_count; i++)
        f.removed[f.contents.removed[i]] = true;

    bool convolutive = !cubica_model_unmixing(model);
    cubica_signals sources = {};
    if (convolutive || f.contents.references)
        sources = resident_sources(job, &f);
    row_source all = convolutive ? channels_of(&sources) : cubica_component_rows(job, model, &f.x);
    row_source shown = leading_rows(job, &all, f.shown);
    examine(job, &f, &shown);
    if (f.contents.references)
        f.scores = score(job, &f, &sources);
    return f;
}
