#include "cli.h"

static const cli_flag flags[] = {
    {"output", "OUT", "The file to write, or a folder/ in which each recording keeps its name"},
    {"remove", "WHICH", "auto (the default), none, or the components' numbers, such as 1,3"},
    {"model", "M.json", "Save the model; or, if --remove has numbers, read it and fit none"},
    {"report", "R.html", "Write a page with each component, its label, and the signal before and after"},
    {"eeglab", "PREFIX", "Write the model's matrices for EEGLAB, as separate does"},
    {"method", "NAME", "One of the instantaneous methods; by default adaptive"},
    {"highpass", "HZ", "Fit on a copy with only the frequencies from here up; by default 1"},
    {"format", "EXT", "The extension of the files in a folder; by default the input's, or vhdr for EEGLAB"},
    {nullptr},
};

constexpr double HIGHPASS_HZ = 1;
static const char *const DESTINATIONS[] = {"output", "report", "eeglab", "model"};

typedef struct {
    cli_input input;
    cubica_signals filtered;
    cubica_model *model;
    cubica_report_options found; /* labels, and what is removed */
} cleaning;

static bool removes(const cli_run *run, const char *word) {
    const char *which = cubica_cli_value(run, "remove");
    return strcmp(which ? which : "auto", word) == 0;
}

static bool removes_by_number(const cli_run *run) {
    return !removes(run, "auto") && !removes(run, "none");
}

/* Numbers mean something only for the model that they were read from. */
static bool reads_model(const cli_run *run) {
    return removes_by_number(run) && cubica_cli_value(run, "model");
}

static const char *first_destination(const cli_run *run) {
    const char *path = nullptr;
    for (int i = 0; !path && i < LENGTH(DESTINATIONS); i++)
        path = cubica_cli_value(run, DESTINATIONS[i]);
    return path;
}

static void free_filter(void *filter) {
    cubica_highpass_free(filter);
}

static void free_spill(void *spill) {
    cubica_spill_free(spill);
}

static cubica_status spill(cli_run *run, cubica_signals *x) {
    cubica_spill *copy = nullptr;
    cubica_status status = cubica_spill_view(x, first_destination(run), &copy, &run->options, &run->error);
    if (copy)
        CHECK(cubica_cli_keep(run, copy, free_spill));
    return status;
}

/* Also leaves the run's options with the stretches that are worth fitting. */
static cubica_status filter_input(cli_run *run, cleaning *job) {
    if (job->input.x.sample_rate == 0)
        return cubica_cli_refuse(run, "cleaning needs a sample rate, and the file states none; pass --rate");
    double hertz = HIGHPASS_HZ;
    cubica_highpass *filter;
    CHECK(cubica_cli_number(run, "highpass", &hertz));
    CHECK(cubica_cli_prepare_fit(run, &job->input));
    CHECK(cubica_highpass_open(&job->input.x, hertz, &run->options, &filter, &run->error));
    CHECK(cubica_cli_keep(run, filter, free_filter));
    job->filtered = *cubica_highpass_signals(filter);
    run->options.segments = cubica_highpass_runs(filter, &run->options.segment_count);
    if (cubica_cli_is_small(run, &job->filtered, true))
        CHECK(cubica_cli_load(run, &job->filtered));
    else if (!reads_model(run))
        CHECK(spill(run, &job->filtered));
    return cubica_cli_share_memory(run);
}

static cubica_status label_components(cli_run *run, cleaning *job) {
    int count = cubica_model_components(job->model);
    cubica_artifact *artifacts;
    const char **labels, **evidence;
    cubica_signals eog, ecg;
    CHECK(cubica_cli_take(run, count, sizeof *artifacts, &artifacts));
    CHECK(cubica_cli_take(run, count, sizeof *labels, &labels));
    CHECK(cubica_cli_take(run, count, sizeof *evidence, &evidence));
    CHECK(cubica_cli_monitors(run, &job->input, CUBICA_KIND_EOG, &eog));
    CHECK(cubica_cli_monitors(run, &job->input, CUBICA_KIND_ECG, &ecg));
    CHECK(cubica_find_artifacts(job->model, &job->filtered, eog.channels ? &eog : nullptr,
                                ecg.channels ? &ecg : nullptr, &run->options, artifacts, &run->error));
    for (int i = 0; i < count; i++) {
        labels[i] = cubica_artifact_name(artifacts[i].kind);
        evidence[i] = *artifacts[i].evidence ? artifacts[i].evidence : nullptr;
        cubica_cli_add(run, run->result, "labels", labels[i] ? json_string(labels[i]) : json_null());
        cubica_cli_add(run, run->result, "evidence",
                       evidence[i] ? cubica_cli_text(evidence[i]) : json_null());
    }
    job->found.labels = labels;
    job->found.evidence = evidence;
    return CUBICA_OK;
}

/* Only --remove auto depends on the labels. */
static cubica_status label_if_possible(cli_run *run, cleaning *job) {
    cubica_status status = label_components(run, job);
    if (status != CUBICA_BAD_INPUT || removes(run, "auto"))
        return status;
    cubica_cli_note(run, "the components have no labels: %s", run->error.message);
    return CUBICA_OK;
}

static cubica_status choose_removed(cli_run *run, cleaning *job) {
    cubica_cli_put(run, run->result, "removed", json_array());
    if (removes_by_number(run))
        return cubica_cli_parse_removed(run, job->model, &job->found);
    int *removed, count = cubica_model_components(job->model);
    CHECK(cubica_cli_take(run, count, sizeof *removed, &removed));
    job->found.removed = removed;
    for (int i = 0; removes(run, "auto") && i < count; i++)
        if (job->found.labels && job->found.labels[i]) {
            removed[job->found.removed_count++] = i;
            cubica_cli_add(run, run->result, "removed", json_integer(i + 1));
        }
    return CUBICA_OK;
}

static cubica_status fit_model(cli_run *run, cleaning *job) {
    const char *saved = cubica_cli_value(run, "model");
    CHECK(cubica_cli_select(run, &job->input, cubica_cli_value(run, "channels")));
    CHECK(cubica_cli_load_if_small(run, &job->input));
    cubica_cli_describe_input(run, &job->input);
    CHECK(filter_input(run, job));
    CHECK(cubica_cli_fit_input(run, &job->input, &job->filtered, &job->model));
    CHECK(label_if_possible(run, job));
    return saved ? cubica_model_save(run->outputs, saved, job->model, &run->error) : CUBICA_OK;
}

static cubica_status read_model(cli_run *run, cleaning *job) {
    const char *path = cubica_cli_value(run, "model");
    CHECK(cubica_cli_load_model(run, path, &job->model));
    if (!cubica_model_unmixing(job->model))
        return cubica_cli_refuse(run, "%s: this model is convolutive; use cubica apply --remove", path);
    CHECK(cubica_cli_match_channels(run, job->model, &job->input));
    CHECK(cubica_cli_load_if_small(run, &job->input));
    cubica_cli_describe_input(run, &job->input);
    cubica_cli_put(run, run->result, "model", cubica_cli_text(path));
    cubica_cli_put(run, run->result, "components", json_integer(cubica_model_components(job->model)));
    if (!cubica_cli_value(run, "report"))
        return CUBICA_OK;
    CHECK(filter_input(run, job));
    return label_if_possible(run, job);
}

static const char *extension_for(const cli_run *run, const cubica_recording *recording) {
    const char *asked = cubica_cli_value(run, "format"), *dot = strrchr(recording->path, '.');
    if (asked)
        return asked + (*asked == '.');
    for (int i = 0; cubica_format_at(i); i++)
        if (strcmp(cubica_format_at(i)->name, recording->format) == 0 && !cubica_format_at(i)->writable)
            return "vhdr"; /* which holds floats, names and annotations */
    return dot ? dot + 1 : "csv";
}

static cubica_status plan_outputs(cli_run *run, const cleaning *job, cubica_write_options *writing) {
    const char *ending;
    CHECK(cubica_cli_print(run, &ending, ".%s", extension_for(run, job->input.recording)));
    CHECK(cubica_cli_name_in_folder(run, "output", ending, true));
    CHECK(cubica_cli_name_in_folder(run, "report", ".html", true));
    CHECK(cubica_cli_name_in_folder(run, "eeglab", "_", true));
    CHECK(cubica_cli_name_in_folder(run, "model", ".json", !reads_model(run)));
    return cubica_cli_check_outputs(run, &job->input,
                                    reads_model(run) ? nullptr : cubica_cli_value(run, "model"), writing);
}

static cubica_status write_cleaned(cli_run *run, const cleaning *job, const cubica_write_options *writing) {
    const cli_input *input = &job->input;
    cubica_signals cleaned = input->x;
    if (job->found.removed_count > 0)
        CHECK(cubica_cli_without(run, job->model, &input->x, job->found.removed, job->found.removed_count,
                                 &cleaned));
    return cubica_rewrite(run->outputs, cubica_cli_value(run, "output"), input->recording, input->channels,
                          &cleaned, writing, &run->error);
}

static cubica_status clean_file(cli_run *run) {
    cleaning job = {.found.sound = CUBICA_NO};
    cubica_write_options writing = {};
    CHECK(cubica_cli_open(run, nullptr, false, &job.input));
    CHECK(plan_outputs(run, &job, &writing));
    CHECK(reads_model(run) ? read_model(run, &job)
                           : cubica_cli_about(run, job.input.recording->path, fit_model(run, &job)));
    CHECK(choose_removed(run, &job));
    job.found.original = &job.input.x;
    CHECK(cubica_cli_export(run, job.model, &job.input, &job.filtered, job.found));
    return cubica_cli_value(run, "output") ? write_cleaned(run, &job, &writing) : CUBICA_OK;
}

static cubica_status check_method(cli_run *run) {
    if (reads_model(run) && run->options.method)
        return cubica_cli_misuse(
            run, "with numbers in --remove, --model is read, so there is no fit for --method");
    run->options.method = run->options.method ? run->options.method : "adaptive";
    for (int i = 0; cubica_method_at(i); i++)
        if (cubica_method_at(i)->convolutive && strcmp(cubica_method_at(i)->name, run->options.method) == 0)
            return cubica_cli_misuse(run, "%s is for sound in rooms; cleaning takes an instantaneous method",
                                     run->options.method);
    return cubica_check_options(&run->options, &run->error);
}

static cubica_status check_destinations(cli_run *run, int inputs) {
    bool any = false;
    for (int i = 0; i < LENGTH(DESTINATIONS) - reads_model(run); i++) {
        const char *path = cubica_cli_value(run, DESTINATIONS[i]);
        any |= path != nullptr;
        if (path && inputs > 1 && !is_folder(path))
            return cubica_cli_misuse(run, "for several recordings, --%s takes a folder/, with the slash",
                                     DESTINATIONS[i]);
    }
    return any ? CUBICA_OK : cubica_cli_misuse(run, "say where to write with -o");
}

static cubica_status clean(cli_run *run) {
    const char **paths, *which = cubica_cli_value(run, "remove");
    int count;
    CHECK(cubica_cli_values(run, nullptr, &paths, &count));
    cubica_status listed =
        removes_by_number(run) ? cubica_cli_list(run, "remove", which, &(cubica_list){}) : CUBICA_OK;
    if (listed == CUBICA_BAD_OPTION)
        return cubica_cli_misuse(run, "--remove takes auto, none, or numbers such as 1,3, not \"%s\"", which);
    CHECK(listed);
    CHECK(check_method(run));
    CHECK(check_destinations(run, count));
    bool batch = count > 1 || is_folder(cubica_cli_value(run, "output"));
    return batch ? cubica_cli_each_input(run, clean_file) : clean_file(run);
}

static bool was_removed(const json_t *result, size_t component) {
    const json_t *removed = json_object_get(result, "removed");
    for (size_t i = 0; i < json_array_size(removed); i++)
        if (json_integer_value(json_array_get(removed, i)) == (json_int_t)component + 1)
            return true;
    return false;
}

static void show_component(const cli_run *run, size_t index) {
    const char *label = json_string_value(json_array_get(json_object_get(run->result, "labels"), index));
    const char *evidence = json_string_value(json_array_get(json_object_get(run->result, "evidence"), index));
    bool removed = was_removed(run->result, index);
    if (removed || evidence)
        fprintf(run->text, "  %-7s %3zu  %s%s%s\n", removed ? "removed" : "kept", index + 1,
                label ? label : "", label && evidence ? ": " : "",
                evidence ? evidence
                : label  ? ""
                         : "as asked");
}

static void show(const cli_run *run) {
    cubica_cli_show_input(run);
    if (text_in(run->result, "method"))
        cubica_cli_show_fit(run);
    size_t removed = json_array_size(json_object_get(run->result, "removed"));
    size_t components = (size_t)number_in(run->result, "components");
    if (removed > 0)
        fprintf(run->text, "Removed %zu of %zu components\n", removed, components);
    else
        fputs("Removed nothing, so the samples are unchanged\n", run->text);
    for (size_t i = 0; i < components; i++)
        show_component(run, i);
}

const cli_command cubica_clean_command = {
    "clean",
    "IN... -o OUT [OPTIONS]",
    "Take artifacts out of EEG",
    "Fits a high-passed copy, without bad spans, and takes blinks, eye movements, heartbeat, muscle and "
    "mains hum out of the unfiltered recording. EOG and ECG channels help to find them. In doubt a component "
    "stays. Annotations, header fields and all other channels stay as they are.\n\n"
    "Several recordings are cleaned one by one, and one that fails does not stop the rest. Each of -o, "
    "--report, --model and --eeglab then takes a folder/.\n\n"
    "Example: cubica clean session.edf -o cleaned.edf --report session.html",
    flags,
    .least_inputs = 1,
    .reads = true,
    .fits = true,
    .run = clean,
    .show = show,
};
