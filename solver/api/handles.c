#include "solver/api/handles.h"

#include <float.h>
#include <string.h>

#include "solver/geometry/cube.h"

const char *spdlrr_version(void) {
    return SPDLRR_VERSION;
}

void spdlrr_free(void *memory) {
    free(memory);
}

spdlrr_status spdlrr_context_new(size_t threads, spdlrr_context **result, spdlrr_error *error) {
    pool *made;
    TRY(pool_new(threads, &made, error));
    *result = (spdlrr_context *)made;
    return SPDLRR_OK;
}

void spdlrr_context_free(spdlrr_context *context) {
    if (context)
        pool_free(pool_of(context));
}

void spdlrr_context_cancel(spdlrr_context *context, bool cancelled) {
    pool_cancel(pool_of(context), cancelled);
}

bool context_is_cancelled(void *context) {
    return pool_check(context, NULL) != SPDLRR_OK;
}

spdlrr_status points_admitted(const spdlrr_points *points, size_t d, double **result,
                              size_t *repaired, spdlrr_error *error) {
    size_t count = points->count, given = points->dimension;
    TRY(spd_check_dimension(given, error));
    if (d != 0 && given != d)
        return FAIL(error, SPDLRR_INVALID, "the matrices are %zu x %zu, but the model's %zu x %zu",
                    given, given, d, d);
    AUTO_FREE double *copy = NEW(double, count, given *given);
    AUTO_FREE bool *lifted = NEW(bool, count, 1);
    if (!copy || !lifted)
        return FAIL_MEMORY(error);
    if (count > 0)
        memcpy(copy, points->matrices, count * given * given * sizeof *copy);
    TRY(spd_orient_cube(given, count, copy, error));
    TRY(spd_admit(given, count, copy, DBL_EPSILON, 0, lifted, error));
    size_t total = 0;
    for (size_t k = 0; k < count; k++)
        total += lifted[k];
    if (repaired)
        *repaired = total;
    *result = TAKE(copy);
    return SPDLRR_OK;
}

typedef struct published_set {
    spdlrr_point_set view;
    void *owner;
    void (*release)(void *);
} published_set;

spdlrr_status point_set_publish(spdlrr_point_set view, void *owner, void (*release)(void *),
                                spdlrr_point_set **result, spdlrr_error *error) {
    published_set *set = NEW(published_set, 1, 1);
    if (!set) {
        release(owner);
        return FAIL_MEMORY(error);
    }
    *set = (published_set){view, owner, release};
    *result = &set->view;
    return SPDLRR_OK;
}

void spdlrr_point_set_free(spdlrr_point_set *set) {
    published_set *whole = (published_set *)set;
    if (whole)
        whole->release(whole->owner);
    free(whole);
}
