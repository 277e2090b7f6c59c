/* A model as the text matrices that EEGLAB imports. Its activations are
 * icaweights x icasphere x data(icachansind, :), with the data in microvolts. */
#include "writer.h"

static cubica_status write_matrix(cubica_outputs *outputs, const char *path, const double *values, int rows,
                                  int columns, cubica_error *error) {
    if (!path)
        return out_of_memory(error);
    FILE *stream;
    TRY(cubica_outputs_open(outputs, path, &stream, error));
    for (int64_t i = 0; i < (int64_t)rows * columns; i++) {
        char number[CUBICA_NUMBER_ROOM];
        cubica_format_real(values[i], CUBICA_F64, number);
        fprintf(stream, "%s%c", number, (i + 1) % columns ? '\t' : '\n');
    }
    return check_stream(stream, path, error);
}

static cubica_status export(cubica_outputs *outputs, cubica_pool *pool, const char *prefix,
                            const cubica_model *model, const cubica_recording *recording, const int *channels,
                            cubica_error *error) {
    int n = cubica_model_channels(model), k = cubica_model_components(model);
    double *weights = cubica_pool_take(pool, (size_t)k * n, sizeof(double));
    double *sphere = cubica_pool_take(pool, (size_t)n * n, sizeof(double));
    double *numbers = cubica_pool_take(pool, n, sizeof(double));
    if (!weights || !sphere || !numbers)
        return out_of_memory(error);
    for (int64_t c = 0; c < n; c++) {
        double volts = cubica_volts_per_unit(recording->channels[channels[c]].unit);
        for (int64_t row = 0; row < k; row++)
            weights[row * n + c] = cubica_model_unmixing(model)[row * n + c] * (volts > 0 ? 1e-6 / volts : 1);
        sphere[c * n + c] = 1;
        numbers[c] = channels[c] + 1;
    }
    if (*prefix && !*cubica_base_name(prefix))
        TRY(cubica_outputs_folder(outputs, prefix, error));
    TRY(write_matrix(outputs, cubica_pool_print(pool, "%sicaweights.txt", prefix), weights, k, n, error));
    TRY(write_matrix(outputs, cubica_pool_print(pool, "%sicasphere.txt", prefix), sphere, n, n, error));
    return write_matrix(outputs, cubica_pool_print(pool, "%sicachansind.txt", prefix), numbers, 1, n, error);
}

cubica_status cubica_export_eeglab(cubica_outputs *outputs, const char *prefix, const cubica_model *model,
                                   const cubica_recording *recording, const int *channels,
                                   cubica_error *error) {
    if (!cubica_model_unmixing(model))
        return cubica_set_error(error, CUBICA_BAD_OPTION, "EEGLAB has no place for a convolutive model");
    cubica_pool pool = {};
    cubica_status status = export(outputs, &pool, prefix, model, recording, channels, error);
    cubica_pool_free(&pool);
    return status;
}
