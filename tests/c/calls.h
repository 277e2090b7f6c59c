/* Every public call of the numerics that can fail, behind one signature. */
#ifndef TESTS_CALLS_H
#define TESTS_CALLS_H

#include <cubica.h>

enum { CALL_SAMPLES = 4000, CALL_CHANNELS = 3 };

typedef struct {
    cubica_signals x; /* a mixture, or a stream or spoilt copy of it */
    cubica_options options;
    cubica_error error;
    double out[CALL_SAMPLES * CALL_CHANNELS]; /* whatever the call gives */
} call_site;

typedef struct {
    const char *name;
    cubica_status (*run)(call_site *site);
    cubica_options options;
    bool has_own_input; /* it does not read the site's view */
} call;

/* Fixtures for a cmocka group. */
int prepare_calls(void **state);
int release_calls(void **state);

/* Calls 0, 1, ..., with a fit by each method among them; null past the end. */
const call *call_at(int index);

/* Ready for the call, on the mixture in memory. To be freed. */
call_site *new_site(const call *call);

#endif
