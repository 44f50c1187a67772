/* An SVM (LIBSVM) on vectors, with its parameters chosen by cross-validation. */
#ifndef SOLVER_TASKS_CLASSIFY_H
#define SOLVER_TASKS_CLASSIFY_H

#include <stdint.h>

#include "solver/tasks/predictor.h"

enum {
    CLASSIFY_MAX_CLASSES = 1000,
};

/* What cross-validation found at the chosen parameters. Release with validation_clear, also after
 * a failure. A class with one example is never held out. */
typedef struct validation {
    size_t classes;
    size_t trained;    /* labelled vectors that the SVM saw: a sample, if there are very many */
    size_t tested;     /* vectors that were predicted while held out */
    double accuracy;   /* of those, from 0 to 1 */
    double loss;       /* a smooth count of the errors, for comparing runs on the same labels */
    size_t *confusion; /* classes x classes: a row per known label, a column per prediction */
    double whitening, gamma, cost; /* as in svm.h */
} validation;

void validation_clear(validation *found);
#define AUTO_VALIDATION __attribute__((cleanup(validation_clear)))

/* Refuses labels that classify_fit cannot learn from. */
spdlrr_status classify_check(const int *known, size_t count, size_t classes, spdlrr_error *error);

/* Trains on the `vectors` (count x width) whose entry of `known` is a class from 0 to classes - 1;
 * -1 means unknown. At least two classes must occur. `found` may be NULL. */
spdlrr_status classify_fit(pool *threads, const double *vectors, size_t count, size_t width,
                           const int *known, size_t classes, uint64_t seed, validation *found,
                           predictor **result, spdlrr_error *error);

#endif
