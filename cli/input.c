/* Opens the files that a command reads. */
#include "cli.h"

#include <math.h>

const char cubica_output_help[] =
    "The file to write. A folder/ gets a file for each channel, and - is CSV on standard output";
const char cubica_format_help[] =
    "The extension of the files in a folder; by default wav for sound, and else csv";

static void close_recording(void *recording) {
    cubica_recording_close(recording);
}

cubica_status cubica_cli_open_paths(cli_run *run, const char *const *paths, int count, bool side_by_side,
                                    const cubica_read_options *options, cli_input *input) {
    cubica_recording **parts;
    CHECK(cubica_cli_take(run, count, sizeof(cubica_recording *), &parts));
    bool all_mono = true;
    for (int i = 0; i < count; i++) {
        cubica_status status = cubica_recording_open(paths[i], options, &parts[i], &run->error);
        int channels[CUBICA_MAX_CHANNELS], signals = 0;
        if (status == CUBICA_OK)
            status = cubica_recording_select(parts[i], nullptr, channels, &signals, &run->error);
        for (int j = 0; status != CUBICA_OK && j <= i; j++)
            cubica_recording_close(parts[j]);
        CHECK(status);
        all_mono &= signals == 1;
    }
    *input = (cli_input){};
    CHECK(cubica_recording_join(parts, count,
                                all_mono || side_by_side ? CUBICA_JOIN_CHANNELS : CUBICA_JOIN_RUNS,
                                &input->recording, &run->error));
    const cubica_recording *recording = input->recording;
    CHECK(cubica_cli_keep(run, input->recording, close_recording));
    for (int i = 0; i < recording->file_count; i++)
        CHECK(cubica_outputs_protect(run->outputs, recording->files[i], &run->error));
    for (int i = 0; run->batch && i < run->batch->argument_count; i++)
        if (!run->batch->arguments[i].flag)
            CHECK(cubica_outputs_protect(run->outputs, run->batch->arguments[i].value, &run->error));
    for (int i = 0; i < recording->note_count; i++)
        cubica_cli_note(run, "%s", recording->notes[i]);
    return cubica_cli_take(run, CUBICA_MAX_CHANNELS, sizeof(int), &input->channels);
}

cubica_status cubica_cli_open(cli_run *run, const char *flag, bool side_by_side, cli_input *input) {
    cubica_read_options options = {.drop_missing = cubica_cli_value(run, "drop-missing") != nullptr,
                                   .transpose = cubica_cli_value(run, "transpose") != nullptr,
                                   .threads = run->options.threads};
    CHECK(cubica_cli_number(run, "rate", &options.sample_rate));
    const char **paths;
    int count;
    CHECK(cubica_cli_values(run, flag, &paths, &count));
    int after = flag ? 0 : run->command->least_inputs - 1; /* such as a model, which comes first */
    return cubica_cli_open_paths(run, paths + after, count - after, side_by_side, &options, input);
}

cubica_status cubica_cli_view(cli_run *run, cli_input *input, int count) {
    CHECK(cubica_recording_signals(input->recording, input->channels, count, &input->x, &run->error));
    CHECK(cubica_cli_take(run, count, sizeof *input->units, &input->units));
    for (int i = 0; i < count; i++)
        input->units[i] = input->recording->channels[input->channels[i]].unit;
    return CUBICA_OK;
}

cubica_status cubica_cli_select(cli_run *run, cli_input *input, const char *list) {
    int count;
    CHECK(cubica_recording_select(input->recording, list, input->channels, &count, &run->error));
    return cubica_cli_view(run, input, count);
}

cubica_status cubica_cli_load(cli_run *run, cubica_signals *x) {
    void *storage = nullptr;
    cubica_status status = cubica_load(x, &storage, &run->options, &run->error);
    if (storage)
        CHECK(cubica_cli_keep(run, storage, free));
    return status;
}

bool cubica_cli_is_small(const cli_run *run, const cubica_signals *x, bool slow_to_read) {
    double bytes = (double)x->samples * x->channels * (double)cubica_type_size(x->type);
    if (bytes > (slow_to_read ? 0x1p28 : 0x1p25))
        return false;
    if (run->memory)
        return bytes <= (double)run->memory / 8;
    return bytes <= 0x1p23 || bytes <= (double)cubica_available_memory() / 8; /* asking takes a while */
}

/* A fit reads its input about three times, and writing once or twice more. */
cubica_status cubica_cli_load_if_small(cli_run *run, cli_input *input) {
    bool wanted = !input->x.data && cubica_cli_is_small(run, &input->x, input->recording->compressed);
    return wanted ? cubica_cli_load(run, &input->x) : CUBICA_OK;
}

/* Gives the matrix as a view of doubles, with a sample for each row. */
cubica_status cubica_cli_read_matrix(cli_run *run, const char *path, cubica_signals *matrix) {
    cli_input input;
    CHECK(cubica_cli_open_paths(run, &path, 1, false, nullptr, &input));
    int columns = 0;
    for (int c = 0; c < input.recording->channel_count; c++)
        if (input.recording->channels[c].kind != CUBICA_KIND_TEXT)
            input.channels[columns++] = c;
    CHECK(cubica_cli_view(run, &input, columns));
    if (input.x.samples > CUBICA_MAX_CHANNELS)
        return cubica_cli_refuse(run, "%s: a matrix may have %d rows", path, CUBICA_MAX_CHANNELS);
    double *values;
    CHECK(cubica_cli_take(run, input.x.samples * columns, sizeof *values, &values));
    cubica_buffer out = cubica_interleaved_buffer(values, CUBICA_F64, columns);
    CHECK(cubica_copy(&input.x, &out, &run->error));
    for (int i = 0; i < input.x.samples * columns; i++)
        if (!isfinite(values[i]))
            return cubica_cli_refuse(run, "%s: row %d, column %d is not a finite number", path,
                                     i / columns + 1, i % columns + 1);
    *matrix = cubica_interleaved_f64(values, input.x.samples, columns);
    return CUBICA_OK;
}

void cubica_cli_describe_input(cli_run *run, const cli_input *input) {
    const cubica_recording *recording = input->recording;
    json_t *result = run->result;
    cubica_cli_put(run, result, "input", cubica_cli_text(recording->path));
    cubica_cli_put(run, result, "channels", json_integer(input->x.channels));
    cubica_cli_put(run, result, "samples", json_integer(input->x.samples));
    cubica_cli_put(run, result, "sample_rate",
                   cubica_cli_real(input->x.sample_rate ? input->x.sample_rate : NAN));
    cubica_cli_put(run, result, "runs", json_integer(recording->run_count));
    cubica_cli_put(run, result, "left_out", json_array());
    bool used[CUBICA_MAX_CHANNELS] = {false};
    for (int i = 0; i < input->x.channels; i++) {
        used[input->channels[i]] = true;
        cubica_cli_add(run, result, "names", cubica_cli_text(recording->channels[input->channels[i]].name));
    }
    for (int c = 0; c < recording->channel_count; c++) {
        const cubica_channel *channel = &recording->channels[c];
        const char *reason = channel->kind != CUBICA_KIND_SIGNAL    ? cubica_kind_name(channel->kind)
                             : channel->samples != input->x.samples ? "another rate"
                                                                    : "not chosen";
        if (!used[c])
            cubica_cli_add(run, result, "left_out",
                           json_pack("{s:s, s:s}", "name", channel->name, "reason", reason));
    }
}

void cubica_cli_show_input(const cli_run *run) {
    const json_t *result = run->result, *left_out = json_object_get(result, "left_out");
    double channels = number_in(result, "channels"), samples = number_in(result, "samples");
    double rate = number_in(result, "sample_rate");
    fprintf(run->text, "%s: %.0f channel%s, %.0f samples", text_in(result, "input"), channels,
            channels == 1 ? "" : "s", samples);
    if (rate > 0)
        fprintf(run->text, " at %g Hz (%g s)", rate, samples / rate);
    if (number_in(result, "runs") > 1)
        fprintf(run->text, " in %.0f runs", number_in(result, "runs"));
    const char *opening = "\nLeft out: ";
    for (size_t i = 0; i < json_array_size(left_out); i++) {
        const json_t *channel = json_array_get(left_out, i);
        const char *reason = text_in(channel, "reason"),
                   *next = text_in(json_array_get(left_out, i + 1), "reason");
        if (strcmp(reason, "not chosen") == 0 && cubica_cli_value(run, "channels"))
            continue;
        fprintf(run->text, "%s%s", opening, text_in(channel, "name"));
        bool closes = !next || strcmp(next, reason) != 0;
        if (closes)
            fprintf(run->text, " (%s)", reason);
        opening = closes ? "; " : ", ";
    }
    fputc('\n', run->text);
}

cubica_status cubica_cli_plan_output(cli_run *run, const cli_input *input, cubica_write_options *options) {
    const char *path = cubica_cli_value(run, "output"), *format = cubica_cli_value(run, "format");
    if (!path)
        return cubica_cli_misuse(run, "say where to write with -o");
    if (format && !is_folder(cubica_cli_value(run->batch ? run->batch : run, "output")))
        return cubica_cli_misuse(run, "--format is for a folder/; a file's extension picks its format");
    if (!format)
        format = strcmp(input->recording->format, "sound") == 0 ? "wav" : "csv";
    *options = (cubica_write_options){.like = input->recording, .folder_format = format + (*format == '.')};
    return cubica_check_write(run->outputs, path, input->recording->sample_rate, options, &run->error);
}
