#include <math.h>
#include <string.h>

#include "solver/base/random.h"
#include "solver/evaluate/learners.h"
#include "solver/lrr/dictionary.h"
#include "solver/tasks/classify.h"
#include "solver/tasks/matching.h"
#include "solver/tasks/vectors.h"

typedef struct recipe {
    method_info info;
    view_maker *look;
    learner *learn;
    size_t variants;
    bool supervised; /* the view depends on the training labels */
} recipe;

/* clang-format off */
static const recipe recipes[] = {
    {{"svm", "SVM on vectorised matrices", false}, view_entries, learn_svm, 1, false},
    {{"euclidean-lrr-svm", "Euclidean LRR + SVM", false},
     view_euclidean_codes, learn_svm, PENALTIES, false},
    {{"geodesic-knn", "Geodesic k-NN", false}, view_distances, learn_nearest, 1, false},
    {{"sparse-svm", "Sparse coding + SVM", false},
     view_sparse_codes, learn_svm, 2 * SPARSE_PENALTIES, false},
    {{"tangent-svm", "Tangent space + SVM", false}, view_tangents, learn_svm, 1, false},
    {{"latlrr-svm", "LatLRR + SVM", false}, view_latlrr, learn_svm, PENALTIES, false},
    {{"rlrr-svm", "rLRR + SVM", false}, view_rlrr, learn_svm, PENALTIES, false},
    {{"lspp-svm", "LSPP + SVM", false}, view_lspp, learn_svm, PENALTIES, false},
    {{"supervised-lspp-svm", "Supervised LSPP + SVM", false},
     view_supervised_lspp, learn_svm, PENALTIES, true},
    {{"lrr-svm", "SPD LRR + SVM", false}, view_codes, learn_svm, 1, false},
    {{"lrr-residual-svm", "SPD LRR and residual + SVM (default)", false},
     view_features, learn_svm, 1, false},

    {{"ncut", "Ncut on vectorised matrices", true},
     view_entries, learn_ncut_vectors, GRAPH_SIZES, false},
    {{"euclidean-lrr-ncut", "Euclidean LRR + Ncut", true},
     view_euclidean_representation, learn_ncut_representation, PENALTIES, false},
    {{"riemannian-ncut", "Riemannian Ncut", true},
     view_distances, learn_ncut_distances, GRAPH_SIZES, false},
    {{"tangent-kmeans", "Tangent space k-means", true}, view_tangents, learn_kmeans, 1, false},
    {{"tangent-mixture", "Tangent space + mixture", true}, view_tangents, learn_mixture, 1, false},
    {{"lrr-ncut", "SPD LRR + Ncut", true},
     view_representation, learn_ncut_representation, 1, false},
    {{"lrr-mixture", "SPD LRR + mixture", true}, view_codes, learn_mixture, 1, false},
    {{"lrr-residual-mixture", "SPD LRR and residual + mixture (default)", true},
     view_features, learn_mixture, 1, false},
};
/* clang-format on */

static void view_clear(view *seen) {
    free(TAKE(seen->rows));
}
#define AUTO_VIEW __attribute__((cleanup(view_clear)))

const method_info *evaluate_method(size_t method) {
    return method < sizeof recipes / sizeof *recipes ? &recipes[method].info : NULL;
}

void evaluation_free(evaluation *set) {
    if (!set)
        return;
    views_release(set);
    free(set->points);
    free(set->labels);
    free(set->atoms);
    free(set);
}

size_t evaluation_points(const evaluation *set) {
    return set->count;
}

size_t evaluation_classes(const evaluation *set) {
    return set->classes;
}

/* Takes the labelled points, or a sample of them. */
static spdlrr_status take_points(evaluation *set, const double *points, const int *labels,
                                 size_t count, spdlrr_error *error) {
    AUTO_FREE uint32_t *labelled = NEW(uint32_t, 1, count);
    if (!labelled)
        return FAIL_MEMORY(error);
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        if (labels[i] >= 0)
            labelled[total++] = (uint32_t)i;
    set->count = size_min(total, EVALUATE_MAX_POINTS);
    AUTO_FREE uint32_t *chosen = vectors_sample(total, set->count, set->settings.seed);
    set->labels = NEW(int, 1, set->count);
    if (!chosen || !set->labels)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < set->count; i++) {
        chosen[i] = labelled[chosen[i]];
        set->labels[i] = labels[chosen[i]];
    }
    set->points = vectors_gather(points, set->d * set->d, chosen, set->count);
    return set->points ? SPDLRR_OK : FAIL_MEMORY(error);
}

spdlrr_status evaluation_new(pool *threads, size_t d, const double *points, const int *labels,
                             size_t count, const evaluation_settings *settings, evaluation **result,
                             spdlrr_error *error) {
    int numbers[CLASSIFY_MAX_CLASSES];
    size_t classes = matching_groups(labels, count);
    TRY(classify_check(labels, count, classes, error));
    if (settings->splits < 1 || settings->splits > EVALUATE_MAX_SPLITS || settings->atoms == 1)
        return FAIL(error, SPDLRR_INVALID, "an evaluation takes 1 to %d splits and 2 atoms or more",
                    EVALUATE_MAX_SPLITS);
    AUTO(evaluation) evaluation *set = NEW(evaluation, 1, 1);
    if (!set)
        return FAIL_MEMORY(error);
    *set = (evaluation){.threads = threads, .settings = *settings, .d = d};
    TRY(take_points(set, points, labels, count, error));
    set->classes = matching_renumber(set->labels, set->count, classes, numbers);
    if (set->count == set->classes)
        return FAIL(error, SPDLRR_INVALID, "every class has one point, which leaves none to test");
    set->atom_count =
        size_min(set->count, settings->atoms ? settings->atoms : dictionary_default_size(d));
    set->atoms = vectors_sample(set->count, set->atom_count, settings->seed);
    if (!set->atoms)
        return FAIL_MEMORY(error);
    *result = TAKE(set);
    return SPDLRR_OK;
}

/* Keeps the labels of a random half of each class, rounded up. */
static void draw_split(const evaluation *set, size_t split, int *known) {
    size_t left[CLASSIFY_MAX_CLASSES] = {0}, wanted[CLASSIFY_MAX_CLASSES] = {0};
    uint64_t random = random_hash(set->settings.seed + 1) + split;
    for (size_t i = 0; i < set->count; i++)
        wanted[set->labels[i]] = size_groups(++left[set->labels[i]], 2);
    for (size_t i = 0; i < set->count; i++) {
        int label = set->labels[i];
        bool kept = random_below(&random, left[label]--) < wanted[label];
        wanted[label] -= kept;
        known[i] = kept ? label : -1;
    }
}

static double held_out_accuracy(const evaluation *set, const int *labels) {
    size_t tested = 0, right = 0;
    for (size_t i = 0; i < set->count; i++) {
        tested += set->known[i] < 0;
        right += set->known[i] < 0 && labels[i] == set->labels[i];
    }
    return (double)right / (double)tested;
}

/* The least loss on each split so far, and the accuracy of the variant that had it. */
typedef struct standings {
    double losses[EVALUATE_MAX_SPLITS], accuracies[EVALUATE_MAX_SPLITS];
} standings;

/* `labels` has two rows: for the predictions, and for a split's known labels. */
static spdlrr_status try_variant(evaluation *set, const recipe *how, size_t variant, size_t splits,
                                 int *labels, standings *best, spdlrr_error *error) {
    AUTO_VIEW view seen = {0};
    for (size_t split = 0; split < splits; split++) {
        draw_split(set, split, labels + set->count);
        set->known = labels + set->count;
        if (split == 0 || how->supervised) {
            view_clear(&seen);
            TRY(how->look(set, variant, &seen, error));
        }
        double loss = 0, accuracy = 0;
        TRY(how->learn(set, &seen, variant, labels, &loss, error));
        if (how->info.clusters) {
            TRY(matching_accuracy(labels, set->labels, set->count, &accuracy, error));
            loss = 1 - accuracy;
        } else {
            accuracy = held_out_accuracy(set, labels);
        }
        if (variant == 0 || loss < best->losses[split]) {
            best->losses[split] = loss;
            best->accuracies[split] = accuracy;
        }
    }
    return SPDLRR_OK;
}

spdlrr_status evaluation_score(evaluation *set, size_t method, method_score *score,
                               spdlrr_error *error) {
    const recipe *how = &recipes[method];
    size_t splits = how->info.clusters ? 1 : set->settings.splits;
    AUTO_FREE int *labels = NEW(int, 2, set->count);
    if (!labels)
        return FAIL_MEMORY(error);
    standings best = {{0}, {0}};
    for (size_t variant = 0; variant < how->variants; variant++)
        TRY(try_variant(set, how, variant, splits, labels, &best, error));
    double squares = 0;
    vectors_mean(best.accuracies, splits, 1, &score->accuracy);
    for (size_t split = 0; split < splits; split++)
        squares += pow(best.accuracies[split] - score->accuracy, 2);
    score->deviation = splits > 1 ? sqrt(squares / (double)(splits - 1)) : NAN;
    return SPDLRR_OK;
}
