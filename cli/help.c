/* The help and the manual page, from the commands' flags and the library's tables. */
#include "cli.h"

enum { WIDTH = 100, INDENT = 26 };

static const char purpose[] = "separates mixed signals into their independent sources";
static const char exit_statuses[] = "0 done, 1 bad input or failure, 2 bad usage.";
static const char fit_advice[] = "None is needed. A LIST is such as 1,2,5 or 1-50 or 10-100:10.";

typedef void (*entry_printer)(const char *term, const char *help);

static void print_wrapped(const char *text, int column, int indent) {
    while (*text) {
        int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        else if (column > indent)
            column += printf(" ");
        column += printf("%.*s", length, text);
        text += length;
        if (*text == '\n')
            column = printf("\n%*s", indent, "") - 1;
        text += *text != '\0';
    }
    putchar('\n');
}

static void print_plain_entry(const char *term, const char *help) {
    if (strlen(term) + 4 > INDENT)
        printf("  %s\n%*s", term, INDENT, "");
    else
        printf("  %-*s", INDENT - 2, term);
    print_wrapped(help, INDENT, INDENT);
}

static void print_flags(const cli_flag *flags, entry_printer print_entry) {
    for (; flags && flags->name; flags++) {
        char term[96];
        snprintf(term, sizeof term, "%s--%s%s%s", strcmp(flags->name, "output") == 0 ? "-o, " : "",
                 flags->name, flags->value ? " " : "", flags->value ? flags->value : "");
        print_entry(term, flags->help);
    }
}

static void append(char *text, size_t size, const char *separator, const char *more) {
    snprintf(text + strlen(text), size - strlen(text), "%s%s", separator, more);
}

static void print_option(const cubica_option_info *option, entry_printer print_entry) {
    static const char *const values[] = {[CUBICA_OPTION_INT] = " N",
                                         [CUBICA_OPTION_REAL] = " X",
                                         [CUBICA_OPTION_FLAG] = "",
                                         [CUBICA_OPTION_CHOICE] = " NAME",
                                         [CUBICA_OPTION_LIST] = " LIST"};
    char term[96], methods[256] = "", help[1024] = "";
    snprintf(term, sizeof term, "--%s%s%s", option->type == CUBICA_OPTION_FLAG ? "[no-]" : "", option->name,
             values[option->type]);
    for (char *at = term; (at = strchr(at, '_'));)
        *at = '-';
    bool all = true;
    for (int i = 0; cubica_method_at(i); i++)
        if (cubica_method_takes(cubica_method_at(i)->name, option->name))
            append(methods, sizeof methods, *methods ? " " : "", cubica_method_at(i)->name);
        else
            all = false;
    append(help, sizeof help, "", option->help);
    if (option->choices)
        append(help, sizeof help, "\nOne of: ", option->choices);
    if (!all)
        append(help, sizeof help, "\nFor: ", methods);
    print_entry(term, help);
}

static void print_methods(entry_printer print_entry) {
    for (int i = 0; cubica_method_at(i); i++)
        print_entry(cubica_method_at(i)->name, cubica_method_at(i)->help);
}

static void print_fit_options(entry_printer print_entry) {
    print_flags(cubica_fitting_flags, print_entry);
    for (int i = 0; cubica_option_at(i); i++)
        if (cubica_cli_offers(cubica_option_at(i)))
            print_option(cubica_option_at(i), print_entry);
}

void cubica_cli_help(const cli_command *command) {
    printf("Usage: cubica %s %s\n\n%s.\n", command->name, command->usage, command->summary);
    print_wrapped(command->details, 0, 0);
    puts("\nOptions:");
    print_flags(command->flags, print_plain_entry);
    print_flags(command->reads ? cubica_reading_flags : nullptr, print_plain_entry);
    print_flags(cubica_common_flags, print_plain_entry);
    if (!command->fits)
        return;
    puts("\nMethods:");
    print_methods(print_plain_entry);
    printf("\nOptions of the fit. %s\n", fit_advice);
    print_fit_options(print_plain_entry);
}

static const char *access_to(const cubica_format_info *format) {
    return format->writable ? "" : " (read only)";
}

void cubica_cli_overview(const cli_command *const *commands, FILE *stream) {
    fprintf(stream, "cubica %s.\n\nUsage: cubica COMMAND [ARGUMENTS]\n\nCommands:\n", purpose);
    for (; *commands; commands++)
        fprintf(stream, "  %-13s%s\n", (*commands)->name, (*commands)->summary);
    fputs("\nFormats, by extension:\n", stream);
    const cubica_format_info *format;
    for (int i = 0; (format = cubica_format_at(i)); i++)
        fprintf(stream, "  %-13s%s%s\n", format->name, format->extensions, access_to(format));
    fprintf(
        stream,
        "\nStart with \"cubica demo\", or \"cubica separate mixture.wav -o sources/\".\n"
        "\"cubica COMMAND --help\" lists a command's options, and \"cubica --version\" gives the version.\n"
        "Exit status: %s\n",
        exit_statuses);
}

/* The empty character \& keeps roff from taking the start of a line for a request. */
static void print_roff(const char *request, const char *text) {
    printf("%s\\&", request);
    for (; *text; text++)
        if (*text == '\n') {
            fputs(text[1] == '\n' ? "\n.sp\n\\&" : "\n.br\n\\&", stdout);
            text += text[1] == '\n';
        } else if (*text == '-' || *text == '\\') {
            fputs(*text == '-' ? "\\-" : "\\e", stdout);
        } else {
            putchar(*text);
        }
    puts("\\fR");
}

static void print_roff_entry(const char *term, const char *help) {
    print_roff(".TP\n\\fB", term);
    print_roff("", help);
}

/* A section on the flags that some commands share. */
static void print_shared_heading(const char *heading, const cli_command *const *commands, bool fitting) {
    char names[256] = "";
    for (; *commands; commands++)
        if (fitting ? (*commands)->fits : (*commands)->reads)
            append(names, sizeof names, *names ? ", " : "", (*commands)->name);
    printf(".SH %s\nFor %s.\n", heading, names);
}

void cubica_cli_manual(const cli_command *const *commands) {
    printf(".TH CUBICA 1 \"\" \"cubica %s\"\n.nh\n.ad l\n.SH NAME\ncubica \\- %s\n", cubica_version(),
           purpose);
    print_roff(".SH SYNOPSIS\n",
               "cubica COMMAND [ARGUMENTS]\ncubica COMMAND --help\ncubica --version\ncubica --manual");
    puts(".SH COMMANDS");
    for (const cli_command *const *command = commands; *command; command++) {
        printf(".SS cubica %s ", (*command)->name);
        print_roff("", (*command)->usage);
        printf("%s.\n", (*command)->summary);
        print_roff("", (*command)->details);
        print_flags((*command)->flags, print_roff_entry);
    }
    puts(".SH OPTIONS OF EVERY COMMAND");
    print_flags(cubica_common_flags, print_roff_entry);
    print_shared_heading("OPTIONS FOR READING", commands, false);
    print_flags(cubica_reading_flags, print_roff_entry);
    print_shared_heading("OPTIONS OF A FIT", commands, true);
    print_roff("", fit_advice);
    print_fit_options(print_roff_entry);
    puts(".SH METHODS");
    print_methods(print_roff_entry);
    puts(".SH FORMATS\nThe extension picks the format.");
    const cubica_format_info *format;
    for (int i = 0; (format = cubica_format_at(i)); i++)
        printf(".TP\n\\fB%s\\fR\n%s%s\n", format->name, format->extensions, access_to(format));
    print_roff(".SH EXIT STATUS\n", exit_statuses);
}
