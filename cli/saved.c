/* Using a model on a recording. */
#include "cli.h"

#include <math.h>

cubica_status cubica_cli_load_model(cli_run *run, const char *path, cubica_model **model) {
    CHECK(cubica_outputs_protect(run->outputs, path, &run->error));
    CHECK(cubica_model_load(path, model, &run->error));
    return cubica_cli_keep_model(run, *model);
}

/* By name if the recording has the model's names, and by position if it has none of them. */
static cubica_status select_for(cli_run *run, const cubica_model *model, cli_input *input) {
    const char *list = cubica_cli_value(run, "channels"), *missing = nullptr;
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

cubica_status cubica_cli_match_channels(cli_run *run, const cubica_model *model, cli_input *input) {
    CHECK(select_for(run, model, input));
    const cubica_field *fitted = cubica_model_field(model, "sample_rate");
    double rate = input->x.sample_rate, fitted_rate = fitted ? *(const double *)fitted->values : rate;
    if (!cubica_model_unmixing(model) && rate > 0 && rate != fitted_rate)
        return cubica_cli_refuse(run, "%s: it is sampled at %g Hz, and the model's filters are for %g Hz",
                                 input->recording->path, rate, fitted_rate);
    return CUBICA_OK;
}

cubica_status cubica_cli_parse_removed(cli_run *run, const cubica_model *model,
                                       cubica_report_options *contents) {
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

cubica_status cubica_cli_export(cli_run *run, const cubica_model *model, const cli_input *input,
                                const cubica_signals *x, cubica_report_options contents) {
    const char *report = cubica_cli_value(run, "report"), *eeglab = cubica_cli_value(run, "eeglab");
    if (eeglab)
        CHECK(cubica_export_eeglab(run->outputs, eeglab, model, input->recording, input->channels,
                                   &run->error));
    contents.title = text_in(run->result, "input");
    return report ? cubica_cli_report(run, report, model, x, &contents) : CUBICA_OK;
}
