#include <glib.h>
#include <string.h>

#include "solver/tasks/cluster.h"
#include "solver/tasks/features.h"
#include "solver/tasks/matching.h"
#include "solver/tasks/ncut.h"
#include "solver/tasks/rule.h"
#include "solver/tasks/trained.h"
#include "solver/tasks/vectors.h"

enum {
    NCUT_MAX_POINTS = 2048, /* the paper's affinity is dense */
    MATCHED_POINTS = 2048,
};

void labeller_free(labeller *trained) {
    if (!trained)
        return;
    if (trained->fitted)
        model_release(trained->fitted);
    free(trained->map);
    predictor_free(trained->rule);
    g_strfreev(trained->names);
    free(trained);
}

labeller_kind labeller_kind_of(const labeller *trained) {
    return trained->kind;
}

const model *labeller_model(const labeller *trained) {
    return trained->fitted;
}

size_t labeller_classes(const labeller *trained) {
    return predictor_classes(trained->rule);
}

const char *labeller_name(const labeller *trained, int label) {
    return trained->names[label];
}

spdlrr_status labeller_label(const labeller *trained, pool *threads, const double *points,
                             size_t count, int *labels, spdlrr_error *error) {
    return labeller_label_coded(trained, threads, points, count, NULL, NULL, labels, error);
}

static bool is_same_model(const model *a, const model *b) {
    return a->atoms == b->atoms && a->rank == b->rank && a->lambda == b->lambda &&
           memcmp(a->b, b->b, a->atoms * a->rank * sizeof *a->b) == 0;
}

spdlrr_status labeller_label_coded(const labeller *trained, pool *threads, const double *points,
                                   size_t count, const model *fitted, const double *codes,
                                   int *labels, spdlrr_error *error) {
    const double *own = codes && is_same_model(fitted, trained->fitted) ? codes : NULL;
    AUTO_FREE double *features = NULL;
    TRY(features_of_points(trained->fitted, trained->map, threads, points, own, count, &features,
                           error));
    return predictor_label(trained->rule, threads, features, count, labels, error);
}

spdlrr_status labeller_margins(const labeller *trained, pool *threads, const double *points,
                               size_t count, double *margins, spdlrr_error *error) {
    if (trained->rule->kind == RULE_NEAREST)
        return FAIL(error, SPDLRR_INVALID, "clusters from normalised cuts have no scores");
    AUTO_FREE double *features = NULL;
    AUTO_FREE int *labels = NEW(int, 1, count);
    if (!labels)
        return FAIL_MEMORY(error);
    TRY(features_of_points(trained->fitted, trained->map, threads, points, NULL, count, &features,
                           error));
    return rule_margins(trained->rule, threads, features, count, NULL, labels, margins, error);
}

spdlrr_status labeller_probabilities(const labeller *trained, pool *threads, const double *points,
                                     size_t count, double *probabilities, spdlrr_error *error) {
    TRY(labeller_margins(trained, threads, points, count, probabilities, error));
    size_t classes = labeller_classes(trained);
    for (size_t i = 0; i < count; i++)
        vectors_softmax(probabilities + i * classes, classes, 1, probabilities + i * classes);
    return SPDLRR_OK;
}

/* A labeller without its rule and names, and the features of `points`. `codes` may be NULL. */
static spdlrr_status begin(labeller_kind kind, pool *threads, const model *fitted,
                           const double *points, const double *codes, size_t count,
                           labeller **result, double **features, spdlrr_error *error) {
    labeller *trained = *result = NEW(labeller, 1, 1);
    if (!trained)
        return FAIL_MEMORY(error);
    trained->kind = kind;
    trained->fitted = model_retain(fitted);
    TRY(features_map(fitted, threads, FEATURES_MAX_RESIDUAL, &trained->map, error));
    return features_of_points(fitted, trained->map, threads, points, codes, count, features, error);
}

spdlrr_status labeller_classify(pool *threads, const model *fitted, const double *points,
                                size_t count, const classify_settings *settings, int *labels,
                                validation *found, labeller **result, spdlrr_error *error) {
    const int *known = settings->known;
    size_t classes = settings->classes;
    if (found)
        *found = (validation){0};
    TRY(classify_check(known, count, classes, error));
    AUTO(labeller) labeller *trained = NULL;
    AUTO_FREE double *features = NULL;
    TRY(begin(LABELLER_CLASSIFIER, threads, fitted, points, settings->codes, count, &trained,
              &features, error));
    TRY(classify_fit(threads, features, count, trained->map->width, known, classes, settings->seed,
                     found, &trained->rule, error));
    if (labels)
        TRY(predictor_label(trained->rule, threads, features, count, labels, error));
    trained->names = g_new0(char *, classes + 1);
    for (size_t c = 0; c < classes; c++)
        trained->names[c] =
            settings->names ? g_strdup(settings->names[c]) : g_strdup_printf("%zu", c);
    *result = TAKE(trained);
    return SPDLRR_OK;
}

static spdlrr_status cut_atoms(pool *threads, size_t k, uint64_t seed, labeller *trained,
                               spdlrr_error *error) {
    const model *fitted = trained->fitted;
    size_t count = size_min(fitted->atoms, NCUT_MAX_POINTS), width = trained->map->width;
    size_t d = fitted->dimension;
    if (k > count)
        return FAIL(error, SPDLRR_INVALID, "cannot cut %zu atoms into %zu clusters", count, k);
    AUTO_FREE uint32_t *chosen = vectors_sample(fitted->atoms, count, seed);
    AUTO_FREE double *w = chosen ? features_representation(fitted, chosen, count) : NULL;
    AUTO_FREE double *atoms =
        chosen ? vectors_gather(fitted->matrices, d * d, chosen, count) : NULL;
    AUTO_FREE double *features = NULL;
    AUTO_FREE int *labels = NEW(int, 1, count);
    if (!w || !atoms || !labels)
        return FAIL_MEMORY(error);
    TRY(features_of_points(fitted, trained->map, threads, atoms, NULL, count, &features, error));
    if (k == 0) {
        AUTO(predictor) predictor *rule = NULL;
        TRY(cluster_fit(threads, features, count, width, 0, seed, NULL, &rule, error));
        k = predictor_classes(rule);
    }
    int numbers[CLUSTER_MAX_CLUSTERS];
    TRY(ncut_representation(threads, w, count, k, seed, labels, error));
    k = matching_renumber(labels, count, k, numbers);
    return rule_nearest(features, count, width, labels, k, &trained->rule, error);
}

/* For each cluster of `labels`, the label of `previous` that it continues, or -1. */
static spdlrr_status find_forerunners(pool *threads, const labeller *previous, const double *points,
                                      size_t count, const int *labels, size_t classes,
                                      int *forerunners, spdlrr_error *error) {
    size_t d = previous->fitted->dimension, taken[CLUSTER_MAX_CLUSTERS] = {0}, sampled = 0;
    AUTO_FREE uint32_t *chosen = NEW(uint32_t, 1, count);
    AUTO_FREE int *now = NEW(int, 2, count);
    if (!chosen || !now)
        return FAIL_MEMORY(error);
    /* Every stride-th point of each cluster, so that the smallest is seen too. */
    for (size_t i = 0, stride = size_groups(count, MATCHED_POINTS); i < count; i++)
        if (taken[labels[i]]++ % stride == 0) {
            chosen[sampled] = (uint32_t)i;
            now[sampled++] = labels[i];
        }
    AUTO_FREE double *sample = vectors_gather(points, d * d, chosen, sampled);
    if (!sample)
        return FAIL_MEMORY(error);
    int *before = now + count;
    TRY(labeller_label(previous, threads, sample, sampled, before, error));
    return matching_find(now, classes, before, sampled, forerunners, error);
}

/* Gives each cluster its forerunner's name, or else the lowest number that is free. */
static spdlrr_status name_clusters(pool *threads, const labeller *previous, const double *points,
                                   size_t count, const int *labels, labeller *trained,
                                   spdlrr_error *error) {
    size_t classes = labeller_classes(trained);
    int forerunners[CLUSTER_MAX_CLUSTERS];
    if (previous)
        TRY(find_forerunners(threads, previous, points, count, labels, classes, forerunners,
                             error));
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    char **names = trained->names = g_new0(char *, classes + 1);
    for (size_t c = 0; previous && c < classes; c++)
        if (forerunners[c] >= 0) {
            names[c] = g_strdup(previous->names[forerunners[c]]);
            g_hash_table_add(taken, names[c]);
        }
    for (size_t c = 0, number = 0; c < classes; c++)
        while (!names[c]) {
            g_autofree char *name = g_strdup_printf("%zu", number++);
            if (!g_hash_table_contains(taken, name))
                names[c] = g_steal_pointer(&name);
        }
    return SPDLRR_OK;
}

spdlrr_status labeller_cluster(pool *threads, const model *fitted, const double *points,
                               size_t count, const cluster_settings *settings, int *labels,
                               labeller **result, spdlrr_error *error) {
    const labeller *previous = settings->previous;
    TRY(cluster_check(count, settings->k, error));
    if (previous &&
        (previous->kind != LABELLER_CLUSTERING || previous->fitted->dimension != fitted->dimension))
        return FAIL(error, SPDLRR_INVALID, "the earlier labeller is no clustering of such points");
    AUTO(labeller) labeller *trained = NULL;
    AUTO_FREE double *features = NULL;
    AUTO_FREE int *found = NEW(int, 1, count);
    if (!found)
        return FAIL_MEMORY(error);
    TRY(begin(LABELLER_CLUSTERING, threads, fitted, points, settings->codes, count, &trained,
              &features, error));
    if (settings->method == CLUSTER_NCUT) {
        TRY(cut_atoms(threads, settings->k, settings->seed, trained, error));
        TRY(predictor_label(trained->rule, threads, features, count, found, error));
    } else {
        TRY(cluster_fit(threads, features, count, trained->map->width, settings->k, settings->seed,
                        found, &trained->rule, error));
    }
    TRY(name_clusters(threads, previous, points, count, found, trained, error));
    if (labels)
        memcpy(labels, found, count * sizeof *labels);
    *result = TAKE(trained);
    return SPDLRR_OK;
}
