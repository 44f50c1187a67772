/* Failures: a status for the caller and a message for the user. */
#ifndef SOLVER_BASE_ERROR_H
#define SOLVER_BASE_ERROR_H

#include "spdlrr.h"

/* Both accept a NULL error. error_prefix puts "PREFIX: " before the message that is there. */
void error_format(spdlrr_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void error_prefix(spdlrr_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* return FAIL(error, SPDLRR_INVALID, "matrix %zu is not symmetric", index); */
#define FAIL(error, status, ...) (error_format((error), __VA_ARGS__), (status))
#define FAIL_MEMORY(error) FAIL((error), SPDLRR_NO_MEMORY, "out of memory")

/* Returns a failed status to the caller. AUTO variables (memory.h) are released on the way. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        spdlrr_status tried = (call);                                                              \
        if (tried != SPDLRR_OK)                                                                    \
            return tried;                                                                          \
    } while (0)

#endif
