#include "tests/support/check.h"

spdlrr_error failure;

void check_status(spdlrr_status status, spdlrr_status expected, const char *words, const char *file,
                  int line) {
    cr_assert(status == expected && strstr(failure.message, words),
              "%s:%d: expected status %d and \"%s\", got %d and \"%s\"", file, line, expected,
              words, status, failure.message);
}

void check_near(double value, double expected, double tolerance, const char *text, const char *file,
                int line) {
    cr_assert(fabs(value - expected) <= tolerance, "%s:%d: %s is %.12g, not within %g of %.12g",
              file, line, text, value, tolerance, expected);
}
