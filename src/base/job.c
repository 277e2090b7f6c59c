#include "base/job.h"

#include <omp.h>
#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 64, HUGE_PAGE = 2 << 20, MAX_THREADS = 1024 };

/* Sits in the ALIGNMENT bytes before the memory that it describes. */
struct allocation {
    allocation *older;
    void *start;
};

job *cubica_job_begin(const cubica_options *options) {
    static const cubica_options defaults;
    job *job = calloc(1, sizeof *job);
    if (!job)
        return nullptr;
    job->options = options ? options : &defaults;
    job->threads =
        MIN(job->options->threads > 0 ? job->options->threads : omp_get_max_threads(), MAX_THREADS);
    job->progress = (cubica_progress){"working", 0, -1};
    return job;
}

cubica_status cubica_job_end(job *job, cubica_error *error) {
    if (!job)
        return cubica_set_error(error, CUBICA_NO_MEMORY, "out of memory");
    cubica_status status = job->failure.status;
    if (status != CUBICA_OK && error)
        *error = job->failure;
    cubica_release(job, nullptr);
    if (job->scratch)
        free(job->scratch->start);
    free(job);
    return status;
}

void cubica_fail(job *job, cubica_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(job->failure.message, sizeof job->failure.message, format, arguments);
    va_end(arguments);
    job->failure.status = status;
    longjmp(job->escape, 1);
}

void *cubica_allocate(job *job, size_t count, size_t size) {
    size_t bytes = 0;
    bool absurd = ckd_mul(&bytes, count, size) || bytes > PTRDIFF_MAX / 2;
    /* Faulting in a large array by small pages takes longer than a pass over it. */
    size_t boundary = bytes >= HUGE_PAGE ? HUGE_PAGE : ALIGNMENT;
    char *start = absurd ? nullptr : malloc(bytes + boundary + ALIGNMENT);
    if (!start)
        cubica_fail(job, CUBICA_NO_MEMORY, "out of memory: could not allocate %.1f MB",
                    (double)count * (double)size / 1e6);
    char *memory = start + ALIGNMENT;
    memory += -(uintptr_t)memory % boundary;
#ifdef MADV_HUGEPAGE
    if (boundary == HUGE_PAGE)
        madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    allocation *header = (allocation *)(memory - ALIGNMENT);
    *header = (allocation){job->newest, start};
    job->newest = header;
    return memory;
}

void *cubica_allocate_zeros(job *job, size_t count, size_t size) {
    void *memory = cubica_allocate(job, count, size);
    return memset(memory, 0, count * size);
}

void *cubica_duplicate(job *job, const void *values, size_t count, size_t size) {
    void *memory = cubica_allocate(job, count, size);
    return count ? memcpy(memory, values, count * size) : memory;
}

char *cubica_print(job *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(nullptr, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = cubica_allocate(job, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *cubica_scratch(job *job, size_t bytes) {
    if (!job->scratch || bytes > job->scratch_bytes) {
        if (job->scratch)
            free(job->scratch->start);
        job->scratch = nullptr;
        cubica_allocate(job, bytes, 1);
        job->scratch = job->newest;
        job->scratch_bytes = bytes;
        job->newest = job->scratch->older;
    }
    return (char *)job->scratch + ALIGNMENT;
}

job_mark cubica_mark(const job *job) {
    return job->newest;
}

void cubica_release(job *job, job_mark mark) {
    while (job->newest != mark) {
        void *start = job->newest->start;
        job->newest = job->newest->older;
        free(start);
    }
}

void cubica_poll(job *job) {
    const cubica_options *options = job->options;
    if (options->progress && options->progress(options->progress_context, &job->progress))
        cubica_fail(job, CUBICA_CANCELLED, "cancelled");
}

void cubica_poll_at(job *job, int64_t done, int64_t total) {
    job->progress.fraction = (double)MIN(done, total) / (double)total;
    cubica_poll(job);
}

void cubica_begin_stage(job *job, const char *stage) {
    job->progress.stage = stage;
    job->progress.fraction = -1;
    cubica_poll(job);
}
