#include "base/job.h"

#include <omp.h>
#include <pthread.h>

/* About 30 microseconds of one core: less is not worth waking a thread for. */
constexpr double WORK_FOR_A_THREAD = 1.5e6;

/* Some milliseconds: as long as a wait for the scheduler. */
constexpr double WORK_WORTH_A_WAIT = 5e8;

/* A forked child inherits libgomp's record of its threads, but not the threads, and would wait forever. */
static void dismiss_threads(void) {
    omp_pause_resource_all(omp_pause_soft);
}

[[gnu::constructor]] static void prepare_for_fork(void) {
    pthread_atfork(dismiss_threads, nullptr, nullptr);
}

int cubica_threads_for(const job *job, int64_t count, double work) {
    double worthwhile = MIN((double)MIN(count, job->threads), work / WORK_FOR_A_THREAD);
    return MAX(1, (int)worthwhile);
}

/* On a busy machine the other threads get no core, and a step of microseconds waits milliseconds for them. */
static void back_off_if_kept_waiting(job *job, double start, double own_end) {
    const double noticeable = 5e-4, now = omp_get_wtime(), wait = now - own_end;
    if (wait > noticeable && wait > 2 * (own_end - start))
        job->alone_until = now + 20 * wait;
}

void cubica_parallel(job *job, int64_t count, double work, parallel_task task, void *context) {
    const int threads = cubica_threads_for(job, count, work);
    const double start = threads > 1 ? omp_get_wtime() : 0;
    if (threads == 1 || (start < job->alone_until && work < WORK_WORTH_A_WAIT)) {
        for (int64_t index = 0; index < count; index++)
            task(context, index, 0);
        return;
    }
    double own_end = start;
#pragma omp parallel num_threads(threads)
    {
#pragma omp for schedule(dynamic) nowait
        for (int64_t index = 0; index < count; index++)
            task(context, index, omp_get_thread_num());
        if (omp_get_thread_num() == 0)
            own_end = omp_get_wtime();
    }
    back_off_if_kept_waiting(job, start, own_end);
}
