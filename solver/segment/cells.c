#include "solver/segment/cells.h"

#include <string.h>

#include "solver/base/random.h"
#include "solver/geometry/spd.h"
#include "solver/latent/decompose.h"
#include "solver/segment/regions.h"
#include "solver/tasks/features.h"
#include "solver/tasks/ncut.h"

enum {
    D = PIXEL_FEATURES,
    GRAPH_NEIGHBOURS = 30, /* the nearest few are only the windows that overlap a cell's own */
};

/* The atoms are one random cell from each of as many equal runs, so they cover the picture. */
static spdlrr_status fit_model(pool *threads, const segment_settings *settings, segmentation *found,
                               spdlrr_error *error) {
    size_t cells = found->columns * found->rows, count = settings->atoms;
    AUTO(dictionary) dictionary *atoms = NULL;
    TRY(dictionary_new(threads, D, settings->memory, &atoms, error));
    TRY(dictionary_reserve(atoms, count, error));
    uint64_t state = settings->seed;
    for (size_t k = 0; k < count; k++) {
        size_t first = k * cells / count;
        size_t cell = first + random_below(&state, (k + 1) * cells / count - first);
        TRY(dictionary_add(atoms, cell, found->points + cell * D * D, error));
    }
    TRY(solve_factored(atoms, &settings->solve, NULL, &found->fitted, error));
    found->held_share = dictionary_held_share(atoms);
    return SPDLRR_OK;
}

static spdlrr_status cut(pool *threads, const segment_settings *settings, const neighbours *near,
                         int *labels, spdlrr_error *error) {
    AUTO(graph) graph *edges = NULL;
    TRY(graph_from_neighbours(near, &edges, error));
    return ncut_graph(threads, edges, size_min(settings->k, near->count), settings->seed, labels,
                      error);
}

static spdlrr_status cut_vectors(pool *threads, const segment_settings *settings,
                                 const double *vectors, size_t count, size_t width, int *labels,
                                 spdlrr_error *error) {
    AUTO(neighbours) neighbours *near = NULL;
    TRY(neighbours_of_vectors(threads, vectors, count, width, GRAPH_NEIGHBOURS, &near, error));
    return cut(threads, settings, near, labels, error);
}

static spdlrr_status label_by_codes(pool *threads, const segment_settings *settings,
                                    segmentation *found, int *labels, spdlrr_error *error) {
    TRY(fit_model(threads, settings, found, error));
    size_t cells = found->columns * found->rows, rank = found->fitted->rank;
    AUTO_FREE feature_map *map = NULL;
    AUTO_FREE double *features = NULL;
    TRY(features_map(found->fitted, threads, 0, &map, error));
    TRY(features_of_points(found->fitted, map, threads, found->points, NULL, cells, &features,
                           error));
    if (settings->method == SEGMENT_LRR_NCUT)
        return cut_vectors(threads, settings, features, cells, rank, labels, error);
    return regions_grow(threads, features, found->columns, found->rows, rank,
                        found->window / found->cell, settings->k, labels, error);
}

static spdlrr_status label_by_entries(pool *threads, const segment_settings *settings,
                                      const segmentation *found, int *labels, spdlrr_error *error) {
    size_t cells = found->columns * found->rows, width = spd_packed_size(D);
    AUTO_FREE double *vectors = NEW(double, cells, width);
    if (!vectors)
        return FAIL_MEMORY(error);
    for (size_t cell = 0; cell < cells; cell++)
        spd_pack(D, found->points + cell * D * D, vectors + cell * width);
    if (settings->method == SEGMENT_NCUT)
        return cut_vectors(threads, settings, vectors, cells, width, labels, error);
    latent_settings euclidean = latent_defaults(LATENT_LRR);
    latent_input input = {.count = cells, .length = width, .vectors = vectors};
    AUTO(decomposition) decomposition *parts = NULL;
    TRY(latent_decompose(threads, &input, &euclidean, &parts, error));
    return cut_vectors(threads, settings, parts->z.weights, cells, parts->z.rank, labels, error);
}

spdlrr_status cells_label(pool *threads, const segment_settings *settings, segmentation *found,
                          int *labels, spdlrr_error *error) {
    if (settings->method == SEGMENT_REGIONS || settings->method == SEGMENT_LRR_NCUT)
        return label_by_codes(threads, settings, found, labels, error);
    if (settings->method != SEGMENT_RIEMANNIAN_NCUT)
        return label_by_entries(threads, settings, found, labels, error);
    AUTO(neighbours) neighbours *near = NULL;
    TRY(neighbours_of_points(threads, D, found->points, found->columns * found->rows,
                             GRAPH_NEIGHBOURS, &near, error));
    return cut(threads, settings, near, labels, error);
}
