#include "solver/base/memory.h"

#include <string.h>

void *array_new(size_t rows, size_t columns, size_t item_size) {
    size_t bytes;
    void *array;
    if (__builtin_mul_overflow(rows, columns, &bytes) ||
        __builtin_mul_overflow(bytes, item_size, &bytes) ||
        posix_memalign(&array, 64, size_max(bytes, 1)) != 0)
        return NULL;
    return memset(array, 0, bytes);
}

void *array_copy(const void *source, size_t bytes) {
    void *copy;
    if (posix_memalign(&copy, 64, size_max(bytes, 1)) != 0)
        return NULL;
    return bytes ? memcpy(copy, source, bytes) : copy;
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
