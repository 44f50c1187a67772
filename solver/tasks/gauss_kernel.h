/* The Gaussian kernel's exponential, which is most of the work of an SVM. */
#ifndef SOLVER_TASKS_GAUSS_KERNEL_H
#define SOLVER_TASKS_GAUSS_KERNEL_H

#include <stddef.h>

#include "solver/base/isa.h"

typedef struct gauss_kernel {
    /* Replaces each of `count` gaps x >= 0 with exp(-x), to a relative 1e-11; at least 1e-30. */
    void (*decay)(double *gaps, size_t count);
} gauss_kernel;

ISA_DECLARE(gauss_kernel, gauss_kernel);

#endif
