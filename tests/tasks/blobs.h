/* Seeded input for the suites of the tasks. */
#ifndef TESTS_TASKS_BLOBS_H
#define TESTS_TASKS_BLOBS_H

#include "solver/base/pool.h"
#include "tests/support/check.h"

/* Gaussian vectors (count x width, for free()) of deviation 1. Vector i is of class i % classes,
 * whose centre has Gaussian entries of deviation `separation`. */
double *blobs_new(uint64_t seed, size_t count, size_t width, size_t classes, double separation);

/* Those classes, for free(). */
int *blobs_classes(size_t count, size_t classes);

/* The share of `labels` that equal those classes, as they are or under the best matching. */
double blobs_accuracy(const int *labels, size_t count, size_t classes);
double blobs_matched_accuracy(const int *labels, size_t count, size_t classes);

pool *threads_new(size_t count);

#endif
