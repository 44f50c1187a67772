/* Assertions that the suites share. They fail on NaN. */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include "spdlrr.h"

/* Criterion runs each test in its own process, so tests can share the error that calls write. */
extern spdlrr_error failure;

void check_status(spdlrr_status status, spdlrr_status expected, const char *words, const char *file,
                  int line);
void check_near(double value, double expected, double tolerance, const char *text, const char *file,
                int line);

/* CHECK_OK(pool_new(2, &threads, &failure)); */
#define CHECK_OK(call) check_status((call), SPDLRR_OK, "", __FILE__, __LINE__)
/* The call fails with `status` and a message that contains `words`. */
#define CHECK_FAILS(call, status, words) check_status((call), (status), (words), __FILE__, __LINE__)
#define CHECK_NEAR(value, expected, tolerance)                                                     \
    check_near((value), (expected), (tolerance), #value, __FILE__, __LINE__)

#endif
