#include "solver/base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_format(spdlrr_error *error, const char *format, ...) {
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void error_prefix(spdlrr_error *error, const char *format, ...) {
    if (!error)
        return;
    /* A long prefix, such as a path, is cut so that the cause survives. */
    char prefix[sizeof error->message / 2];
    spdlrr_error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);
    error_format(error, "%s: %s", prefix, cause.message);
}
