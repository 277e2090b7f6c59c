/* Keeps a view that is slow to read, and too large for memory, in a file of floats. The file has no name, so
 * it goes with the process however that ends. */
#include "writer.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

static const char NAME[] = "the scratch file";

struct cubica_spill {
    int descriptor;
    int64_t sample_bytes;
};

void cubica_spill_free(cubica_spill *spill) {
    if (spill && spill->descriptor >= 0)
        close(spill->descriptor);
    free(spill);
}

static cubica_status read_samples(void *context, int64_t first, int64_t count, void *out,
                                  cubica_error *error) {
    const cubica_spill *spill = context;
    return cubica_read_at(spill->descriptor, NAME, first * spill->sample_bytes, count * spill->sample_bytes,
                          out, error);
}

static cubica_status write_samples(void *context, const cubica_signals *block, cubica_error *error) {
    const cubica_spill *spill = context;
    const int64_t size = block->samples * spill->sample_bytes;
    return write(spill->descriptor, block->data, size) == size ? CUBICA_OK : cubica_system_error(NAME, error);
}

/* Most of the disk's free space must stay for the outputs. */
static bool reserve(cubica_spill *spill, const char *beside, int64_t bytes) {
    char path[PATH_MAX];
    struct statvfs disk;
    snprintf(path, sizeof path, "%s", beside);
    spill->descriptor = open(dirname(path), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    return spill->descriptor >= 0 && fstatvfs(spill->descriptor, &disk) == 0 &&
           (double)disk.f_bavail * (double)disk.f_frsize > 4 * (double)bytes &&
           fallocate(spill->descriptor, 0, 0, bytes) == 0;
}

cubica_status cubica_spill_view(cubica_signals *view, const char *beside, cubica_spill **spill,
                                const cubica_options *options, cubica_error *error) {
    if (!(*spill = malloc(sizeof **spill)))
        return out_of_memory(error);
    (*spill)->sample_bytes = (int64_t)sizeof(float) * view->channels;
    if (!reserve(*spill, beside, view->samples * (*spill)->sample_bytes))
        return CUBICA_OK;
    TRY(cubica_for_blocks(view, CUBICA_F32, 1, "reading", options, write_samples, *spill, error));
    point_at(view, cubica_streamed(read_samples, *spill, CUBICA_F32, view->samples, view->channels));
    return CUBICA_OK;
}
