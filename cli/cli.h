/* What the commands share. A command does its work and fills in a JSON result; main then commits its files,
 * and prints the result either as it is or through the command's `show`. */
#ifndef CUBICA_CLI_H
#define CUBICA_CLI_H

#include "cubica_io.h"

#include <jansson.h>
#include <string.h>

#define CHECK(call)                                                                                          \
    do {                                                                                                     \
        cubica_status checked = (call);                                                                      \
        if (checked != CUBICA_OK)                                                                            \
            return checked;                                                                                  \
    } while (0)

#define LENGTH(array) ((int)(sizeof(array) / sizeof(typeof((array)[0]))))

typedef struct cli_run cli_run;
typedef cubica_status (*cli_step)(cli_run *run);

typedef struct {
    const char *name;
    const char *value; /* its name in the help; null for a switch. With "...", it takes several */
    const char *help;
} cli_flag;

typedef struct {
    const char *name, *usage, *summary, *details;
    const cli_flag *flags; /* its own, up to one without a name */
    int least_inputs;      /* 0 for a command that takes none */
    bool reads, fits;      /* it takes the flags for reading recordings; the options of a fit */
    cli_step run;
    void (*show)(const cli_run *run);
} cli_command;

extern const cli_command cubica_separate_command, cubica_apply_command, cubica_clean_command,
    cubica_mix_command, cubica_score_command, cubica_compare_command, cubica_info_command,
    cubica_convert_command, cubica_demo_command;

typedef struct {
    const char *flag; /* null for an input */
    const char *value;
} cli_argument;

struct cli_run {
    const cli_command *command;
    cli_argument *arguments;
    int argument_count;
    cubica_options options;
    int64_t memory; /* the limit on the whole program; 0 for none */
    cubica_outputs *outputs;
    json_t *result;
    bool result_lost;     /* for lack of memory */
    FILE *text;           /* where `show` prints */
    const cli_run *batch; /* the run of which this is one file; or null */
    int failed_files;
    struct cli_resource *resources;
    cubica_error error;
};

/* run.c. What is kept or taken is released when the run ends. */
cubica_status cubica_cli_perform(cli_run *run, cli_step step); /* and commit its files */
cubica_status cubica_cli_keep(cli_run *run, void *resource, void (*release)(void *));
cubica_status cubica_cli_take(cli_run *run, size_t count, size_t size, void *pointer); /* zeroed */
[[gnu::format(printf, 3, 4)]]
cubica_status cubica_cli_print(cli_run *run, const char **text, const char *format, ...);
void cubica_cli_release(cli_run *run);
/* Passes on the status of a call on some file's samples, with that file named in any message. */
cubica_status cubica_cli_about(cli_run *run, const char *path, cubica_status status);
#define cubica_cli_misuse(run, ...)                                                                          \
    (cubica_set_error(&(run)->error, CUBICA_BAD_OPTION, __VA_ARGS__), CUBICA_BAD_OPTION)
#define cubica_cli_refuse(run, ...)                                                                          \
    (cubica_set_error(&(run)->error, CUBICA_BAD_INPUT, __VA_ARGS__), CUBICA_BAD_INPUT)

/* batch.c. Performs `step` on each input as a run of its own, shows it, and adds its result to "files". */
cubica_status cubica_cli_each_input(cli_run *run, cli_step step);
/* Where a flag's value is a folder/, puts in its place the input's name in that folder, with this ending. */
cubica_status cubica_cli_name_in_folder(cli_run *run, const char *flag, const char *ending, bool written);

/* progress.c */
void cubica_cli_watch_signals(void);
int cubica_cli_progress(void *context, const cubica_progress *progress);
void cubica_cli_clear_progress(void);
int cubica_cli_caught_signal(void); /* 0 for none */
double cubica_cli_seconds(void);

/* arguments.c and help.c */
extern const cli_flag cubica_common_flags[], cubica_reading_flags[], cubica_fitting_flags[];
cubica_status cubica_cli_parse(cli_run *run, int count, char **words);
const char *cubica_cli_value(const cli_run *run, const char *flag); /* "" for a switch; null if not given */
/* All values of a flag, or with null the inputs, in a list that ends in null. */
cubica_status cubica_cli_values(cli_run *run, const char *flag, const char ***values, int *count);
cubica_status cubica_cli_number(cli_run *run, const char *flag, double *value); /* unchanged if not given */
cubica_status cubica_cli_list(cli_run *run, const char *flag, const char *text, cubica_list *list);
bool cubica_cli_offers(const cubica_option_info *option);
void cubica_cli_help(const cli_command *command);
void cubica_cli_overview(const cli_command *const *commands, FILE *stream); /* the list ends in null */
void cubica_cli_manual(const cli_command *const *commands);

/* input.c */
typedef struct {
    cubica_recording *recording;
    int *channels;
    cubica_signals x;
    const char **units;
} cli_input;

/* Opens the files of a flag, or with null the inputs. Several are runs, unless all have one channel or
 * `side_by_side` is set. */
cubica_status cubica_cli_open(cli_run *run, const char *flag, bool side_by_side, cli_input *input);
cubica_status cubica_cli_open_paths(cli_run *run, const char *const *paths, int count, bool side_by_side,
                                    const cubica_read_options *options, cli_input *input);
/* Makes the view of `channels`, which hold `count`; or of those in a list, which may be null for the default.
 */
cubica_status cubica_cli_view(cli_run *run, cli_input *input, int count);
cubica_status cubica_cli_select(cli_run *run, cli_input *input, const char *list);
cubica_status cubica_cli_load(cli_run *run, cubica_signals *x);
bool cubica_cli_is_small(const cli_run *run, const cubica_signals *x, bool slow_to_read);
cubica_status cubica_cli_load_if_small(cli_run *run, cli_input *input);
cubica_status cubica_cli_read_matrix(cli_run *run, const char *path, cubica_signals *matrix);
/* Puts the input's size in the result, and the channels that are left out. */
void cubica_cli_describe_input(cli_run *run, const cli_input *input);
void cubica_cli_show_input(const cli_run *run);
/* How to write what comes of this input, once it is known that -o can be written. */
cubica_status cubica_cli_plan_output(cli_run *run, const cli_input *input, cubica_write_options *options);
extern const char cubica_output_help[], cubica_format_help[];

/* saved.c */
cubica_status cubica_cli_load_model(cli_run *run, const char *path, cubica_model **model);
cubica_status cubica_cli_match_channels(cli_run *run, const cubica_model *model, cli_input *input);
/* Fills in the components that --remove lists. */
cubica_status cubica_cli_parse_removed(cli_run *run, const cubica_model *model,
                                       cubica_report_options *contents);
/* Writes what --eeglab and --report ask for; the report shows `x`. */
cubica_status cubica_cli_export(cli_run *run, const cubica_model *model, const cli_input *input,
                                const cubica_signals *x, cubica_report_options contents);

/* monitors.c. The recording's channels of one kind at the input's rate, with `channels` 0 if there are none.
 */
cubica_status cubica_cli_monitors(cli_run *run, const cli_input *input, cubica_channel_kind kind,
                                  cubica_signals *monitors);

/* fitting.c */
/* Finds what would stop the writing before a fit, and not after it. `saved` is the model's path, or null. */
cubica_status cubica_cli_check_outputs(cli_run *run, const cli_input *input, const char *saved,
                                       cubica_write_options *writing);
cubica_status cubica_cli_share_memory(cli_run *run); /* gives the options what is left of --memory */
cubica_status cubica_cli_keep_model(cli_run *run, cubica_model *model);
/* Gives the run's options the input's runs, its bad spans, those of --exclude, and the memory that is left.
 */
cubica_status cubica_cli_prepare_fit(cli_run *run, const cli_input *input);
cubica_status cubica_cli_fit(cli_run *run, const cubica_signals *x, const cubica_options *options,
                             cubica_model **model);
/* Fits the input, or a filtered copy `x`, with the run's options, and describes the model. */
cubica_status cubica_cli_fit_input(cli_run *run, const cli_input *input, const cubica_signals *x,
                                   cubica_model **model);
void cubica_cli_describe_model(cli_run *run, const cubica_model *model);
void cubica_cli_show_fit(const cli_run *run);
void cubica_cli_show_model(const cli_run *run);
cubica_status cubica_cli_report(cli_run *run, const char *path, const cubica_model *model,
                                const cubica_signals *x, const cubica_report_options *contents);

/* derived.c. Views that are worked out slice by slice as they are read. */
cubica_status cubica_cli_sources(cli_run *run, const cubica_model *model, const cubica_signals *x,
                                 cubica_signals *sources);
cubica_status cubica_cli_without(cli_run *run, const cubica_model *model, const cubica_signals *x,
                                 const int *components, int count, cubica_signals *cleaned);
cubica_status cubica_cli_mixture(cli_run *run, const cubica_signals *matrix, const cubica_signals *x,
                                 cubica_signals *mixture);
/* `responses` has a view for each channel of x. */
cubica_status cubica_cli_convolved(cli_run *run, const cubica_signals *responses, const cubica_signals *x,
                                   cubica_signals *mixture);
/* Adds Gaussian noise of a deviation for each channel to a view of floats or doubles. */
cubica_status cubica_cli_add_noise(cli_run *run, const double *deviations, uint64_t seed, cubica_signals *x);

/* random.c */
void cubica_cli_gaussian_pair(uint64_t seed, uint64_t index, float pair[2]);
double cubica_cli_gaussian(uint64_t seed, uint64_t index);
cubica_status cubica_cli_random_matrix(cli_run *run, int size, uint64_t seed, cubica_signals *matrix);

/* scoring.c */
/* Puts each reference's match and ratios into `scores`. Cuts the longer view to the shorter. */
cubica_status cubica_cli_score(cli_run *run, cubica_signals references, cubica_signals estimates,
                               bool bss_eval, json_t *scores);
void cubica_cli_show_scores(const cli_run *run, const json_t *scores);

/* result.c. These take over the value; a null one is a failed allocation. */
void cubica_cli_put(cli_run *run, json_t *object, const char *key, json_t *value);
void cubica_cli_add(cli_run *run, json_t *object, const char *key, json_t *value); /* to an array */
json_t *cubica_cli_text(const char *text);
json_t *cubica_cli_real(double value); /* null if NaN; "inf" or "-inf" if infinite */
[[gnu::format(printf, 2, 3)]]
void cubica_cli_note(cli_run *run, const char *format, ...);

void cubica_cli_show_result(const cli_run *run);
void cubica_cli_show_warnings(const cli_run *run, const char *path); /* `path` may be null */

typedef struct {
    const char *key, *heading;
    int decimals; /* negative: that many significant digits */
} cli_column;

/* Prints those of the object's arrays that exist, side by side. A column without a key numbers the rows. */
void cubica_cli_show_table(const cli_run *run, const json_t *object, const cli_column *columns, int count);

static inline bool is_folder(const char *path) {
    return path && *path && path[strlen(path) - 1] == '/';
}

static inline const char *text_in(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static inline double number_in(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

#endif
