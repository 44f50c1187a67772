/* Criterion cannot start under the thread sanitizer, which has taken the addresses that it maps.
 * This is the part of its interface that those tests use; main.c runs them in one process. */
#ifndef TESTS_SUPPORT_PLAIN_CRITERION_H
#define TESTS_SUPPORT_PLAIN_CRITERION_H

#include <stdbool.h>

void plain_register(const char *name, void (*body)(void));
void plain_check(bool holds, const char *file, int line, const char *format, ...);

#define TestSuite(suite, ...) struct suite
#define Test(suite, name)                                                                          \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void) {                               \
        plain_register(#name, name);                                                               \
    }                                                                                              \
    static void name(void)

#define cr_assert(holds, ...) plain_check((holds), __FILE__, __LINE__, "" __VA_ARGS__)
#define cr_assert_eq(a, b, ...) cr_assert((a) == (b), __VA_ARGS__)
#define cr_assert_gt(a, b) cr_assert((a) > (b))
#define cr_assert_geq(a, b) cr_assert((a) >= (b))
#define cr_assert_str_eq(a, b) cr_assert(strcmp(a, b) == 0)

#endif
