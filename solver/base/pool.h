/* The threads and the instruction set that a computation may use, and the way to stop it. */
#ifndef SOLVER_BASE_POOL_H
#define SOLVER_BASE_POOL_H

#include <stdbool.h>

#include "solver/base/error.h"
#include "solver/base/isa.h"
#include "solver/base/memory.h"

enum {
    POOL_MAX_THREADS = 256,
};

typedef struct pool pool;

/* `threads` counts the caller's; 0 means one per processor that the process may use.
 * Holds OpenBLAS to one thread, so that there is one level of threading. */
spdlrr_status pool_new(size_t threads, pool **result, spdlrr_error *error);
void pool_free(pool *threads);
AUTO_DEFINE(pool, pool_free)

size_t pool_size(const pool *threads);
isa pool_isa(const pool *threads);
/* Narrows the instruction set, before any work; a set that the processor lacks is ignored. */
void pool_limit_isa(pool *threads, isa set);

/* One item of a job. `worker` is below pool_size, and no two items of a job that run at once share
 * it, so it can index scratch space. `error` is the worker's own. */
typedef spdlrr_status pool_task(void *job, size_t item, size_t worker, spdlrr_error *error);

/* Runs items 0 to count - 1 and waits. Stops early on a failure or a cancellation, and returns it.
 * Any thread may call this, a task too: while the pool is taken, the caller runs its job alone. */
spdlrr_status pool_run(pool *threads, size_t count, pool_task *task, void *job,
                       spdlrr_error *error);

/* While set, pool_run and pool_check return SPDLRR_CANCELLED. Safe in a signal handler. */
void pool_cancel(pool *threads, bool cancelled);
spdlrr_status pool_check(const pool *threads, spdlrr_error *error);

#endif
