/* One SVM with a Gaussian kernel at given parameters, trained by LIBSVM. */
#ifndef SOLVER_TASKS_SVM_H
#define SOLVER_TASKS_SVM_H

#include "solver/tasks/predictor.h"

typedef struct svm_settings {
    double whitening; /* from 0 to below 1: how far the scatter within classes is made round */
    double gamma;     /* the kernel is exp(-gamma |x - y|^2) on vectors of spread 1 */
    double cost;      /* LIBSVM's C */
} svm_settings;

/* Every one of `labels` is below `classes`, and at least two classes occur. */
spdlrr_status svm_fit(isa set, const double *vectors, size_t count, size_t width, const int *labels,
                      size_t classes, const svm_settings *settings, predictor **result,
                      spdlrr_error *error);

#endif
