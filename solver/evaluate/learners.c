#include "solver/evaluate/learners.h"

#include <math.h>
#include <string.h>

#include "solver/tasks/classify.h"
#include "solver/tasks/cluster.h"
#include "solver/tasks/kmeans.h"
#include "solver/tasks/ncut.h"
#include "solver/tasks/vectors.h"

enum {
    MAX_VOTERS = 25,
    KMEANS_STARTS = 10,
};

static const size_t graph_sizes[GRAPH_SIZES] = {5, 10, 20, 40};

spdlrr_status learn_svm(const evaluation *set, const view *seen, size_t variant, int *labels,
                        double *loss, spdlrr_error *error) {
    (void)variant;
    AUTO_VALIDATION validation found = {0};
    AUTO(predictor) predictor *rule = NULL;
    TRY(classify_fit(set->threads, seen->rows, set->count, seen->width, set->known, set->classes,
                     set->settings.seed, &found, &rule, error));
    *loss = found.loss;
    return predictor_label(rule, set->threads, seen->rows, set->count, labels, error);
}

/* `winners` gets the class that leads after each neighbour has voted; a tie keeps the leader. */
static void count_votes(const evaluation *set, const neighbours *near, size_t point, size_t *votes,
                        int *winners) {
    int leader = -1;
    memset(votes, 0, set->classes * sizeof *votes);
    for (size_t rank = 0; rank < near->k; rank++) {
        size_t slot = point * near->k + rank;
        int vote = isfinite(near->distances[slot]) ? set->known[near->indices[slot]] : -1;
        if (vote >= 0 && (++votes[vote] > (leader < 0 ? 0 : votes[leader])))
            leader = vote;
        winners[rank] = leader;
    }
}

/* k is the number of neighbours that makes the fewest errors with each known point left out. */
spdlrr_status learn_nearest(const evaluation *set, const view *seen, size_t variant, int *labels,
                            double *loss, spdlrr_error *error) {
    (void)variant;
    size_t count = set->count;
    AUTO_FREE double *distances = array_copy(seen->rows, count * count * sizeof *distances);
    AUTO_FREE int *winners = NEW(int, count, MAX_VOTERS);
    AUTO_FREE size_t *votes = NEW(size_t, 1, set->classes);
    if (!distances || !winners || !votes)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < count * count; k++)
        if (set->known[k % count] < 0)
            distances[k] = INFINITY;
    AUTO(neighbours) neighbours *near = NULL;
    TRY(neighbours_of_distances(distances, count, MAX_VOTERS, &near, error));
    double errors[MAX_VOTERS] = {0};
    for (size_t i = 0; i < count; i++) {
        count_votes(set, near, i, votes, winners + i * MAX_VOTERS);
        for (size_t rank = 0; set->known[i] >= 0 && rank < near->k; rank++)
            errors[rank] += winners[i * MAX_VOTERS + rank] != set->known[i];
    }
    size_t best = vectors_smallest(errors, near->k);
    for (size_t i = 0; i < count; i++)
        labels[i] = winners[i * MAX_VOTERS + best];
    *loss = errors[best];
    return SPDLRR_OK;
}

spdlrr_status learn_kmeans(const evaluation *set, const view *seen, size_t variant, int *labels,
                           double *loss, spdlrr_error *error) {
    (void)variant, (void)loss;
    return kmeans_fit(set->threads, seen->rows, set->count, seen->width, set->classes,
                      KMEANS_STARTS, set->settings.seed, labels, NULL, error);
}

spdlrr_status learn_mixture(const evaluation *set, const view *seen, size_t variant, int *labels,
                            double *loss, spdlrr_error *error) {
    (void)variant, (void)loss;
    return cluster_fit(set->threads, seen->rows, set->count, seen->width, set->classes,
                       set->settings.seed, labels, NULL, error);
}

static spdlrr_status cut_neighbours(const evaluation *set, const neighbours *near, int *labels,
                                    spdlrr_error *error) {
    AUTO(graph) graph *edges = NULL;
    TRY(graph_from_neighbours(near, &edges, error));
    return ncut_graph(set->threads, edges, set->classes, set->settings.seed, labels, error);
}

spdlrr_status learn_ncut_vectors(const evaluation *set, const view *seen, size_t variant,
                                 int *labels, double *loss, spdlrr_error *error) {
    (void)loss;
    AUTO(neighbours) neighbours *near = NULL;
    TRY(neighbours_of_vectors(set->threads, seen->rows, set->count, seen->width,
                              graph_sizes[variant], &near, error));
    return cut_neighbours(set, near, labels, error);
}

spdlrr_status learn_ncut_distances(const evaluation *set, const view *seen, size_t variant,
                                   int *labels, double *loss, spdlrr_error *error) {
    (void)loss;
    AUTO(neighbours) neighbours *near = NULL;
    TRY(neighbours_of_distances(seen->rows, set->count, graph_sizes[variant], &near, error));
    return cut_neighbours(set, near, labels, error);
}

spdlrr_status learn_ncut_representation(const evaluation *set, const view *seen, size_t variant,
                                        int *labels, double *loss, spdlrr_error *error) {
    (void)variant, (void)loss;
    return ncut_representation(set->threads, seen->rows, set->count, set->classes,
                               set->settings.seed, labels, error);
}
