#include "solver/geometry/tangent.h"

#include <math.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/geometry/logs.h"

typedef struct tangent_job {
    size_t d, base_count, count;
    logs *kernel;
    const double *bases; /* groups of factors */
    const double *points;
    double *result;
    bool lengths; /* the result is base_count x count lengths, not count x m vectors */
} tangent_job;

static void write_lengths(size_t m, const float *group, size_t lanes, double *lengths) {
    double squares[LANES] = {0};
    for (size_t k = 0; k < m; k++)
        for (size_t lane = 0; lane < LANES; lane++)
            squares[lane] += (double)group[k * LANES + lane] * group[k * LANES + lane];
    for (size_t lane = 0; lane < lanes; lane++)
        lengths[lane] = sqrt(squares[lane]);
}

static spdlrr_status map_group(void *argument, size_t group, size_t worker, spdlrr_error *error) {
    const tangent_job *job = argument;
    size_t d = job->d, m = spd_packed_size(d);
    size_t first = group * LANES, lanes = size_min(LANES, job->count - first);
    AUTO_FREE double *factors = NULL;
    TRY(logs_factors_new(d, job->points + first * d * d, lanes, &factors, error));
    for (size_t base = 0; base < job->base_count; base++) {
        log_pair pair;
        TRY(logs_compute(job->kernel, worker, operand_single(d, job->bases, base),
                         operand_group(d, factors, 0), lanes_first(lanes), false, &pair, error));
        if (job->lengths)
            write_lengths(m, pair.forward, lanes, job->result + base * job->count + first);
        else
            for (size_t lane = 0; lane < lanes; lane++)
                for (size_t k = 0; k < m; k++)
                    job->result[(first + lane) * m + k] = pair.forward[k * LANES + lane];
    }
    return SPDLRR_OK;
}

static spdlrr_status map_points(pool *threads, const double *bases, tangent_job job,
                                spdlrr_error *error) {
    AUTO(logs) logs *kernel = NULL;
    AUTO_FREE double *factors = NULL;
    TRY(logs_new(threads, job.d, &kernel, error));
    TRY(logs_factors_new(job.d, bases, job.base_count, &factors, error));
    job.kernel = kernel;
    job.bases = factors;
    return pool_run(threads, size_groups(job.count, LANES), map_group, &job, error);
}

spdlrr_status tangent_vectors(pool *threads, size_t d, const double *base, const double *points,
                              size_t count, double *vectors, spdlrr_error *error) {
    AUTO_FREE double *identity = NEW(double, d, d);
    if (!identity)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < d; i++)
        identity[i * d + i] = 1;
    tangent_job job = {.d = d, .base_count = 1, .count = count, .points = points};
    job.result = vectors;
    return map_points(threads, base ? base : identity, job, error);
}

spdlrr_status tangent_distances(pool *threads, size_t d, const double *from, size_t from_count,
                                const double *to, size_t to_count, double *distances,
                                spdlrr_error *error) {
    tangent_job job = {.d = d, .base_count = from_count, .count = to_count, .points = to};
    job.result = distances;
    job.lengths = true;
    return map_points(threads, from, job, error);
}

/* base <- C Exp(step) C', with C its Cholesky factor. */
static spdlrr_status follow(size_t d, const double *step, double *base, spdlrr_error *error) {
    AUTO_FREE double *space = NEW(double, 3 * d + 1, d);
    if (!space)
        return FAIL_MEMORY(error);
    double *axes = space, *factor = axes + d * d, *half = factor + d * d, *values = half + d * d;
    spd_unpack(d, step, axes);
    TRY(linalg_eigen(d, axes, values, error));
    TRY(spd_cholesky(d, base, factor, error));
    for (size_t k = 0; k < d; k++) {
        double root = exp(values[k] / 2);
        for (size_t i = 0; i < d; i++)
            axes[k * d + i] *= root;
    }
    linalg_multiply(PRODUCT_ABt, d, d, d, factor, axes, 0, half);
    linalg_multiply(PRODUCT_ABt, d, d, d, half, half, 0, base);
    return SPDLRR_OK;
}

spdlrr_status tangent_mean(pool *threads, size_t d, const double *points, size_t count,
                           size_t steps, double *mean, spdlrr_error *error) {
    size_t m = spd_packed_size(d);
    AUTO_FREE double *vectors = NEW(double, count, m);
    AUTO_FREE double *step = NEW(double, 1, m);
    if (!vectors || !step)
        return FAIL_MEMORY(error);
    memset(mean, 0, d * d * sizeof *mean);
    for (size_t k = 0; k < count; k++)
        for (size_t entry = 0; entry < d * d; entry++)
            mean[entry] += points[k * d * d + entry] / (double)count;

    /* Gradient descent. A full step overshoots on widely spread points, so it shrinks whenever
     * the gradient does not. */
    double rate = 1, before = INFINITY;
    for (size_t taken = 0; taken < steps && before > 1e-7; taken++) {
        TRY(tangent_vectors(threads, d, mean, points, count, vectors, error));
        memset(step, 0, m * sizeof *step);
        for (size_t k = 0; k < count; k++)
            for (size_t entry = 0; entry < m; entry++)
                step[entry] += vectors[k * m + entry] / (double)count;
        double length = sqrt(linalg_dot(m, step, step));
        if (length > (1 - rate / 4) * before)
            rate *= 0.6;
        before = length;
        for (size_t entry = 0; entry < m; entry++)
            step[entry] *= rate;
        TRY(follow(d, step, mean, error));
    }
    return SPDLRR_OK;
}
