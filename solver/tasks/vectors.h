/* Steps that the tasks share, on sets of vectors: count x width doubles, a vector per row. */
#ifndef SOLVER_TASKS_VECTORS_H
#define SOLVER_TASKS_VECTORS_H

#include <stddef.h>
#include <stdint.h>

/* The squared distance between two vectors. */
static inline double vectors_gap(const double *a, const double *b, size_t width) {
    double sum = 0;
    for (size_t k = 0; k < width; k++)
        sum += (a[k] - b[k]) * (a[k] - b[k]);
    return sum;
}

/* Each vector's squared length. */
void vectors_lengths(const double *vectors, size_t count, size_t width, double *lengths);

/* The squared distance from each of `a` to each of `b` (a_count x b_count), given vectors_lengths
 * of `b`. It comes from inner products, so the vectors should be centred. */
void vectors_gaps(const double *a, size_t a_count, const double *b, const double *b_lengths,
                  size_t b_count, size_t width, double *gaps);

void vectors_mean(const double *vectors, size_t count, size_t width, double *mean);

/* The size and the mean of each class. The mean of an empty class is left as it is. */
void vectors_class_means(const double *vectors, size_t count, size_t width, const int *labels,
                         size_t classes, double *sizes, double *means);

/* A new copy of the vectors less their mean, or NULL. */
double *vectors_centred(const double *vectors, size_t count, size_t width);

/* The root mean squared length of centred vectors, or 1 if they are all zero. */
double vectors_spread(const double *centred, size_t count, size_t width);

/* A new array of the rows `indices` (count), or NULL. */
double *vectors_gather(const double *vectors, size_t width, const uint32_t *indices, size_t count);

/* A new array of `wanted` distinct indices below `count`, rising, or NULL. */
uint32_t *vectors_sample(size_t count, size_t wanted, uint64_t seed);

void vectors_shuffle(uint32_t *indices, size_t count, uint64_t *random);

/* `chances` in proportion to exp(sharpness x score), with a sum of 1. They may replace `scores`. */
void vectors_softmax(const double *scores, size_t count, double sharpness, double *chances);

/* The position of the first of the smallest, or largest, of `count` values. */
size_t vectors_smallest(const double *values, size_t count);
size_t vectors_largest(const double *values, size_t count);

#endif
