/* The table of commands, and the course that each of them takes. */
#include "cli.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>

enum { EXIT_DONE, EXIT_FAILED, EXIT_BAD_USAGE };

static const cli_command *const commands[] = {
    &cubica_separate_command, &cubica_apply_command, &cubica_mix_command,     &cubica_score_command,
    &cubica_compare_command,  &cubica_info_command,  &cubica_convert_command, &cubica_demo_command,
};

static void print_overview(FILE *stream) {
    fputs("cubica separates mixed signals into their independent sources.\n\n"
          "Usage: cubica COMMAND [ARGUMENTS]\n\nCommands:\n",
          stream);
    for (int i = 0; i < LENGTH(commands); i++)
        fprintf(stream, "  %-13s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nFormats, by extension:\n", stream);
    const cubica_format_info *format;
    for (int i = 0; (format = cubica_format_at(i)); i++)
        fprintf(stream, "  %-13s%s%s\n", format->name, format->extensions,
                format->writable ? "" : " (read only)");
    fputs("\nStart with \"cubica demo\", or \"cubica separate mixture.wav -o sources/\".\n"
          "\"cubica COMMAND --help\" lists a command's options, and \"cubica --version\" gives the version.\n"
          "Exit status: 0 done, 1 bad input or failure, 2 bad usage.\n",
          stream);
}

static const cli_command *find_command(const char *name) {
    for (int i = 0; i < LENGTH(commands); i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return NULL;
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

/* A folder of sources keeps a file open for each. */
static void allow_many_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static cubica_status choose_text_stream(cli_run *run) {
    int dashes = 0;
    for (int i = 0; i < run->argument_count; i++)
        dashes += run->arguments[i].flag && strcmp(run->arguments[i].value, "-") == 0;
    run->text = dashes ? stderr : stdout;
    if (dashes + (cubica_cli_value(run, "json") != NULL) > 1)
        return cubica_cli_misuse(run, "only one of --json and \"-\" can have standard output");
    return CUBICA_OK;
}

static cubica_status work(cli_run *run, int count, char **words) {
    CHECK(cubica_cli_parse(run, count, words));
    CHECK(choose_text_stream(run));
    CHECK(cubica_outputs_new(&run->options, &run->outputs, &run->error));
    static const char *const lists[] = {"warnings", "notes", "written"};
    for (int i = 0; i < LENGTH(lists); i++)
        cubica_cli_put(run, run->result, lists[i], json_array());
    CHECK(run->command->run(run));
    for (int i = 0; cubica_outputs_note(run->outputs, i); i++)
        cubica_cli_note(run, "%s", cubica_outputs_note(run->outputs, i));
    for (int i = 0; cubica_outputs_path(run->outputs, i); i++)
        cubica_cli_add(run, run->result, "written", cubica_cli_text(cubica_outputs_path(run->outputs, i)));
    if (run->result_lost)
        return cubica_set_error(&run->error, CUBICA_NO_MEMORY, "there is not enough memory");
    if (cubica_cli_caught_signal())
        return cubica_set_error(&run->error, CUBICA_CANCELLED, "cancelled");
    return cubica_outputs_commit(run->outputs, &run->error);
}

static void print_list(const cli_run *run, const char *key, const char *label, FILE *stream) {
    const json_t *list = json_object_get(run->result, key);
    for (size_t i = 0; i < json_array_size(list); i++)
        fprintf(stream, "%s: %s\n", label, json_string_value(json_array_get(list, i)));
}

static void print_written(const cli_run *run) {
    const json_t *paths = json_object_get(run->result, "written");
    size_t count = json_array_size(paths);
    if (count == 0 || run->text != stdout)
        return;
    for (size_t i = 0; i < count; i++)
        if (i < 2 || i + 3 >= count || count <= 6)
            printf("%s%s", i ? ", " : "Wrote ", json_string_value(json_array_get(paths, i)));
        else if (i == 2)
            printf(", %zu more", count - 5);
    putchar('\n');
}

static cubica_status print_result(cli_run *run) {
    bool printed = true;
    if (cubica_cli_value(run, "json")) {
        printed = json_dumpf(run->result, stdout, JSON_INDENT(2)) == 0;
        putchar('\n');
    } else {
        run->command->show(run);
        print_list(run, "notes", "Note", run->text);
        print_written(run);
    }
    if (fflush(stdout) != 0 || !printed)
        return cubica_set_error(&run->error, CUBICA_IO_FAILED, "standard output: %m");
    print_list(run, "warnings", "cubica: warning", stderr);
    return CUBICA_OK;
}

static int run_command(const cli_command *command, int count, char **words) {
    cli_run run = {command, .options = cubica_default_options(), .result = json_object()};
    run.options.progress = cubica_cli_progress;
    cubica_cli_watch_signals();
    allow_many_files();
    cubica_status status = work(&run, count, words);
    cubica_cli_clear_progress();
    if (status == CUBICA_OK)
        status = print_result(&run);
    cubica_outputs_free(run.outputs);
    json_decref(run.result);
    cubica_cli_release(&run);
    if (status == CUBICA_OK)
        return EXIT_DONE;
    if (cubica_cli_caught_signal()) { /* a shell stops its loop only if the signal is what ended us */
        signal(cubica_cli_caught_signal(), SIG_DFL);
        raise(cubica_cli_caught_signal());
    }
    fprintf(stderr, "cubica: %s\n", run.error.message);
    if (status != CUBICA_BAD_OPTION)
        return EXIT_FAILED;
    fprintf(stderr, "See \"cubica %s --help\".\n", command->name);
    return EXIT_BAD_USAGE;
}

int main(int count, char **words) {
    if (count < 2) {
        print_overview(stderr);
        return EXIT_BAD_USAGE;
    }
    if (strcmp(words[1], "--version") == 0) {
        printf("cubica %s (%s)\n", cubica_version(), cubica_instruction_set());
        return EXIT_DONE;
    }
    bool help = asks_for_help(words[1]) || strcmp(words[1], "help") == 0;
    if (help && count == 2) {
        print_overview(stdout);
        return EXIT_DONE;
    }
    const cli_command *command = find_command(words[1 + help]);
    if (!command) {
        fprintf(stderr, "cubica: there is no command \"%s\"\nSee \"cubica --help\".\n", words[1 + help]);
        return EXIT_BAD_USAGE;
    }
    for (int i = 2; i < count && strcmp(words[i], "--") != 0; i++)
        help |= asks_for_help(words[i]);
    if (!help)
        return run_command(command, count - 2, words + 2);
    cubica_cli_help(command);
    return EXIT_DONE;
}
