#include "cli.h"

#include <math.h>

static const cli_flag flags[] = {
    {"output", "OUT", cubica_output_help},
    {"matrix", "A.csv", "A row for each mixture and a column for each source; by default random"},
    {"responses", "FILE...",
     "In place of a matrix: an impulse response for each source, with a channel for each microphone"},
    {"snr", "DB", "Add white Gaussian noise, this far below each mixture"},
    {"seed", "N", "For the random matrix and the noise; by default 0"},
    {"save-matrix", "A.csv", "Write the matrix, for cubica score"},
    {"format", "EXT", cubica_format_help},
    {nullptr},
};

static cubica_status choose_matrix(cli_run *run, int sources, uint64_t seed, cubica_signals *matrix) {
    const char *path = cubica_cli_value(run, "matrix"), *saved = cubica_cli_value(run, "save-matrix");
    CHECK(path ? cubica_cli_read_matrix(run, path, matrix)
               : cubica_cli_random_matrix(run, sources, seed, matrix));
    if (matrix->channels != sources)
        return cubica_cli_refuse(run, "%s: the matrix has %d columns, and there are %d sources", path,
                                 matrix->channels, sources);
    for (int64_t row = 0; row < matrix->samples; row++) {
        json_t *values = json_array();
        for (int c = 0; c < sources; c++)
            run->result_lost |=
                json_array_append_new(values, json_real(((const double *)matrix->data)[row * sources + c]));
        cubica_cli_add(run, run->result, "matrix", values);
    }
    return saved ? cubica_write(run->outputs, saved, matrix, nullptr, &run->error) : CUBICA_OK;
}

static cubica_status mix_by_matrix(cli_run *run, const cubica_signals *sources, uint64_t seed,
                                   cubica_signals *mixture) {
    cubica_signals matrix;
    CHECK(choose_matrix(run, sources->channels, seed, &matrix));
    return cubica_cli_mixture(run, &matrix, sources, mixture);
}

static cubica_status mix_in_room(cli_run *run, const cubica_signals *sources, cubica_signals *mixture) {
    if (cubica_cli_value(run, "matrix") || cubica_cli_value(run, "save-matrix"))
        return cubica_cli_misuse(run, "--responses mixes without a matrix");
    const char **paths;
    int count;
    cubica_signals *responses;
    CHECK(cubica_cli_values(run, "responses", &paths, &count));
    if (count != sources->channels)
        return cubica_cli_refuse(run, "--responses takes a file for each of the %d sources, not %d",
                                 sources->channels, count);
    CHECK(cubica_cli_take(run, count, sizeof *responses, &responses));
    for (int k = 0; k < count; k++) {
        cli_input response;
        CHECK(cubica_cli_open_paths(run, &paths[k], 1, false, nullptr, &response));
        CHECK(cubica_cli_select(run, &response, nullptr));
        CHECK(cubica_cli_load_if_small(run, &response));
        responses[k] = response.x;
    }
    return cubica_cli_convolved(run, responses, sources, mixture);
}

static cubica_status measure_noise(cli_run *run, const cubica_signals *mixture, double snr, double **noise) {
    cubica_statistics *statistics;
    CHECK(cubica_cli_take(run, mixture->channels, sizeof *statistics, &statistics));
    CHECK(cubica_cli_take(run, mixture->channels, sizeof **noise, noise));
    CHECK(cubica_describe(mixture, &run->options, statistics, &run->error));
    for (int c = 0; c < mixture->channels; c++)
        (*noise)[c] = statistics[c].deviation * pow(10, -snr / 20);
    return CUBICA_OK;
}

static cubica_status mix(cli_run *run) {
    double snr = INFINITY, seed = 0, *noise;
    CHECK(cubica_cli_number(run, "snr", &snr));
    CHECK(cubica_cli_number(run, "seed", &seed));
    if (seed < 0 || seed > 0x1p53 || seed != floor(seed))
        return cubica_cli_misuse(run, "--seed takes a whole number from 0");
    if (snr < -200)
        return cubica_cli_misuse(run, "--snr takes a number above -200");
    cli_input input;
    cubica_write_options writing;
    CHECK(cubica_cli_open(run, nullptr, true, &input));
    CHECK(cubica_cli_plan_output(run, &input, &writing));
    CHECK(cubica_cli_select(run, &input, cubica_cli_value(run, "channels")));
    CHECK(cubica_cli_load_if_small(run, &input));
    cubica_cli_describe_input(run, &input);

    cubica_signals mixture;
    CHECK(cubica_cli_value(run, "responses") ? mix_in_room(run, &input.x, &mixture)
                                             : mix_by_matrix(run, &input.x, (uint64_t)seed, &mixture));
    if (isfinite(snr)) {
        CHECK(measure_noise(run, &mixture, snr, &noise));
        CHECK(cubica_cli_add_noise(run, noise, (uint64_t)seed, &mixture));
        if (cubica_cli_is_small(run, &mixture, false)) /* most writers read it twice */
            CHECK(cubica_cli_load(run, &mixture));
    }
    return cubica_write(run->outputs, cubica_cli_value(run, "output"), &mixture, &writing, &run->error);
}

const cli_command cubica_mix_command = {
    "mix",
    "SOURCE... -o OUT [OPTIONS]",
    "Make a test mixture",
    "Every channel of every file is a source. Sources of unequal length are cut to the shortest, and the "
    "mixture is as long.\n\n"
    "Example: cubica mix voice.wav guitar.wav drums.wav -o mixture.wav --snr 30",
    flags,
    .least_inputs = 1,
    .reads = true,
    .run = mix,
    .show = cubica_cli_show_input,
};
