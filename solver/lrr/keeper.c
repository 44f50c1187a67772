#include "solver/lrr/keeper.h"

#include <string.h>

#include "solver/base/ids.h"
#include "solver/base/random.h"

struct keeper {
    size_t recent_size, spread_size;
    size_t offered, spread_count;
    int64_t *recent; /* a ring */
    int64_t *spread; /* a heap with the largest hash on top */
};

keeper *keeper_new(size_t size, const char *policy) {
    keeper *self = NEW(keeper, 1, 1);
    int64_t *ids = NEW(int64_t, 1, size);
    if (!self || !ids) {
        free(self);
        free(ids);
        return NULL;
    }
    size_t recent = strcmp(policy, "recent") == 0  ? size
                    : strcmp(policy, "mixed") == 0 ? size / 4
                                                   : 0;
    *self = (keeper){recent, size - recent, .recent = ids, .spread = ids + recent};
    return self;
}

void keeper_free(keeper *self) {
    if (self)
        free(self->recent);
    free(self);
}

static uint64_t lot(int64_t id) {
    return random_hash((uint64_t)id);
}

static void spread_offer(keeper *self, int64_t id) {
    int64_t *heap = self->spread;
    size_t place = 0;
    if (self->spread_count < self->spread_size) {
        for (place = self->spread_count++; place > 0 && lot(heap[(place - 1) / 2]) < lot(id);
             place = (place - 1) / 2)
            heap[place] = heap[(place - 1) / 2];
    } else {
        if (self->spread_size == 0 || lot(id) > lot(heap[0]))
            return;
        for (size_t child = 1; child < self->spread_size; child = 2 * place + 1) {
            child += child + 1 < self->spread_size && lot(heap[child + 1]) > lot(heap[child]);
            if (lot(heap[child]) < lot(id))
                break;
            heap[place] = heap[child];
            place = child;
        }
    }
    heap[place] = id;
}

void keeper_offer(void *self, int64_t id) {
    keeper *rule = self;
    if (rule->recent_size == 0) {
        spread_offer(rule, id);
        return;
    }
    int64_t *slot = &rule->recent[rule->offered % rule->recent_size];
    if (rule->offered++ >= rule->recent_size)
        spread_offer(rule, *slot);
    *slot = id;
}

size_t keeper_list(const keeper *self, int64_t *ids) {
    size_t count = self->spread_count, recent = size_min(self->offered, self->recent_size);
    memcpy(ids, self->spread, count * sizeof *ids);
    qsort(ids, count, sizeof *ids, ids_compare);
    for (size_t k = self->offered - recent; k < self->offered; k++)
        ids[count++] = self->recent[k % self->recent_size];
    return count;
}
