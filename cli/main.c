/* The table of commands, and the course that each of them takes. */
#include "cli.h"

#include <signal.h>
#include <sys/resource.h>

enum { EXIT_DONE, EXIT_FAILED, EXIT_BAD_USAGE };

static const cli_command *const commands[] = {
    &cubica_separate_command, &cubica_apply_command,
    &cubica_clean_command,    &cubica_mix_command,
    &cubica_score_command,    &cubica_compare_command,
    &cubica_info_command,     &cubica_convert_command,
    &cubica_demo_command,     nullptr,
};

static const cli_command *find_command(const char *name) {
    for (int i = 0; commands[i]; i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return nullptr;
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
    if (dashes + (cubica_cli_value(run, "json") != nullptr) > 1)
        return cubica_cli_misuse(run, "only one of --json and \"-\" can have standard output");
    return CUBICA_OK;
}

static cubica_status work(cli_run *run, int count, char **words) {
    CHECK(cubica_cli_parse(run, count, words));
    CHECK(choose_text_stream(run));
    return cubica_cli_perform(run, run->command->run);
}

static cubica_status print_result(cli_run *run) {
    bool printed = true, batch = json_object_get(run->result, "files"); /* shown file by file */
    if (cubica_cli_value(run, "json")) {
        printed = json_dumpf(run->result, stdout, JSON_INDENT(2)) == 0;
        putchar('\n');
    } else if (!batch) {
        cubica_cli_show_result(run);
    }
    if (fflush(stdout) != 0 || !printed)
        return cubica_set_error(&run->error, CUBICA_IO_FAILED, "standard output: %m");
    cubica_cli_show_warnings(run, nullptr);
    if (run->failed_files > 0)
        return cubica_cli_refuse(run, "%d of %zu files failed", run->failed_files,
                                 json_array_size(json_object_get(run->result, "files")));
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
        cubica_cli_overview(commands, stderr);
        return EXIT_BAD_USAGE;
    }
    if (strcmp(words[1], "--version") == 0) {
        printf("cubica %s (%s)\n", cubica_version(), cubica_instruction_set());
        return EXIT_DONE;
    }
    if (strcmp(words[1], "--manual") == 0) {
        cubica_cli_manual(commands);
        return EXIT_DONE;
    }
    bool help = asks_for_help(words[1]) || strcmp(words[1], "help") == 0;
    if (help && count == 2) {
        cubica_cli_overview(commands, stdout);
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
