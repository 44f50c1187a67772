#include <float.h>

#include "solver/base/linalg.h"
#include "solver/base/memory.h"
#include "solver/base/random.h"
#include "solver/geometry/spd.h"
#include "tests/support/check.h"

static spdlrr_status admit(size_t d, double *matrix, double precision, bool *repaired) {
    return spd_admit(d, 1, matrix, precision, 7, repaired, &failure);
}

Test(admit, refuses_with_the_index_and_the_cause) {
    CHECK_FAILS(admit(2, (double[]){2e-13, 1e-13, 0, 2e-13}, DBL_EPSILON, NULL), SPDLRR_INVALID,
                "matrix 7 is not symmetric");
    CHECK_FAILS(admit(2, (double[]){1, 2, 2, 1}, DBL_EPSILON, NULL), SPDLRR_INVALID,
                "matrix 7 is indefinite");
    CHECK_FAILS(admit(2, (double[]){1, 0, 0, -1e-30}, DBL_EPSILON, NULL), SPDLRR_INVALID,
                "indefinite");
    CHECK_FAILS(admit(2, (double[]){1e-300, 1e300, 1e300, 1e-300}, DBL_EPSILON, NULL),
                SPDLRR_INVALID, "indefinite");
    CHECK_FAILS(admit(2, (double[]){1, NAN, NAN, 1}, DBL_EPSILON, NULL), SPDLRR_INVALID, "NaN");
    CHECK_FAILS(admit(513, NULL, DBL_EPSILON, NULL), SPDLRR_LIMIT, "1 to 512");
}

Test(admit, keeps_ill_conditioned_and_mixed_unit_matrices_as_given) {
    double matrices[] = {1, 1 - 2e-12, 1 - 2e-12, 1, 1e-26, 5e-19, 5e-19, 1e-10}, before[8];
    bool repaired[2];
    memcpy(before, matrices, sizeof before);
    CHECK_OK(spd_admit(2, 2, matrices, DBL_EPSILON, 0, repaired, &failure));
    cr_assert(!repaired[0] && !repaired[1]);
    cr_assert_arr_eq(before, matrices, sizeof before);
}

Test(admit, averages_an_asymmetry_of_one_float_ulp) {
    double matrix[] = {2e11, 1e11, 1e11 * (1 + FLT_EPSILON), 2e11};
    CHECK_OK(admit(2, matrix, DBL_EPSILON, NULL));
    cr_assert(matrix[1] == matrix[2]);
}

Test(admit, lifts_every_singular_matrix_once) {
    enum {
        D = 5,
        RANK = 3
    };
    uint64_t state = 1;
    for (size_t trial = 0; trial < 300; trial++) {
        double mixing[D * RANK], matrix[D * D], factor[D * D];
        for (size_t k = 0; k < sizeof mixing / sizeof *mixing; k++)
            mixing[k] = trial % 5 == 0 && k < RANK ? 0 : 1e-6 * random_normal(&state);
        linalg_multiply(PRODUCT_ABt, D, D, RANK, mixing, mixing, 0, matrix);
        for (size_t k = 0; trial % 2 && k < sizeof matrix / sizeof *matrix; k++)
            matrix[k] = (float)matrix[k];
        bool repaired;
        CHECK_OK(admit(D, matrix, DBL_EPSILON, &repaired));
        cr_assert(repaired);
        CHECK_OK(spd_cholesky(D, matrix, factor, &failure));
        CHECK_OK(admit(D, matrix, DBL_EPSILON, &repaired));
        cr_assert(!repaired);
    }
}

Test(admit, lifts_the_zero_matrix) {
    double matrix[4] = {0};
    bool repaired;
    CHECK_OK(admit(2, matrix, DBL_EPSILON, &repaired));
    cr_assert(repaired && matrix[0] > 0 && matrix[3] > 0);
}
