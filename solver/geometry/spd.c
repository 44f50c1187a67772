#include "solver/geometry/spd.h"

#include <math.h>

void spd_pack(size_t d, const double *matrix, double *packed) {
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j <= i; j++)
            *packed++ = matrix[i * d + j] * (i == j ? 1 : M_SQRT2);
}

void spd_unpack(size_t d, const double *packed, double *matrix) {
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j <= i; j++)
            matrix[i * d + j] = matrix[j * d + i] = *packed++ * (i == j ? 1 : M_SQRT1_2);
}
