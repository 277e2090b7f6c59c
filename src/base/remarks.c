#include "base/remarks.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void cubica_remark(remarks *remarks, const char *kind, const char *format, ...) {
    if (remarks->count == MOST_REMARKS)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(remarks->texts[remarks->count], REMARK_LENGTH, format, arguments);
    va_end(arguments);
    remarks->kinds[remarks->count++] = kind;
}

const char *cubica_list_members(job *job, const char *noun, const bool *listed, int count,
                                const char *const *names, int count_from) {
    enum { MOST_SHOWN = 6, LONGEST_NAME = 40 }; /* a remark is never cut, least of all inside a character */
    int total = 0, shown = 0;
    for (int i = 0; i < count; i++)
        total += listed[i];
    const char *text = cubica_print(job, "%s%s", noun, plural(total));
    for (int i = 0; i < count && shown < MOST_SHOWN; i++) {
        if (!listed[i])
            continue;
        const char *separator = shown == 0 ? " " : shown == total - 1 ? " and " : ", ";
        bool named = names && names[i] && *names[i] && strlen(names[i]) <= LONGEST_NAME;
        text = named ? cubica_print(job, "%s%s\"%s\"", text, separator, names[i])
                     : cubica_print(job, "%s%s%d", text, separator, i + count_from);
        shown++;
    }
    return shown < total ? cubica_print(job, "%s and %d more", text, total - shown) : text;
}
