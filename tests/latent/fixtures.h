/* Seeded samples for the latent models' tests, and calls that must succeed. */
#ifndef TESTS_LATENT_FIXTURES_H
#define TESTS_LATENT_FIXTURES_H

#include <stdint.h>

#include "solver/latent/decompose.h"
#include "tests/support/check.h"

/* rows x columns standard normal numbers, for free(). */
double *normal_matrix(uint64_t seed, size_t rows, size_t columns);

/* count x length, for free(). Sample i lies in subspace i % subspaces, each of that `rank`. */
double *planted(uint64_t seed, size_t count, size_t length, size_t subspaces, size_t rank);

/* Adds to a `share` of the entries an error of up to `size`. */
void corrupt(uint64_t seed, size_t entries, double share, double size, double *samples);

/* A converged decomposition, on two threads. */
decomposition *decomposed(const double *samples, size_t count, size_t length,
                          const latent_settings *settings);

double distance(size_t count, const double *a, const double *b);

#endif
