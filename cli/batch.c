/* Several inputs that are worked on one by one, each with outputs of its own. */
#include "cli.h"

#include <malloc.h>

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static int stem_length(const char *name) {
    const char *dot = strrchr(name, '.');
    return (int)(dot ? (size_t)(dot - name) : strlen(name));
}

cubica_status cubica_cli_name_in_folder(cli_run *run, const char *flag, const char *ending, bool written) {
    const char *name = base_name(cubica_cli_value(run, nullptr));
    for (cli_argument *argument = run->arguments; argument < run->arguments + run->argument_count;
         argument++) {
        if (!argument->flag || strcmp(argument->flag, flag) != 0 || !is_folder(argument->value))
            continue;
        if (written)
            CHECK(cubica_outputs_folder(run->outputs, argument->value, &run->error));
        CHECK(cubica_cli_print(run, &argument->value, "%s%.*s%s", argument->value, stem_length(name), name,
                               ending));
    }
    return CUBICA_OK;
}

static cubica_status check_names_differ(cli_run *run, const char *const *paths, int count) {
    for (int i = 0; i < count; i++) {
        const char *name = base_name(paths[i]);
        int length = stem_length(name);
        for (int j = 0; j < i; j++)
            if (stem_length(base_name(paths[j])) == length && strncmp(base_name(paths[j]), name, length) == 0)
                return cubica_cli_misuse(
                    run, "the outputs of %s and %s would have the same names; take them in separate calls",
                    paths[j], paths[i]);
    }
    return CUBICA_OK;
}

static cubica_status perform_alone(cli_run *one, const char *path, cli_step step) {
    const cli_run *batch = one->batch;
    CHECK(cubica_cli_take(one, batch->argument_count, sizeof *one->arguments, &one->arguments));
    one->arguments[one->argument_count++] = (cli_argument){nullptr, path};
    for (int i = 0; i < batch->argument_count; i++)
        if (batch->arguments[i].flag)
            one->arguments[one->argument_count++] = batch->arguments[i];
    return cubica_cli_about(one, path, cubica_cli_perform(one, step));
}

static void record(cli_run *run, const cli_run *one, const char *path, cubica_status status) {
    cubica_cli_clear_progress();
    if (status != CUBICA_OK) {
        run->failed_files++;
        bool named = strstr(one->error.message, path);
        fprintf(stderr, "cubica: %s%s%s\n", named ? "" : path, named ? "" : ": ", one->error.message);
        cubica_cli_add(run, run->result, "files",
                       json_pack("{s:o, s:o}", "input", cubica_cli_text(path), "error",
                                 cubica_cli_text(one->error.message)));
        return;
    }
    if (!cubica_cli_value(run, "json")) {
        cubica_cli_show_result(one);
        fflush(run->text);
    }
    cubica_cli_show_warnings(one, path);
    run->result_lost |= json_array_extend(json_object_get(run->result, "written"),
                                          json_object_get(one->result, "written")) != 0;
    cubica_cli_add(run, run->result, "files", json_incref(one->result));
}

cubica_status cubica_cli_each_input(cli_run *run, cli_step step) {
    const char **paths;
    int count;
    CHECK(cubica_cli_values(run, nullptr, &paths, &count));
    CHECK(check_names_differ(run, paths, count));
    for (int i = 0; i < count && !cubica_cli_caught_signal(); i++) {
        cli_run one = {run->command,          .options = run->options,
                       .memory = run->memory, .result = json_object(),
                       .text = run->text,     .batch = run};
        cubica_status status = perform_alone(&one, paths[i], step);
        if (status != CUBICA_CANCELLED)
            record(run, &one, paths[i], status);
        json_decref(one.result);
        cubica_cli_release(&one);
        if (status == CUBICA_CANCELLED)
            return cubica_set_error(&run->error, status, "%s", one.error.message);
        if (run->memory) /* or the next file would find this one's memory still resident */
            malloc_trim(0);
    }
    return CUBICA_OK;
}
