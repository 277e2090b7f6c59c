/* The course of a run, and what it holds until it ends. */
#include "cli.h"

#include <stdlib.h>

struct cli_resource {
    struct cli_resource *previous;
    void *pointer;
    void (*release)(void *);
};

static cubica_status no_memory(cli_run *run) {
    cubica_set_error(&run->error, CUBICA_NO_MEMORY, "there is not enough memory");
    return CUBICA_NO_MEMORY;
}

cubica_status cubica_cli_keep(cli_run *run, void *resource, void (*release)(void *)) {
    struct cli_resource *kept = resource ? malloc(sizeof *kept) : nullptr;
    if (!kept) {
        release(resource);
        return no_memory(run);
    }
    *kept = (struct cli_resource){run->resources, resource, release};
    run->resources = kept;
    return CUBICA_OK;
}

cubica_status cubica_cli_take(cli_run *run, size_t count, size_t size, void *pointer) {
    void *memory = calloc(count ? count : 1, size);
    memcpy(pointer, &memory, sizeof memory);
    return cubica_cli_keep(run, memory, free);
}

cubica_status cubica_cli_print(cli_run *run, const char **text, const char *format, ...) {
    char *printed;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&printed, format, arguments) < 0)
        printed = nullptr;
    va_end(arguments);
    *text = printed;
    return cubica_cli_keep(run, printed, free);
}

void cubica_cli_release(cli_run *run) {
    cubica_outputs_free(run->outputs);
    while (run->resources) {
        struct cli_resource *kept = run->resources;
        run->resources = kept->previous;
        kept->release(kept->pointer);
        free(kept);
    }
}

cubica_status cubica_cli_about(cli_run *run, const char *path, cubica_status status) {
    cubica_error cause = run->error;
    if (status == CUBICA_BAD_INPUT && !strstr(cause.message, path))
        cubica_set_error(&run->error, status, "%s: %s", path, cause.message);
    return status;
}

cubica_status cubica_cli_perform(cli_run *run, cli_step step) {
    CHECK(cubica_outputs_new(&run->options, &run->outputs, &run->error));
    static const char *const lists[] = {"warnings", "notes", "written"};
    for (int i = 0; i < LENGTH(lists); i++)
        cubica_cli_put(run, run->result, lists[i], json_array());
    CHECK(step(run));
    for (int i = 0; cubica_outputs_note(run->outputs, i); i++)
        cubica_cli_note(run, "%s", cubica_outputs_note(run->outputs, i));
    for (int i = 0; cubica_outputs_path(run->outputs, i); i++)
        cubica_cli_add(run, run->result, "written", cubica_cli_text(cubica_outputs_path(run->outputs, i)));
    if (run->result_lost)
        return no_memory(run);
    if (cubica_cli_caught_signal())
        return cubica_set_error(&run->error, CUBICA_CANCELLED, "cancelled");
    return cubica_outputs_commit(run->outputs, &run->error);
}
