#include "base/job.h"

#include <omp.h>
#include <pthread.h>

/* About 30 microseconds of one core: less is not worth waking a thread for. */
static const double WORK_FOR_A_THREAD = 1.5e6;

/* A forked child inherits libgomp's record of its threads, but not the threads, and would wait forever. */
static void dismiss_threads(void) {
    omp_pause_resource_all(omp_pause_soft);
}

__attribute__((constructor)) static void prepare_for_fork(void) {
    pthread_atfork(dismiss_threads, NULL, NULL);
}

int cubica_threads_for(const job *job, int64_t count, double work) {
    double worthwhile = MIN((double)MIN(count, job->threads), work / WORK_FOR_A_THREAD);
    return MAX(1, (int)worthwhile);
}

void cubica_parallel(const job *job, int64_t count, double work, parallel_task task, void *context) {
    int threads = cubica_threads_for(job, count, work);
    if (threads == 1) {
        for (int64_t index = 0; index < count; index++)
            task(context, index, 0);
        return;
    }
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int64_t index = 0; index < count; index++)
        task(context, index, omp_get_thread_num());
}
