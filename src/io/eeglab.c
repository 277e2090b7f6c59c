/* Reads EEGLAB's .set: a MATLAB file with one struct EEG, or with its fields at the top level. The samples
 * are inside, or in a .fdt file of floats. */
#include "file.h"

#include <dlfcn.h>
#include <math.h>
#include <matio.h>
#include <stdckdint.h>

enum { MAX_VARIABLES = 8 };

/* matio brings in HDF5 and some thirty other libraries, which take longer to load than a small fit takes to
 * run. So it is loaded only when a .set is opened. */
typedef struct {
    typeof(Mat_Open) *open;
    typeof(Mat_Close) *close;
    typeof(Mat_VarRead) *read;
    typeof(Mat_VarFree) *release;
    typeof(Mat_VarGetStructFieldByName) *member;
    mat_t *handle;
    matvar_t *eeg, *variables[MAX_VARIABLES];
    int variable_count;
} matlab_file;

static cubica_status load_matio(cubica_file *file, matlab_file *matlab, cubica_error *error) {
    void *library = dlopen(CUBICA_MATIO_LIBRARY, RTLD_LAZY | RTLD_NODELETE);
    int (*report_errors)(int64_t, void *, void *) = library ? dlsym(library, "H5Eset_auto2") : nullptr;
    if (report_errors) /* or HDF5 prints them */
        report_errors(0, nullptr, nullptr);
    if (library && (matlab->open = dlsym(library, "Mat_Open")) &&
        (matlab->close = dlsym(library, "Mat_Close")) && (matlab->read = dlsym(library, "Mat_VarRead")) &&
        (matlab->release = dlsym(library, "Mat_VarFree")) &&
        (matlab->member = dlsym(library, "Mat_VarGetStructFieldByName")))
        return CUBICA_OK;
    return cubica_set_error(error, CUBICA_IO_FAILED, "%s: reading this format needs the matio library: %s",
                            file->recording.path, dlerror());
}

/* How many items a variable holds; 0 if it is absent or could not be read. */
static int64_t length_of(const matvar_t *variable) {
    if (!variable || !variable->data || !variable->dims || variable->isComplex || variable->data_size < 1)
        return 0;
    size_t count = 1;
    for (int i = 0; i < variable->rank; i++)
        if (ckd_mul(&count, count, variable->dims[i]))
            return 0;
    return count <= variable->nbytes / variable->data_size ? (int64_t)count : 0;
}

static matvar_t *member(const matlab_file *matlab, matvar_t *parent, const char *name, int64_t index) {
    return index < length_of(parent) && parent->class_type == MAT_C_STRUCT
               ? matlab->member(parent, name, index)
               : nullptr;
}

/* Ask for each at most once. */
static matvar_t *field(matlab_file *matlab, const char *name) {
    if (matlab->eeg)
        return member(matlab, matlab->eeg, name, 0);
    return matlab->variables[matlab->variable_count++] = matlab->read(matlab->handle, name);
}

static bool numeric_type(const matvar_t *variable, cubica_type *type) {
    static const cubica_type types[] = {CUBICA_F64, CUBICA_F32, CUBICA_I8,  CUBICA_U8,  CUBICA_I16,
                                        CUBICA_U16, CUBICA_I32, CUBICA_U32, CUBICA_I64, CUBICA_U64};
    if (length_of(variable) == 0 || variable->class_type < MAT_C_DOUBLE ||
        variable->class_type > MAT_C_UINT64)
        return false;
    *type = types[variable->class_type - MAT_C_DOUBLE];
    return cubica_type_size(*type) == (size_t)variable->data_size;
}

static double number_of(const matvar_t *variable) {
    double value = NAN;
    cubica_type type;
    if (numeric_type(variable, &type)) {
        cubica_signals one = cubica_interleaved(variable->data, type, 1, 1);
        cubica_buffer out = cubica_interleaved_buffer(&value, CUBICA_F64, 1);
        cubica_copy(&one, &out, nullptr);
    }
    return value;
}

/* Characters or a number as UTF-8; "" for anything else. */
static const char *text_of(cubica_pool *pool, const matvar_t *variable) {
    char number[CUBICA_NUMBER_ROOM];
    if (isfinite(number_of(variable)) && cubica_format_real(number_of(variable), CUBICA_F64, number))
        return cubica_pool_print(pool, "%s", number);
    int64_t length = length_of(variable);
    if (length == 0 || variable->class_type != MAT_C_CHAR || variable->data_size > 2)
        return "";
    if (variable->data_size == 1)
        return cubica_pool_text(
            pool, (cubica_text){variable->data, (const char *)variable->data + variable->nbytes});
    char *text = cubica_pool_take(pool, length + 1, 3), *out = text;
    for (int64_t i = 0; text && i < length; i++) {
        unsigned code = ((const uint16_t *)variable->data)[i];
        code = code >= 0xD800 && code <= 0xDFFF ? 0xFFFD : code;
        int following = (code >= 0x80) + (code >= 0x800);
        *out++ = (char)((following == 2 ? 0xE0 : following ? 0xC0 : 0) | code >> 6 * following);
        while (following-- > 0)
            *out++ = (char)(0x80 | (code >> 6 * following & 0x3F));
    }
    return text;
}

static cubica_status read_positive(cubica_file *file, const char *name, bool whole, double *value,
                                   cubica_error *error) {
    *value = number_of(field(file->state, name));
    if (*value > 1e-9 && *value <= INT32_MAX && (!whole || *value == floor(*value)))
        return CUBICA_OK;
    return cubica_refuse(file, error,
                         "EEG.%s is missing, damaged or not a positive number; if Python wrote the file as "
                         "MAT 7.3, write it as version 5",
                         name);
}

static cubica_status locate_samples(cubica_file *file, cubica_error *error) {
    cubica_layout *layout = &file->layout;
    const matvar_t *data = field(file->state, "data");
    if (numeric_type(data, &layout->type)) {
        if (data->dims[0] != (size_t)layout->channels ||
            length_of(data) / layout->channels != layout->samples)
            return cubica_refuse(file, error,
                                 "the size of EEG.data is not EEG.nbchan x EEG.pnts x EEG.trials");
        layout->memory = data->data;
    } else {
        const char *name = text_of(&file->pool, data), *path;
        if (!name)
            return out_of_memory(error);
        TRY(cubica_find_companion(file, cubica_text_of(name), &path, error));
        if (!path)
            return cubica_refuse(file, error, "EEG.data holds no samples, and no file \"%s\" is beside it",
                                 name);
        TRY(cubica_open_data(file, path, error));
        layout->type = CUBICA_F32;
        layout->planar = cubica_text_is(cubica_text_of(cubica_extension(path)), "dat"); /* the older layout */
    }
    return cubica_check_layout(file, "EEG.pnts x EEG.trials", error);
}

static cubica_status read_channels(cubica_file *file, cubica_error *error) {
    matvar_t *locations = field(file->state, "chanlocs");
    for (int i = 0; i < file->recording.channel_count; i++) {
        const char *name = text_of(&file->pool, member(file->state, locations, "labels", i));
        const char *type = text_of(&file->pool, member(file->state, locations, "type", i));
        if (!name || !type)
            return out_of_memory(error);
        TRY(cubica_name_channel(file, i, cubica_text_of(name), cubica_text_of("\u00B5V"), error));
        if (cubica_kind_from_name(type) != CUBICA_KIND_SIGNAL)
            file->recording.channels[i].kind = cubica_kind_from_name(type);
    }
    return CUBICA_OK;
}

/* Latencies count samples from 1, through all epochs. A boundary's duration is that of what was cut out. */
static cubica_status read_events(cubica_file *file, double rate, cubica_error *error) {
    matvar_t *events = field(file->state, "event");
    for (int64_t i = 0; i < length_of(events); i++) {
        double latency = number_of(member(file->state, events, "latency", i));
        double duration = number_of(member(file->state, events, "duration", i));
        const char *text = text_of(&file->pool, member(file->state, events, "type", i));
        bool lasts = duration > 0 && text && !cubica_is_boundary(text);
        if (!isnan(latency))
            TRY(cubica_annotate(file, (latency - 1) / rate, lasts ? duration / rate : 0, text, error));
    }
    return CUBICA_OK;
}

static cubica_status open_eeglab(cubica_file *file, cubica_error *error) {
    matlab_file *matlab = file->state = cubica_pool_take(&file->pool, 1, sizeof *matlab);
    if (!matlab)
        return out_of_memory(error);
    TRY(load_matio(file, matlab, error));
    matlab->handle = matlab->open(file->recording.path, MAT_ACC_RDONLY);
    if (!matlab->handle)
        return cubica_refuse(file, error, "this cannot be read as a MATLAB file");
    matlab->eeg = field(matlab, "EEG");
    double channels, points, trials, rate;
    TRY(read_positive(file, "nbchan", true, &channels, error));
    TRY(read_positive(file, "pnts", true, &points, error));
    TRY(read_positive(file, "trials", true, &trials, error));
    TRY(read_positive(file, "srate", false, &rate, error));
    file->layout.channels = (int)channels;
    file->layout.samples = (int64_t)points * (int64_t)trials;
    TRY(cubica_add_channels(file, (int64_t)channels, "EEG.nbchan", file->layout.samples, rate, error));
    TRY(locate_samples(file, error));
    TRY(read_channels(file, error));
    TRY(read_events(file, rate, error));
    for (int64_t trial = 1; trial < (int64_t)trials; trial++)
        TRY(cubica_add_boundary(file, trial * (int64_t)points, rate, error));
    return CUBICA_OK;
}

static void close_eeglab(cubica_file *file) {
    matlab_file *matlab = file->state;
    for (int i = 0; i < matlab->variable_count; i++)
        matlab->release(matlab->variables[i]);
    if (matlab->handle)
        matlab->close(matlab->handle);
}

const cubica_format cubica_eeglab_formats[] = {
    {{"EEGLAB", "set", false}, .open = open_eeglab, .read = cubica_read_layout, .close = close_eeglab},
    {},
};
