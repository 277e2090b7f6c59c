#include "cli.h"

static const cli_flag flags[] = {
    {"output", "OUT", cubica_output_help},
    {"method", "NAME", "One of the methods below; by default auto"},
    {"model", "M.json", "Save the model, for cubica apply"},
    {"report", "R.html", "Write a page that shows each source"},
    {"eeglab", "PREFIX", "Write PREFIXicaweights.txt, icasphere.txt and icachansind.txt for EEGLAB"},
    {"format", "EXT", cubica_format_help},
    {NULL},
};

static cubica_status write_results(cli_run *run, const cli_input *input, const cubica_model *model,
                                   cubica_write_options *writing) {
    const char *output = cubica_cli_value(run, "output"), *saved = cubica_cli_value(run, "model");
    const char *report = cubica_cli_value(run, "report"), *eeglab = cubica_cli_value(run, "eeglab");
    if (saved)
        CHECK(cubica_model_save(run->outputs, saved, model, &run->error));
    if (eeglab)
        CHECK(cubica_export_eeglab(run->outputs, eeglab, model, input->recording, input->channels,
                                   &run->error));
    if (report)
        CHECK(cubica_cli_report(run, report, model, &input->x,
                                &(cubica_report_options){.title = text_in(run->result, "input")}));
    if (!output)
        return CUBICA_OK;
    cubica_signals sources;
    CHECK(cubica_cli_sources(run, model, &input->x, &sources));
    writing->normalise = cubica_model_unmixing(model) != NULL; /* a room's sources keep their true level */
    return cubica_write(run->outputs, output, &sources, writing, &run->error);
}

/* Finds what would stop the writing before the fit, and not after it. */
static cubica_status check_outputs(cli_run *run, const cli_input *input, cubica_write_options *writing) {
    const char *saved = cubica_cli_value(run, "model"), *report = cubica_cli_value(run, "report");
    if (cubica_cli_value(run, "output") || !(saved || report || cubica_cli_value(run, "eeglab")))
        CHECK(cubica_cli_plan_output(run, input, writing));
    CHECK(saved ? cubica_outputs_check(run->outputs, saved, &run->error) : CUBICA_OK);
    return report ? cubica_outputs_check(run->outputs, report, &run->error) : CUBICA_OK;
}

static cubica_status separate(cli_run *run) {
    cli_input input;
    cubica_write_options writing = {0};
    CHECK(cubica_check_options(&run->options, &run->error));
    CHECK(cubica_cli_open(run, NULL, false, &input));
    CHECK(check_outputs(run, &input, &writing));
    CHECK(cubica_cli_select(run, &input, cubica_cli_value(run, "channels")));
    if (input.x.channels < 2)
        return cubica_cli_refuse(run,
                                 "%s: there is only one signal channel, and separating takes two or more",
                                 input.recording->path);
    CHECK(cubica_cli_load_if_small(run, &input));
    CHECK(cubica_cli_prepare_fit(run, &input));
    cubica_cli_describe_input(run, &input);

    cubica_model *model;
    double start = cubica_cli_seconds();
    CHECK(cubica_cli_about(run, input.recording->path, cubica_cli_fit(run, &input.x, &run->options, &model)));
    cubica_cli_put(run, run->result, "seconds", json_real(cubica_cli_seconds() - start));
    cubica_cli_describe_model(run, model);
    return write_results(run, &input, model, &writing);
}

static void show(const cli_run *run) {
    cubica_cli_show_input(run);
    cubica_cli_show_model(run);
}

const cli_command cubica_separate_command = {
    "separate",
    "IN... -o OUT [OPTIONS]",
    "Fit a model and write the sources",
    "Several files of one channel each are the channels of one recording. Several multichannel files are "
    "runs "
    "that are fitted together. Times, markers and other channels that hold no signal are left out, and so "
    "are "
    "spans that are annotated as bad. Sources have unit variance, or in sound files a peak of 0.9.\n\n"
    "Example: cubica separate party.wav -o voices/ --report party.html",
    flags,
    .least_inputs = 1,
    .reads = true,
    .fits = true,
    .run = separate,
    .show = show,
};
