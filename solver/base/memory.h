/* Arrays with checked sizes, and variables that are released when they leave scope. */
#ifndef SOLVER_BASE_MEMORY_H
#define SOLVER_BASE_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

/* rows x columns zeroed items on a 64-byte boundary, for free(). NULL if memory runs out or the
 * size overflows; an empty array is not NULL. */
void *array_new(size_t rows, size_t columns, size_t item_size);
#define NEW(type, rows, columns) ((type *)array_new((rows), (columns), sizeof(type)))

/* A new copy of `bytes` bytes, or NULL. */
void *array_copy(const void *source, size_t bytes);

/* AUTO_FREE double *row = NEW(double, 1, n); is freed on every way out of its scope. */
void auto_free(void *variable);
#define AUTO_FREE __attribute__((cleanup(auto_free)))

/* After AUTO_DEFINE(pool, pool_free), AUTO(pool) pool *p = NULL; does the same for an object. */
#define AUTO_DEFINE(type, release)                                                                 \
    __attribute__((unused)) static inline void auto_##type(__typeof__(type) **variable) {          \
        if (*variable)                                                                             \
            release(*variable);                                                                    \
    }
#define AUTO(type) __attribute__((cleanup(auto_##type)))

/* Hands an AUTO variable's value on and leaves NULL behind: *result = TAKE(row); */
void *auto_take(void *variable);
#define TAKE(variable) ((__typeof__(variable))auto_take(&(variable)))

static inline size_t size_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b) {
    return a > b ? a : b;
}

/* How many groups of `group` items hold `count` items. */
static inline size_t size_groups(size_t count, size_t group) {
    return (count + group - 1) / group;
}

#endif
