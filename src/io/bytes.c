/* Reading from the system. */
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

cubica_status cubica_system_error(const char *path, cubica_error *error) {
    if (errno == ENOMEM)
        return out_of_memory(error);
    if (errno == EINTR || errno == EPIPE)
        return cubica_set_error(error, CUBICA_CANCELLED, "%s: %m", path);
    return cubica_set_error(error, CUBICA_IO_FAILED, "%s: %m", path);
}

cubica_status cubica_read_at(int descriptor, const char *path, int64_t offset, int64_t size, void *out,
                             cubica_error *error) {
    for (int64_t done = 0; done < size;) {
        ssize_t got = pread(descriptor, (char *)out + done, size - done, offset + done);
        if (got < 0)
            return cubica_system_error(path, error);
        if (got == 0)
            return cubica_set_error(error, CUBICA_BAD_INPUT,
                                    "%s: the file is cut short: it ends before byte %lld", path,
                                    (long long)(offset + size));
        done += got;
    }
    return CUBICA_OK;
}

static cubica_status read_to_end(cubica_pool *pool, int descriptor, const char *path, int64_t limit,
                                 cubica_text *text, cubica_error *error) {
    struct stat about;
    if (fstat(descriptor, &about) != 0)
        return cubica_system_error(path, error);
    char *bytes = nullptr;
    int64_t size = 0, room = 0;
    for (ssize_t got = 1; got > 0; size += got) {
        if (larger(size, about.st_size) > limit)
            return cubica_set_error(error, CUBICA_BAD_INPUT, "%s: a text file of this kind may have %lld MiB",
                                    path, (long long)(limit >> 20));
        if (size == room) { /* a pipe does not tell its size */
            room = larger(about.st_size + 1, larger(2 * room, 4096));
            char *grown = cubica_pool_take(pool, room + 1, 1);
            if (!grown)
                return out_of_memory(error);
            bytes = size ? memcpy(grown, bytes, size) : grown;
        }
        got = read(descriptor, bytes + size, room - size);
        if (got < 0)
            return cubica_system_error(path, error);
    }
    *text = (cubica_text){bytes, bytes + size};
    return CUBICA_OK;
}

cubica_status cubica_read_text(cubica_pool *pool, const char *path, int64_t limit, cubica_text *text,
                               cubica_error *error) {
    int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return cubica_system_error(path, error);
    cubica_status status = read_to_end(pool, descriptor, path, limit, text, error);
    close(descriptor);
    TRY(status);
    if (memchr(text->start, '\0', text->stop - text->start))
        return cubica_set_error(
            error, CUBICA_BAD_INPUT,
            "%s: the file holds NUL bytes, so it is not UTF-8 text; if it is UTF-16, save it again as UTF-8",
            path);
    while (strncmp(text->start, "\xEF\xBB\xBF", 3) == 0)
        text->start += 3;
    return CUBICA_OK;
}
