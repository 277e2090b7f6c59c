#include "cli.h"

static const cli_flag flags[] = {
    {"output", "OUT", cubica_output_help},
    {"method", "NAME",
     "One of the methods below; by default auto, or ilrma for sound that turns out to have delays or echoes"},
    {"model", "M.json", "Save the model, for cubica apply"},
    {"report", "R.html", "Write a page that shows each source"},
    {"eeglab", "PREFIX", "Write PREFIXicaweights.txt, icasphere.txt and icachansind.txt for EEGLAB"},
    {"format", "EXT", cubica_format_help},
    {nullptr},
};

static cubica_status write_results(cli_run *run, const cli_input *input, const cubica_model *model,
                                   cubica_write_options *writing) {
    const char *output = cubica_cli_value(run, "output"), *saved = cubica_cli_value(run, "model");
    if (saved)
        CHECK(cubica_model_save(run->outputs, saved, model, &run->error));
    CHECK(cubica_cli_export(run, model, input, &input->x, (cubica_report_options){}));
    if (!output)
        return CUBICA_OK;
    cubica_signals sources;
    CHECK(cubica_cli_sources(run, model, &input->x, &sources));
    writing->normalise = cubica_model_unmixing(model) != nullptr; /* a room's sources keep their true level */
    return cubica_write(run->outputs, output, &sources, writing, &run->error);
}

/* Sound that was recorded in a room needs a convolutive method, unless an option rules those out. */
static cubica_status choose_route(cli_run *run, const cli_input *input) {
    if (run->options.method || strcmp(input->recording->format, "sound") != 0)
        return CUBICA_OK;
    int convolutive;
    CHECK(cubica_is_convolutive(&input->x, &run->options, &convolutive, &run->error));
    cubica_cli_put(run, run->result, "mixture", json_string(convolutive ? "convolutive" : "instantaneous"));
    cubica_options in_room = run->options;
    in_room.method = "ilrma";
    if (convolutive && cubica_check_options(&in_room, nullptr) == CUBICA_OK &&
        !cubica_cli_value(run, "eeglab"))
        run->options = in_room;
    return CUBICA_OK;
}

static cubica_status separate(cli_run *run) {
    cli_input input;
    cubica_write_options writing = {};
    CHECK(cubica_check_options(&run->options, &run->error));
    CHECK(cubica_cli_open(run, nullptr, false, &input));
    CHECK(cubica_cli_check_outputs(run, &input, cubica_cli_value(run, "model"), &writing));
    CHECK(cubica_cli_select(run, &input, cubica_cli_value(run, "channels")));
    CHECK(cubica_cli_load_if_small(run, &input));
    CHECK(cubica_cli_prepare_fit(run, &input));
    cubica_cli_describe_input(run, &input);

    cubica_model *model;
    CHECK(cubica_cli_about(run, input.recording->path, choose_route(run, &input)));
    CHECK(cubica_cli_fit_input(run, &input, &input.x, &model));
    return write_results(run, &input, model, &writing);
}

static void show(const cli_run *run) {
    cubica_cli_show_input(run);
    const char *mixture = text_in(run->result, "mixture");
    if (mixture)
        fputs(strcmp(mixture, "convolutive") == 0
                  ? "The mixture is convolutive: it has delays or echoes, as in a room\n"
                  : "The mixture is taken to be instantaneous\n",
              run->text);
    cubica_cli_show_model(run);
}

const cli_command cubica_separate_command = {
    "separate",
    "IN... -o OUT [OPTIONS]",
    "Fit a model and write the sources",
    "Several files of one channel each are the channels of one recording. Several multichannel files are "
    "runs that are fitted together. Times, markers and other channels that hold no signal are left out, and "
    "so are spans that are annotated as bad. Sources have unit variance, or in sound files a peak of 0.9. "
    "Sources in a room come out as the first microphone heard them.\n\n"
    "Example: cubica separate party.wav -o voices/ --report party.html",
    flags,
    .least_inputs = 1,
    .reads = true,
    .fits = true,
    .run = separate,
    .show = show,
};
