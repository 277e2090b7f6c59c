#include "cli.h"

#include <math.h>

enum { LEAST_SAMPLES = 8 }; /* below which statistics mean nothing */

/* Fills in the statistics of the view's channels, at their places in the recording. */
static cubica_status describe_view(cli_run *run, const cli_input *input,
                                   const cubica_statistics **by_channel) {
    cubica_statistics *statistics;
    if (input->x.samples < LEAST_SAMPLES)
        return CUBICA_OK;
    CHECK(cubica_cli_take(run, input->x.channels, sizeof *statistics, &statistics));
    CHECK(cubica_describe(&input->x, &run->options, statistics, &run->error));
    for (int i = 0; i < input->x.channels; i++)
        by_channel[input->channels[i]] = &statistics[i];
    return CUBICA_OK;
}

/* The sensors that a fit leaves out, one rate at a time. A gap in them is no reason to fail. */
static cubica_status describe_others(cli_run *run, const cli_input *input,
                                     const cubica_statistics **by_channel) {
    const cubica_recording *recording = input->recording;
    cli_input others = {input->recording};
    bool tried[CUBICA_MAX_CHANNELS] = {false};
    CHECK(cubica_cli_take(run, recording->channel_count, sizeof(int), &others.channels));
    for (int count = 1; count > 0;) {
        count = 0;
        for (int c = 0; c < recording->channel_count; c++)
            if (!by_channel[c] && !tried[c] && recording->channels[c].kind <= CUBICA_KIND_AUXILIARY &&
                (count == 0 ||
                 recording->channels[c].samples == recording->channels[others.channels[0]].samples))
                tried[others.channels[count++] = c] = true;
        cubica_status status = count ? cubica_cli_view(run, &others, count) : CUBICA_BAD_INPUT;
        if (status == CUBICA_OK)
            status = describe_view(run, &others, by_channel);
        CHECK(status == CUBICA_BAD_INPUT ? CUBICA_OK : status);
    }
    return CUBICA_OK;
}

static void add_channel(cli_run *run, const cubica_channel *channel, int number,
                        const cubica_statistics *statistics) {
    json_t *result = run->result;
    bool varies = statistics && statistics->kind != CUBICA_FLAT;
    cubica_cli_add(run, result, "numbers", json_integer(number));
    cubica_cli_add(run, result, "names", cubica_cli_text(channel->name));
    cubica_cli_add(run, result, "kinds", json_string(cubica_kind_name(channel->kind)));
    cubica_cli_add(run, result, "units", cubica_cli_text(channel->unit));
    cubica_cli_add(run, result, "sample_rates",
                   cubica_cli_real(channel->sample_rate ? channel->sample_rate : NAN));
    cubica_cli_add(run, result, "mean", cubica_cli_real(statistics ? statistics->mean : NAN));
    cubica_cli_add(run, result, "deviation", cubica_cli_real(statistics ? statistics->deviation : NAN));
    cubica_cli_add(run, result, "skewness", cubica_cli_real(varies ? statistics->skewness : NAN));
    cubica_cli_add(run, result, "kurtosis", cubica_cli_real(varies ? statistics->kurtosis : NAN));
    cubica_cli_add(run, result, "kurtosis_error", cubica_cli_real(varies ? statistics->kurtosis_error : NAN));
    cubica_cli_add(run, result, "class",
                   statistics ? json_string(cubica_class_name(statistics->kind)) : json_null());
}

static cubica_status add_channels(cli_run *run, const cli_input *input) {
    const cubica_recording *recording = input->recording;
    const cubica_statistics **by_channel;
    bool all = !cubica_cli_value(run, "channels");
    CHECK(cubica_cli_take(run, recording->channel_count, sizeof(cubica_statistics *), &by_channel));
    CHECK(describe_view(run, input, by_channel));
    CHECK(all ? describe_others(run, input, by_channel) : CUBICA_OK);
    int count = all ? recording->channel_count : input->x.channels;
    cubica_cli_put(run, run->result, "channels", json_integer(count));
    cubica_cli_put(run, run->result, "signal_channels", json_integer(input->x.channels));
    cubica_cli_put(run, run->result, "names", json_array());
    for (int i = 0; i < count; i++) {
        int c = all ? i : input->channels[i];
        add_channel(run, &recording->channels[c], c + 1, by_channel[c]);
    }
    return CUBICA_OK;
}

static cubica_status add_rank(cli_run *run, const cli_input *input) {
    int rank;
    cubica_status status = cubica_rank(&input->x, &run->options, &rank, &run->error);
    cubica_cli_put(run, run->result, "rank", status == CUBICA_OK ? json_integer(rank) : json_null());
    if (status == CUBICA_BAD_INPUT)
        cubica_cli_note(run, "no rank: %s", run->error.message);
    return status == CUBICA_BAD_INPUT ? CUBICA_OK : status;
}

static void add_events(cli_run *run, const cubica_recording *recording) {
    cubica_date start = recording->start;
    cubica_cli_put(run, run->result, "start",
                   start.year ? json_sprintf("%04d-%02d-%02dT%02d:%02d:%09.6f", start.year, start.month,
                                             start.day, start.hour, start.minute, start.second)
                              : json_null());
    cubica_cli_put(run, run->result, "bad_spans", json_integer(recording->bad_span_count));
    cubica_cli_put(run, run->result, "annotations", json_array());
    for (int64_t i = 0; i < recording->annotation_count; i++) {
        const cubica_annotation *annotation = &recording->annotations[i];
        cubica_cli_add(run, run->result, "annotations",
                       json_pack("{s:f, s:f, s:s}", "onset", annotation->onset, "duration",
                                 annotation->duration, "text", annotation->text));
    }
}

static cubica_status info(cli_run *run) {
    cli_input input;
    CHECK(cubica_cli_open(run, nullptr, false, &input));
    CHECK(cubica_cli_select(run, &input, cubica_cli_value(run, "channels")));
    CHECK(cubica_cli_load_if_small(run, &input));
    cubica_cli_describe_input(run, &input);
    cubica_cli_put(run, run->result, "format", json_string(input.recording->format));
    CHECK(cubica_cli_about(run, input.recording->path, add_channels(run, &input)));
    add_events(run, input.recording);
    return add_rank(run, &input);
}

static void show(const cli_run *run) {
    static const cli_column columns[] = {{"numbers", "#"},
                                         {"names", "name"},
                                         {"kinds", "kind"},
                                         {"sample_rates", "Hz", -6},
                                         {"units", "unit"},
                                         {"mean", "mean", -4},
                                         {"deviation", "deviation", -4},
                                         {"skewness", "skewness", 2},
                                         {"kurtosis", "kurtosis", 2},
                                         {"kurtosis_error", "+-", 2},
                                         {"class", "class"}};
    const json_t *result = run->result;
    cubica_cli_show_input(run);
    fprintf(run->text, "Format: %s", text_in(result, "format"));
    if (text_in(result, "start"))
        fprintf(run->text, ", started %.10s %.8s", text_in(result, "start"), text_in(result, "start") + 11);
    size_t annotations = json_array_size(json_object_get(result, "annotations"));
    if (annotations > 0)
        fprintf(run->text, "\nAnnotations: %zu, with %.0f bad spans", annotations,
                number_in(result, "bad_spans"));
    if (json_is_integer(json_object_get(result, "rank")))
        fprintf(run->text, "\nRank: %.0f of %.0f", number_in(result, "rank"),
                number_in(result, "signal_channels"));
    fputc('\n', run->text);
    cubica_cli_show_table(run, result, columns, LENGTH(columns));
}

const cli_command cubica_info_command = {
    "info",
    "IN... [OPTIONS]",
    "Describe a recording and each of its channels",
    "The rank is the number of sources that a fit would find. Kurtosis is excess kurtosis, 0 for a Gaussian, "
    "and "
    "comes with its standard error. --json also lists the annotations.\n\n"
    "Example: cubica info session.edf",
    .least_inputs = 1,
    .reads = true,
    .run = info,
    .show = show,
};
