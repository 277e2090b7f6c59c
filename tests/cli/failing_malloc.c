/* Preloaded into the program: fails the allocation numbered FAILING_ALLOCATION, and at the exit reports how
 * many were asked for and how many are still held. Needs glibc, and a program on one thread. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): glibc chooses these names. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);
/* NOLINTEND(bugprone-reserved-identifier) */

static long asked, held, failing = -1;
static bool started;

[[gnu::constructor]] static void start(void) {
    const char *number = getenv("FAILING_ALLOCATION");
    failing = number ? strtol(number, nullptr, 10) : -1;
    started = true;
}

[[gnu::destructor]] static void report(void) {
    dprintf(2, "\n%ld %ld\n", asked, held);
}

/* The loader, OpenMP and LAPACK end the process by themselves if they get no memory, and libsndfile can
 * crash. */
static bool is_ours_to_handle(const void *caller) {
    Dl_info place;
    return dladdr(caller, &place) &&
           (strstr(place.dli_fname, "cubica") || strstr(place.dli_fname, "/libc.so") ||
            strstr(place.dli_fname, "/libjansson"));
}

static bool fails_now(const void *caller) {
    if (!started || asked++ != failing || !is_ours_to_handle(caller))
        return false;
    errno = ENOMEM;
    return true;
}

static void *counted(void *block, bool is_new) {
    held += block && is_new;
    return block;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved. */
void *malloc(size_t size) {
    return fails_now(__builtin_return_address(0)) ? nullptr : counted(__libc_malloc(size), true);
}

void *calloc(size_t count, size_t size) {
    return fails_now(__builtin_return_address(0)) ? nullptr : counted(__libc_calloc(count, size), true);
}

void *realloc(void *block, size_t size) {
    return fails_now(__builtin_return_address(0)) ? nullptr : counted(__libc_realloc(block, size), !block);
}

void free(void *block) {
    held -= block != nullptr;
    __libc_free(block);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
