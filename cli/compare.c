#include "cli.h"

#include <math.h>

enum { FEW_SOURCES = 8, LEAST_SOUND_RATE = 8000 };

static const cli_flag flags[] = {
    {"reference", "FILE...", "The true sources, to score each method against"},
    {"methods", "LIST", "Only these, such as cubica34,jade,sobi"},
    {nullptr},
};

static bool is_listed(const char *list, const char *name) {
    size_t length = strlen(name);
    for (const char *at = list; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : nullptr)
        if (strncmp(at, name, length) == 0 && (at[length] == ',' || at[length] == '\0'))
            return true;
    return false;
}

static cubica_status check_methods(cli_run *run, const char *list) {
    int unknown = 1;
    for (const char *at = list; *at; at++)
        unknown += *at == ',';
    for (int i = 0; cubica_method_at(i); i++)
        unknown -= is_listed(list, cubica_method_at(i)->name);
    return unknown ? cubica_cli_misuse(run, "--methods names a method twice, or one that does not exist: %s",
                                       list)
                   : CUBICA_OK;
}

/* Each method gets those of the options that it takes. */
static cubica_options options_for(const cli_run *run, const char *method) {
    static const size_t sizes[] = {[CUBICA_OPTION_INT] = sizeof(int),
                                   [CUBICA_OPTION_REAL] = sizeof(double),
                                   [CUBICA_OPTION_FLAG] = sizeof(cubica_flag),
                                   [CUBICA_OPTION_CHOICE] = sizeof(char *),
                                   [CUBICA_OPTION_LIST] = sizeof(cubica_list)};
    cubica_options options = run->options;
    options.method = method;
    const cubica_option_info *option;
    for (int i = 0; (option = cubica_option_at(i)); i++)
        if (!cubica_method_takes(method, option->name))
            memset((char *)&options + option->offset, 0, sizes[option->type]);
    return options;
}

/* Infinite ratios, which the result holds as text, count as such. */
static json_t *summary_of(const json_t *ratios, bool least) {
    double sum = 0, lowest = INFINITY;
    for (size_t i = 0; i < json_array_size(ratios); i++) {
        const json_t *item = json_array_get(ratios, i);
        double ratio = json_is_number(item)   ? json_number_value(item)
                       : json_is_string(item) ? strtod(json_string_value(item), nullptr)
                                              : NAN;
        sum += ratio;
        lowest = fmin(lowest, ratio);
    }
    return cubica_cli_real(!ratios ? NAN : least ? lowest : sum / (double)json_array_size(ratios));
}

static cubica_status score_method(cli_run *run, const cubica_model *model, const cubica_signals *x,
                                  const cubica_signals *references, json_t *row) {
    cubica_signals sources;
    CHECK(cubica_cli_sources(run, model, x, &sources));
    sources.samples = sources.samples < references->samples ? sources.samples : references->samples;
    cubica_signals cut = cubica_slice(references, 0, sources.samples);
    void *storage = nullptr;
    json_t *scores = json_object();
    cubica_status status = cubica_load(&sources, &storage, &run->options, &run->error);
    if (status == CUBICA_OK)
        status = cubica_cli_score(run, cut, sources, references->channels <= FEW_SOURCES, scores);
    static const char *const ratios[] = {"sdr", "sir", "sar", "si_sdr"};
    for (int i = 0; i < LENGTH(ratios); i++)
        cubica_cli_put(run, row, ratios[i], summary_of(json_object_get(scores, ratios[i]), false));
    cubica_cli_put(run, row, "worst_si_sdr", summary_of(json_object_get(scores, "si_sdr"), true));
    json_decref(scores);
    free(storage);
    return status;
}

static cubica_status try_method(cli_run *run, const char *method, const cubica_signals *x,
                                const cubica_signals *references, json_t *row) {
    cubica_options options = options_for(run, method);
    cubica_model *model;
    double start = cubica_cli_seconds(), bits = NAN;
    CHECK(cubica_cli_fit(run, x, &options, &model));
    cubica_cli_put(run, row, "seconds", json_real(cubica_cli_seconds() - start));
    cubica_cli_put(run, row, "converged", json_boolean(cubica_model_converged(model)));
    cubica_cli_put(run, row, "iterations", json_integer(cubica_model_iterations(model)));
    if (cubica_model_unmixing(model))
        CHECK(cubica_information_reduction(x, cubica_model_unmixing(model), cubica_model_components(model),
                                           &options, &bits, &run->error));
    cubica_cli_put(run, row, "information_reduction", cubica_cli_real(bits));
    return references ? score_method(run, model, x, references, row) : CUBICA_OK;
}

/* A method that refuses this input does not stop the others. */
static cubica_status try_methods(cli_run *run, const cubica_signals *x, const cubica_signals *references) {
    const char *list = cubica_cli_value(run, "methods");
    bool microphones = x->sample_rate >= LEAST_SOUND_RATE && x->channels <= FEW_SOURCES, any = false;
    cubica_error first = {CUBICA_OK};
    const cubica_method_info *method;
    for (int i = 0; (method = cubica_method_at(i)); i++) {
        if (list ? !is_listed(list, method->name) : method->convolutive && !microphones)
            continue;
        json_t *row = json_pack("{s:s}", "method", method->name);
        cubica_status status = try_method(run, method->name, x, references, row);
        if (status != CUBICA_OK) {
            cubica_cli_put(run, row, "error", cubica_cli_text(run->error.message));
            cubica_cli_note(run, "%s: %s", method->name, run->error.message);
            first = first.status == CUBICA_OK ? run->error : first;
        }
        cubica_cli_add(run, run->result, "methods", row);
        CHECK(status == CUBICA_CANCELLED ? status : CUBICA_OK);
        any |= status == CUBICA_OK;
    }
    run->error = first;
    return any ? CUBICA_OK : first.status;
}

static cubica_status compare(cli_run *run) {
    cli_input input, references;
    bool scored = cubica_cli_value(run, "reference");
    if (cubica_cli_value(run, "methods"))
        CHECK(check_methods(run, cubica_cli_value(run, "methods")));
    CHECK(cubica_cli_open(run, nullptr, false, &input));
    CHECK(cubica_cli_select(run, &input, cubica_cli_value(run, "channels")));
    CHECK(cubica_cli_load_if_small(run, &input));
    if (scored) {
        CHECK(cubica_cli_open(run, "reference", true, &references));
        CHECK(cubica_cli_select(run, &references, nullptr));
        CHECK(cubica_cli_load(run, &references.x));
        if (references.x.samples != input.x.samples)
            cubica_cli_note(
                run, "the references have %lld samples and the input %lld; those that both have are scored",
                (long long)references.x.samples, (long long)input.x.samples);
    }
    CHECK(cubica_cli_prepare_fit(run, &input));
    cubica_cli_describe_input(run, &input);
    return cubica_cli_about(run, input.recording->path,
                            try_methods(run, &input.x, scored ? &references.x : nullptr));
}

static void show(const cli_run *run) {
    static const cli_column columns[] = {{"method", "method"},
                                         {"seconds", "seconds", 3},
                                         {"iterations", "iterations"},
                                         {"converged", "converged"},
                                         {"information_reduction", "bits removed", 3},
                                         {"sdr", "SDR dB", 1},
                                         {"sir", "SIR dB", 1},
                                         {"si_sdr", "SI-SDR dB", 1},
                                         {"worst_si_sdr", "worst", 1}};
    const json_t *rows = json_object_get(run->result, "methods");
    json_t *table = json_object();
    for (int c = 0; c < LENGTH(columns); c++) {
        json_t *column = json_array();
        for (size_t i = 0; i < json_array_size(rows); i++) {
            json_t *value = json_object_get(json_array_get(rows, i), columns[c].key);
            json_array_append(column, value ? value : json_null());
        }
        json_object_set_new(table, columns[c].key, column);
    }
    cubica_cli_show_input(run);
    cubica_cli_show_table(run, table, columns, LENGTH(columns));
    json_decref(table);
}

const cli_command cubica_compare_command = {
    "compare",
    "IN... [--reference FILE...] [OPTIONS]",
    "Run every method on one input: quality and time",
    "\"Bits removed\" is the mutual information that a method takes out of each sample: more is better, "
    "and it needs no references. Ratios are means over the references. An option of the fit goes to each "
    "method that takes it. Convolutive methods join in for sound of up to 8 channels.\n\n"
    "Example: cubica compare mixture.wav --reference voice.wav guitar.wav",
    flags,
    .least_inputs = 1,
    .reads = true,
    .fits = true,
    .run = compare,
    .show = show,
};
