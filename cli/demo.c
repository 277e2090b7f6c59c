#include "cli.h"

#include <math.h>

enum { RATE = 16000, SECONDS = 8, SAMPLES = RATE * SECONDS, SOURCES = 4, SEED = 4 };

static const cli_flag flags[] = {
    {"output", "FOLDER", "Where to write the sounds and the report; by default cubica-demo/"},
    {"method", "NAME", "The method, as for separate; by default auto"},
    {nullptr},
};

static double pitch(double base, int semitones) {
    return base * exp2(semitones / 12.0);
}

/* Rises and falls without a click within a note that has lasted `time` of its `length`. */
static double envelope(double time, double length, double decay) {
    return fmin(1, 200 * fmin(time, length - time)) * exp(-decay * time);
}

static double bells(double t) {
    static const int tune[] = {0, 4, 7, 12, 9, 7, 4, 2, 0, 7, 9, 14, 12, 7, 2, 4};
    double time = fmod(t, 0.25), phase = 2 * M_PI * pitch(523.25, tune[(int)(4 * t) % LENGTH(tune)]) * time;
    return 0.6 * envelope(time, 0.25, 9) * (sin(phase) + 0.4 * sin(2.76 * phase));
}

static double bass(double t) {
    static const int tune[] = {0, 0, 5, 7};
    double time = fmod(t, 1), phase = 2 * M_PI * pitch(98, tune[(int)t % LENGTH(tune)]) * time, saw = 0;
    for (int harmonic = 1; harmonic <= 8; harmonic++)
        saw += sin(harmonic * phase) / harmonic;
    return 0.2 * envelope(time, 1, 0.5) * saw;
}

static double siren(double t) {
    return 0.25 * sin(2 * M_PI * 1500 * t + 700 * sin(2 * M_PI * 0.4 * t));
}

static double drum(double t) {
    return 0.25 * envelope(fmod(t + 0.1, 0.4), 0.4, 14) * cubica_cli_gaussian(SEED, llrint(t * RATE));
}

static cubica_status generate(cli_run *run, cubica_signals *sources) {
    static const char *const names[SOURCES] = {"bells", "bass", "siren", "drum"};
    static double (*const sounds[SOURCES])(double) = {bells, bass, siren, drum};
    float *samples;
    CHECK(cubica_cli_take(run, (size_t)SAMPLES * SOURCES, sizeof *samples, &samples));
    for (int t = 0; t < SAMPLES; t++)
        for (int j = 0; j < SOURCES; j++)
            samples[t * SOURCES + j] = (float)sounds[j]((double)t / RATE);
    *sources = cubica_interleaved_f32(samples, SAMPLES, SOURCES);
    sources->sample_rate = RATE;
    sources->names = names;
    sources->count_from = 1;
    return CUBICA_OK;
}

static cubica_status path_for(cli_run *run, const char *name, const char **path) {
    const char *folder = cubica_cli_value(run, "output") ? cubica_cli_value(run, "output") : "cubica-demo";
    return cubica_cli_print(run, path, "%s%s%s", folder, is_folder(folder) ? "" : "/", name);
}

static cubica_status write_sounds(cli_run *run, const char *folder, const cubica_signals *x) {
    const char *path;
    CHECK(path_for(run, folder, &path));
    return cubica_write(run->outputs, path, x,
                        &(cubica_write_options){.normalise = true, .folder_format = "wav"}, &run->error);
}

static cubica_status demo(cli_run *run) {
    cubica_signals originals, matrix, mixture, separated;
    CHECK(cubica_check_options(&run->options, &run->error));
    CHECK(generate(run, &originals));
    CHECK(cubica_cli_random_matrix(run, SOURCES, SEED, &matrix));
    CHECK(cubica_cli_mixture(run, &matrix, &originals, &mixture));
    CHECK(cubica_cli_load(run, &mixture));

    cubica_model *model;
    double start = cubica_cli_seconds();
    CHECK(cubica_cli_fit(run, &mixture, &run->options, &model));
    cubica_cli_put(run, run->result, "seconds", json_real(cubica_cli_seconds() - start));
    cubica_cli_describe_model(run, model);
    CHECK(cubica_cli_sources(run, model, &mixture, &separated));
    CHECK(cubica_cli_score(run, originals, separated, true, run->result));

    const char *report;
    CHECK(write_sounds(run, "originals/", &originals));
    CHECK(write_sounds(run, "mixed/", &mixture));
    CHECK(write_sounds(run, "separated/", &separated));
    CHECK(path_for(run, "report.html", &report));
    cubica_cli_put(run, run->result, "report", cubica_cli_text(report));
    return cubica_cli_report(run, report, model, &mixture,
                             &(cubica_report_options){.title = "cubica demo", .references = &originals});
}

static void show(const cli_run *run) {
    fprintf(run->text, "Mixed %d sounds of %d s into %d channels, and separated them in %.0f ms.\n", SOURCES,
            SECONDS, SOURCES, 1000 * number_in(run->result, "seconds"));
    cubica_cli_show_model(run);
    fputs("Scores against the originals; above 20 dB, little of the others is left to hear:\n", run->text);
    cubica_cli_show_scores(run, run->result);
    fprintf(run->text, "Open %s to look and listen.\n", text_in(run->result, "report"));
}

const cli_command cubica_demo_command = {
    "demo",
    "[OPTIONS]",
    "Mix generated sounds, separate them and score the result",
    "Writes the originals, the mixtures, the separated sounds and a report.",
    flags,
    .run = demo,
    .show = show,
};
