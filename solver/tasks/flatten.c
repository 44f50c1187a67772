#include "solver/tasks/flatten.h"

#include "solver/geometry/tangent.h"
#include "solver/tasks/vectors.h"

enum {
    MEAN_SAMPLE = 1024,
    MEAN_STEPS = 8,
};

spdlrr_status flatten_points(pool *threads, size_t d, const double *points, size_t count,
                             double **vectors, spdlrr_error *error) {
    size_t sampled = size_min(count, MEAN_SAMPLE);
    AUTO_FREE uint32_t *chosen = vectors_sample(count, sampled, 0);
    AUTO_FREE double *sample = chosen ? vectors_gather(points, d * d, chosen, sampled) : NULL;
    AUTO_FREE double *mean = NEW(double, d, d);
    AUTO_FREE double *tangents = NEW(double, count, spd_packed_size(d));
    if (!sample || !mean || !tangents)
        return FAIL_MEMORY(error);
    TRY(tangent_mean(threads, d, sample, sampled, MEAN_STEPS, mean, error));
    TRY(tangent_vectors(threads, d, mean, points, count, tangents, error));
    *vectors = TAKE(tangents);
    return SPDLRR_OK;
}
