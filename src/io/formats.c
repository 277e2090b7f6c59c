/* The table of formats. */
#include "file.h"

#include <string.h>

static const cubica_format *const formats[] = {
    &cubica_sound_format, &cubica_table_format,       &cubica_npy_format,    &cubica_edf_format,
    &cubica_bdf_format,   &cubica_brainvision_format, &cubica_eeglab_format,
};

const cubica_format_info *cubica_format_at(int index) {
    return index >= 0 && index < COUNT_OF(formats) ? &formats[index]->info : NULL;
}

cubica_status cubica_find_format(const char *path, bool to_write, const cubica_format **format,
                                 cubica_error *error) {
    cubica_text extension = cubica_text_of(strcmp(path, "-") == 0 ? "csv" : cubica_extension(path));
    char known[256] = "";
    for (int i = 0; i < COUNT_OF(formats); i++) {
        *format = formats[i];
        if (to_write && !formats[i]->info.writable)
            continue;
        if (cubica_text_in(extension, formats[i]->info.extensions))
            return CUBICA_OK;
        snprintf(known + strlen(known), sizeof known - strlen(known), " %s", formats[i]->info.extensions);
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
