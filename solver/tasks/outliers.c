#include "solver/tasks/outliers.h"

spdlrr_status outliers_score(const model *fitted, pool *threads, const double *points,
                             const int64_t *ids, size_t count, double *scores,
                             spdlrr_error *error) {
    return model_code(fitted, threads, points, count, ids, NULL, scores, error);
}
