/* A command's help, from its flags and the library's tables. */
#include "cli.h"

#include <string.h>

enum { WIDTH = 100, INDENT = 26 };

static void print_wrapped(const char *text, int column, int indent) {
    while (*text) {
        int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > WIDTH)
            column = printf("\n%*s", indent, "") - 1;
        else if (column > indent)
            column += printf(" ");
        column += printf("%.*s", length, text);
        text += length;
        if (*text && *text++ == '\n')
            column = printf("\n%*s", indent, "") - 1;
    }
    putchar('\n');
}

static void print_entry(const char *term, const char *help) {
    if (strlen(term) + 4 > INDENT)
        printf("  %s\n%*s", term, INDENT, "");
    else
        printf("  %-*s", INDENT - 2, term);
    print_wrapped(help, INDENT, INDENT);
}

static void print_flags(const cli_flag *flags) {
    for (; flags && flags->name; flags++) {
        char term[96];
        snprintf(term, sizeof term, "%s--%s %s", strcmp(flags->name, "output") == 0 ? "-o, " : "",
                 flags->name, flags->value ? flags->value : "");
        print_entry(term, flags->help);
    }
}

static void append(char *text, size_t size, const char *separator, const char *more) {
    snprintf(text + strlen(text), size - strlen(text), "%s%s", separator, more);
}

static void print_option(const cubica_option_info *option) {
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

void cubica_cli_help(const cli_command *command) {
    printf("Usage: cubica %s %s\n\n%s.\n", command->name, command->usage, command->summary);
    print_wrapped(command->details, 0, 0);
    puts("\nOptions:");
    print_flags(command->flags);
    print_flags(command->reads ? cubica_reading_flags : NULL);
    print_flags(cubica_common_flags);
    if (!command->fits)
        return;
    puts("\nMethods:");
    for (int i = 0; cubica_method_at(i); i++)
        print_entry(cubica_method_at(i)->name, cubica_method_at(i)->help);
    puts("\nOptions of the fit. None is needed. A LIST is such as 1,2,5 or 1-50 or 10-100:10.");
    print_flags(cubica_fitting_flags);
    for (int i = 0; cubica_option_at(i); i++)
        if (cubica_cli_offers(cubica_option_at(i)))
            print_option(cubica_option_at(i));
}
