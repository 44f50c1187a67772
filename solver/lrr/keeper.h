/* Which points are atoms: the latest few, and of all the others those with the smallest hash of
 * their id. The choice depends on the ids alone, not on batches or timing. */
#ifndef SOLVER_LRR_KEEPER_H
#define SOLVER_LRR_KEEPER_H

#include <stdint.h>

#include "solver/base/memory.h"

typedef struct keeper keeper;

/* For `size` atoms under the policy spread, recent or mixed. NULL if memory runs out. */
keeper *keeper_new(size_t size, const char *policy);
void keeper_free(keeper *self);
AUTO_DEFINE(keeper, keeper_free)

/* Ids must rise. */
void keeper_offer(void *self, int64_t id);

/* Writes the atoms' ids, rising, and returns their number, which is at most the size. */
size_t keeper_list(const keeper *self, int64_t *ids);

#endif
