/* A job is one call into the library. It owns that call's memory, and is how the call fails.
 *
 * Failing jumps straight back to the public function, which frees everything that the job allocated. So the
 * numerics carry no status codes and no clean-up. The price is one rule: allocate, fail and report progress
 * only on the calling thread, outside parallel regions. */
#ifndef CUBICA_BASE_JOB_H
#define CUBICA_BASE_JOB_H

#include "cubica/options.h"

#include <setjmp.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

typedef struct allocation allocation;

typedef struct {
    const cubica_options *options; /* never null */
    int threads;
    cubica_progress progress; /* what cubica_poll reports */
    double alone_until;       /* a time until which short work stays on the calling thread */
    allocation *newest;
    allocation *scratch;
    size_t scratch_bytes;
    cubica_error failure;
    jmp_buf escape;
} job;

/* The whole body of a public function: runs work(job, ...) and returns its status. */
#define RETURN_JOB(options, error, work, ...)                                                                \
    job *const running = cubica_job_begin(options);                                                          \
    if (running)                                                                                             \
        if (setjmp(running->escape) == 0)                                                                    \
            work(running __VA_OPT__(, ) __VA_ARGS__);                                                        \
    return cubica_job_end(running, error)

job *cubica_job_begin(const cubica_options *options);
cubica_status cubica_job_end(job *job, cubica_error *error);

[[gnu::format(printf, 3, 4), noreturn]]
void cubica_fail(job *job, cubica_status status, const char *format, ...);

/* Aligned for any vector. Lives until the job ends or cubica_release passes it. NEW gives zeros. */
#define NEW(job, type, count) ((type *)cubica_allocate_zeros(job, count, sizeof(type)))
[[gnu::returns_nonnull]]
void *cubica_allocate(job *job, size_t count, size_t size);
[[gnu::returns_nonnull]]
void *cubica_allocate_zeros(job *job, size_t count, size_t size);
void *cubica_duplicate(job *job, const void *values, size_t count, size_t size);
[[gnu::format(printf, 2, 3)]]
char *cubica_print(job *job, const char *format, ...);

/* One region that outlives marks, for work that is repeated too often to allocate. A call voids the last. */
void *cubica_scratch(job *job, size_t bytes);

/* cubica_release frees what was allocated since the mark was taken. */
typedef const allocation *job_mark;
job_mark cubica_mark(const job *job);
void cubica_release(job *job, job_mark mark);

/* Tells the progress callback where the job is, and fails if it cancels. */
void cubica_poll(job *job);
void cubica_poll_at(job *job, int64_t done, int64_t total);
void cubica_begin_stage(job *job, const char *stage);

/* Runs task(context, index, thread) for each index below `count`, with thread < cubica_threads_for(...).
 * `work` is the total in multiply-adds: small work wakes no thread. Tasks must not fail. */
typedef void (*parallel_task)(void *context, int64_t index, int thread);
int cubica_threads_for(const job *job, int64_t count, double work);
void cubica_parallel(job *job, int64_t count, double work, parallel_task task, void *context);

/* The options' `memory`, or else what the system and this process's cgroup have free, in bytes. */
int64_t cubica_memory_budget(const job *job);

static inline int64_t ceil_div(int64_t value, int64_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline int64_t round_up(int64_t value, int64_t multiple) {
    return ceil_div(value, multiple) * multiple;
}

static inline const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}

static inline double square(double value) {
    return value * value;
}

#endif
