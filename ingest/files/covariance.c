/* With z_t the n samples at zero mean and unit variance, and R = sum z_t z_t' / n,
 *
 *     C = D ((1 - s) R + s I) D,    s = min(1, (sum |z_t|^4 / n - |R|^2) / (n |R - I|^2)),
 *
 * where D holds the standard deviations. s is Ledoit and Wolf's estimate. Shrinking R, not the
 * covariance, keeps the result independent of each channel's units. */
#include "ingest/files/covariance.h"

#include <math.h>
#include <string.h>

#include "solver/base/linalg.h"

/* Returns the standard deviation. A constant channel becomes exactly zero. */
static double standardise(size_t samples, double *channel) {
    double origin = channel[0], sum = 0;
    for (size_t t = 0; t < samples; t++)
        sum += channel[t] -= origin;
    double mean = sum / (double)samples;
    for (size_t t = 0; t < samples; t++)
        channel[t] -= mean;
    double deviation = sqrt(linalg_dot(samples, channel, channel) / (double)samples);
    double scale = deviation > 0 ? 1 / deviation : 0;
    for (size_t t = 0; t < samples; t++)
        channel[t] *= scale;
    return deviation;
}

/* `products` is n R, and `lengths` is scratch space for |z_t|^2. */
static double estimate_shrinkage(size_t channels, size_t samples, const double *window,
                                 const double *products, double *lengths) {
    memset(lengths, 0, samples * sizeof *lengths);
    double n = (double)samples, diagonal = 0, off_diagonal = 0;
    for (size_t i = 0; i < channels; i++) {
        for (size_t t = 0; t < samples; t++)
            lengths[t] += window[i * samples + t] * window[i * samples + t];
        for (size_t j = 0; j < i; j++)
            off_diagonal += 2 * pow(products[i * channels + j] / n, 2);
        diagonal += pow(products[i * channels + i] / n, 2);
    }
    double spread = (linalg_dot(samples, lengths, lengths) / n - diagonal - off_diagonal) / n;
    return spread < off_diagonal ? fmax(spread, 0) / off_diagonal : 1;
}

void covariance_shrunk(size_t channels, size_t samples, double *window, double shrinkage,
                       double *scratch, double *matrix) {
    double *deviations = scratch;
    for (size_t i = 0; i < channels; i++)
        deviations[i] = standardise(samples, window + i * samples);
    linalg_multiply(PRODUCT_ABt, channels, channels, samples, window, window, 0, matrix);
    if (shrinkage < 0)
        shrinkage = estimate_shrinkage(channels, samples, window, matrix, scratch + channels);
    double kept = (1 - shrinkage) / (double)samples;
    for (size_t i = 0; i < channels; i++) {
        for (size_t j = 0; j < i; j++)
            matrix[i * channels + j] = matrix[j * channels + i] =
                kept * matrix[i * channels + j] * deviations[i] * deviations[j];
        matrix[i * channels + i] = deviations[i] * deviations[i];
    }
}
