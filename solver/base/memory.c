#include "solver/base/memory.h"

#include <string.h>

#include "solver/base/pages.h"

void *array_new(size_t rows, size_t columns, size_t item_size) {
    size_t bytes;
    if (__builtin_mul_overflow(rows, columns, &bytes) ||
        __builtin_mul_overflow(bytes, item_size, &bytes))
        return NULL;
    void *array = pages_scratch(bytes);
    return array ? memset(array, 0, bytes) : NULL;
}

void *array_copy(const void *source, size_t bytes) {
    void *copy = pages_scratch(bytes);
    return copy && bytes ? memcpy(copy, source, bytes) : copy;
}

void *auto_take(void *variable) {
    void *value, *nothing = NULL;
    memcpy(&value, variable, sizeof value);
    memcpy(variable, &nothing, sizeof nothing);
    return value;
}

void auto_free(void *variable) {
    free(auto_take(variable));
}
