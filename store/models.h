/* The stored model, the codes under it, and the classifier and clustering. */
#ifndef STORE_MODELS_H
#define STORE_MODELS_H

#include "solver/lrr/model.h"
#include "store/store.h"

/* The names under which a server looks for a labeller. */
#define STORE_CLASSIFIER "classifier"
#define STORE_CLUSTERING "clustering"

/* A solve, as the history keeps it. */
typedef struct epoch_record {
    int64_t epoch;   /* from 1; 0 where there is no model */
    double time;     /* seconds since 1970 */
    int64_t covered; /* the atoms were chosen from the points with a smaller id */
    size_t atoms, rank;
    double lambda;
    solve_info info;
} epoch_record;

/* The current model and its epoch. If there is none, the message says how to get one. */
spdlrr_status store_model(store *self, model **result, int64_t *epoch, spdlrr_error *error);

/* The current model's record, without reading the model. */
spdlrr_status store_epoch(store *self, epoch_record *record, spdlrr_error *error);

/* The latest solves, oldest first, for free(). */
spdlrr_status store_history(store *self, epoch_record **records, size_t *count,
                            spdlrr_error *error);

/* The codes (count x rank) of the points `ids` under `fitted`, the model of `epoch`, and their
 * costs (model.h) with an atom's own column left out. Either may be NULL. Stored codes of that
 * epoch are used and the rest are computed, in bounded memory. For any other model pass epoch 0. */
spdlrr_status store_codes(store *self, const model *fitted, int64_t epoch, pool *threads,
                          const int64_t *ids, size_t count, double *codes, double *costs,
                          spdlrr_error *error);

/* Makes `fitted` the current model. `records` are the solves since the last call, its own last. */
spdlrr_status store_save_model(store *self, const model *fitted, const epoch_record *records,
                               size_t count, spdlrr_error *error);

/* The limit is on disk before any epoch up to it is shown, so a crash cannot bring one back. */
spdlrr_status store_epoch_limit(store *self, int64_t *limit, spdlrr_error *error);
spdlrr_status store_set_epoch_limit(store *self, int64_t limit, spdlrr_error *error);

/* Codes of one epoch. */
typedef struct code_set {
    int64_t epoch;
    size_t count, rank;
    const int64_t *ids;
    const double *codes;  /* count x rank */
    const double *scores; /* count, or NULL */
} code_set;

/* Keeps the codes of those points that still exist, and raises store_counts.coded to `coded`. */
spdlrr_status store_save_codes(store *self, const code_set *sets, size_t count, int64_t coded,
                               spdlrr_error *error);

/* What store_codes computes, for points (count x d x d) that are at hand. `costs` may be NULL. */
spdlrr_status codes_compute(const model *fitted, pool *threads, const int64_t *ids,
                            const double *points, size_t count, double *codes, double *costs,
                            spdlrr_error *error);

/* How many points to read and code at a time. */
size_t codes_batch_size(size_t dimension);

/* The bytes (for free()) kept under `name`, or NULL. */
spdlrr_status store_blob(store *self, const char *name, void **bytes, size_t *size,
                         spdlrr_error *error);

/* Keeps the bytes under `name`, in place of any before. A size of 0 removes them. */
spdlrr_status store_set_blob(store *self, const char *name, const void *bytes, size_t size,
                             spdlrr_error *error);

#endif
