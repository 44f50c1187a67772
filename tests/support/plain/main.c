#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/folder.h"
#include "tests/support/plain/criterion/criterion.h"

enum {
    MOST_TESTS = 32,
};

static struct {
    const char *name;
    void (*body)(void);
} tests[MOST_TESTS];
static size_t count;

/* These libraries are not instrumented, and order their own memory in ways that it cannot see. */
const char *__tsan_default_suppressions(void);  // NOLINT(bugprone-reserved-identifier)
const char *__tsan_default_suppressions(void) { // NOLINT(bugprone-reserved-identifier)
    return "called_from_lib:libzmq.so\ncalled_from_lib:libglib-2.0.so\n";
}

void plain_register(const char *name, void (*body)(void)) {
    plain_check(count < MOST_TESTS, __FILE__, __LINE__, "too many tests");
    tests[count].name = name;
    tests[count++].body = body;
}

void plain_check(bool holds, const char *file, int line, const char *format, ...) {
    if (holds)
        return;
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: failed. ", file, line);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    abort();
}

int main(void) {
    for (size_t k = 0; k < count; k++) {
        folder_enter();
        tests[k].body();
        folder_leave();
        printf("passed: %s\n", tests[k].name);
    }
    return count > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
