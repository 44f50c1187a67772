#include "solver/tasks/classify.h"
#include "solver/tasks/gauss_kernel.h"
#include "solver/tasks/rule.h"
#include "solver/tasks/svm.h"
#include "tests/tasks/blobs.h"

/* Trains on the first half and returns the accuracy on all. */
static double train_on_half(const double *vectors, size_t count, size_t width, size_t classes,
                            validation *found) {
    AUTO(pool) pool *threads = threads_new(2);
    AUTO_FREE int *labels = blobs_classes(count, classes);
    AUTO(predictor) predictor *rule = NULL;
    for (size_t i = count / 2; i < count; i++)
        labels[i] = -1;
    CHECK_OK(
        classify_fit(threads, vectors, count, width, labels, classes, 0, found, &rule, &failure));
    CHECK_OK(predictor_label(rule, threads, vectors, count, labels, &failure));
    return blobs_accuracy(labels, count, classes);
}

Test(svm, has_the_exponential_of_the_c_library_on_every_instruction_set) {
    for (int set = ISA_BASELINE; set <= (int)isa_best(); set++) {
        double gaps[203];
        for (size_t k = 0; k < 203; k++)
            gaps[k] = k < 202 ? 0.34 * (double)k : 1e300;
        ISA_SELECT(set, gauss_kernel)->decay(gaps, 203);
        for (size_t k = 0; k < 202; k++)
            CHECK_NEAR(gaps[k] / exp(-0.34 * (double)k), 1, 1e-11);
        CHECK_NEAR(gaps[202], 0, 2e-30);
    }
}

Test(svm, puts_its_closest_training_vectors_at_margin_one) {
    AUTO(pool) pool *threads = threads_new(1);
    /* LIBSVM computes the kernel of the larger set itself. */
    for (size_t count = 100; count <= 1600; count += 1500) {
        AUTO_FREE double *vectors = blobs_new(1, count, 5, 4, 5);
        AUTO_FREE int *known = blobs_classes(count, 4);
        AUTO_FREE int *labels = NEW(int, 1, count);
        AUTO_FREE double *margins = NEW(double, 1, count);
        for (size_t i = 0; i < count; i++)
            known[i] = 6 - 2 * known[i];
        AUTO(predictor) predictor *rule = NULL;
        CHECK_OK(svm_fit(isa_best(), vectors, count, 5, known, 8, &(svm_settings){0.5, 1, 1e6},
                         &rule, &failure));
        CHECK_OK(rule_margins(rule, threads, vectors, count, known, labels, margins, &failure));
        double least = INFINITY;
        for (size_t i = 0; i < count; i++)
            least = fmin(least, margins[i]);
        CHECK_NEAR(least, 1, 0.02);
        cr_assert_arr_eq(labels, known, count * sizeof *labels);
    }
}

Test(classify, learns_a_curved_border) {
    AUTO_FREE double *vectors = blobs_new(2, 400, 2, 1, 0);
    for (size_t i = 0; i < 400; i++) {
        double scale = (double)(4 + i % 2) / hypot(vectors[2 * i], vectors[2 * i + 1]);
        vectors[2 * i] *= scale;
        vectors[2 * i + 1] *= scale;
    }
    cr_assert_gt(train_on_half(vectors, 400, 2, 2, NULL), 0.99);
}

Test(classify, hears_a_faint_direction_beside_loud_ones) {
    AUTO_FREE double *vectors = blobs_new(3, 300, 10, 1, 0);
    for (size_t i = 0; i < 300; i++)
        vectors[10 * i] = 0.02 * vectors[10 * i] + 0.15 * (double)(i % 2);
    cr_assert_gt(train_on_half(vectors, 300, 10, 2, NULL), 0.98);
}

Test(classify, reports_chance_for_labels_that_mean_nothing) {
    AUTO_FREE double *vectors = blobs_new(4, 240, 60, 1, 0);
    AUTO_VALIDATION validation found = {0};
    train_on_half(vectors, 240, 60, 3, &found);
    CHECK_NEAR(found.accuracy, 1. / 3, 0.15);
    cr_assert_eq(found.tested, 120);
    for (size_t c = 0; c < 3; c++)
        cr_assert_eq(
            found.confusion[3 * c] + found.confusion[3 * c + 1] + found.confusion[3 * c + 2], 40);
}

Test(classify, learns_from_one_example_of_each_class) {
    AUTO_FREE double *vectors = blobs_new(5, 6, 8, 3, 10);
    AUTO_VALIDATION validation found = {0};
    CHECK_NEAR(train_on_half(vectors, 6, 8, 3, &found), 1, 0);
    cr_assert_eq(found.tested, 0);
}

Test(classify, samples_very_many_labels_and_keeps_a_rare_class) {
    enum {
        COUNT = 30000
    };
    AUTO(pool) pool *threads = threads_new(2);
    AUTO_FREE double *vectors = blobs_new(6, COUNT, 2, 1, 0);
    AUTO_FREE int *known = NEW(int, 2, COUNT);
    for (size_t i = 0; i < COUNT; i += COUNT / 5) {
        vectors[2 * i] += 30;
        known[i] = 1;
    }
    AUTO_VALIDATION validation found = {0};
    AUTO(predictor) predictor *rule = NULL;
    CHECK_OK(classify_fit(threads, vectors, COUNT, 2, known, 2, 0, &found, &rule, &failure));
    CHECK_OK(predictor_label(rule, threads, vectors, COUNT, known + COUNT, &failure));
    cr_assert_lt(found.trained, COUNT / 3);
    cr_assert_eq(found.confusion[3], 5);
    cr_assert_arr_eq(known, known + COUNT, COUNT * sizeof *known);
}

Test(classify, refuses_labels_that_it_cannot_learn_from) {
    CHECK_FAILS(classify_check((int[]){-1, -1}, 2, 2, &failure), SPDLRR_INVALID, "no labels");
    CHECK_FAILS(classify_check((int[]){1, 1}, 2, 2, &failure), SPDLRR_INVALID, "only one class");
    CHECK_FAILS(classify_check((int[]){0, 2}, 2, 2, &failure), SPDLRR_INVALID, "point 1");
    CHECK_FAILS(classify_check((int[]){0, 1}, 2, 1001, &failure), SPDLRR_INVALID, "limit");
}
