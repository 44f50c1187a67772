/* Distances are only as good as their axes, so the work has two halves.
 *
 * 1. Learn the axes. Whiten by the differences between neighbours, break the sample into more
 *    fragments than there are clusters, and whiten by the scatter within the fragments. What varies
 *    inside a cluster then counts for little.
 * 2. Cut the neighbour graph along those axes from several starts: spectrally, and by merging
 *    fragments. A mixture refines each, and the least normalised cut wins. Likelihood is a worse
 *    judge: it would rather split one uneven cluster than part two similar ones.
 *
 * Where the winner's clusters are not distinct, those of overlap.h may replace them. */
#include "solver/tasks/cluster.h"

#include <math.h>
#include <string.h>

#include "solver/base/linalg.h"
#include "solver/tasks/kmeans.h"
#include "solver/tasks/matching.h"
#include "solver/tasks/merge.h"
#include "solver/tasks/mixture.h"
#include "solver/tasks/ncut.h"
#include "solver/tasks/overlap.h"
#include "solver/tasks/rule.h"
#include "solver/tasks/scatter.h"
#include "solver/tasks/vectors.h"

enum {
    SAMPLE_SIZE = 4096,
    MAX_DIMS = 32,
    VECTORS_PER_DIM = 4,
    LOCAL_NEIGHBOURS = 10,
    GRAPH_NEIGHBOURS = 32,
    FRAGMENTS_PER_CLUSTER = 4,
    MAX_FRAGMENTS = 2 * CLUSTER_MAX_CLUSTERS,
    REFINE_ROUNDS = 4,
    STARTS = 4,
    MAX_CHOSEN = 64,         /* the most clusters that are found without being asked for */
    VECTORS_PER_CHOSEN = 10, /* on average, for clusters that overlap */
};

#define SHRINKAGE 0.03
/* A cluster that costs less normalised cut than this is as good as disconnected. */
#define NEGLIGIBLE_CUT 0.05
#define CLEAR_RATIO 1.5

/* The sample along its leading principal axes, scaled to a spread of 1. */
typedef struct sample {
    pool *threads;
    size_t count, dims;
    uint64_t seed;
    double *vectors;
    double *whitened; /* the same along the axes learnt so far */
    graph *edges;     /* between the whitened vectors */
} sample;

static void sample_free(sample *data) {
    free(data->vectors);
    free(data->whitened);
    graph_free(data->edges);
    free(data);
}
AUTO_DEFINE(sample, sample_free)

/* Half of an average cluster, so that few edges have to leave it. */
static size_t neighbours_for(const sample *data, size_t k, size_t most) {
    return size_min(most, size_max(data->count / (2 * k), 1));
}

static spdlrr_status whiten(sample *data, double *scatter, spdlrr_error *error) {
    size_t dims = data->dims;
    scatter_shrink(dims, fmin(SHRINKAGE + (double)dims / (double)data->count, 1), scatter);
    TRY(scatter_invert(dims, scatter, error));
    linalg_multiply(PRODUCT_ABt, data->count, dims, dims, data->vectors, scatter, 0,
                    data->whitened);
    return SPDLRR_OK;
}

static spdlrr_status whiten_by_neighbours(sample *data, size_t k, spdlrr_error *error) {
    size_t count = data->count, dims = data->dims;
    AUTO(neighbours) neighbours *near = NULL;
    TRY(neighbours_of_vectors(data->threads, data->vectors, count, dims,
                              neighbours_for(data, k, LOCAL_NEIGHBOURS), &near, error));
    double scatter[MAX_DIMS * MAX_DIMS] = {0}, *steps = data->whitened;
    for (size_t rank = 0; rank < near->k; rank++) {
        for (size_t i = 0; i < count; i++) {
            const double *other = data->vectors + near->indices[i * near->k + rank] * dims;
            for (size_t c = 0; c < dims; c++)
                steps[i * dims + c] = other[c] - data->vectors[i * dims + c];
        }
        linalg_multiply(PRODUCT_AtB, dims, dims, count, steps, steps, 1, scatter);
    }
    return whiten(data, scatter, error);
}

/* Breaks the whitened sample into at most `*groups` fragments, and says how many there are. */
static spdlrr_status fragment(const sample *data, uint64_t seed, size_t *groups, int *labels,
                              spdlrr_error *error) {
    int numbers[MAX_FRAGMENTS];
    size_t wanted = size_min(size_min(*groups, MAX_FRAGMENTS), data->count);
    TRY(kmeans_fit(data->threads, data->whitened, data->count, data->dims, wanted, 1, seed, labels,
                   NULL, error));
    *groups = matching_renumber(labels, data->count, wanted, numbers);
    return SPDLRR_OK;
}

/* Sets the whitened vectors and their graph for about k clusters. `labels` is scratch space. */
static spdlrr_status learn_graph(sample *data, size_t k, int *labels, spdlrr_error *error) {
    size_t count = data->count, dims = data->dims, groups = size_min(2 * k, size_groups(count, 2));
    double scatter[MAX_DIMS * MAX_DIMS];
    TRY(whiten_by_neighbours(data, k, error));
    TRY(fragment(data, data->seed, &groups, labels, error));
    TRY(mixture_refine(data->vectors, count, dims, groups, dims, 1, labels, error));
    TRY(scatter_within(data->vectors, count, dims, labels, groups, scatter, error));
    TRY(whiten(data, scatter, error));

    AUTO(neighbours) neighbours *near = NULL;
    TRY(neighbours_of_vectors(data->threads, data->whitened, count, dims,
                              neighbours_for(data, k, GRAPH_NEIGHBOURS), &near, error));
    graph_free(TAKE(data->edges));
    return graph_from_neighbours(near, &data->edges, error);
}

/* The least normalised cut that merging fragments finds for each number of clusters. */
static spdlrr_status trace_cuts(const sample *data, size_t fragments, int *labels, double *least,
                                spdlrr_error *error) {
    for (size_t k = 0; k <= MAX_CHOSEN + 1; k++)
        least[k] = k < 2 ? 0 : INFINITY;
    for (size_t start = 0; start < STARTS; start++) {
        double cuts[MAX_FRAGMENTS + 1];
        size_t groups = fragments;
        TRY(fragment(data, data->seed + start, &groups, labels, error));
        TRY(merge_groups(data->edges, groups, 1, labels, cuts, error));
        /* Beyond the last fragment, each further cluster has all of its edges cut. */
        for (size_t k = 2; k <= MAX_CHOSEN + 1; k++)
            least[k] = fmin(least[k], k <= groups ? cuts[k] : least[k - 1] + 1);
    }
    return SPDLRR_OK;
}

/* The cut that one cluster more than k would cost, over what the last one cost. */
typedef struct jump {
    size_t k;
    double ratio;
} jump;

static void find_jump(const double *cuts, size_t least, size_t most, double negligible,
                      jump *largest) {
    for (size_t k = least; k <= most; k++) {
        double last = fmax(cuts[k] - cuts[k - 1], 0), next = cuts[k + 1] - cuts[k];
        double ratio = (next + negligible) / (last + negligible);
        if (ratio > largest->ratio)
            *largest = (jump){k, ratio};
    }
}

/* k is where the cut jumps most. A graph shows only clusters that outnumber its neighbours, and
 * with few neighbours it breaks a drifting scene into pieces, so a small sample is tried at two
 * sizes. */
static spdlrr_status choose_k(sample *data, int *labels, size_t *k, spdlrr_error *error) {
    size_t guess = (size_t)ceil(sqrt((double)data->count) / 2);
    size_t fragments = size_min(2 * FRAGMENTS_PER_CLUSTER * guess, size_groups(data->count, 2));
    bool both = guess >= 4 && neighbours_for(data, guess, SIZE_MAX) < GRAPH_NEIGHBOURS * 3 / 4;
    double cuts[MAX_CHOSEN + 2];
    jump clear = {1, 0}, faint = {1, 0};
    for (size_t scale = 1; scale <= (both ? 2 : 1); scale++) {
        TRY(learn_graph(data, size_groups(guess, scale), labels, error));
        TRY(trace_cuts(data, fragments, labels, cuts, error));
        find_jump(cuts, scale, size_min(fragments, MAX_CHOSEN), NEGLIGIBLE_CUT, &clear);
        find_jump(cuts, scale, size_min(fragments, MAX_CHOSEN), NEGLIGIBLE_CUT / 10, &faint);
    }
    /* Long scenes are chains, which are cheap to cut anywhere, so all their jumps are faint. */
    *k = clear.ratio >= CLEAR_RATIO ? clear.k : faint.k;
    return SPDLRR_OK;
}

typedef struct contest {
    const sample *data;
    size_t k;
    int *labels; /* a row per start */
    size_t groups[STARTS];
    double cuts[STARTS];
} contest;

static spdlrr_status run_start(void *context, size_t start, size_t worker, spdlrr_error *error) {
    (void)worker;
    contest *job = context;
    const sample *data = job->data;
    int *labels = job->labels + start * data->count, numbers[MAX_FRAGMENTS];
    double cuts[MAX_FRAGMENTS + 1];
    size_t k = job->k, groups = FRAGMENTS_PER_CLUSTER * k;
    /* Fragments never part equal vectors, so they also tell how many clusters there can be. */
    TRY(fragment(data, data->seed + start + 1, &groups, labels, error));
    if (start == 0 && groups > k)
        TRY(ncut_graph(data->threads, data->edges, k, data->seed, labels, error));
    else
        TRY(merge_groups(data->edges, groups, k, labels, cuts, error));
    groups = matching_renumber(labels, data->count, k, numbers);
    TRY(mixture_refine(data->vectors, data->count, data->dims, groups, data->dims, REFINE_ROUNDS,
                       labels, error));
    TRY(merge_groups(data->edges, groups, groups, labels, cuts, error));
    job->groups[start] = groups;
    job->cuts[start] = cuts[groups] + (double)(k - groups);
    return SPDLRR_OK;
}

/* The mixture of the best start, which lacks its mean and axes. */
static spdlrr_status find_mixture(sample *data, size_t k, size_t width, predictor **result,
                                  spdlrr_error *error) {
    AUTO_FREE int *labels = NEW(int, STARTS, data->count);
    if (!labels)
        return FAIL_MEMORY(error);
    size_t most = k ? k : size_min(MAX_CHOSEN, data->count / VECTORS_PER_CHOSEN);
    if (k == 0)
        TRY(choose_k(data, labels, &k, error));
    TRY(learn_graph(data, k, labels, error));
    contest job = {.data = data, .k = k, .labels = labels};
    TRY(pool_run(data->threads, STARTS, run_start, &job, error));
    size_t best = vectors_smallest(job.cuts, STARTS);
    grouping found = {job.groups[best], labels + best * data->count, job.cuts[best], data->dims};
    TRY(overlap_challenge(data->threads, data->vectors, data->count, data->dims, most, data->seed,
                          &found, error));
    return mixture_fit(data->vectors, data->count, data->dims, found.labels, found.k, found.pooling,
                       width, result, error);
}

/* Draws the sample, and gives the `mean` and `axes` that take a vector to it. */
static spdlrr_status draw_sample(sample *data, const double *vectors, size_t count, size_t width,
                                 double *mean, double *axes, spdlrr_error *error) {
    size_t size = data->count * data->dims;
    AUTO_FREE uint32_t *chosen = vectors_sample(count, data->count, data->seed);
    AUTO_FREE double *rows = chosen ? vectors_gather(vectors, width, chosen, data->count) : NULL;
    AUTO_FREE double *centred = rows ? vectors_centred(rows, data->count, width) : NULL;
    data->vectors = NEW(double, 1, size);
    data->whitened = NEW(double, 1, size);
    if (!centred || !data->vectors || !data->whitened)
        return FAIL_MEMORY(error);
    vectors_mean(rows, data->count, width, mean);
    TRY(scatter_principal_axes(centred, data->count, width, data->dims, axes, error));
    double spread = vectors_spread(centred, data->count, width);
    for (size_t k = 0; k < data->dims * width; k++)
        axes[k] /= spread;
    linalg_multiply(PRODUCT_ABt, data->count, data->dims, width, centred, axes, 0, data->vectors);
    return SPDLRR_OK;
}

/* Puts the mixture's classes in order of first appearance in `labels`, and drops the others. */
static spdlrr_status sort_classes(const predictor *rule, int *labels, size_t count,
                                  predictor **result, spdlrr_error *error) {
    int numbers[CLUSTER_MAX_CLUSTERS];
    size_t dims = rule->dims, bytes = dims * sizeof(double);
    predictor shape = *rule;
    shape.classes = shape.anchor_count = matching_renumber(labels, count, rule->classes, numbers);
    TRY(rule_new(&shape, result, error));
    predictor *sorted = *result;
    memcpy(sorted->mean, rule->mean, rule->width * sizeof(double));
    memcpy(sorted->axes, rule->axes, rule->width * bytes);
    memcpy(sorted->starts, rule->starts, (shape.classes + 1) * sizeof *rule->starts);
    for (size_t from = 0; from < rule->classes; from++) {
        if (numbers[from] < 0)
            continue;
        size_t to = (size_t)numbers[from];
        memcpy(sorted->anchors + to * dims, rule->anchors + from * dims, bytes);
        memcpy(sorted->weights + to * dims * dims, rule->weights + from * dims * dims,
               dims * bytes);
        sorted->offsets[to] = rule->offsets[from];
    }
    return SPDLRR_OK;
}

spdlrr_status cluster_check(size_t count, size_t k, spdlrr_error *error) {
    if (count == 0)
        return FAIL(error, SPDLRR_INVALID, "there are no points to cluster");
    if (k > CLUSTER_MAX_CLUSTERS)
        return FAIL(error, SPDLRR_INVALID, "%zu clusters are more than the limit of %d", k,
                    CLUSTER_MAX_CLUSTERS);
    if (k > count)
        return FAIL(error, SPDLRR_INVALID, "cannot make %zu clusters of %zu points", k, count);
    return SPDLRR_OK;
}

spdlrr_status cluster_fit(pool *threads, const double *vectors, size_t count, size_t width,
                          size_t k, uint64_t seed, int *labels, predictor **result,
                          spdlrr_error *error) {
    TRY(cluster_check(count, k, error));
    size_t sampled = size_min(count, SAMPLE_SIZE);
    size_t dims = size_min(size_min(width, MAX_DIMS), size_max(sampled / VECTORS_PER_DIM, 2));
    AUTO(sample) sample *data = NEW(sample, 1, 1);
    AUTO_FREE double *mean = NEW(double, 1, width);
    AUTO_FREE double *axes = NEW(double, dims, width);
    AUTO_FREE int *found = NEW(int, 1, count);
    if (!data || !mean || !axes || !found)
        return FAIL_MEMORY(error);
    *data = (sample){.threads = threads, .count = sampled, .dims = dims, .seed = seed};
    TRY(draw_sample(data, vectors, count, width, mean, axes, error));

    AUTO(predictor) predictor *rule = NULL;
    AUTO(predictor) predictor *sorted = NULL;
    TRY(find_mixture(data, k, width, &rule, error));
    memcpy(rule->mean, mean, width * sizeof *mean);
    memcpy(rule->axes, axes, dims * width * sizeof *axes);
    TRY(predictor_label(rule, threads, vectors, count, found, error));
    TRY(sort_classes(rule, found, count, &sorted, error));
    if (labels)
        memcpy(labels, found, count * sizeof *labels);
    if (result)
        *result = TAKE(sorted);
    return SPDLRR_OK;
}
