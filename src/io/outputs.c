/* Files that appear together or not at all. */
#include "writer.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *path;      /* as the caller gave it */
    const char *target;    /* with links resolved, so that a link survives the rename */
    const char *temporary; /* null for a device or a pipe, and once renamed */
    FILE *stream;
} output_file;

struct cubica_outputs {
    cubica_pool pool;
    cubica_options options;
    output_file *files;
    const char **inputs, **folders, **notes;
    int file_count, input_count, folder_count, note_count;
};

cubica_status cubica_outputs_new(const cubica_options *options, cubica_outputs **outputs,
                                 cubica_error *error) {
    *outputs = calloc(1, sizeof **outputs);
    if (!*outputs)
        return out_of_memory(error);
    if (options)
        (*outputs)->options = *options;
    return CUBICA_OK;
}

const cubica_options *cubica_outputs_options(const cubica_outputs *outputs) {
    return &outputs->options;
}

cubica_status cubica_outputs_protect(cubica_outputs *outputs, const char *path, cubica_error *error) {
    return cubica_pool_append(&outputs->pool, &outputs->inputs, &outputs->input_count,
                              cubica_pool_print(&outputs->pool, "%s", path), error);
}

static cubica_status check_existing(const cubica_outputs *outputs, const char *path, const struct stat *about,
                                    cubica_error *error) {
    if (S_ISDIR(about->st_mode))
        return cubica_set_error(error, CUBICA_IO_FAILED, "%s: this is a folder", path);
    for (int i = 0; i < outputs->input_count; i++) {
        struct stat input;
        if (stat(outputs->inputs[i], &input) == 0 && input.st_dev == about->st_dev &&
            input.st_ino == about->st_ino)
            return cubica_set_error(error, CUBICA_BAD_INPUT,
                                    "%s: this would overwrite the input %s; choose another name", path,
                                    outputs->inputs[i]);
    }
    return access(path, W_OK) == 0 ? CUBICA_OK : cubica_system_error(path, error);
}

/* The absolute path of a file that need not exist yet, in a folder that must. */
static cubica_status resolve(const char *path, char target[PATH_MAX], cubica_error *error) {
    if (realpath(path, target))
        return CUBICA_OK;
    char folder[PATH_MAX];
    const char *base = cubica_base_name(path);
    snprintf(folder, sizeof folder, "%.*s.", (int)(base - path), path);
    if (errno != ENOENT || !realpath(folder, target) || access(target, W_OK) != 0)
        return errno == ENOENT
                   ? cubica_set_error(error, CUBICA_IO_FAILED, "%s: its folder does not exist", path)
                   : cubica_system_error(path, error);
    size_t length = strlen(target);
    if ((size_t)snprintf(target + length, PATH_MAX - length, "/%s", base) >= PATH_MAX - length)
        return cubica_set_error(error, CUBICA_IO_FAILED, "%s: the path is too long", path);
    return CUBICA_OK;
}

cubica_status cubica_outputs_check(const cubica_outputs *outputs, const char *path, cubica_error *error) {
    struct stat about;
    char target[PATH_MAX];
    if (strcmp(path, "-") == 0)
        return CUBICA_OK;
    return stat(path, &about) == 0 ? check_existing(outputs, path, &about, error)
                                   : resolve(path, target, error);
}

static cubica_status open_temporary(cubica_outputs *outputs, output_file *file, const struct stat *replaced,
                                    cubica_error *error) {
    char target[PATH_MAX];
    TRY(resolve(file->path, target, error));
    for (const output_file *other = outputs->files; other < file; other++)
        if (other->target && strcmp(other->target, target) == 0)
            return cubica_set_error(error, CUBICA_BAD_OPTION, "%s: two outputs have this name", file->path);
    file->target = cubica_pool_print(&outputs->pool, "%s", target);
    for (int attempt = (int)(file - outputs->files); !file->stream; attempt++) {
        const char *name =
            cubica_pool_print(&outputs->pool, "%.*s.cubica-%d-%d", (int)(cubica_base_name(target) - target),
                              target, getpid(), attempt);
        if (!name || !file->target)
            return out_of_memory(error);
        file->stream = fopen(name, "w+xe");
        if (file->stream)
            file->temporary = name;
        else if (errno != EEXIST)
            return cubica_system_error(file->path, error);
    }
    if (replaced) /* a private file stays private, where the file system has permissions at all */
        (void)fchmod(fileno(file->stream), replaced->st_mode & 0777);
    return CUBICA_OK;
}

cubica_status cubica_outputs_open(cubica_outputs *outputs, const char *path, FILE **stream,
                                  cubica_error *error) {
    TRY(cubica_outputs_check(outputs, path, error));
    output_file *files =
        cubica_pool_extend(&outputs->pool, outputs->files, outputs->file_count, sizeof *files);
    const char *kept = cubica_pool_print(&outputs->pool, "%s", path);
    if (!files || !kept)
        return out_of_memory(error);
    outputs->files = files;
    output_file *file = &files[outputs->file_count];
    *file = (output_file){kept};
    struct stat about;
    bool exists = stat(path, &about) == 0;
    if (strcmp(path, "-") == 0)
        file->stream = stdout;
    else if (!exists || S_ISREG(about.st_mode))
        TRY(open_temporary(outputs, file, exists ? &about : nullptr, error));
    else if (!(file->stream = fopen(path, "we")))
        return cubica_system_error(path, error);
    outputs->file_count++;
    *stream = file->stream;
    return CUBICA_OK;
}

cubica_status cubica_outputs_folder(cubica_outputs *outputs, const char *path, cubica_error *error) {
    for (const char *at = path; *at; at++) {
        if (at[1] != '/' && at[1] != '\0')
            continue;
        const char *folder = cubica_pool_print(&outputs->pool, "%.*s", (int)(at + 1 - path), path);
        TRY(cubica_pool_append(&outputs->pool, &outputs->folders, &outputs->folder_count, folder, error));
        if (mkdir(folder, 0777) != 0) {
            outputs->folder_count--;
            if (errno != EEXIST)
                return cubica_system_error(folder, error);
        }
    }
    return CUBICA_OK;
}

static bool close_stream(output_file *file) {
    FILE *stream = file->stream;
    file->stream = nullptr;
    if (!stream)
        return true;
    bool written = fflush(stream) == 0 && !ferror(stream);
    return (stream == stdout || fclose(stream) == 0) && written;
}

cubica_status cubica_outputs_commit(cubica_outputs *outputs, cubica_error *error) {
    if (outputs->file_count == 0)
        return CUBICA_OK;
    output_file *end = outputs->files + outputs->file_count;
    for (output_file *file = outputs->files; file < end; file++)
        if (!close_stream(file))
            return cubica_system_error(file->path, error);
    for (output_file *file = outputs->files; file < end; file++) {
        if (file->temporary && rename(file->temporary, file->target) != 0)
            return cubica_system_error(file->path, error);
        file->temporary = nullptr;
    }
    outputs->folder_count = 0;
    return CUBICA_OK;
}

const char *cubica_outputs_path(const cubica_outputs *outputs, int index) {
    return index >= 0 && index < outputs->file_count ? outputs->files[index].path : nullptr;
}

const char *cubica_outputs_note(const cubica_outputs *outputs, int index) {
    return index >= 0 && index < outputs->note_count ? outputs->notes[index] : nullptr;
}

cubica_status cubica_outputs_add_note(cubica_outputs *outputs, cubica_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = cubica_pool_vprint(&outputs->pool, format, arguments);
    va_end(arguments);
    return cubica_pool_append(&outputs->pool, &outputs->notes, &outputs->note_count, text, error);
}

void cubica_outputs_free(cubica_outputs *outputs) {
    if (!outputs)
        return;
    for (int i = 0; i < outputs->file_count; i++) {
        close_stream(&outputs->files[i]);
        if (outputs->files[i].temporary)
            unlink(outputs->files[i].temporary);
    }
    while (outputs->folder_count > 0)
        rmdir(outputs->folders[--outputs->folder_count]);
    cubica_pool_free(&outputs->pool);
    free(outputs);
}
