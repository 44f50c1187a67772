/* Lists of ids in rising order. */
#ifndef SOLVER_BASE_IDS_H
#define SOLVER_BASE_IDS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct id_list {
    const int64_t *ids;
    size_t count;
} id_list;

static inline int ids_compare(const void *a, const void *b) {
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

/* The position of `id`, or list.count if it is not there. */
static inline size_t ids_find(id_list list, int64_t id) {
    const int64_t *found =
        list.count ? bsearch(&id, list.ids, list.count, sizeof id, ids_compare) : NULL;
    return found ? (size_t)(found - list.ids) : list.count;
}

static inline bool ids_contain(id_list list, int64_t id) {
    return ids_find(list, id) < list.count;
}

#endif
