/* How calls report failure, and what this build is. */
#ifndef CUBICA_STATUS_H
#define CUBICA_STATUS_H

#ifdef __cplusplus
#define CUBICA_API extern "C" __attribute__((visibility("default")))
#else
#define CUBICA_API __attribute__((visibility("default")))
#endif

typedef enum {
    CUBICA_OK = 0,
    CUBICA_BAD_INPUT,  /* the samples, a file's contents or a model cannot be used */
    CUBICA_BAD_OPTION, /* an option is out of range, or does not apply to the method */
    CUBICA_NO_MEMORY,
    CUBICA_IO_FAILED, /* a file or a callback failed */
    CUBICA_CANCELLED  /* the progress callback asked to stop */
} cubica_status;

/* Filled when a call fails. Every function accepts NULL in its place. */
typedef struct {
    cubica_status status;
    char message[512]; /* what went wrong, where, and what to do about it */
} cubica_error;

/* Fills `error`, which may be NULL, and returns `status`. For callbacks that must report a failure. */
CUBICA_API cubica_status cubica_set_error(cubica_error *error, cubica_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

CUBICA_API const char *cubica_version(void);

/* "baseline", "avx2", "avx512" or "neon": the widest that this processor runs, unless the environment
 * variable CUBICA_ISA names a narrower one. */
CUBICA_API const char *cubica_instruction_set(void);

#endif
