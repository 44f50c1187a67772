#include <math.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/tasks/gauss_kernel.h"
#include "solver/tasks/mixture.h"
#include "solver/tasks/rule.h"
#include "solver/tasks/vectors.h"

enum {
    BLOCK_ROWS = 64,
};

typedef struct labelling {
    const predictor *rule;
    const gauss_kernel *gauss;
    const double *vectors;
    size_t count;
    const int *known;
    int *labels;
    double *margins;
    double *lengths; /* of the anchors, squared */
    double *scratch;
    size_t scratch_size; /* per worker */
} labelling;

static size_t weight_count(const predictor *rule) {
    if (rule->kind == RULE_MIXTURE)
        return rule->classes * rule->dims * rule->dims;
    return rule->kind == RULE_SVM ? rule->classes * rule->anchor_count : 0;
}

size_t rule_size(const predictor *shape) {
    size_t offsets = shape->classes * (shape->kind == RULE_SVM ? shape->classes : 1);
    return shape->width + shape->dims * (shape->width + shape->anchor_count) + weight_count(shape) +
           offsets;
}

spdlrr_status rule_new(const predictor *shape, predictor **result, spdlrr_error *error) {
    AUTO(predictor) predictor *rule = array_copy(shape, sizeof *shape);
    if (!rule)
        return FAIL_MEMORY(error);
    rule->size = rule_size(rule);
    rule->starts = NEW(uint32_t, 1, rule->classes + 1);
    rule->numbers = NEW(double, 1, rule->size);
    if (!rule->starts || !rule->numbers)
        return FAIL_MEMORY(error);
    rule->mean = rule->numbers;
    rule->axes = rule->mean + rule->width;
    rule->anchors = rule->axes + rule->dims * rule->width;
    rule->weights = rule->anchors + rule->anchor_count * rule->dims;
    rule->offsets = rule->weights + weight_count(rule);
    *result = TAKE(rule);
    return SPDLRR_OK;
}

spdlrr_status rule_nearest(const double *vectors, size_t count, size_t width, const int *labels,
                           size_t classes, predictor **result, spdlrr_error *error) {
    predictor shape = {.kind = RULE_NEAREST,
                       .width = width,
                       .dims = width,
                       .classes = classes,
                       .anchor_count = count};
    TRY(rule_new(&shape, result, error));
    predictor *rule = *result;
    vectors_mean(vectors, count, width, rule->mean);
    for (size_t k = 0; k < width; k++)
        rule->axes[k * width + k] = 1;
    for (size_t i = 0; i < count; i++)
        rule->starts[labels[i]]++;
    for (size_t c = 0; c < classes; c++)
        rule->starts[c + 1] += rule->starts[c];
    for (size_t i = 0; i < count; i++) {
        double *anchor = rule->anchors + --rule->starts[labels[i]] * width;
        for (size_t k = 0; k < width; k++)
            anchor[k] = vectors[i * width + k] - rule->mean[k];
    }
    return SPDLRR_OK;
}

void rule_sharpen(predictor *rule, double factor) {
    for (double *number = rule->weights; number < rule->numbers + rule->size; number++)
        *number *= factor;
}

void predictor_free(predictor *rule) {
    if (!rule)
        return;
    free(rule->starts);
    free(rule->numbers);
    free(rule);
}

size_t predictor_classes(const predictor *rule) {
    return rule->classes;
}

static int owner_of(const predictor *rule, size_t anchor) {
    int owner = 0;
    while (rule->starts[owner + 1] <= anchor)
        owner++;
    return owner;
}

static bool has_anchors(const predictor *rule, size_t group) {
    return rule->starts[group + 1] > rule->starts[group];
}

static double support(const predictor *rule, const double *kernel, size_t group, size_t rival) {
    size_t first = rule->starts[group];
    return linalg_dot(rule->starts[group + 1] - first,
                      rule->weights + rival * rule->anchor_count + first, kernel + first);
}

/* Positive if class a beats class b. */
static double contest(const predictor *rule, const double *kernel, size_t a, size_t b) {
    return support(rule, kernel, a, b) - support(rule, kernel, b, a) +
           rule->offsets[a * rule->classes + b];
}

static double least_margin(const predictor *rule, const double *kernel, size_t group) {
    double margin = has_anchors(rule, group) ? INFINITY : -INFINITY;
    for (size_t rival = 0; rival < rule->classes; rival++)
        if (rival != group && has_anchors(rule, rival))
            margin = fmin(margin, contest(rule, kernel, group, rival));
    return margin;
}

/* The class with the largest margin. A knockout finds it if it beats all others, as one nearly
 * always does. Otherwise only those that come close to the winner so far need their margin. */
static int find_winner(const predictor *rule, const double *kernel) {
    size_t winner = (size_t)owner_of(rule, 0);
    for (size_t rival = winner + 1; rival < rule->classes; rival++)
        if (has_anchors(rule, rival) && contest(rule, kernel, winner, rival) < 0)
            winner = rival;
    double best = least_margin(rule, kernel, winner);
    for (size_t group = 0; best < 0 && group < rule->classes; group++) {
        if (!has_anchors(rule, group) || contest(rule, kernel, group, winner) <= best)
            continue;
        double margin = least_margin(rule, kernel, group);
        if (margin > best)
            best = margin, winner = group;
    }
    return (int)winner;
}

/* `scores` are the vector's log densities for a mixture, else its squared gaps to the anchors. */
static void decide(const labelling *job, size_t vector, double *scores) {
    const predictor *rule = job->rule;
    switch (rule->kind) {
    case RULE_MIXTURE:
        job->labels[vector] = (int)vectors_largest(scores, rule->classes);
        if (job->margins)
            memcpy(job->margins + vector * rule->classes, scores, rule->classes * sizeof *scores);
        break;
    case RULE_NEAREST:
        job->labels[vector] = owner_of(rule, vectors_smallest(scores, rule->anchor_count));
        break;
    case RULE_SVM:
        job->gauss->decay(scores, rule->anchor_count);
        job->labels[vector] = find_winner(rule, scores);
        if (job->known)
            job->margins[vector] = least_margin(rule, scores, (size_t)job->known[vector]);
        for (size_t c = 0; job->margins && !job->known && c < rule->classes; c++)
            job->margins[vector * rule->classes + c] = least_margin(rule, scores, c);
        break;
    }
}

static spdlrr_status label_block(void *context, size_t item, size_t worker, spdlrr_error *error) {
    (void)error;
    const labelling *job = context;
    const predictor *rule = job->rule;
    size_t first = item * BLOCK_ROWS, rows = size_min(BLOCK_ROWS, job->count - first);
    size_t width = rule->width, dims = rule->dims;
    double *centred = job->scratch + worker * job->scratch_size, *z = centred + rows * width;
    double *scores = z + rows * dims, *spare = scores + rows * rule->anchor_count;
    for (size_t i = 0; i < rows; i++)
        for (size_t k = 0; k < width; k++)
            centred[i * width + k] = job->vectors[(first + i) * width + k] - rule->mean[k];
    linalg_multiply(PRODUCT_ABt, rows, dims, width, centred, rule->axes, 0, z);
    if (rule->kind == RULE_MIXTURE)
        mixture_score(rule, z, rows, spare, scores);
    else
        vectors_gaps(z, rows, rule->anchors, job->lengths, rule->anchor_count, dims, scores);
    for (size_t i = 0; i < rows; i++)
        decide(job, first + i, scores + i * rule->anchor_count);
    return SPDLRR_OK;
}

spdlrr_status rule_margins(const predictor *rule, pool *threads, const double *vectors,
                           size_t count, const int *known, int *labels, double *margins,
                           spdlrr_error *error) {
    size_t size = size_min(count, BLOCK_ROWS) * (rule->width + 3 * rule->dims + rule->anchor_count);
    AUTO_FREE double *lengths = NEW(double, 1, rule->anchor_count);
    AUTO_FREE double *scratch = NEW(double, pool_size(threads), size);
    if (!lengths || !scratch)
        return FAIL_MEMORY(error);
    vectors_lengths(rule->anchors, rule->anchor_count, rule->dims, lengths);
    const gauss_kernel *gauss = ISA_SELECT(pool_isa(threads), gauss_kernel);
    labelling job = {rule, gauss, vectors, count, known, labels, margins, lengths, scratch, size};
    return pool_run(threads, size_groups(count, BLOCK_ROWS), label_block, &job, error);
}

spdlrr_status predictor_label(const predictor *rule, pool *threads, const double *vectors,
                              size_t count, int *labels, spdlrr_error *error) {
    return rule_margins(rule, threads, vectors, count, NULL, labels, NULL, error);
}
