#include "solver/tasks/svm.h"

#include <libsvm/svm.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/tasks/gauss_kernel.h"
#include "solver/tasks/rule.h"
#include "solver/tasks/scatter.h"
#include "solver/tasks/vectors.h"

enum {
    /* Up to here the whole kernel comes from BLAS, which is quicker than LIBSVM's sparse products.
     */
    PRECOMPUTED_COUNT = 1536,
    BLOCK_ROWS = 64,
    CACHE_MEGABYTES = 100,
};

typedef struct svm_model svm_model;
typedef struct svm_node svm_node;

static void svm_model_free(svm_model *trained) {
    svm_free_and_destroy_model(&trained);
}
AUTO_DEFINE(svm_model, svm_model_free)

static void print_nothing(const char *text) {
    (void)text;
}

static void silence_libsvm(void) {
    svm_set_print_string_function(print_nothing);
}

/* Finds `axes` (width x width) along which the kernel is exp(-|x - y|^2), and `z`, the vectors
 * along them. */
static spdlrr_status find_axes(const double *vectors, size_t count, size_t width, const int *labels,
                               size_t classes, const svm_settings *settings, double *axes,
                               double *z, spdlrr_error *error) {
    AUTO_FREE double *centred = vectors_centred(vectors, count, width);
    if (!centred)
        return FAIL_MEMORY(error);
    TRY(scatter_within(centred, count, width, labels, classes, axes, error));
    scatter_shrink(width, 1 - settings->whitening, axes);
    TRY(scatter_invert(width, axes, error));
    linalg_multiply(PRODUCT_ABt, count, width, width, centred, axes, 0, z);
    double scale = sqrt(settings->gamma) / vectors_spread(z, count, width);
    for (size_t k = 0; k < width * width; k++)
        axes[k] *= scale;
    for (size_t k = 0; k < count * width; k++)
        z[k] *= scale;
    return SPDLRR_OK;
}

/* LIBSVM's rows of count + 2 nodes: the row's number from 1, its kernel values, and an end mark. */
static svm_node *kernel_rows(isa set, const double *z, size_t count, size_t width) {
    AUTO_FREE svm_node *nodes = NEW(svm_node, count, count + 2);
    AUTO_FREE double *lengths = NEW(double, 1, count);
    AUTO_FREE double *gaps = NEW(double, BLOCK_ROWS, count);
    if (!nodes || !lengths || !gaps)
        return NULL;
    vectors_lengths(z, count, width, lengths);
    for (size_t i = 0; i < count; i++) {
        if (i % BLOCK_ROWS == 0)
            vectors_gaps(z + i * width, size_min(BLOCK_ROWS, count - i), z, lengths, count, width,
                         gaps);
        double *kernel = gaps + i % BLOCK_ROWS * count;
        ISA_SELECT(set, gauss_kernel)->decay(kernel, count);
        svm_node *row = nodes + i * (count + 2);
        row[0] = (svm_node){0, (double)i + 1};
        for (size_t j = 0; j < count; j++)
            row[j + 1] = (svm_node){(int)j + 1, kernel[j]};
        row[count + 1].index = -1;
    }
    return TAKE(nodes);
}

/* LIBSVM's rows of width + 1 nodes: the vector and an end mark. */
static svm_node *vector_rows(const double *z, size_t count, size_t width) {
    svm_node *nodes = NEW(svm_node, count, width + 1);
    for (size_t i = 0; nodes && i < count; i++) {
        for (size_t k = 0; k < width; k++)
            nodes[i * (width + 1) + k] = (svm_node){(int)k + 1, z[i * width + k]};
        nodes[i * (width + 1) + width].index = -1;
    }
    return nodes;
}

/* Copies the support vectors of LIBSVM's class number `a`, the first of which is its `first`.
 * Its weights against b lie in row b, or b - 1 after itself, and are negative if b comes first. */
static void copy_class(const svm_model *trained, int a, size_t first, const double *z,
                       predictor *rule) {
    size_t group = (size_t)trained->label[a], dims = rule->dims;
    for (size_t s = 0; s < (size_t)trained->nSV[a]; s++) {
        size_t anchor = rule->starts[group] + s;
        memcpy(rule->anchors + anchor * dims, z + (trained->sv_indices[first + s] - 1) * dims,
               dims * sizeof *z);
        for (int b = 0; b < trained->nr_class; b++)
            if (b != a)
                rule->weights[trained->label[b] * rule->anchor_count + anchor] =
                    fabs(trained->sv_coef[b < a ? b : b - 1][first + s]);
    }
}

static void copy_model(const svm_model *trained, const double *z, predictor *rule) {
    for (int a = 0; a < trained->nr_class; a++)
        rule->starts[trained->label[a] + 1] = (uint32_t)trained->nSV[a];
    for (size_t group = 0; group < rule->classes; group++)
        rule->starts[group + 1] += rule->starts[group];
    size_t first = 0, pair = 0;
    for (int a = 0; a < trained->nr_class; first += (size_t)trained->nSV[a++]) {
        copy_class(trained, a, first, z, rule);
        for (int b = a + 1; b < trained->nr_class; b++, pair++) {
            rule->offsets[trained->label[a] * rule->classes + trained->label[b]] =
                -trained->rho[pair];
            rule->offsets[trained->label[b] * rule->classes + trained->label[a]] =
                trained->rho[pair];
        }
    }
}

/* The rule for `z`, which lacks its mean and axes. */
static spdlrr_status train(isa set, const double *z, size_t count, size_t width, const int *labels,
                           size_t classes, double cost, predictor **result, spdlrr_error *error) {
    bool precomputed = count <= PRECOMPUTED_COUNT;
    AUTO_FREE svm_node *nodes =
        precomputed ? kernel_rows(set, z, count, width) : vector_rows(z, count, width);
    AUTO_FREE svm_node **rows = NEW(svm_node *, 1, count);
    AUTO_FREE double *targets = NEW(double, 1, count);
    if (!nodes || !rows || !targets)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        rows[i] = nodes + i * (precomputed ? count + 2 : width + 1);
        targets[i] = labels[i];
    }
    struct svm_problem problem = {(int)count, targets, rows};
    struct svm_parameter parameters = {
        .svm_type = C_SVC,
        .kernel_type = precomputed ? PRECOMPUTED : RBF,
        .gamma = 1,
        .cache_size = CACHE_MEGABYTES,
        .eps = 1e-2,
        .C = cost,
        .shrinking = 1,
    };
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, silence_libsvm);
    AUTO(svm_model) svm_model *trained = svm_train(&problem, &parameters);
    predictor shape = {.kind = RULE_SVM,
                       .width = width,
                       .dims = width,
                       .classes = classes,
                       .anchor_count = (size_t)trained->l};
    TRY(rule_new(&shape, result, error));
    copy_model(trained, z, *result);
    return SPDLRR_OK;
}

spdlrr_status svm_fit(isa set, const double *vectors, size_t count, size_t width, const int *labels,
                      size_t classes, const svm_settings *settings, predictor **result,
                      spdlrr_error *error) {
    AUTO_FREE double *axes = NEW(double, width, width);
    AUTO_FREE double *z = NEW(double, count, width);
    if (!axes || !z)
        return FAIL_MEMORY(error);
    TRY(find_axes(vectors, count, width, labels, classes, settings, axes, z, error));
    TRY(train(set, z, count, width, labels, classes, settings->cost, result, error));
    vectors_mean(vectors, count, width, (*result)->mean);
    memcpy((*result)->axes, axes, width * width * sizeof *axes);
    return SPDLRR_OK;
}
