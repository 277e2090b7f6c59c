#include "cli.h"

static const cli_flag flags[] = {
    {"output", "OUT", cubica_output_help},
    {"remove", "LIST", "Write the recording without these sources, such as 1,3, in place of the sources"},
    {"report", "R.html", "Write a page that shows each source in this recording"},
    {"eeglab", "PREFIX", "Write the model's matrices for EEGLAB, as separate does"},
    {"format", "EXT", cubica_format_help},
    {nullptr},
};

static cubica_status write_output(cli_run *run, const cubica_model *model, const cli_input *input,
                                  const cubica_report_options *contents, cubica_write_options *writing) {
    const char *output = cubica_cli_value(run, "output");
    cubica_signals result;
    if (contents->removed) {
        CHECK(cubica_cli_without(run, model, &input->x, contents->removed, contents->removed_count, &result));
        return cubica_rewrite(run->outputs, output, input->recording, input->channels, &result, writing,
                              &run->error);
    }
    CHECK(cubica_cli_sources(run, model, &input->x, &result));
    writing->normalise = cubica_model_unmixing(model) != nullptr;
    return cubica_write(run->outputs, output, &result, writing, &run->error);
}

static cubica_status apply(cli_run *run) {
    cubica_model *model;
    cli_input input;
    cubica_write_options writing;
    cubica_report_options contents = {};
    CHECK(cubica_cli_load_model(run, cubica_cli_value(run, nullptr), &model));
    if (cubica_cli_value(run, "remove"))
        CHECK(cubica_cli_parse_removed(run, model, &contents));
    CHECK(cubica_cli_open(run, nullptr, false, &input));
    CHECK(cubica_cli_plan_output(run, &input, &writing));
    CHECK(cubica_cli_match_channels(run, model, &input));
    CHECK(cubica_cli_load_if_small(run, &input));
    cubica_cli_describe_input(run, &input);
    cubica_cli_put(run, run->result, "components", json_integer(cubica_model_components(model)));
    CHECK(cubica_cli_export(run, model, &input, &input.x, contents));
    return write_output(run, model, &input, &contents, &writing);
}

static void show(const cli_run *run) {
    cubica_cli_show_input(run);
    size_t removed = json_array_size(json_object_get(run->result, "removed"));
    if (removed > 0)
        fprintf(run->text, "Removed %zu of %.0f sources\n", removed, number_in(run->result, "components"));
}

const cli_command cubica_apply_command = {
    "apply",
    "M.json IN... -o OUT [OPTIONS]",
    "Use a saved model on other data",
    "Channels are matched to the model's by name, or else by order. With --remove and an output in the "
    "input's format, annotations, header fields and all other channels stay as they are.\n\n"
    "Example: cubica apply model.json night.edf --remove 1,3 -o cleaned.edf",
    flags,
    .least_inputs = 2,
    .reads = true,
    .run = apply,
    .show = show,
};
