#include "solver/latent/input.h"

#include <math.h>
#include <string.h>

#include "solver/geometry/tangent.h"

enum {
    MEAN_STEPS = 50,
};

spdlrr_status latent_input_from_points(pool *threads, size_t d, const double *points, size_t count,
                                       const double *base, latent_input **result,
                                       spdlrr_error *error) {
    size_t length = spd_packed_size(d);
    TRY(latent_check_size(count, length, error));
    AUTO_FREE latent_input *input =
        array_new(1, sizeof *input + (d * d + count * length) * sizeof(double), 1);
    if (!input)
        return FAIL_MEMORY(error);
    double *own_base = (double *)(input + 1);
    double *vectors = own_base + d * d;
    if (base)
        memcpy(own_base, base, d * d * sizeof *base);
    else
        TRY(tangent_mean(threads, d, points, count, MEAN_STEPS, own_base, error));
    TRY(tangent_vectors(threads, d, own_base, points, count, vectors, error));
    *input = (latent_input){count, length, vectors, d, points, own_base};
    *result = TAKE(input);
    return SPDLRR_OK;
}

spdlrr_status latent_check_size(size_t count, size_t length, spdlrr_error *error) {
    if (count == 0 || length == 0)
        return FAIL(error, SPDLRR_INVALID, "there are no samples");
    if (count > LATENT_MAX_ENTRIES / length)
        return FAIL(error, SPDLRR_LIMIT,
                    "%zu samples of %zu numbers pass the limit of %d numbers in all; use fewer or "
                    "shorter samples",
                    count, length, LATENT_MAX_ENTRIES);
    return SPDLRR_OK;
}

spdlrr_status latent_check_finite(const double *vectors, size_t count, size_t length,
                                  spdlrr_error *error) {
    for (size_t k = 0; k < count * length; k++)
        if (!isfinite(vectors[k]))
            return FAIL(error, SPDLRR_INVALID, "entry %zu of sample %zu is not a finite number",
                        k % length, k / length);
    return SPDLRR_OK;
}
