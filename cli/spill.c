/* Keeps a view that is slow to read, and too large for memory, in a file of floats. The file has no name, so
 * it goes with the process however that ends. */
#include "cli.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { BLOCK_BYTES = 2 << 20 };

typedef struct {
    int descriptor;
    int64_t sample_bytes;
} spill;

static void close_spill(void *file) {
    if (((spill *)file)->descriptor >= 0)
        close(((spill *)file)->descriptor);
}

static cubica_status read_spill(void *context, int64_t first, int64_t count, void *out, cubica_error *error) {
    const spill *file = context;
    const int64_t start = first * file->sample_bytes, size = count * file->sample_bytes;
    for (int64_t done = 0, got = 0; done < size; done += got)
        if ((got = pread(file->descriptor, (char *)out + done, size - done, start + done)) <= 0)
            return cubica_set_error(error, CUBICA_IO_FAILED, "reading the scratch file: %m");
    return CUBICA_OK;
}

/* Most of the disk's free space must stay for the outputs. */
static bool reserve(spill *file, const char *folder, int64_t bytes) {
    struct statvfs disk;
    file->descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    return file->descriptor >= 0 && fstatvfs(file->descriptor, &disk) == 0 &&
           (double)disk.f_bavail * (double)disk.f_frsize > 4 * (double)bytes &&
           fallocate(file->descriptor, 0, 0, bytes) == 0;
}

static cubica_status fill(cli_run *run, const spill *file, const cubica_signals *x) {
    const int64_t step = BLOCK_BYTES / file->sample_bytes;
    float *block;
    CHECK(cubica_cli_take(run, BLOCK_BYTES, 1, &block));
    const cubica_buffer out = cubica_interleaved_buffer(block, CUBICA_F32, x->channels);
    for (int64_t first = 0; first < x->samples; first += step) {
        if (cubica_cli_progress(NULL, &(cubica_progress){"filtering", 0, (double)first / (double)x->samples}))
            return cubica_set_error(&run->error, CUBICA_CANCELLED, "cancelled");
        const cubica_signals part =
            cubica_slice(x, first, step < x->samples - first ? step : x->samples - first);
        CHECK(cubica_copy(&part, &out, &run->error));
        if (write(file->descriptor, block, part.samples * file->sample_bytes) !=
            part.samples * file->sample_bytes)
            return cubica_set_error(&run->error, CUBICA_IO_FAILED, "writing the scratch file: %m");
    }
    return CUBICA_OK;
}

cubica_status cubica_cli_spill(cli_run *run, const char *beside, cubica_signals *x) {
    spill *file;
    const char *copy;
    CHECK(cubica_cli_print(run, &copy, "%s", beside));
    CHECK(cubica_cli_take(run, 1, sizeof *file, &file));
    *file = (spill){-1, (int64_t)sizeof(float) * x->channels};
    CHECK(cubica_cli_keep(run, file, close_spill));
    if (!reserve(file, dirname((char *)copy), x->samples * file->sample_bytes))
        return CUBICA_OK;
    CHECK(fill(run, file, x));
    cubica_signals spilt = cubica_streamed(read_spill, file, CUBICA_F32, x->samples, x->channels);
    spilt.sample_rate = x->sample_rate;
    spilt.names = x->names;
    spilt.count_from = x->count_from;
    *x = spilt;
    return CUBICA_OK;
}
