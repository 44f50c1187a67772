#include "solver/geometry/cube.h"

#include <float.h>
#include <string.h>

#include "solver/base/memory.h"

static size_t count_symmetric(size_t d, const double *cube) {
    size_t count = 0;
    for (size_t k = 0; k < d; k++)
        count += spd_is_symmetric(d, cube + k * d * d, FLT_EPSILON);
    return count;
}

spdlrr_status spd_orient_cube(size_t d, size_t count, double *matrices, spdlrr_error *error) {
    size_t as_given = count == d ? count_symmetric(d, matrices) : d;
    if (as_given == d)
        return SPDLRR_OK;
    AUTO_FREE double *turned = NEW(double, d, d *d);
    if (!turned)
        return FAIL_MEMORY(error);
    for (size_t entry = 0; entry < d * d; entry++)
        for (size_t k = 0; k < d; k++)
            turned[k * d * d + entry] = matrices[entry * d + k];
    if (count_symmetric(d, turned) > as_given)
        memcpy(matrices, turned, d * d * d * sizeof *turned);
    return SPDLRR_OK;
}
