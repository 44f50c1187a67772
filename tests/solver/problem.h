/* The problem as the paper states it, in double precision, to judge solutions by. */
#ifndef TESTS_SOLVER_PROBLEM_H
#define TESTS_SOLVER_PROBLEM_H

#include "solver/base/linalg.h"
#include "solver/lrr/solve.h"
#include "tests/support/check.h"
#include "tests/support/points.h"

/* Two threads, for the length of a test. */
pool *problem_pool(void);

/* A cold solve that must converge. */
model *problem_solve(size_t d, const double *points, size_t count, double tolerance);

/* A dictionary of the points `first` to `end` - 1, with their indices as ids. */
dictionary *problem_dictionary(size_t d, const double *points, size_t first, size_t end,
                               size_t memory);

/* The dense W, for free(). */
double *problem_w(const model *fitted);

/* The largest difference between two models' W. */
double problem_difference(const model *one, const model *other);

/* The objective of the model's W. */
double problem_objective(const model *fitted);

/* Checks the reported objective and the row sums, and returns the gap that a full SVD proves. */
double problem_audit(const model *fitted);

#endif
