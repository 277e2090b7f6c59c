/* Fitting a model to an input, and telling about it. */
#include "cli.h"

#include <math.h>
#include <unistd.h>

/* "1-500" in samples from 1, or "12-14.5s" in seconds. An end that is left out is the recording's. */
static cubica_status parse_span(cli_run *run, const char **at, const cubica_signals *x, cubica_span *span) {
    const char *item = *at;
    int length = (int)strcspn(item, ",");
    bool seconds = memchr(item, 's', length) != nullptr;
    char *end;
    double start = strtod(item, &end), stop = INFINITY;
    bool sound = end > item && end[*end == 's'] == '-';
    end += sound ? 1 + (*end == 's') : 0;
    if (sound && end < item + length)
        stop = strtod(end, &end);
    sound &= end + (*end == 's') == item + length && start >= !seconds && stop >= start;
    if (!sound || (!seconds && (start != floor(start) || stop != floor(stop))))
        return cubica_cli_misuse(
            run, "--exclude takes samples, as 1-500, or seconds, as 12-14.5s, not \"%.*s\"", length, item);
    if (seconds && x->sample_rate == 0)
        return cubica_cli_misuse(run, "--exclude in seconds needs a sample rate; pass --rate");
    start = seconds ? rint(start * x->sample_rate) : start - 1;
    stop = seconds ? rint(stop * x->sample_rate) : stop;
    if (start >= (double)x->samples)
        return cubica_cli_misuse(run, "--exclude %.*s starts after the last of the %lld samples", length,
                                 item, (long long)x->samples);
    *span = (cubica_span){(int64_t)start, (int64_t)fmin(stop, (double)x->samples)};
    *at += length + (item[length] == ',');
    return CUBICA_OK;
}

/* A recording counts its spans at its main rate, which need not be that of the chosen channels. */
static int64_t rescale_spans(const cli_input *input, const cubica_span *spans, int64_t count,
                             cubica_span *out) {
    double ratio = (double)input->x.samples / (double)input->recording->samples;
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        out[kept] =
            (cubica_span){llrint((double)spans[i].start * ratio), llrint((double)spans[i].stop * ratio)};
        kept += out[kept].stop > out[kept].start;
    }
    return kept;
}

static double resident_bytes(void) {
    char text[128] = "", *resident;
    FILE *statm = fopen("/proc/self/statm", "re");
    if (statm) {
        text[fread(text, 1, sizeof text - 1, statm)] = '\0';
        fclose(statm);
    }
    strtod(text, &resident); /* the first number is the virtual size */
    return strtod(resident, nullptr) * (double)sysconf(_SC_PAGESIZE);
}

cubica_status cubica_cli_share_memory(cli_run *run) {
    if (!run->memory)
        return CUBICA_OK;
    const double margin = 0x1p23; /* for code that has not run yet, and for the readers' buffers */
    double held = resident_bytes() + margin;
    run->options.memory = run->memory - (int64_t)held;
    if (run->options.memory > 0)
        return CUBICA_OK;
    return cubica_set_error(
        &run->error, CUBICA_NO_MEMORY,
        "--memory is too small: the program and its open input need %.0f MiB before any fit", held / 0x1p20);
}

cubica_status cubica_cli_check_outputs(cli_run *run, const cli_input *input, const char *saved,
                                       cubica_write_options *writing) {
    const char *report = cubica_cli_value(run, "report");
    if (cubica_cli_value(run, "output") || !(saved || report || cubica_cli_value(run, "eeglab")))
        CHECK(cubica_cli_plan_output(run, input, writing));
    CHECK(saved ? cubica_outputs_check(run->outputs, saved, &run->error) : CUBICA_OK);
    return report ? cubica_outputs_check(run->outputs, report, &run->error) : CUBICA_OK;
}

cubica_status cubica_cli_prepare_fit(cli_run *run, const cli_input *input) {
    const cubica_recording *recording = input->recording;
    const char *asked = cubica_cli_value(run, "exclude");
    cubica_span *runs, *exclude;
    CHECK(cubica_cli_take(run, recording->run_count, sizeof *runs, &runs));
    CHECK(cubica_cli_take(run, recording->bad_span_count + (asked ? strlen(asked) : 0), sizeof *exclude,
                          &exclude));
    cubica_options *options = &run->options;
    if (recording->run_count > 1) {
        options->segments = runs;
        options->segment_count = rescale_spans(input, recording->runs, recording->run_count, runs);
    }
    int64_t count = rescale_spans(input, recording->bad_spans, recording->bad_span_count, exclude);
    if (count > 0)
        cubica_cli_note(run, "spans that are annotated as bad are left out of the fit (%lld)",
                        (long long)count);
    while (asked && *asked) {
        CHECK(parse_span(run, &asked, &input->x, &exclude[count]));
        count += exclude[count].stop > exclude[count].start;
    }
    options->exclude = count ? exclude : nullptr;
    options->exclude_count = count;
    if (input->x.channels < 2)
        return cubica_cli_refuse(
            run, "%s: there is only one signal channel, and separating takes two or more", recording->path);
    if (input->x.samples <= input->x.channels)
        return cubica_cli_refuse(
            run,
            "%s: %lld samples of %d channels are too few; if the file has a row for each "
            "channel, pass --transpose",
            recording->path, (long long)input->x.samples, input->x.channels);
    return cubica_cli_share_memory(run);
}

static void free_model(void *model) {
    cubica_model_free(model);
}

cubica_status cubica_cli_keep_model(cli_run *run, cubica_model *model) {
    return cubica_cli_keep(run, model, free_model);
}

cubica_status cubica_cli_fit(cli_run *run, const cubica_signals *x, const cubica_options *options,
                             cubica_model **model) {
    CHECK(cubica_fit(x, options, model, &run->error));
    return cubica_cli_keep_model(run, *model);
}

cubica_status cubica_cli_fit_input(cli_run *run, const cli_input *input, const cubica_signals *x,
                                   cubica_model **model) {
    double start = cubica_cli_seconds();
    CHECK(cubica_cli_about(run, input->recording->path, cubica_cli_fit(run, x, &run->options, model)));
    cubica_cli_put(run, run->result, "seconds", json_real(cubica_cli_seconds() - start));
    cubica_cli_describe_model(run, *model);
    return CUBICA_OK;
}

void cubica_cli_describe_model(cli_run *run, const cubica_model *model) {
    static const char *const lists[] = {"variance_shares", "predicted_sir", "stability",
                                        "arbitrary",       "warnings",      "notes"};
    json_t *result = run->result;
    const cubica_field *chosen = cubica_model_field(model, "chosen");
    cubica_cli_put(run, result, "method", json_string(cubica_model_method(model)));
    if (chosen)
        cubica_cli_put(run, result, "chosen", json_string(*(const char *const *)chosen->values));
    cubica_cli_put(run, result, "components", json_integer(cubica_model_components(model)));
    cubica_cli_put(run, result, "converged", json_boolean(cubica_model_converged(model)));
    cubica_cli_put(run, result, "iterations", json_integer(cubica_model_iterations(model)));
    for (int i = 0; i < LENGTH(lists); i++) {
        const cubica_field *field = cubica_model_field(model, lists[i]);
        for (int64_t j = 0; field && j < field->shape[0]; j++)
            cubica_cli_add(
                run, result, lists[i],
                field->type == CUBICA_FIELD_TEXT  ? cubica_cli_text(((const char *const *)field->values)[j])
                : field->type == CUBICA_FIELD_INT ? json_integer(((const int64_t *)field->values)[j])
                                                  : json_real(((const double *)field->values)[j]));
    }
}

void cubica_cli_show_fit(const cli_run *run) {
    const json_t *result = run->result;
    const char *chosen = text_in(result, "chosen");
    fprintf(run->text, "%s%s%s: %.0f components, %s after %.0f iterations\n", text_in(result, "method"),
            chosen ? " chose " : "", chosen ? chosen : "", number_in(result, "components"),
            json_is_true(json_object_get(result, "converged")) ? "converged" : "not converged",
            number_in(result, "iterations"));
}

void cubica_cli_show_model(const cli_run *run) {
    cubica_cli_show_fit(run);
    const json_t *result = run->result, *groups = json_object_get(result, "arbitrary");
    bool any_arbitrary = false;
    for (size_t i = 0; i < json_array_size(groups); i++)
        any_arbitrary |= json_integer_value(json_array_get(groups, i)) != 0;
    static const cli_column columns[] = {{nullptr, "source"},
                                         {"variance_shares", "variance share", 4},
                                         {"predicted_sir", "predicted SIR dB", 1},
                                         {"stability", "stability", 2},
                                         {"arbitrary", "arbitrary group"}};
    cubica_cli_show_table(run, result, columns, LENGTH(columns) - !any_arbitrary);
}

cubica_status cubica_cli_report(cli_run *run, const char *path, const cubica_model *model,
                                const cubica_signals *x, const cubica_report_options *contents) {
    FILE *stream;
    char *html;
    CHECK(cubica_outputs_open(run->outputs, path, &stream, &run->error));
    CHECK(cubica_report(model, x, contents, &run->options, &html, &run->error));
    bool written = fputs(html, stream) >= 0;
    if (!written)
        cubica_set_error(&run->error, CUBICA_IO_FAILED, "%s: %m", path);
    cubica_report_free(html);
    return written ? CUBICA_OK : CUBICA_IO_FAILED;
}
