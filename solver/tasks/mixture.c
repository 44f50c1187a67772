/* A class of n vectors with scatter S has the covariance C = (S + p P) / (n + p), where P is the
 * pooled covariance and p its weight. With q the squared Mahalanobis distance under C, its log
 * density is  log n - log det C / 2 - (f + dims) / 2 log(1 + q / f),  for f degrees of freedom. */
#include "solver/tasks/mixture.h"

#include <math.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/tasks/rule.h"
#include "solver/tasks/scatter.h"
#include "solver/tasks/vectors.h"

#define FREEDOM 15.0
#define POOLED_SHRINKAGE 1e-3

static double falloff(size_t dims, double gap) {
    return (FREEDOM + (double)dims) / 2 * log(1 + gap / FREEDOM);
}

/* Sets a class's weights and offset from its `residuals` (size x dims). */
static spdlrr_status fit_class(predictor *rule, size_t group, const double *residuals, size_t size,
                               const double *prior, size_t pooling, spdlrr_error *error) {
    size_t dims = rule->dims;
    double *factor = rule->weights + group * dims * dims;
    memcpy(factor, prior, dims * dims * sizeof *factor);
    linalg_multiply(PRODUCT_AtB, dims, dims, size, residuals, residuals, 1, factor);
    for (size_t k = 0; k < dims * dims; k++)
        factor[k] /= (double)(size + pooling);
    TRY(scatter_invert(dims, factor, error));
    rule->offsets[group] = log((double)size);
    for (size_t k = 0; k < dims; k++)
        rule->offsets[group] += log(factor[k * dims + k]);
    rule->starts[group + 1] = (uint32_t)group + 1;
    return SPDLRR_OK;
}

spdlrr_status mixture_fit(const double *vectors, size_t count, size_t dims, const int *labels,
                          size_t classes, size_t pooling, size_t width, predictor **result,
                          spdlrr_error *error) {
    predictor shape = {.kind = RULE_MIXTURE,
                       .width = width,
                       .dims = dims,
                       .classes = classes,
                       .anchor_count = classes};
    AUTO(predictor) predictor *rule = NULL;
    TRY(rule_new(&shape, &rule, error));
    AUTO_FREE double *residuals = NEW(double, count, dims);
    AUTO_FREE double *members = NEW(double, count, dims);
    AUTO_FREE double *prior = NEW(double, dims, dims);
    if (!residuals || !members || !prior)
        return FAIL_MEMORY(error);
    TRY(scatter_residuals(vectors, count, dims, labels, classes, rule->anchors, residuals, error));
    linalg_multiply(PRODUCT_AtB, dims, dims, count, residuals, residuals, 0, prior);
    for (size_t k = 0; k < dims * dims; k++)
        prior[k] *= (double)pooling / (double)count;
    scatter_shrink(dims, POOLED_SHRINKAGE, prior);
    for (size_t group = 0; group < classes; group++) {
        size_t size = 0;
        for (size_t i = 0; i < count; i++)
            if (labels[i] == (int)group)
                memcpy(members + size++ * dims, residuals + i * dims, dims * sizeof *members);
        TRY(fit_class(rule, group, members, size, prior, pooling, error));
    }
    *result = TAKE(rule);
    return SPDLRR_OK;
}

/* q for each vector and class (count x classes). */
static void measure_gaps(const predictor *rule, const double *vectors, size_t count, double *spare,
                         double *gaps) {
    size_t dims = rule->dims;
    double *whitened = spare + count * dims;
    for (size_t group = 0; group < rule->classes; group++) {
        const double *centre = rule->anchors + group * dims;
        for (size_t i = 0; i < count; i++)
            for (size_t k = 0; k < dims; k++)
                spare[i * dims + k] = vectors[i * dims + k] - centre[k];
        linalg_multiply(PRODUCT_ABt, count, dims, dims, spare, rule->weights + group * dims * dims,
                        0, whitened);
        for (size_t i = 0; i < count; i++)
            gaps[i * rule->classes + group] =
                linalg_dot(dims, whitened + i * dims, whitened + i * dims);
    }
}

void mixture_score(const predictor *rule, const double *vectors, size_t count, double *spare,
                   double *scores) {
    measure_gaps(rule, vectors, count, spare, scores);
    for (size_t i = 0; i < count; i++)
        for (size_t group = 0; group < rule->classes; group++) {
            double *score = &scores[i * rule->classes + group];
            *score = rule->offsets[group] - falloff(rule->dims, *score);
        }
}

/* The log density at a member of a class of `size` if the class had been fitted without it, by the
 * Sherman-Morrison formula. In many dimensions a class would otherwise hold on to any member. */
static double score_held_out(const predictor *rule, size_t group, double size, size_t pooling,
                             double gap) {
    double stretch = size / (size - 1);
    double remaining = fmax(1 - stretch * gap / (size + (double)pooling), 1e-12);
    return rule->offsets[group] - log(remaining) / 2 -
           falloff(rule->dims, stretch * stretch * gap / remaining);
}

/* Returns how many vectors moved. `left` is scratch space for the sizes as they change. */
static size_t reassign(const predictor *rule, size_t pooling, double *gaps, size_t count,
                       double *sizes, double *left, int *labels) {
    size_t classes = rule->classes, moved = 0;
    memset(sizes, 0, classes * sizeof *sizes);
    for (size_t i = 0; i < count; i++)
        sizes[labels[i]]++;
    memcpy(left, sizes, classes * sizeof *left);
    for (size_t i = 0; i < count; i++) {
        size_t own = (size_t)labels[i];
        if (left[own] < 2 || sizes[own] < 2)
            continue;
        double *row = gaps + i * classes;
        for (size_t group = 0; group < classes; group++)
            row[group] = group == own ? score_held_out(rule, group, sizes[own], pooling, row[group])
                                      : rule->offsets[group] - falloff(rule->dims, row[group]);
        size_t best = vectors_largest(row, classes);
        labels[i] = (int)best;
        left[own]--;
        left[best]++;
        moved += best != own;
    }
    return moved;
}

spdlrr_status mixture_refine(const double *vectors, size_t count, size_t dims, size_t classes,
                             size_t pooling, size_t rounds, int *labels, spdlrr_error *error) {
    AUTO_FREE double *spare = NEW(double, 2 * count, dims);
    AUTO_FREE double *gaps = NEW(double, count, classes);
    AUTO_FREE double *sizes = NEW(double, 2, classes);
    if (!spare || !gaps || !sizes)
        return FAIL_MEMORY(error);
    for (size_t round = 0; round < rounds; round++) {
        AUTO(predictor) predictor *rule = NULL;
        TRY(mixture_fit(vectors, count, dims, labels, classes, pooling, 0, &rule, error));
        measure_gaps(rule, vectors, count, spare, gaps);
        if (reassign(rule, pooling, gaps, count, sizes, sizes + classes, labels) == 0)
            break;
    }
    return SPDLRR_OK;
}
