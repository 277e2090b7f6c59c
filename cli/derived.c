/* Views whose samples are worked out from another view as they are read, so that results stream out. */
#include "cli.h"

#include <math.h>

typedef struct {
    cubica_signals x;
    cubica_type type;
    int channels;
    cubica_options options;
    const cubica_model *model; /* or NULL, to multiply by the matrix */
    const int *removed;        /* or NULL, for the sources */
    int removed_count;
    const double *matrix, *noise;
    uint64_t seed;
} derivation;

static void add_noise(const derivation *how, int64_t first, int64_t count, void *out) {
    for (int64_t i = 0; i < count * how->channels; i++) {
        double noise =
            how->noise[i % how->channels] * cubica_cli_gaussian(how->seed, first * how->channels + i);
        if (how->type == CUBICA_F32)
            ((float *)out)[i] += (float)noise;
        else
            ((double *)out)[i] += noise;
    }
}

static cubica_status derive(void *context, int64_t first, int64_t count, void *out, cubica_error *error) {
    const derivation *how = context;
    cubica_signals part = cubica_slice(&how->x, first, count);
    cubica_buffer buffer = cubica_interleaved_buffer(out, how->type, how->channels);
    if (how->removed)
        return cubica_remove(how->model, &part, how->removed, how->removed_count, &buffer, &how->options,
                             error);
    if (how->model)
        return cubica_transform(how->model, &part, &buffer, &how->options, error);
    CHECK(cubica_apply_matrix(how->matrix, how->channels, &part, &buffer, &how->options, error));
    if (how->noise)
        add_noise(how, first, count, out);
    return CUBICA_OK;
}

static cubica_status make_view(cli_run *run, derivation recipe, cubica_signals *view) {
    derivation *how;
    CHECK(cubica_cli_take(run, 1, sizeof *how, &how));
    *how = recipe;
    how->type = how->x.type == CUBICA_F32 ? CUBICA_F32 : CUBICA_F64;
    how->options.threads = run->options.threads; /* whoever reads the view reports the progress */
    *view = cubica_streamed(derive, how, how->type, how->x.samples, how->channels);
    if (how->model && !cubica_model_unmixing(how->model)) { /* filters reach across any slice's edges */
        char *all;
        CHECK(cubica_cli_take(run, view->samples, view->sample_stride, &all));
        how->options.progress = run->options.progress;
        CHECK(derive(how, 0, view->samples, all, &run->error));
        *view = cubica_interleaved(all, how->type, view->samples, view->channels);
    }
    view->sample_rate = how->x.sample_rate;
    view->count_from = 1;
    return CUBICA_OK;
}

/* Padded with zeros, so that files named after them sort in order. */
cubica_status cubica_cli_number_channels(cli_run *run, const char *stem, cubica_signals *x) {
    const char **names;
    CHECK(cubica_cli_take(run, x->channels, sizeof *names, &names));
    for (int c = 0; c < x->channels; c++)
        CHECK(cubica_cli_print(run, &names[c], "%s%0*d", stem, (int)log10(x->channels + 0.5) + 1, c + 1));
    x->names = names;
    return CUBICA_OK;
}

cubica_status cubica_cli_sources(cli_run *run, const cubica_model *model, const cubica_signals *x,
                                 cubica_signals *sources) {
    CHECK(make_view(run, (derivation){*x, .channels = cubica_model_components(model), .model = model},
                    sources));
    return cubica_cli_number_channels(run, "source", sources);
}

cubica_status cubica_cli_without(cli_run *run, const cubica_model *model, const cubica_signals *x,
                                 const int *components, int count, cubica_signals *cleaned) {
    derivation recipe = {*x, .channels = x->channels, .model = model, .removed = components,
                         .removed_count = count};
    CHECK(make_view(run, recipe, cleaned));
    cleaned->names = x->names;
    return CUBICA_OK;
}

cubica_status cubica_cli_mixture(cli_run *run, const cubica_signals *matrix, const cubica_signals *x,
                                 const double *noise, uint64_t seed, cubica_signals *mixture) {
    derivation recipe = {*x, .channels = (int)matrix->samples, .matrix = matrix->data, .noise = noise,
                         .seed = seed};
    CHECK(make_view(run, recipe, mixture));
    return cubica_cli_number_channels(run, "mixture", mixture);
}
