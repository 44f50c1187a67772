#include "solver/tasks/vectors.h"

#include <math.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/base/memory.h"
#include "solver/base/random.h"

void vectors_lengths(const double *vectors, size_t count, size_t width, double *lengths) {
    for (size_t i = 0; i < count; i++)
        lengths[i] = linalg_dot(width, vectors + i * width, vectors + i * width);
}

void vectors_gaps(const double *a, size_t a_count, const double *b, const double *b_lengths,
                  size_t b_count, size_t width, double *gaps) {
    linalg_multiply(PRODUCT_ABt, a_count, b_count, width, a, b, 0, gaps);
    for (size_t i = 0; i < a_count; i++) {
        double length = linalg_dot(width, a + i * width, a + i * width);
        double *row = gaps + i * b_count;
        for (size_t j = 0; j < b_count; j++) {
            double gap = length + b_lengths[j] - 2 * row[j];
            row[j] = gap > 0 ? gap : 0;
        }
    }
}

void vectors_mean(const double *vectors, size_t count, size_t width, double *mean) {
    memset(mean, 0, width * sizeof *mean);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < width; k++)
            mean[k] += vectors[i * width + k];
    for (size_t k = 0; k < width; k++)
        mean[k] /= (double)size_max(count, 1);
}

void vectors_class_means(const double *vectors, size_t count, size_t width, const int *labels,
                         size_t classes, double *sizes, double *means) {
    memset(sizes, 0, classes * sizeof *sizes);
    for (size_t i = 0; i < count; i++) {
        double *mean = means + labels[i] * width;
        if (sizes[labels[i]]++ == 0)
            memset(mean, 0, width * sizeof *mean);
        for (size_t c = 0; c < width; c++)
            mean[c] += vectors[i * width + c];
    }
    for (size_t c = 0; c < classes * width; c++)
        means[c] /= fmax(sizes[c / width], 1);
}

double *vectors_centred(const double *vectors, size_t count, size_t width) {
    AUTO_FREE double *centred = NEW(double, count, width);
    AUTO_FREE double *mean = NEW(double, 1, width);
    if (!centred || !mean)
        return NULL;
    vectors_mean(vectors, count, width, mean);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < width; k++)
            centred[i * width + k] = vectors[i * width + k] - mean[k];
    return TAKE(centred);
}

double vectors_spread(const double *centred, size_t count, size_t width) {
    double squares = linalg_dot(count * width, centred, centred);
    return squares > 0 ? sqrt(squares / (double)count) : 1;
}

double *vectors_gather(const double *vectors, size_t width, const uint32_t *indices, size_t count) {
    double *rows = NEW(double, count, width);
    for (size_t i = 0; rows && i < count; i++)
        memcpy(rows + i * width, vectors + indices[i] * width, width * sizeof *rows);
    return rows;
}

uint32_t *vectors_sample(size_t count, size_t wanted, uint64_t seed) {
    uint32_t *indices = NEW(uint32_t, 1, wanted);
    for (size_t i = 0, taken = 0; indices && taken < wanted; i++)
        if (random_below(&seed, count - i) < wanted - taken)
            indices[taken++] = (uint32_t)i;
    return indices;
}

void vectors_shuffle(uint32_t *indices, size_t count, uint64_t *random) {
    for (size_t left = count; left > 1; left--) {
        size_t other = random_below(random, left);
        uint32_t kept = indices[left - 1];
        indices[left - 1] = indices[other];
        indices[other] = kept;
    }
}

size_t vectors_smallest(const double *values, size_t count) {
    size_t best = 0;
    double least = count ? values[0] : 0;
    for (size_t k = 1; k < count; k++) {
        best = values[k] < least ? k : best;
        least = values[k] < least ? values[k] : least;
    }
    return best;
}

size_t vectors_largest(const double *values, size_t count) {
    size_t best = 0;
    for (size_t k = 1; k < count; k++)
        if (values[k] > values[best])
            best = k;
    return best;
}

void vectors_softmax(const double *scores, size_t count, double sharpness, double *chances) {
    double top = scores[vectors_largest(scores, count)], sum = 0;
    for (size_t k = 0; k < count; k++) {
        chances[k] = exp(sharpness * (scores[k] - top));
        sum += chances[k];
    }
    for (size_t k = 0; k < count; k++)
        chances[k] /= sum;
}
