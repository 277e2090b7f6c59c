#include "cli.h"

static const cli_flag flags[] = {
    {"output", "OUT", cubica_output_help},
    {"format", "EXT", cubica_format_help},
    {nullptr},
};

/* What goes into the output is the writer's to say, in its notes. */
static cubica_status convert_all(cli_run *run, const cli_input *input, const cubica_write_options *writing) {
    const cubica_recording *recording = input->recording;
    cli_input all = *input;
    all.x = (cubica_signals){.samples = recording->samples,
                             .channels = recording->channel_count,
                             .sample_rate = recording->sample_rate};
    for (int c = 0; c < recording->channel_count; c++)
        all.channels[c] = c;
    cubica_cli_describe_input(run, &all);
    return cubica_rewrite(run->outputs, cubica_cli_value(run, "output"), all.recording, nullptr, nullptr,
                          writing, &run->error);
}

static cubica_status convert(cli_run *run) {
    cli_input input;
    cubica_write_options writing;
    CHECK(cubica_cli_open(run, nullptr, false, &input));
    CHECK(cubica_cli_plan_output(run, &input, &writing));
    const char *list = cubica_cli_value(run, "channels");
    if (!list)
        return convert_all(run, &input, &writing);
    CHECK(cubica_cli_select(run, &input, list));
    cubica_cli_describe_input(run, &input);
    writing.units = input.units;
    return cubica_write(run->outputs, cubica_cli_value(run, "output"), &input.x, &writing, &run->error);
}

const cli_command cubica_convert_command = {
    "convert",
    "IN... -o OUT [OPTIONS]",
    "Change a recording's format",
    "Values keep the file's physical units. Names, units and annotations go along where the new format has a "
    "place for them, and a note names anything for which it has none.\n\n"
    "Example: cubica convert session.bdf --channels Fp1,Fp2,Cz -o frontal.csv",
    flags,
    .least_inputs = 1,
    .reads = true,
    .run = convert,
    .show = cubica_cli_show_input,
};
