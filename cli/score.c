#include "cli.h"

static const cli_flag flags[] = {
    {"reference", "FILE...", "The true sources"},
    {"estimate", "FILE...", "The separated sources, in any order and at any scale"},
    {"no-bss-eval", nullptr, "Skip SDR, SIR and SAR, which take long for many sources"},
    {"model", "M.json", "With --matrix: score this model against the true mixing"},
    {"matrix", "A.csv", "The true mixing matrix, with a row for each channel"},
    {nullptr},
};

static cubica_status source_deviations(cli_run *run, const cubica_signals *references, int count,
                                       double **deviations) {
    if (references->channels != count)
        return cubica_cli_refuse(run, "there are %d references, and the matrix has %d columns",
                                 references->channels, count);
    cubica_statistics *statistics;
    CHECK(cubica_cli_take(run, count, sizeof *statistics, &statistics));
    CHECK(cubica_cli_take(run, count, sizeof **deviations, deviations));
    CHECK(cubica_describe(references, &run->options, statistics, &run->error));
    for (int j = 0; j < count; j++)
        (*deviations)[j] = statistics[j].deviation;
    return CUBICA_OK;
}

static cubica_status score_model(cli_run *run, const cubica_signals *references) {
    cubica_model *model;
    cubica_signals mixing;
    const char *path = cubica_cli_value(run, "matrix");
    CHECK(cubica_cli_load_model(run, cubica_cli_value(run, "model"), &model));
    CHECK(cubica_cli_read_matrix(run, path, &mixing));
    int sources = cubica_model_components(model), channels = cubica_model_channels(model), *permutation;
    if (!cubica_model_unmixing(model) || mixing.samples != channels || mixing.channels != sources)
        return cubica_cli_refuse(
            run, "%s: a matrix of %lld x %d needs an instantaneous model of that many channels and sources",
            path, (long long)mixing.samples, mixing.channels);
    double *deviations = nullptr, *sir, unmixing_error, amari;
    if (references)
        CHECK(source_deviations(run, references, sources, &deviations));
    else
        cubica_cli_note(run, "without --reference, the true sources are taken to be equally loud");
    CHECK(cubica_cli_take(run, sources, sizeof *sir, &sir));
    CHECK(cubica_cli_take(run, sources, sizeof *permutation, &permutation));
    CHECK(cubica_score_gain(cubica_model_unmixing(model), mixing.data, sources, channels, deviations,
                            &unmixing_error, &amari, sir, permutation, &run->error));
    cubica_cli_put(run, run->result, "unmixing_error", cubica_cli_real(unmixing_error));
    cubica_cli_put(run, run->result, "amari", cubica_cli_real(amari));
    for (int j = 0; j < sources; j++) {
        cubica_cli_add(run, run->result, "gain_permutation", json_integer(permutation[j] + 1));
        cubica_cli_add(run, run->result, "gain_sir", cubica_cli_real(sir[j]));
    }
    return CUBICA_OK;
}

static cubica_status score_estimates(cli_run *run, const cubica_signals *references) {
    cli_input estimates;
    CHECK(cubica_cli_open(run, "estimate", true, &estimates));
    CHECK(cubica_cli_select(run, &estimates, cubica_cli_value(run, "channels")));
    bool bss_eval = !cubica_cli_value(run, "no-bss-eval");
    if (bss_eval && references->channels > CUBICA_BSS_EVAL_MAX_SOURCES) {
        cubica_cli_note(run, "SDR, SIR and SAR are for %d references at most", CUBICA_BSS_EVAL_MAX_SOURCES);
        bss_eval = false;
    }
    if (references->channels == 1)
        cubica_cli_note(run, "a single reference leaves nothing to interfere with it, so there is no SIR");
    return cubica_cli_score(run, *references, estimates.x, bss_eval, run->result);
}

static cubica_status score(cli_run *run) {
    bool has_references = cubica_cli_value(run, "reference"),
         has_estimates = cubica_cli_value(run, "estimate");
    bool has_model = cubica_cli_value(run, "model"), has_matrix = cubica_cli_value(run, "matrix");
    if (has_model != has_matrix || (has_estimates ? !has_references : !has_model))
        return cubica_cli_misuse(run, "score needs --reference and --estimate, or --model and --matrix");
    cli_input references;
    if (has_references) {
        CHECK(cubica_cli_open(run, "reference", true, &references));
        CHECK(cubica_cli_select(run, &references, nullptr));
    }
    CHECK(has_estimates ? score_estimates(run, &references.x) : CUBICA_OK);
    return has_model ? score_model(run, has_references ? &references.x : nullptr) : CUBICA_OK;
}

static void show(const cli_run *run) {
    static const cli_column columns[] = {
        {nullptr, "true source"}, {"gain_permutation", "component"}, {"gain_sir", "SIR dB", 1}};
    cubica_cli_show_scores(run, run->result);
    if (json_object_get(run->result, "amari"))
        fprintf(run->text, "Unmixing error %.3g, Amari index %.3g\n",
                number_in(run->result, "unmixing_error"), number_in(run->result, "amari"));
    cubica_cli_show_table(run, run->result, columns, LENGTH(columns));
}

const cli_command cubica_score_command = {
    "score",
    "--reference FILE... --estimate FILE... [OPTIONS]",
    "Measure a separation against the true sources",
    "Each reference is matched with an estimate. SDR, SIR and SAR are those of BSS Eval: all error, the "
    "other "
    "sources, and the rest, in dB below the source. --channels chooses among the estimates.\n\n"
    "Example: cubica score --reference voice.wav guitar.wav --estimate sources/*.wav",
    flags,
    .reads = true,
    .run = score,
    .show = show,
};
