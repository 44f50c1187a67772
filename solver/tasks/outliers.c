#include "solver/tasks/outliers.h"

spdlrr_status outliers_score(const model *fitted, pool *threads, const double *points,
                             const int64_t *ids, size_t count, double *scores,
                             spdlrr_error *error) {
    return model_code(fitted, threads, points, count, ids, NULL, scores, error);
}

static int compare_falling(const void *a, const void *b, void *context) {
    const double *scores = context;
    size_t i = *(const size_t *)a, j = *(const size_t *)b;
    if (scores[i] != scores[j])
        return scores[i] < scores[j] ? 1 : -1;
    return (i > j) - (i < j);
}

spdlrr_status outliers_rank(const double *scores, size_t count, size_t **order,
                            spdlrr_error *error) {
    size_t *positions = *order = NEW(size_t, 1, count);
    if (!positions)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        positions[i] = i;
    qsort_r(positions, count, sizeof *positions, compare_falling, (void *)scores);
    return SPDLRR_OK;
}
