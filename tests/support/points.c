#include "tests/support/points.h"

#include "solver/base/linalg.h"
#include "solver/base/memory.h"
#include "solver/base/random.h"

static void class_mixing(uint64_t seed, size_t d, double separation, double *mixing) {
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j <= i; j++) {
            double draw = separation * random_normal(&seed);
            mixing[i * d + j] = i == j ? exp(draw / 2) : draw / (2 * sqrt((double)d));
        }
}

double *points_random(uint64_t seed, size_t d, size_t count, size_t classes, double separation) {
    size_t samples = 20 * d;
    double *points = NEW(double, count, d *d);
    AUTO_FREE double *mixing = NEW(double, d, d);
    AUTO_FREE double *noise = NEW(double, d, samples);
    AUTO_FREE double *signal = NEW(double, d, samples);
    if (!points || !mixing || !noise || !signal)
        abort();
    uint64_t state = seed;
    for (size_t k = 0; k < count; k++) {
        class_mixing(random_hash(random_hash(seed) + k % classes), d, separation, mixing);
        for (size_t entry = 0; entry < d * samples; entry++)
            noise[entry] = (random_uniform(&state) - 0.5) * sqrt(12.0 / (double)samples);
        linalg_multiply(PRODUCT_AB, d, samples, d, mixing, noise, 0, signal);
        linalg_multiply(PRODUCT_ABt, d, d, samples, signal, signal, 0, points + k * d * d);
    }
    return points;
}
