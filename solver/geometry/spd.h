/* Single SPD matrices. A matrix is d x d doubles, row-major; a set is such matrices end to end.
 * A symmetric matrix is *packed* as its lower triangle, row by row, with the off-diagonal entries
 * times sqrt 2, so that the dot product of two packed matrices is the trace of their product. */
#ifndef SOLVER_GEOMETRY_SPD_H
#define SOLVER_GEOMETRY_SPD_H

#include <stdbool.h>
#include <stddef.h>

#include "solver/base/error.h"

enum {
    SPD_MAX_DIMENSION = 512,
};

/* The length of a packed matrix; also where row d of a packed triangle starts. */
static inline size_t spd_packed_size(size_t d) {
    return d * (d + 1) / 2;
}

spdlrr_status spd_check_dimension(size_t d, spdlrr_error *error);

void spd_pack(size_t d, const double *matrix, double *packed);
void spd_unpack(size_t d, const double *packed, double *matrix);

/* The one rule that admits matrices, whatever the way in; everything else in solver/ takes only
 * matrices that passed it. Each is judged at unit diagonal against `precision`, the relative
 * spacing of the input's numbers (DBL_EPSILON, FLT_EPSILON, or 1e-5 for text with six digits).
 * It is made exactly symmetric in place and, if singular, lifted, which sets its entry of
 * `repaired` (may be NULL). The first refusal ends the call with SPDLRR_INVALID and a message that
 * gives the cause and the matrix's index, counted from `first`. */
spdlrr_status spd_admit(size_t d, size_t count, double *matrices, double precision, size_t first,
                        bool *repaired, spdlrr_error *error);

/* Whether spd_admit would find the matrix symmetric. */
bool spd_is_symmetric(size_t d, const double *matrix, double precision);

/* Replaces the upper triangle with C'. False, and then with anything, unless positive definite. */
bool spd_factorise(size_t d, double *matrix);

/* The lower triangular C (d x d) with C C' = matrix. */
spdlrr_status spd_cholesky(size_t d, const double *matrix, double *factor, spdlrr_error *error);

/* With M = base^-1 point for two Cholesky factors: `forward` = Log(M M') and, unless NULL,
 * `backward` = -Log(M'M), each d x d, from LAPACK's SVD of M. */
spdlrr_status spd_factor_logs(size_t d, const double *base, const double *point, double *forward,
                              double *backward, spdlrr_error *error);

/* The paper's L = Log(base^-1/2 point base^-1/2), d x d, by LAPACK in double precision. */
spdlrr_status spd_log(size_t d, const double *base, const double *point, double *logarithm,
                      spdlrr_error *error);

#endif
