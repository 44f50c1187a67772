#include "solver/base/pool.h"

#include <cblas.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#include "solver/base/clock.h"

/* A solve is a chain of jobs that are shorter than a wake-up, so threads poll before they sleep.
 * They do not yield meanwhile: on a busy machine that would cost a whole time slice. */
static const double POLL_SECONDS = 100e-6;

typedef struct run {
    pool_task *task;
    void *job;
    size_t count;
    atomic_size_t next;
    atomic_int status;
    spdlrr_error *error;
} run;

struct pool {
    size_t size;
    isa set;
    atomic_bool cancelled, taken, closing;
    pthread_mutex_t lock; /* guards `current`, and changes to `generation` and `helping` */
    pthread_cond_t started, finished;
    run *current;
    atomic_size_t generation, helping, named;
    pthread_t helpers[POOL_MAX_THREADS];
};

static void work(pool *threads, run *shared, size_t worker) {
    spdlrr_error error;
    error.message[0] = '\0';
    while (shared->status == SPDLRR_OK) {
        size_t item = shared->next++;
        if (item >= shared->count)
            return;
        spdlrr_status status = pool_check(threads, &error);
        if (status == SPDLRR_OK)
            status = shared->task(shared->job, item, worker, &error);
        int first = SPDLRR_OK;
        if (status != SPDLRR_OK && atomic_compare_exchange_strong(&shared->status, &first, status))
            error_format(shared->error, "%s", error.message);
    }
}

static void *help(void *argument) {
    pool *threads = argument;
    size_t worker = ++threads->named;
    for (size_t seen = 0; !threads->closing;) {
        double deadline = clock_seconds() + POLL_SECONDS;
        while (threads->generation == seen && clock_seconds() < deadline)
            continue;
        pthread_mutex_lock(&threads->lock);
        while (threads->generation == seen)
            pthread_cond_wait(&threads->started, &threads->lock);
        seen = threads->generation;
        run *shared = threads->current;
        threads->helping += shared != NULL;
        pthread_mutex_unlock(&threads->lock);
        if (!shared)
            continue;
        work(threads, shared, worker);
        pthread_mutex_lock(&threads->lock);
        if (--threads->helping == 0)
            pthread_cond_signal(&threads->finished);
        pthread_mutex_unlock(&threads->lock);
    }
    return NULL;
}

static void announce(pool *threads, run *shared) {
    pthread_mutex_lock(&threads->lock);
    threads->current = shared;
    threads->generation++;
    pthread_mutex_unlock(&threads->lock);
    pthread_cond_broadcast(&threads->started);
}

static void await_helpers(pool *threads) {
    double deadline = clock_seconds() + POLL_SECONDS;
    while (threads->helping > 0 && clock_seconds() < deadline)
        continue;
    pthread_mutex_lock(&threads->lock);
    threads->current = NULL;
    while (threads->helping > 0)
        pthread_cond_wait(&threads->finished, &threads->lock);
    pthread_mutex_unlock(&threads->lock);
}

static size_t processors(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : 1;
}

spdlrr_status pool_new(size_t threads, pool **result, spdlrr_error *error) {
    if (threads > POOL_MAX_THREADS)
        return FAIL(error, SPDLRR_LIMIT, "%zu threads: the limit is %d", threads, POOL_MAX_THREADS);
    size_t wanted = threads ? threads : size_min(processors(), POOL_MAX_THREADS);
    pool *self = NEW(pool, 1, 1);
    if (!self)
        return FAIL_MEMORY(error);
    if (openblas_get_num_threads() != 1)
        openblas_set_num_threads(1);
    self->set = isa_best();
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->started, NULL);
    pthread_cond_init(&self->finished, NULL);

    /* Signals are for the program's own threads. A helper that cannot start only costs speed. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    self->size = 1;
    while (self->size < wanted && pthread_create(&self->helpers[self->size], NULL, help, self) == 0)
        self->size++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    *result = self;
    return SPDLRR_OK;
}

void pool_free(pool *threads) {
    if (!threads)
        return;
    threads->closing = true;
    announce(threads, NULL);
    for (size_t helper = 1; helper < threads->size; helper++)
        pthread_join(threads->helpers[helper], NULL);
    pthread_cond_destroy(&threads->finished);
    pthread_cond_destroy(&threads->started);
    pthread_mutex_destroy(&threads->lock);
    free(threads);
}

size_t pool_size(const pool *threads) {
    return threads->size;
}

isa pool_isa(const pool *threads) {
    return threads->set;
}

void pool_limit_isa(pool *threads, isa set) {
    isa best = isa_best();
    threads->set = set < best ? set : best;
}

spdlrr_status pool_run(pool *threads, size_t count, pool_task *task, void *job,
                       spdlrr_error *error) {
    run shared = {.task = task, .job = job, .count = count, .error = error};
    bool together = count > 1 && threads->size > 1 && !atomic_exchange(&threads->taken, true);
    if (together)
        announce(threads, &shared);
    work(threads, &shared, 0);
    if (together) {
        await_helpers(threads);
        threads->taken = false;
    }
    return (spdlrr_status)shared.status;
}

void pool_cancel(pool *threads, bool cancelled) {
    threads->cancelled = cancelled;
}

spdlrr_status pool_check(const pool *threads, spdlrr_error *error) {
    return threads->cancelled ? FAIL(error, SPDLRR_CANCELLED, "interrupted") : SPDLRR_OK;
}
