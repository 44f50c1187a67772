/* The processes that mpirun started, as a team (solver/lrr/team.h). */
#ifndef CLI_STREAM_RANKS_H
#define CLI_STREAM_RANKS_H

#include "solver/lrr/team.h"

/* Whether this process is one of several that Open MPI's mpirun started. */
static inline bool ranks_launched(void) {
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    return size && strtol(size, NULL, 10) > 1;
}

/* What rank 0 does with the team. `bytes` counts what it has broadcast and summed so far. */
typedef spdlrr_status ranks_leader(void *job, const team *members, const uint64_t *bytes,
                                   spdlrr_error *error);

/* Joins the MPI job, runs `lead` on rank 0 and serves it on the others. A failure on one of those
 * ends every rank, and does not return. Once per process. */
spdlrr_status ranks_run(ranks_leader *lead, void *job, pool *threads, size_t memory,
                        spdlrr_error *error);

#endif
