/* Parses the command line. The options of a fit come from the library's table. */
#include "cli.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_LIST = 100000 };

const cli_flag cubica_common_flags[] = {
    {"json", nullptr, "Print the result as JSON"},
    {"threads", "N", "Use this many threads; the result is the same for any number"},
    {nullptr},
};

const cli_flag cubica_reading_flags[] = {
    {"channels", "LIST", "Use these channels, by name or by number from 1: Fp1,Cz,5-8"},
    {"rate", "HZ", "The sample rate of a file that states none"},
    {"drop-missing", nullptr, "Skip a table's rows that lack a value"},
    {"transpose", nullptr, "The table or array has a row for each channel"},
    {"memory", "SIZE", "Stay within this much memory, such as 256M or 2G"},
    {nullptr},
};

const cli_flag cubica_fitting_flags[] = {
    {"exclude", "SPANS",
     "Leave these out of the fit: samples from 1, as 1-500, or seconds, as 12-14.5s,90s-"},
    {nullptr},
};

static const cli_flag *find_in(const cli_flag *flags, const char *name) {
    for (; flags && flags->name; flags++)
        if (strcmp(flags->name, name) == 0)
            return flags;
    return nullptr;
}

static const cli_flag *find_flag(const cli_command *command, const char *name) {
    const cli_flag *tables[] = {command->flags, cubica_common_flags,
                                command->reads ? cubica_reading_flags : nullptr,
                                command->fits ? cubica_fitting_flags : nullptr};
    const cli_flag *flag = nullptr;
    for (int i = 0; !flag && i < LENGTH(tables); i++)
        flag = find_in(tables[i], name);
    return flag;
}

bool cubica_cli_offers(const cubica_option_info *option) {
    return !option->for_libraries && !find_in(cubica_common_flags, option->name);
}

static const cubica_option_info *find_option(const char *name) {
    char member[64];
    snprintf(member, sizeof member, "%s", name);
    for (char *at = member; (at = strchr(at, '-'));)
        *at = '_';
    const cubica_option_info *option;
    for (int i = 0; (option = cubica_option_at(i)); i++)
        if (cubica_cli_offers(option) && strcmp(option->name, member) == 0)
            break;
    return option;
}

static cubica_status parse_number(cli_run *run, const char *flag, const char *text, double *value) {
    char *end;
    *value = strtod(text, &end);
    if (end == text || *end || !isfinite(*value))
        return cubica_cli_misuse(run, "--%s takes a number, not \"%s\"", flag, text);
    return CUBICA_OK;
}

/* The library reads 0 as "the default", which nobody means by typing it. */
static cubica_status parse_positive(cli_run *run, const char *flag, const char *text, bool whole,
                                    double *value) {
    CHECK(parse_number(run, flag, text, value));
    if (*value <= 0 || (whole && (*value != floor(*value) || *value > INT_MAX)))
        return cubica_cli_misuse(run, "--%s takes a %snumber above 0, not \"%s\"", flag,
                                 whole ? "whole " : "", text);
    return CUBICA_OK;
}

cubica_status cubica_cli_list(cli_run *run, const char *flag, const char *text, cubica_list *list) {
    double *values;
    CHECK(cubica_cli_take(run, MAX_LIST, sizeof *values, &values));
    *list = (cubica_list){values, 0};
    for (const char *at = text;; at++) {
        char *end;
        double first = strtod(at, &end), last = first, step = 1;
        bool sound = end > at;
        if (*end == '-' && isdigit((unsigned char)end[1]))
            last = strtod(end + 1, &end);
        if (*end == ':')
            step = strtod(end + 1, &end);
        double steps = floor((last - first) / step + 1e-9);
        if (!sound || (*end && *end != ',') ||
            !(step > 0 && steps >= 0 && steps < (double)(MAX_LIST - list->count)))
            return cubica_cli_misuse(
                run, "--%s takes up to %d numbers, such as 1,3 or 1-50 or 10-100:10, not \"%s\"", flag,
                MAX_LIST, text);
        for (int i = 0; i <= (int)steps; i++)
            values[list->count++] = first + i * step;
        if (!*(at = end))
            return CUBICA_OK;
    }
}

static cubica_status set_option(cli_run *run, const cubica_option_info *option, const char *flag,
                                const char *text) {
    void *member = (char *)&run->options + option->offset;
    double number;
    switch (option->type) {
    case CUBICA_OPTION_INT:
        CHECK(parse_positive(run, flag, text, true, &number));
        *(int *)member = (int)number;
        break;
    case CUBICA_OPTION_REAL:
        return parse_positive(run, flag, text, false, member);
    case CUBICA_OPTION_FLAG:
        *(cubica_flag *)member = strncmp(flag, "no-", 3) == 0 ? CUBICA_NO : CUBICA_YES;
        break;
    case CUBICA_OPTION_CHOICE:
        *(const char **)member = text;
        break;
    case CUBICA_OPTION_LIST:
        return cubica_cli_list(run, flag, text, member);
    }
    return CUBICA_OK;
}

static bool is_flag(const char *word) {
    return word[0] == '-' && word[1] != '\0';
}

/* Takes one flag and its values from `words`, and counts them in `used`. */
static cubica_status parse_flag(cli_run *run, int count, char **words, int *used) {
    const char *word = strcmp(words[0], "-o") == 0 ? "--output" : words[0], *equals = strchr(word, '=');
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 2, "="), word[1] == '-' ? word + 2 : "");
    const cli_flag *flag = find_flag(run->command, name);
    bool negated = strncmp(name, "no-", 3) == 0;
    const cubica_option_info *option =
        !flag && run->command->fits ? find_option(negated ? name + 3 : name) : nullptr;
    if (!flag && (!option || (negated && option->type != CUBICA_OPTION_FLAG)))
        return cubica_cli_misuse(run, "%s has no option %s", run->command->name, words[0]);

    bool takes_value = flag ? flag->value != nullptr : option->type != CUBICA_OPTION_FLAG;
    *used = takes_value && !equals ? 2 : 1;
    if (*used > count || (*used == 2 && strncmp(words[1], "--", 2) == 0) || (equals && !takes_value))
        return cubica_cli_misuse(run, "--%s takes %s value", name, takes_value ? "a" : "no");
    const char *value = equals ? equals + 1 : takes_value ? words[1] : "";
    if (takes_value && !*value)
        return cubica_cli_misuse(run, "the value of --%s is empty", name);
    if (!flag)
        return set_option(run, option, name, value);

    bool several = takes_value && strstr(flag->value, "...");
    if (!several && takes_value && cubica_cli_value(run, name))
        return cubica_cli_misuse(run, "--%s is given twice", name);
    run->arguments[run->argument_count++] = (cli_argument){flag->name, value};
    while (several && *used < count && !is_flag(words[*used]))
        run->arguments[run->argument_count++] = (cli_argument){flag->name, words[(*used)++]};
    return CUBICA_OK;
}

static cubica_status parse_memory(cli_run *run, const char *text) {
    static const char prefixes[] = "KMGT";
    char *end;
    double size = strtod(text, &end);
    const char *prefix = *end ? strchr(prefixes, toupper((unsigned char)*end)) : nullptr;
    if (prefix) {
        size = ldexp(size, 10 * (int)(prefix - prefixes + 1));
        end += 1 + (end[1] == 'i');
    }
    if (!(size >= 1 && size < 0x1p62) || (*end && strcasecmp(end, "B") != 0))
        return cubica_cli_misuse(run, "--memory takes a size such as 256M or 2G, not \"%s\"", text);
    run->memory = (int64_t)size;
    return CUBICA_OK;
}

static cubica_status apply_shared_flags(cli_run *run) {
    const char *threads = cubica_cli_value(run, "threads"), *memory = cubica_cli_value(run, "memory");
    const char *rate = cubica_cli_value(run, "rate");
    double number;
    if (threads) {
        CHECK(parse_positive(run, "threads", threads, true, &number));
        run->options.threads = (int)number;
    }
    if (rate)
        CHECK(parse_positive(run, "rate", rate, false, &number));
    run->options.method = cubica_cli_value(run, "method");
    return memory ? parse_memory(run, memory) : CUBICA_OK;
}

cubica_status cubica_cli_parse(cli_run *run, int count, char **words) {
    CHECK(cubica_cli_take(run, count, sizeof *run->arguments, &run->arguments));
    bool flags_ended = false;
    int inputs = 0;
    for (int i = 0, used; i < count; i += used) {
        used = 1;
        if (!flags_ended && strcmp(words[i], "--") == 0) {
            flags_ended = true;
        } else if (!flags_ended && is_flag(words[i])) {
            CHECK(parse_flag(run, count - i, words + i, &used));
        } else if (run->command->least_inputs == 0) {
            return cubica_cli_misuse(run, "%s does not expect \"%s\"", run->command->name, words[i]);
        } else {
            run->arguments[run->argument_count++] = (cli_argument){nullptr, words[i]};
            inputs++;
        }
    }
    if (inputs < run->command->least_inputs)
        return cubica_cli_misuse(run, "an input is missing: cubica %s %s", run->command->name,
                                 run->command->usage);
    return apply_shared_flags(run);
}

static bool belongs_to(const cli_argument *argument, const char *flag) {
    return flag && argument->flag ? strcmp(argument->flag, flag) == 0 : argument->flag == flag;
}

const char *cubica_cli_value(const cli_run *run, const char *flag) {
    for (int i = 0; i < run->argument_count; i++)
        if (belongs_to(&run->arguments[i], flag))
            return run->arguments[i].value;
    return nullptr;
}

cubica_status cubica_cli_values(cli_run *run, const char *flag, const char ***values, int *count) {
    CHECK(cubica_cli_take(run, run->argument_count + 1, sizeof **values, values));
    *count = 0;
    for (int i = 0; i < run->argument_count; i++)
        if (belongs_to(&run->arguments[i], flag))
            (*values)[(*count)++] = run->arguments[i].value;
    return CUBICA_OK;
}

cubica_status cubica_cli_number(cli_run *run, const char *flag, double *value) {
    const char *text = cubica_cli_value(run, flag);
    return text ? parse_number(run, flag, text, value) : CUBICA_OK;
}
