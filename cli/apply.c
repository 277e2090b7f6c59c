#include "cli.h"

#include <math.h>

static const cli_flag flags[] = {
    {"output", "OUT", cubica_output_help},
    {"remove", "LIST", "Write the recording without these sources, such as 1,3, in place of the sources"},
    {"report", "R.html", "Write a page that shows each source in this recording"},
    {"eeglab", "PREFIX", "Write the model's matrices for EEGLAB, as separate does"},
    {"format", "EXT", cubica_format_help},
    {NULL},
};

/* By name if the recording has the model's names, and by position if it has none of them. */
static cubica_status match_channels(cli_run *run, const cubica_model *model, cli_input *input) {
    const char *list = cubica_cli_value(run, "channels"), *missing = NULL;
    const cubica_field *names = cubica_model_field(model, "names");
    int count = cubica_model_channels(model), found = 0;
    for (int i = 0; names && !list && i < count; i++) {
        const char *name = ((const char *const *)names->values)[i];
        input->channels[i] = cubica_recording_find(input->recording, name);
        found += input->channels[i] >= 0;
        missing = input->channels[i] < 0 && !missing ? name : missing;
    }
    if (found == count)
        return cubica_cli_view(run, input, count);
    if (found > 0)
        return cubica_cli_refuse(
            run, "%s: it lacks the model's channel \"%s\"; list the %d to use with --channels",
            input->recording->path, missing, count);
    CHECK(cubica_cli_select(run, input, list));
    if (input->x.channels != count)
        return cubica_cli_refuse(run, "%s: the model is for %d channels, not %d; list them with --channels",
                                 input->recording->path, count, input->x.channels);
    if (missing && input->recording->named)
        cubica_cli_note(run, "no channel has a name from the model, so they are taken in order");
    return CUBICA_OK;
}

static cubica_status parse_removed(cli_run *run, const cubica_model *model, cubica_report_options *contents) {
    cubica_list list;
    int *removed, components = cubica_model_components(model);
    bool *taken;
    CHECK(cubica_cli_list(run, "remove", cubica_cli_value(run, "remove"), &list));
    CHECK(cubica_cli_take(run, components, sizeof *removed, &removed));
    CHECK(cubica_cli_take(run, components, sizeof *taken, &taken));
    contents->removed = removed;
    for (int64_t i = 0; i < list.count; i++) {
        double number = list.values[i];
        if (number < 1 || number > components || number != floor(number))
            return cubica_cli_misuse(run, "--remove names source %g, and the model has 1 to %d", number,
                                     components);
        if (!taken[(int)number - 1]) {
            removed[contents->removed_count++] = (int)number - 1;
            cubica_cli_add(run, run->result, "removed", json_integer((int)number));
        }
        taken[(int)number - 1] = true;
    }
    return CUBICA_OK;
}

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
    writing->normalise = cubica_model_unmixing(model) != NULL;
    return cubica_write(run->outputs, output, &result, writing, &run->error);
}

static cubica_status apply(cli_run *run) {
    cubica_model *model;
    cli_input input;
    cubica_write_options writing;
    cubica_report_options contents = {0};
    CHECK(cubica_cli_load_model(run, cubica_cli_value(run, NULL), &model));
    if (cubica_cli_value(run, "remove"))
        CHECK(parse_removed(run, model, &contents));
    CHECK(cubica_cli_open(run, NULL, false, &input));
    CHECK(cubica_cli_plan_output(run, &input, &writing));
    CHECK(match_channels(run, model, &input));
    CHECK(cubica_cli_load_if_small(run, &input));
    cubica_cli_describe_input(run, &input);
    cubica_cli_put(run, run->result, "components", json_integer(cubica_model_components(model)));

    const char *report = cubica_cli_value(run, "report"), *eeglab = cubica_cli_value(run, "eeglab");
    contents.title = text_in(run->result, "input");
    if (report)
        CHECK(cubica_cli_report(run, report, model, &input.x, &contents));
    if (eeglab)
        CHECK(
            cubica_export_eeglab(run->outputs, eeglab, model, input.recording, input.channels, &run->error));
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
    "input's "
    "format, annotations, header fields and all other channels stay as they are.\n\n"
    "Example: cubica apply model.json night.edf --remove 1,3 -o cleaned.edf",
    flags,
    .least_inputs = 2,
    .reads = true,
    .run = apply,
    .show = show,
};
