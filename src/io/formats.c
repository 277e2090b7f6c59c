/* The table of formats. */
#include "file.h"

#include <string.h>

#define FORMAT_FILE(name) cubica_##name##_formats,
static const cubica_format *const files[] = {FORMAT_FILES};

static const cubica_format *format_at(int index) {
    for (int file = 0; file < COUNT_OF(files); file++)
        for (const cubica_format *row = files[file]; row->info.name; row++)
            if (index-- == 0)
                return row;
    return nullptr;
}

const cubica_format_info *cubica_format_at(int index) {
    const cubica_format *found = index >= 0 ? format_at(index) : nullptr;
    return found ? &found->info : nullptr;
}

cubica_status cubica_find_format(const char *path, bool to_write, const cubica_format **format,
                                 cubica_error *error) {
    cubica_text extension = cubica_text_of(strcmp(path, "-") == 0 ? "csv" : cubica_extension(path));
    char known[256] = "";
    for (int i = 0; (*format = format_at(i)); i++) {
        if (to_write && !(*format)->info.writable)
            continue;
        if (cubica_text_in(extension, (*format)->info.extensions))
            return CUBICA_OK;
        snprintf(known + strlen(known), sizeof known - strlen(known), " %s", (*format)->info.extensions);
    }
    if (to_write)
        return cubica_set_error(error, CUBICA_BAD_OPTION,
                                "%s: the extension names no format that can be written; end a folder with /, "
                                "or use one of%s",
                                path, known);
    bool companion = cubica_text_in(extension, "eeg vmrk fdt");
    return cubica_set_error(error, CUBICA_BAD_INPUT, "%s: unknown format; %s%s", path,
                            companion ? "open the .vhdr or .set file that goes with it"
                                      : "the extension must be one of",
                            companion ? "" : known);
}
