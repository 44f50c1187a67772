/* Stands in for ranks.c in a build without MPI. */
#include "cli/stream/ranks.h"

spdlrr_status ranks_run(ranks_leader *lead, void *job, pool *threads, size_t memory,
                        spdlrr_error *error) {
    (void)lead, (void)job, (void)threads, (void)memory;
    return FAIL(error, SPDLRR_INVALID,
                "this spdlrr was built without MPI: install libopenmpi-dev and build it again");
}
