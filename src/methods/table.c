/* The methods and their options. The library, the command line and Python all read these tables. */
#include "methods/method.h"

#include <stddef.h>

#define EVERY_METHOD "components tolerance max_iterations threads"
#define INSTANTANEOUS "precision decimate bootstrap"

#define METHOD_FILE(name) extern const method cubica_##name##_methods[];
METHOD_FILES
#undef METHOD_FILE

#define METHOD_FILE(name) cubica_##name##_methods,
static const method *const FILES[] = {METHOD_FILES};

typedef struct {
    cubica_option_info info;
    double most;
} option;

#define OPTION(member, type) #member, CUBICA_OPTION_##type, offsetof(cubica_options, member)

static const option OPTIONS[] = {
    {{OPTION(components, INT), nullptr, "how many sources to find; default: the rank of the data"},
     CUBICA_MAX_CHANNELS},
    {{OPTION(tolerance, REAL), nullptr,
      "the step or gradient that counts as converged; default: well inside the sampling error"},
     10},
    {{OPTION(max_iterations, INT), nullptr, "give up after this many steps"}, 1e9},
    {{OPTION(precision, CHOICE), "single double",
      "of the samples in a pass; default: single, unless the tolerance is under 1e-6"}},
    {{OPTION(decimate, INT), nullptr, "fit on every n-th sample"}, 1e6},
    {{OPTION(bootstrap, INT), nullptr, "refit this many block resamples, for each component's stability"},
     1000},
    {{OPTION(threads, INT), nullptr, "default: every core; results are the same for any number"}, 1024},
    {{OPTION(schedule, CHOICE), "matrix pairwise",
      "turn all pairs at once, or one by one as the paper does"}},
    {{OPTION(sweeps, INT), nullptr,
      "pairwise: exactly this many sweeps; default: until no angle exceeds the tolerance"},
     1e4},
    {{OPTION(trace, FLAG), nullptr, "pairwise: keep each rotation's pair, angle, A4 and A8 in the model"}},
    {{OPTION(algorithm, CHOICE), "symmetric deflation", "find all sources together, or one after another"}},
    {{OPTION(nonlinearity, CHOICE), "logcosh exp cube skew", "FastICA's contrast; default logcosh"}},
    {{OPTION(density, CHOICE), "tanh logistic exp cube switching", "the sources' score; default tanh"}},
    {{OPTION(alpha, REAL), nullptr, "the sharpness of the tanh or exp score; default 1"}, 1e3},
    {{OPTION(orthogonal, FLAG), nullptr, "keep the sources uncorrelated; default: picard yes, infomax no"}},
    {{OPTION(extended, FLAG), nullptr, "let each source be sub- or super-Gaussian; default yes"}},
    {{OPTION(history, INT), nullptr, "steps that L-BFGS remembers", true}, 1000},
    {{OPTION(line_searches, INT), nullptr, "halvings of a step", true}, 1000},
    {{OPTION(curvature_floor, REAL), nullptr, "the least eigenvalue of the preconditioner", true}, 1e6},
    {{OPTION(lags, LIST), nullptr, "in samples; default: close together at first, then further apart"}},
    {{OPTION(lags_ms, LIST), nullptr, "lags in milliseconds, if the sample rate is known"}},
    {{OPTION(windows, INT), nullptr, "stretches of time with covariances of their own"}, 1e4},
    {{OPTION(robust, FLAG), nullptr,
      "whiten by lagged covariances; default: if sensor noise makes that help"}},
    {{OPTION(frame_seconds, REAL), nullptr,
      "the length of a Fourier frame; about the room's reverberation time"},
     10},
    {{OPTION(bases, INT), nullptr, "spectral patterns for each source"}, 256},
    {{OPTION(start, LIST), nullptr, "a components x channels matrix to take the textbook's steps from",
      true}},
    {{OPTION(whiten, FLAG), nullptr, "no: the samples are white already", true}},
    {{OPTION(centre, FLAG), nullptr, "no: take the mean to be zero", true}},
    {{OPTION(canonical, FLAG), nullptr, "no: leave order, sign and scale as the solver found them", true}},
};

cubica_options cubica_default_options(void) {
    return (cubica_options){};
}

const cubica_option_info *cubica_option_at(int index) {
    return index >= 0 && index < LENGTH(OPTIONS) ? &OPTIONS[index].info : nullptr;
}

static const method *method_at(int index) {
    for (int file = 0; file < LENGTH(FILES); file++)
        for (const method *row = FILES[file]; row->info.name; row++)
            if (index-- == 0)
                return row;
    return nullptr;
}

const cubica_method_info *cubica_method_at(int index) {
    const method *found = index >= 0 ? method_at(index) : nullptr;
    return found ? &found->info : nullptr;
}

static const method *find_method(const char *name) {
    const method *row = nullptr;
    for (int i = 0; (row = method_at(i)); i++)
        if (!name || strcmp(name, row->info.name) == 0)
            break;
    return row;
}

static bool has_word(const char *words, const char *word) {
    for (size_t length = 0; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (length == strlen(word) && strncmp(words, word, length) == 0)
            return true;
    }
    return false;
}

int cubica_method_takes(const char *name, const char *option) {
    const method *method = find_method(name);
    return method && (has_word(EVERY_METHOD, option) || has_word(method->options, option) ||
                      (!method->info.convolutive && has_word(INSTANTANEOUS, option)));
}

static void check_list(job *job, const char *name, cubica_list list) {
    if (list.count < 0 || (list.count > 0 && !list.values))
        cubica_fail(job, CUBICA_BAD_OPTION, "%s has no values", name);
    for (int64_t i = 0; i < list.count; i++)
        if (!isfinite(list.values[i]))
            cubica_fail(job, CUBICA_BAD_OPTION, "%s holds NaN or infinity", name);
}

/* Returns whether the option is set. */
static bool check_value(job *job, const option *option) {
    const cubica_option_info *info = &option->info;
    const void *member = (const char *)job->options + info->offset;
    if (info->type == CUBICA_OPTION_FLAG)
        return *(const cubica_flag *)member != CUBICA_DEFAULT;
    if (info->type == CUBICA_OPTION_LIST) {
        check_list(job, info->name, *(const cubica_list *)member);
        return ((const cubica_list *)member)->count > 0;
    }
    if (info->type == CUBICA_OPTION_CHOICE) {
        const char *choice = *(const char *const *)member;
        if (choice && !has_word(info->choices, choice))
            cubica_fail(job, CUBICA_BAD_OPTION, "%s cannot be \"%.40s\"; it is one of: %s", info->name,
                        choice, info->choices);
        return choice;
    }
    double value = info->type == CUBICA_OPTION_INT ? *(const int *)member : *(const double *)member;
    if (!(value >= 0 && value <= option->most))
        cubica_fail(job, CUBICA_BAD_OPTION, "%s must be positive and at most %g, not %g", info->name,
                    option->most, value);
    return value > 0;
}

/* The methods that take the option; or all, for null. */
static const char *list_methods(job *job, const char *option) {
    const char *names = "";
    const method *row = nullptr;
    for (int i = 0; (row = method_at(i)); i++)
        if (!option || cubica_method_takes(row->info.name, option))
            names = cubica_print(job, "%s%s%s", names, *names ? ", " : "", row->info.name);
    return names;
}

static void check_applies(job *job, const method *method, const char *option) {
    if (!cubica_method_takes(method->info.name, option))
        cubica_fail(job, CUBICA_BAD_OPTION, "%s does not apply to the method %s; it is for %s", option,
                    method->info.name, list_methods(job, option));
}

static void check_combinations(job *job, const cubica_options *options) {
    const char *shape = options->density ? options->density : options->nonlinearity;
    const struct {
        bool wrong;
        const char *message;
    } rules[] = {
        {(options->sweeps || options->trace == CUBICA_YES) && !is_choice(options->schedule, "pairwise"),
         "sweeps and trace apply only to the schedule \"pairwise\""},
        {options->lags.count && options->lags_ms.count, "give lags or lags_ms, not both"},
        {options->score && !options->start.count, "a score callback needs a start"},
        {options->score && is_choice(options->precision, "single"),
         "a score callback needs double precision"},
        {options->alpha > 0 && shape && !has_word("tanh logcosh exp", shape),
         "alpha applies only to the tanh, logcosh and exp scores"},
        {is_choice(options->density, "switching") && options->extended == CUBICA_NO,
         "the switching density is always extended"},
        {options->bootstrap == 1, "bootstrap needs at least 2 resamples"},
        {options->memory < 0, "memory must be positive"},
    };
    for (int i = 0; i < LENGTH(rules); i++)
        if (rules[i].wrong)
            cubica_fail(job, CUBICA_BAD_OPTION, "%s", rules[i].message);
}

const method *cubica_checked_method(job *job) {
    const method *method = find_method(job->options->method);
    if (!method)
        cubica_fail(job, CUBICA_BAD_OPTION, "there is no method \"%.40s\"; the methods are %s",
                    job->options->method, list_methods(job, nullptr));
    for (int i = 0; i < LENGTH(OPTIONS); i++)
        if (check_value(job, &OPTIONS[i]))
            check_applies(job, method, OPTIONS[i].info.name);
    if (job->options->score)
        check_applies(job, method, "score");
    check_combinations(job, job->options);
    return method;
}

cubica_status cubica_check_options(const cubica_options *options, cubica_error *error) {
    RETURN_JOB(options, error, cubica_checked_method);
}
