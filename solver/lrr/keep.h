/* Which points are atoms: a share of the latest, and of the others those with the smallest hash of
 * their id. A point that the rule drops is never wanted again, so applying it to the atoms and the
 * new points gives what applying it to the whole history would. */
#ifndef SOLVER_LRR_KEEP_H
#define SOLVER_LRR_KEEP_H

#include <stdint.h>

#include "solver/base/error.h"

/* Sets kept[k] for at most `size` of the rising `ids`. */
spdlrr_status keep_choose(spdlrr_keep policy, size_t size, const int64_t *ids, size_t count,
                          bool *kept, spdlrr_error *error);

#endif
