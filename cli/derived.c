/* Views whose samples are worked out from another view as they are read, so that results stream out. */
#include "cli.h"

#include <math.h>

typedef struct {
    cubica_signals x;
    cubica_type type;
    int channels;
    cubica_options options;
    int64_t before, after, hop; /* a filter's reach on each side of a slice, and the grid of its frames */

    /* One of these four says what is done. */
    const cubica_model *model;
    const double *matrix;
    const cubica_signals *responses;
    const double *noise;

    const int *removed; /* or null, for the model's sources */
    int removed_count;
    uint64_t seed;
} derivation;

static void add_noise(const derivation *how, int64_t first, int64_t count, void *out) {
    float pair[2] = {};
    int64_t origin = first * how->channels;
    for (int64_t t = 0, i = 0; t < count; t++)
        for (int c = 0; c < how->channels; c++, i++) {
            if (i == 0 || (origin + i) % 2 == 0)
                cubica_cli_gaussian_pair(how->seed, (origin + i) / 2, pair);
            double noise = how->noise[c] * pair[(origin + i) % 2];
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
    if (how->matrix)
        return cubica_apply_matrix(how->matrix, how->channels, &part, &buffer, &how->options, error);
    if (how->responses)
        return cubica_convolve(&part, how->responses, &buffer, &how->options, error);
    CHECK(cubica_copy(&part, &buffer, error));
    add_noise(how, first, count, out);
    return CUBICA_OK;
}

static cubica_status derive_with_margins(void *context, int64_t first, int64_t count, void *out,
                                         cubica_error *error) {
    const derivation *how = context;
    int64_t start = first > how->before ? (first - how->before) / how->hop * how->hop : 0;
    int64_t stop = first + count + how->after < how->x.samples ? first + count + how->after : how->x.samples;
    size_t row = how->channels * cubica_type_size(how->type);
    char *wider = reallocarray(nullptr, stop - start, row);
    if (!wider)
        return cubica_set_error(error, CUBICA_NO_MEMORY, "there is not enough memory");
    cubica_status status = derive(context, start, stop - start, wider, error);
    if (status == CUBICA_OK)
        memcpy(out, wider + (first - start) * row, count * row);
    free(wider);
    return status;
}

/* Margins are work done twice, so filtering is done in one go where the result is small. */
static cubica_status derive_all(cli_run *run, derivation *how, cubica_signals *view) {
    char *all;
    CHECK(cubica_cli_take(run, view->samples, how->channels * cubica_type_size(how->type), &all));
    how->options.progress = run->options.progress;
    CHECK(derive(how, 0, view->samples, all, &run->error));
    *view = cubica_interleaved(all, how->type, view->samples, view->channels);
    return CUBICA_OK;
}

static int64_t integer_field(const cubica_model *model, const char *name) {
    return *(const int64_t *)cubica_model_field(model, name)->values;
}

static cubica_status make_view(cli_run *run, derivation recipe, cubica_signals *view) {
    derivation *how;
    CHECK(cubica_cli_take(run, 1, sizeof *how, &how));
    *how = recipe;
    how->type = how->x.type == CUBICA_F32 ? CUBICA_F32 : CUBICA_F64;
    how->options.threads = run->options.threads; /* whoever reads the view reports the progress */
    if (how->model && !cubica_model_unmixing(how->model)) {
        how->before = how->after = integer_field(how->model, "frame_length");
        how->hop = integer_field(how->model, "hop");
    }
    bool filters = how->before > 0 && how->hop > 0;
    *view = cubica_streamed(filters ? derive_with_margins : derive, how, how->type, how->x.samples,
                            how->channels);
    if (filters && cubica_cli_is_small(run, view, true))
        CHECK(derive_all(run, how, view));
    view->sample_rate = how->x.sample_rate;
    view->count_from = 1;
    return CUBICA_OK;
}

/* Padded with zeros, so that files named after them sort in order. */
static cubica_status number_channels(cli_run *run, const char *stem, cubica_signals *x) {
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
    return number_channels(run, "source", sources);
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
                                 cubica_signals *mixture) {
    CHECK(
        make_view(run, (derivation){*x, .channels = (int)matrix->samples, .matrix = matrix->data}, mixture));
    return number_channels(run, "mixture", mixture);
}

cubica_status cubica_cli_convolved(cli_run *run, const cubica_signals *responses, const cubica_signals *x,
                                   cubica_signals *mixture) {
    derivation recipe = {*x, .channels = responses->channels, .hop = 1, .responses = responses};
    for (int k = 0; k < x->channels; k++)
        recipe.before = responses[k].samples > recipe.before ? responses[k].samples : recipe.before;
    CHECK(make_view(run, recipe, mixture));
    return number_channels(run, "mixture", mixture);
}

cubica_status cubica_cli_add_noise(cli_run *run, const double *deviations, uint64_t seed, cubica_signals *x) {
    derivation recipe = {*x, .channels = x->channels, .noise = deviations, .seed = seed};
    CHECK(make_view(run, recipe, x));
    x->names = recipe.x.names;
    return CUBICA_OK;
}
