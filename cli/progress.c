/* Progress on a terminal, and stopping when asked to. */
#include "cli.h"

#include <signal.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t caught;
static double next_showing;
static bool showing;

static void catch_signal(int number) {
    caught = number;
}

double cubica_cli_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* A signal only cancels the work, so that temporary files are removed. Without SA_RESTART it also ends a wait
 * on a pipe. A write that would raise a signal fails with an error instead. */
void cubica_cli_watch_signals(void) {
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (int i = 0; i < LENGTH(stopping); i++) {
        struct sigaction before, action = {.sa_handler = catch_signal};
        if (sigaction(stopping[i], nullptr, &before) == 0 &&
            before.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(stopping[i], &action, nullptr);
    }
    signal(SIGXFSZ, SIG_IGN);
    next_showing = isatty(STDERR_FILENO) ? cubica_cli_seconds() + 0.4 : 1e300;
}

int cubica_cli_caught_signal(void) {
    return caught;
}

int cubica_cli_progress(void *, const cubica_progress *progress) {
    double now = cubica_cli_seconds();
    if (now >= next_showing) {
        next_showing = now + 0.1;
        showing = true;
        fprintf(stderr, "\r\033[K%s", progress->stage);
        if (progress->iteration > 0)
            fprintf(stderr, ", step %d", progress->iteration);
        if (progress->fraction >= 0)
            fprintf(stderr, ": %.0f%%", 100 * progress->fraction);
    }
    return caught;
}

void cubica_cli_clear_progress(void) {
    if (showing)
        fputs("\r\033[K", stderr);
    showing = false;
}
