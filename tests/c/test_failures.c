/* Every allocation, progress report and read of every public call fails in turn. The call must say so, and
 * give back all its memory. The linker sends the library's allocations through this file. */
#include "calls.h"
#include "support.h"

#include <pthread.h>
#include <stdatomic.h>

typedef enum { ALLOCATION, PROGRESS, READ, NO_EVENT } event;

enum { THREADS = 4 };

static event failing = NO_EVENT;
static atomic_long events_left, live_blocks;

static bool fails_now(event event) {
    return event == failing && events_left-- == 0;
}

static void *counted(void *block) {
    live_blocks += block != nullptr;
    return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
char *__real_strdup(const char *text);
void __real_free(void *block);

void *__wrap_malloc(size_t size) {
    return fails_now(ALLOCATION) ? nullptr : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
    return fails_now(ALLOCATION) ? nullptr : counted(__real_calloc(count, size));
}

char *__wrap_strdup(const char *text) {
    return fails_now(ALLOCATION) ? nullptr : counted(__real_strdup(text));
}

void __wrap_free(void *block) {
    live_blocks -= block != nullptr;
    __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static int report_progress(void *context, const cubica_progress *progress) {
    assert_true(pthread_equal(pthread_self(), *(pthread_t *)context));
    assert_true(progress->stage && progress->iteration >= 0 && progress->fraction <= 1);
    return fails_now(PROGRESS);
}

static cubica_status read_samples(void *context, int64_t first, int64_t count, void *out,
                                  cubica_error *error) {
    if (first < 0 || count < 0 || first + count > CALL_SAMPLES)
        abort();
    if (fails_now(READ))
        return cubica_set_error(error, CUBICA_IO_FAILED, "the disk is gone");
    memcpy(out, (const double *)context + first * CALL_CHANNELS, count * CALL_CHANNELS * sizeof(double));
    return CUBICA_OK;
}

/* Returns false if the call ended before that event. */
static bool fail_once(const call *call, event event, long index) {
    static const cubica_error expected[] = {{CUBICA_NO_MEMORY, "out of memory"},
                                            {CUBICA_CANCELLED, "cancelled"},
                                            {CUBICA_IO_FAILED, "the disk is gone"}};
    pthread_t caller = pthread_self();
    call_site *site = new_site(call);
    site->options.progress = report_progress;
    site->options.progress_context = &caller;
    site->options.threads = index % 8 ? 1 : 2;
    if (event == READ) {
        site->x.context = (void *)site->x.data;
        site->x.data = nullptr;
        site->x.read = read_samples;
    }
    long blocks = live_blocks;
    events_left = index;
    failing = event;
    cubica_status status = call->run(site);
    failing = NO_EVENT;
    cubica_error error = site->error;
    blocks = live_blocks - blocks;
    free(site);
    bool failed = events_left < 0;
    bool reported = status == expected[event].status && error.status == status &&
                    strstr(error.message, expected[event].message);
    if (blocks != 0 || (failed ? !reported : status != CUBICA_OK))
        fail_msg("%s, event %ld: status %d, \"%s\", %ld blocks kept", call->name, index, status,
                 error.message, blocks);
    return failed;
}

static void fail_each(event event) {
    for (int i = 0; call_at(i); i++) {
        long index = 0;
        while (fail_once(call_at(i), event, index))
            index++;
        if (index == 0 && (event == ALLOCATION || (event == READ && !call_at(i)->has_own_input)))
            fail_msg("%s had nothing to fail", call_at(i)->name);
    }
}

static void each_allocation_may_fail(void **) {
    fail_each(ALLOCATION);
}

static void each_progress_report_may_cancel(void **) {
    fail_each(PROGRESS);
}

static void each_read_may_fail(void **) {
    fail_each(READ);
}

typedef struct {
    pthread_t thread;
    const call *call;
    call_site *site;
    cubica_status status;
} caller;

static void *make_call(void *context) {
    caller *caller = context;
    caller->status = caller->call->run(caller->site);
    return nullptr;
}

static void calls_from_several_threads_give_the_same_bits(void **) {
    for (int i = 0; call_at(i); i++) {
        caller alone = {.call = call_at(i), new_site(call_at(i))}, callers[THREADS];
        make_call(&alone);
        for (int t = 0; t < THREADS; t++) {
            callers[t] = (caller){.call = alone.call, new_site(alone.call)};
            callers[t].site->options.threads = 1 + t % 3;
            assert_int_equal(pthread_create(&callers[t].thread, nullptr, make_call, &callers[t]), 0);
        }
        for (int t = 0; t < THREADS; t++)
            pthread_join(callers[t].thread, nullptr);
        for (int t = 0; t < THREADS; t++) {
            const void *found = callers[t].site->out, *expected = alone.site->out;
            if (callers[t].status != CUBICA_OK || memcmp(found, expected, sizeof alone.site->out) != 0)
                fail_msg("%s differs: %s", alone.call->name, callers[t].site->error.message);
            free(callers[t].site);
        }
        free(alone.site);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_allocation_may_fail),
                                       cmocka_unit_test(each_progress_report_may_cancel),
                                       cmocka_unit_test(each_read_may_fail),
                                       cmocka_unit_test(calls_from_several_threads_give_the_same_bits)};
    return cmocka_run_group_tests(tests, prepare_calls, release_calls);
}
