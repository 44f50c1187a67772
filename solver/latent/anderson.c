/* With residuals f = G(u) - u, the next point is G - dG c for the c that minimises |f - dF c|,
 * where dG and dF hold the latest changes of G and f. A point that turns out to have twice the
 * residual of the one before is given up for the plain step. */
#include "solver/latent/anderson.h"

#include <cblas.h>
#include <lapacke.h>
#include <stdbool.h>
#include <string.h>

#include "solver/base/linalg.h"

struct anderson {
    size_t size, depth;
    size_t calls;                                         /* since the history was forgotten */
    double misfit;                                        /* |f|^2 at the previous call */
    double gram[ANDERSON_MAX_DEPTH * ANDERSON_MAX_DEPTH]; /* dF'dF */
    double strides[ANDERSON_MAX_DEPTH];                   /* |dG|^2 */
    double *tried, *mapped, *residual;                    /* u, and the previous G and f */
    double *mapped_changes, *residual_changes;            /* depth x size each, as rings */
};

anderson *anderson_new(size_t size, size_t depth) {
    AUTO_FREE anderson *history = NEW(anderson, 1, 1);
    if (!history || !(history->tried = NEW(double, 3 + 2 * depth, size)))
        return NULL;
    history->size = size;
    history->depth = depth;
    history->mapped = history->tried + size;
    history->residual = history->mapped + size;
    history->mapped_changes = history->residual + size;
    history->residual_changes = history->mapped_changes + depth * size;
    return TAKE(history);
}

void anderson_free(anderson *history) {
    if (history)
        free(history->tried);
    free(history);
}

void anderson_forget(anderson *history) {
    history->calls = 0;
}

/* Puts the newest changes in `slot`, one of the `used`. */
static void remember(anderson *history, const double *point, size_t slot, size_t used) {
    size_t size = history->size;
    double *mapped_change = history->mapped_changes + slot * size;
    double *residual_change = history->residual_changes + slot * size;
    for (size_t k = 0; k < size; k++) {
        mapped_change[k] = point[k] - history->mapped[k];
        residual_change[k] = point[k] - history->tried[k] - history->residual[k];
    }
    history->strides[slot] = linalg_dot(size, mapped_change, mapped_change);
    for (size_t other = 0; other < used; other++)
        history->gram[slot * ANDERSON_MAX_DEPTH + other] =
            history->gram[other * ANDERSON_MAX_DEPTH + slot] =
                linalg_dot(size, residual_change, history->residual_changes + other * size);
}

static void extrapolate(const anderson *history, size_t used, double *point) {
    double system[ANDERSON_MAX_DEPTH * ANDERSON_MAX_DEPTH], weights[ANDERSON_MAX_DEPTH];
    memcpy(system, history->gram, sizeof system);
    int rows = (int)used, size = (int)history->size;
    /* The ridge keeps the step finite where the residual does not change at all. */
    for (size_t k = 0; k < used; k++)
        system[k * (ANDERSON_MAX_DEPTH + 1)] +=
            1e-10 * (history->strides[k] + system[k * (ANDERSON_MAX_DEPTH + 1)]);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, rows, size, 1, history->residual_changes, size,
                history->residual, 1, 0, weights, 1);
    if (LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', rows, 1, system, ANDERSON_MAX_DEPTH, weights, rows) ==
        0)
        cblas_dgemv(CblasRowMajor, CblasTrans, rows, size, -1, history->mapped_changes, size,
                    weights, 1, 1, point, 1);
}

void anderson_step(anderson *history, double *point) {
    size_t size = history->size, bytes = size * sizeof *point;
    double misfit = 0;
    for (size_t k = 0; k < size; k++)
        misfit += (point[k] - history->tried[k]) * (point[k] - history->tried[k]);
    /* The first call learns u, the second f, and the third is the first to extrapolate. */
    size_t call = history->calls++;
    if (call > 2 && !(misfit <= 4 * history->misfit)) {
        memcpy(point, history->mapped, bytes);
        history->calls = 1;
    } else if (call > 0) {
        size_t used = size_min(call - 1, history->depth);
        if (used > 0)
            remember(history, point, (call - 2) % history->depth, used);
        for (size_t k = 0; k < size; k++)
            history->residual[k] = point[k] - history->tried[k];
        memcpy(history->mapped, point, bytes);
        history->misfit = misfit;
        if (used > 0)
            extrapolate(history, used, point);
    }
    memcpy(history->tried, point, bytes);
}
