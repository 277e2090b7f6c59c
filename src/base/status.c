#include "cubica/status.h"

#include <stdarg.h>
#include <stdio.h>

cubica_status cubica_set_error(cubica_error *error, cubica_status status, const char *format, ...) {
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(error->message, sizeof error->message, format, arguments);
        va_end(arguments);
        error->status = status;
    }
    return status;
}

const char *cubica_version(void) {
    return CUBICA_VERSION;
}
