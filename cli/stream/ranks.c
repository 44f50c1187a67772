/* Open MPI is opened on demand, so that no other command pays for loading it. Its handles are the
 * addresses of objects in the library, which are looked up like the functions. An MPI call that
 * fails ends the job by itself, so no result needs checking. */
#include "cli/stream/ranks.h"

#include <mpi.h>

#include "cli/core/progress.h"
#include "ingest/lazy.h"

#define FUNCTIONS(X)                                                                               \
    X(MPI_Init_thread)                                                                             \
    X(MPI_Finalize) X(MPI_Abort) X(MPI_Comm_rank) X(MPI_Comm_size) X(MPI_Bcast) X(MPI_Reduce)

/* MPI counts in ints. */
static const size_t MAX_VALUES = (size_t)1 << 27;

typedef struct world {
    FUNCTIONS(LAZY_POINTER)
    MPI_Comm everyone;
    MPI_Datatype doubles;
    MPI_Op sum;
    int rank, size;
    uint64_t bytes;
} world;

static void broadcast(void *transport, double *values, size_t count) {
    world *mpi = transport;
    mpi->bytes += count * sizeof *values;
    for (size_t at = 0; at < count; at += MAX_VALUES)
        mpi->MPI_Bcast(values + at, (int)size_min(count - at, MAX_VALUES), mpi->doubles, 0,
                       mpi->everyone);
}

static void reduce(void *transport, double *values, size_t count) {
    world *mpi = transport;
    mpi->bytes += count * sizeof *values;
    for (size_t at = 0; at < count; at += MAX_VALUES)
        // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how MPI_IN_PLACE is defined
        mpi->MPI_Reduce(mpi->rank == 0 ? MPI_IN_PLACE : values + at, values + at,
                        (int)size_min(count - at, MAX_VALUES), mpi->doubles, mpi->sum, 0,
                        mpi->everyone);
}

/* The ranks on one machine share its memory. */
static size_t neighbours(void) {
    const char *count = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    return count ? size_max(strtoul(count, NULL, 10), 1) : 1;
}

spdlrr_status ranks_run(ranks_leader *lead, void *job, pool *threads, size_t memory,
                        spdlrr_error *error) {
    static const char *const names[] = {FUNCTIONS(LAZY_NAME) "ompi_mpi_comm_world",
                                        "ompi_mpi_double", "ompi_mpi_op_sum", NULL};
    world mpi = {0};
    int level;
    TRY(lazy_load("libmpi.so.40", names, &mpi, error));
    mpi.MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    mpi.MPI_Comm_rank(mpi.everyone, &mpi.rank);
    mpi.MPI_Comm_size(mpi.everyone, &mpi.size);
    team members = {(size_t)mpi.rank, (size_t)mpi.size, neighbours(), &mpi, broadcast, reduce};

    spdlrr_status status = SPDLRR_OK;
    if (mpi.rank == 0) {
        status = lead(job, &members, &mpi.bytes, error);
        team_dismiss(&members);
    } else if (team_serve(&members, threads, memory, error) != SPDLRR_OK) {
        notice("rank %d failed: %s. The store keeps its last epoch.", mpi.rank, error->message);
        mpi.MPI_Abort(mpi.everyone, 1);
    }
    mpi.MPI_Finalize();
    return status;
}
