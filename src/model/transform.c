/* Applies a model. */
#include "engine/blocks.h"
#include "linalg/matrix.h"
#include "model/model.h"

/* out = first (x - before) + after; or, with a second matrix, x + second first (x - before). */
typedef struct {
    const double *before, *after; /* either may be null */
    matrix first, second;
    const cubica_buffer *out;
    const kernels *wide;
} linear_map;

static void shift_rows(tile from, tile to, int rows, int count, double sign, const double *shifts) {
    for (int r = 0; r < rows; r++) {
        const double *in = tile_from(from, r).values, shift = sign * shifts[r];
        double *out = tile_from(to, r).values;
        for (int t = 0; t < count; t++)
            out[t] = in[t] + shift;
    }
}

static bool map_block(void *context, const sample_block *block) {
    const linear_map *map = context;
    const int channels = map->first.columns, count = block->count;
    int rows = map->first.rows;
    if (!cubica_finite_rows(map->wide, block->samples, channels, count))
        return false;
    tile result = block->spare, centred = map->second.values ? tile_from(block->spare, rows) : block->samples;
    if (map->before)
        shift_rows(block->samples, centred, channels, count, -1, map->before);
    map->wide->product(map->first.values, rows, channels, centred, result, count);
    if (map->after)
        shift_rows(result, result, rows, count, 1, map->after);
    if (map->second.values) {
        map->wide->product(map->second.values, channels, rows, result, centred, count);
        result = block->samples;
        rows = channels;
        for (int r = 0; r < rows; r++)
            cubica_add_scaled((matrix){tile_from(result, r).values, 1, count}, 1,
                              (matrix){tile_from(centred, r).values});
    }
    cubica_buffer out = buffer_from(map->out, block->first);
    map->wide->store(result, rows, count, &out);
    return true;
}

static void run_map(job *job, const cubica_signals *x, linear_map map) {
    map.wide = cubica_kernels(DOUBLE);
    double work = 2.0 * (double)(entries(map.first) + entries(map.second)) + 32.0 * x->channels;
    cubica_for_each_block(job, x, map.first.rows + map.second.rows, work, map_block, &map);
}

static void check_call(job *job, const cubica_signals *x, int channels, const char *what,
                       const cubica_buffer *out) {
    job->progress.stage = "transforming";
    cubica_check_view(job, x);
    cubica_check_buffer(job, out);
    if (x->channels != channels)
        cubica_fail(job, CUBICA_BAD_INPUT, "the model has %d %s, but the input has %d%s", channels, what,
                    x->channels, x->samples == channels ? "; transpose it" : "");
}

/* The maps only read their matrices. */
static matrix view(const double *values, int rows, int columns) {
    return (matrix){(double *)values, rows, columns};
}

static void transform(job *job, const cubica_model *model, const cubica_signals *x,
                      const cubica_buffer *out) {
    check_call(job, x, model->channels, "channels", out);
    room_filters room = cubica_room_filters(model);
    if (room.filters)
        cubica_room_transform(job, &room, x, out);
    else
        run_map(job, x,
                (linear_map){room.mean, nullptr,
                             view(cubica_model_unmixing(model), model->components, model->channels),
                             .out = out});
}

static void inverse_transform(job *job, const cubica_model *model, const cubica_signals *sources,
                              const cubica_buffer *out) {
    check_call(job, sources, model->components, "components", out);
    room_filters room = cubica_room_filters(model);
    if (room.filters)
        cubica_room_inverse_transform(job, &room, sources, out);
    else
        run_map(job, sources,
                (linear_map){nullptr, room.mean,
                             view(cubica_model_mixing(model), model->channels, model->components),
                             .out = out});
}

static void subtract(job *job, const cubica_model *model, const cubica_signals *x, const bool *removed,
                     const cubica_buffer *out) {
    matrix unmixing = view(cubica_model_unmixing(model), model->components, model->channels);
    matrix mixing = view(cubica_model_mixing(model), model->channels, model->components);
    matrix rows = cubica_zeros(job, unmixing.rows, unmixing.columns), columns = cubica_clone(job, rows);
    int count = 0;
    for (int i = 0; i < model->components; i++) {
        if (!removed[i])
            continue;
        cubica_assign(matrix_rows(rows, count, 1), matrix_rows(unmixing, i, 1));
        for (int c = 0; c < model->channels; c++)
            AT(columns, count, c) = -AT(mixing, c, i);
        count++;
    }
    run_map(job, x,
            (linear_map){cubica_model_mean(model), nullptr, matrix_rows(rows, 0, count),
                         cubica_transposed(job, matrix_rows(columns, 0, count)), out});
}

static void remove_components(job *job, const cubica_model *model, const cubica_signals *x,
                              const int *components, int count, const cubica_buffer *out) {
    check_call(job, x, model->channels, "channels", out);
    bool *removed = NEW(job, bool, model->components);
    for (int i = 0; i < count; i++) {
        if (components[i] < 0 || components[i] >= model->components)
            cubica_fail(job, CUBICA_BAD_OPTION, "there is no component %lld; the model has %d to %d",
                        (long long)components[i] + x->count_from, x->count_from,
                        model->components - 1 + x->count_from);
        removed[components[i]] = true;
    }
    room_filters room = cubica_room_filters(model);
    if (room.filters)
        cubica_room_remove(job, &room, x, removed, out);
    else
        subtract(job, model, x, removed, out);
}

static void apply_matrix(job *job, const double *values, int rows, const cubica_signals *x,
                         const cubica_buffer *out) {
    cubica_check_view(job, x);
    cubica_check_buffer(job, out);
    if (!values || rows < 1)
        cubica_fail(job, CUBICA_BAD_INPUT, "the matrix has no rows");
    run_map(job, x, (linear_map){.first = view(values, rows, x->channels), .out = out});
}

cubica_status cubica_transform(const cubica_model *model, const cubica_signals *x,
                               const cubica_buffer *sources, const cubica_options *options,
                               cubica_error *error) {
    RETURN_JOB(options, error, transform, model, x, sources);
}

cubica_status cubica_inverse_transform(const cubica_model *model, const cubica_signals *sources,
                                       const cubica_buffer *x, const cubica_options *options,
                                       cubica_error *error) {
    RETURN_JOB(options, error, inverse_transform, model, sources, x);
}

cubica_status cubica_remove(const cubica_model *model, const cubica_signals *x, const int *components,
                            int count, const cubica_buffer *cleaned, const cubica_options *options,
                            cubica_error *error) {
    RETURN_JOB(options, error, remove_components, model, x, components, count, cleaned);
}

cubica_status cubica_apply_matrix(const double *matrix, int rows, const cubica_signals *x,
                                  const cubica_buffer *out, const cubica_options *options,
                                  cubica_error *error) {
    RETURN_JOB(options, error, apply_matrix, matrix, rows, x, out);
}
