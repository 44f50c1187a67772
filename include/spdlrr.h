/* spdlrr: low-rank representation of covariance descriptors on the SPD manifold.
 *
 * A *point* is a symmetric positive definite (SPD) matrix. Each is written as a combination of
 * *atoms*, the points of a *dictionary*, by solving
 *
 *     minimise  1/2 sum_i |sum_j W_ij Log(X_i^-1/2 X_j X_i^-1/2)|^2 + lambda |W|_*,   W 1 = 1.
 *
 * A point's *code* is rank(W) numbers that have exactly the inner products of its row of W.
 *
 * Arrays      are contiguous and row-major. The caller provides those whose size it knows. Inputs
 *             are never changed, nor needed after the call.
 * Failures    return a status and write a message to `error`, which may be NULL. Results are then
 *             unset, and objects still usable. The library neither prints nor exits.
 * Settings    that are all zeros, or a NULL pointer to them, are the defaults.
 * Lifetimes   end at the matching _free, which accepts NULL.
 * Threads     may share a context, a model, a labeller and a store. A solver, a client and a
 *             subscriber serve one thread at a time. Nothing survives a fork.
 *
 * Build with `pkg-config --cflags --libs spdlrr`. */
#ifndef SPDLRR_H
#define SPDLRR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum spdlrr_status {
    SPDLRR_OK = 0,
    SPDLRR_INVALID,   /* the input or an argument is wrong */
    SPDLRR_LIMIT,     /* the input is past a stated limit */
    SPDLRR_NO_MEMORY, /* an allocation failed */
    SPDLRR_IO,        /* a file, store or socket failed */
    SPDLRR_BUSY,      /* another process holds the store, or a server did not answer in time */
    SPDLRR_NUMERIC,   /* LAPACK did not converge */
    SPDLRR_CANCELLED, /* the caller asked to stop */
} spdlrr_status;

/* Names the input, the cause and the remedy. */
typedef struct spdlrr_error {
    char message[512];
} spdlrr_error;

const char *spdlrr_version(void);

/* Releases the results that are marked "for spdlrr_free". */
void spdlrr_free(void *memory);

/* ---- Contexts: the threads that calls compute on, and the way to stop them ---- */

typedef struct spdlrr_context spdlrr_context;

/* `threads` counts the caller's; 0 is one per processor. The first context holds the process's
 * OpenBLAS to one thread. A context must outlive the objects that were made with it. */
spdlrr_status spdlrr_context_new(size_t threads, spdlrr_context **result, spdlrr_error *error);
void spdlrr_context_free(spdlrr_context *context);

/* While set, calls on the context end with SPDLRR_CANCELLED. Safe in a signal handler. */
void spdlrr_context_cancel(spdlrr_context *context, bool cancelled);

/* ---- Points ----
 *
 * Every call admits matrices by one rule, in any units: scaled to a unit diagonal, a matrix that is
 * clearly not symmetric or has a clearly negative eigenvalue is refused by its index, and one that
 * is singular to its precision is *repaired* by a small lift. Doubles that were floats are judged
 * as floats. */

typedef struct spdlrr_points {
    size_t count;
    size_t dimension;       /* d, from 1 to 512 */
    const double *matrices; /* count x d x d */
} spdlrr_points;

/* Points that the library has read or made. */
typedef struct spdlrr_point_set {
    spdlrr_points points;
    const char *const *labels; /* count, each NULL where there is none; NULL from images */
    /* From a store, and otherwise NULL: */
    const int64_t *ids, *frames;
    const double *times; /* NaN where there is none */
    const char *const *sources;
    /* From files, and otherwise NULL: what the user should know, ended by NULL. */
    const char *const *warnings;
} spdlrr_point_set;

void spdlrr_point_set_free(spdlrr_point_set *set);

typedef enum spdlrr_pixel_type {
    SPDLRR_UINT8,
    SPDLRR_UINT16,
    SPDLRR_FLOAT32, /* white is 1 */
    SPDLRR_FLOAT64,
} spdlrr_pixel_type;

typedef struct spdlrr_image {
    size_t height, width;
    size_t channels; /* 1 grey, 3 colour; 2 and 4 add an alpha, which is ignored */
    spdlrr_pixel_type type;
    bool bgr; /* blue comes first, as in OpenCV */
    const void *pixels;
} spdlrr_image;

typedef struct spdlrr_descriptor {
    const char *kind; /* "texture", "color", "face", "rich" or "scene"; NULL: by the first image */
    size_t block;     /* a point per block x block pixels, row by row; 0: one per image */
    bool uncentred;   /* second moments in place of covariances */
    size_t area;      /* the pixels that whole images are scaled to; 0: by the first image */
} spdlrr_descriptor;

/* The covariance descriptors of `count` images. */
spdlrr_status spdlrr_describe(spdlrr_context *context, const spdlrr_image *images, size_t count,
                              const spdlrr_descriptor *descriptor, spdlrr_point_set **result,
                              spdlrr_error *error);

/* Each field is as the program's option of the same name. */
typedef struct spdlrr_read_settings {
    spdlrr_descriptor descriptor;
    const char *variable, *label_variable, *labels_from, *layout, *channels;
    size_t window, hop; /* a window of SIZE_MAX is a whole epoch */
    double shrinkage;   /* up to 1; 0 is estimated, and below 0 is none */
    bool skip_invalid;
} spdlrr_read_settings;

/* The points of any files and folders that the program reads. */
spdlrr_status spdlrr_read(spdlrr_context *context, const char *const *paths, size_t count,
                          const spdlrr_read_settings *settings, spdlrr_point_set **result,
                          spdlrr_error *error);

/* ---- Models: a solved problem, which never changes and codes any point ---- */

typedef struct spdlrr_model spdlrr_model;

/* Which points are atoms once there are more than the dictionary holds. */
typedef enum spdlrr_keep {
    SPDLRR_KEEP_SPREAD, /* a uniform sample of all, the same however they were batched */
    SPDLRR_KEEP_RECENT,
    SPDLRR_KEEP_MIXED, /* a quarter recent, the rest spread */
} spdlrr_keep;

typedef struct spdlrr_settings {
    double lambda;     /* 0: follow the data's scale */
    double tolerance;  /* on the relative duality gap; 0: 1e-4 */
    size_t dictionary; /* the most atoms; 0: 1,024, or fewer past 1 GiB; SIZE_MAX: all */
    spdlrr_keep keep;
} spdlrr_settings;

typedef struct spdlrr_model_info {
    size_t dimension, atoms, rank, passes;
    double lambda, objective;
    double gap;          /* the objective is within this share of the optimum */
    bool converged;      /* the gap reached the tolerance; missing it is no failure */
    const int64_t *ids;  /* of the atoms, rising; lives as long as the model */
    const double *codes; /* of the atoms, atoms x rank; likewise */
} spdlrr_model_info;

/* Solves once. The points' ids are their indices. */
spdlrr_status spdlrr_fit(spdlrr_context *context, const spdlrr_points *points,
                         const spdlrr_settings *settings, spdlrr_model **result,
                         spdlrr_error *error);
void spdlrr_model_free(spdlrr_model *fitted);
void spdlrr_model_describe(const spdlrr_model *fitted, spdlrr_model_info *info);

/* `codes` is count x rank. Codes compare only if they come from the same model. */
spdlrr_status spdlrr_model_code(spdlrr_context *context, const spdlrr_model *fitted,
                                const spdlrr_points *points, double *codes, spdlrr_error *error);
/* What the classifier and the clustering work on (count x width, for spdlrr_free): each code in the
 * manifold's units, and then what it leaves of the point. The width is the model's own. */
spdlrr_status spdlrr_model_features(spdlrr_context *context, const spdlrr_model *fitted,
                                    const spdlrr_points *points, double **features, size_t *width,
                                    spdlrr_error *error);
/* The rows of W (count x atoms) that `codes` stand for. */
spdlrr_status spdlrr_model_expand(const spdlrr_model *fitted, const double *codes, size_t count,
                                  double *rows, spdlrr_error *error);
/* A score per point, high where the model explains it badly. An atom is left out of its own. */
spdlrr_status spdlrr_model_outliers(spdlrr_context *context, const spdlrr_model *fitted,
                                    const spdlrr_points *points, double *scores,
                                    spdlrr_error *error);

/* As checksummed bytes, for spdlrr_free, and back. */
spdlrr_status spdlrr_model_save(const spdlrr_model *fitted, void **bytes, size_t *size,
                                spdlrr_error *error);
spdlrr_status spdlrr_model_load(const void *bytes, size_t size, spdlrr_model **result,
                                spdlrr_error *error);

/* ---- Solvers: points that arrive over time ----
 *
 * A solver keeps the atoms' logarithms and the last model, so that a new point costs one row and
 * one column of logarithms and a few passes. Ids count from 0 in order of arrival. */

typedef struct spdlrr_solver spdlrr_solver;

/* With a `previous` model (or NULL), it goes on from that, and `next_id` is the next point's. */
spdlrr_status spdlrr_solver_new(spdlrr_context *context, const spdlrr_settings *settings,
                                const spdlrr_model *previous, int64_t next_id,
                                spdlrr_solver **result, spdlrr_error *error);
void spdlrr_solver_free(spdlrr_solver *solver);

/* If a matrix is refused, none is added. `repaired` (may be NULL) gets how many were. */
spdlrr_status spdlrr_solver_add(spdlrr_solver *solver, const spdlrr_points *points,
                                size_t *repaired, spdlrr_error *error);
spdlrr_status spdlrr_solver_solve(spdlrr_solver *solver, spdlrr_model **result,
                                  spdlrr_error *error);

/* ---- Labellers: a classifier or a clustering, with its own hold on the model ---- */

typedef struct spdlrr_labeller spdlrr_labeller;

/* Trains an SVM, tuned by cross-validation, on the points whose entry of `known` is a class from 0;
 * -1 is unknown. `accuracy` (may be NULL) gets the cross-validated share that was right. */
spdlrr_status spdlrr_classify(spdlrr_context *context, const spdlrr_model *fitted,
                              const spdlrr_points *points, const int *known, uint64_t seed,
                              double *accuracy, spdlrr_labeller **result, spdlrr_error *error);

/* Finds `k` clusters, or as many as there seem to be if k is 0. `labels` (count) may be NULL. */
spdlrr_status spdlrr_cluster(spdlrr_context *context, const spdlrr_model *fitted,
                             const spdlrr_points *points, size_t k, uint64_t seed, int *labels,
                             spdlrr_labeller **result, spdlrr_error *error);
void spdlrr_labeller_free(spdlrr_labeller *trained);

spdlrr_status spdlrr_labeller_predict(spdlrr_context *context, const spdlrr_labeller *trained,
                                      const spdlrr_points *points, int *labels,
                                      spdlrr_error *error);
/* For a classifier: by how much each class wins its closest contest with another, negative if it
 * loses one. `margins` has a row per point, and a column per class up to the highest `known`.
 * For a clustering: each cluster's log density, up to a constant. */
spdlrr_status spdlrr_labeller_margins(spdlrr_context *context, const spdlrr_labeller *trained,
                                      const spdlrr_points *points, double *margins,
                                      spdlrr_error *error);
/* The same shape, with rows that sum to 1 and are largest at the predicted label. A classifier's
 * are calibrated by cross-validation. */
spdlrr_status spdlrr_labeller_probabilities(spdlrr_context *context, const spdlrr_labeller *trained,
                                            const spdlrr_points *points, double *probabilities,
                                            spdlrr_error *error);
spdlrr_status spdlrr_labeller_save(const spdlrr_labeller *trained, void **bytes, size_t *size,
                                   spdlrr_error *error);
spdlrr_status spdlrr_labeller_load(const void *bytes, size_t size, spdlrr_labeller **result,
                                   spdlrr_error *error);

/* ---- Pictures ---- */

/* A cut has first == last, the new shot's first frame; a gradual transition is its span. */
typedef struct spdlrr_boundary {
    size_t first, last;
} spdlrr_boundary;

/* The boundaries, for spdlrr_free, between the shots of consecutive frames' descriptors.
 * `rate` is in frames per second, or 0 if unknown. A `sensitivity` of 1 suits edited video; 2 finds
 * changes half as large. */
spdlrr_status spdlrr_shots(spdlrr_context *context, const spdlrr_points *frames, double rate,
                           double sensitivity, spdlrr_boundary **result, size_t *count,
                           spdlrr_error *error);

/* Gives each pixel one of `k` regions, or of as many as stand out if k is 0. `labels` is
 * height x width. */
spdlrr_status spdlrr_segment(spdlrr_context *context, const spdlrr_image *image, size_t k,
                             uint64_t seed, uint8_t *labels, spdlrr_error *error);

/* ---- Latent models: X = X Z + L X + E, and projections that preserve it ---- */

/* Vectors, or SPD points, which stand for their tangent vectors at their mean. */
typedef struct spdlrr_samples {
    size_t count;
    size_t length; /* of a vector, or the dimension d of the points */
    bool points;
    const double *values; /* count x length, or count x d x d */
} spdlrr_samples;

typedef enum spdlrr_latent_model {
    SPDLRR_RLRR,   /* LatLRR that keeps neighbours' features close */
    SPDLRR_LATLRR, /* minimise |Z|_* + |L|_* + lambda |E| */
    SPDLRR_LRR,    /* without L */
} spdlrr_latent_model;

typedef struct spdlrr_latent_settings {
    spdlrr_latent_model model;
    bool whole_samples; /* errors spoil whole samples (l2,1), not scattered entries (l1) */
    double lambda, tolerance;
    double beta, gamma; /* rLRR's weights; 0 follows the data, and below 0 is none */
    size_t neighbours;
} spdlrr_latent_settings;

/* A linear map from samples to features. It is plain arrays, so a caller may save and rebuild it.
 * features = vectors first, times `second` if there is one. */
typedef struct spdlrr_map {
    size_t length, rank;
    const double *first;  /* length x rank */
    const double *second; /* rank x length, or NULL */
    size_t dimension;     /* d for points, and otherwise 0 */
    const double *base;   /* d x d, where their tangent vectors are taken */
} spdlrr_map;

typedef struct spdlrr_parts {
    const double *principal, *salient, *errors; /* count x map.length each; they add up to X */
    size_t rank;
    const double *codes; /* count x rank, with the inner products of Z's columns */
    spdlrr_map map;      /* to salient features, or the projection */
    double lambda, objective, gap;
    bool converged;
} spdlrr_parts;

spdlrr_status spdlrr_decompose(spdlrr_context *context, const spdlrr_samples *samples,
                               const spdlrr_latent_settings *settings, spdlrr_parts **result,
                               spdlrr_error *error);
/* The same, with the orthogonal projection (LSPP) to `dims` features (0 chooses) as its map.
 * `known` is NULL, or classes to separate, as for spdlrr_classify. */
spdlrr_status spdlrr_project(spdlrr_context *context, const spdlrr_samples *samples,
                             const spdlrr_latent_settings *settings, size_t dims, const int *known,
                             spdlrr_parts **result, spdlrr_error *error);
void spdlrr_parts_free(spdlrr_parts *parts);

/* `features` is count x length if the map has a second factor, and otherwise count x rank. */
spdlrr_status spdlrr_map_apply(spdlrr_context *context, const spdlrr_map *map,
                               const spdlrr_samples *samples, double *features,
                               spdlrr_error *error);

/* ---- Stores: what `spdlrr run` and `spdlrr serve` write, also while they do ---- */

typedef struct spdlrr_store spdlrr_store;

/* For reading. */
spdlrr_status spdlrr_store_open(const char *path, spdlrr_store **result, spdlrr_error *error);
void spdlrr_store_free(spdlrr_store *self);

spdlrr_status spdlrr_store_count(spdlrr_store *self, int64_t *points, spdlrr_error *error);
/* At most `limit` points, in order from the id `first` on, of one `source` or (NULL) of all. */
spdlrr_status spdlrr_store_read(spdlrr_store *self, const char *source, int64_t first, size_t limit,
                                spdlrr_point_set **result, spdlrr_error *error);
/* The newest model on disk, and its epoch: the number of the solve that gave it. */
spdlrr_status spdlrr_store_model(spdlrr_store *self, spdlrr_model **result, int64_t *epoch,
                                 spdlrr_error *error);
/* The codes (count x rank) of stored points, under a model and epoch from the call above. */
spdlrr_status spdlrr_store_codes(spdlrr_context *context, spdlrr_store *self,
                                 const spdlrr_model *fitted, int64_t epoch, const int64_t *ids,
                                 size_t count, double *codes, spdlrr_error *error);

/* ---- Clients of `spdlrr serve`, which reconnect by themselves ---- */

typedef struct spdlrr_client spdlrr_client;
typedef struct spdlrr_subscriber spdlrr_subscriber;

typedef struct spdlrr_connection {
    const char *key, *server_key; /* for CURVE: the files of this secret key and that public one */
    double wait;                  /* seconds to wait for a server that is away; 0: three */
} spdlrr_connection;

/* A reply or a publication, in one block for spdlrr_free. docs/protocol.md has the fields. */
typedef struct spdlrr_message {
    const char *header;  /* a JSON object */
    const void *payload; /* an array as the header's dtype and shape say, or NULL */
    size_t size;
} spdlrr_message;

/* `target` is an endpoint, or the store that a server runs on. A client does not wait to connect.
 * A subscriber does, so that it misses no point sent afterwards; its first message is a model. */
spdlrr_status spdlrr_client_open(spdlrr_context *context, const char *target,
                                 const spdlrr_connection *connection, spdlrr_client **result,
                                 spdlrr_error *error);
spdlrr_status spdlrr_subscriber_open(spdlrr_context *context, const char *target,
                                     const spdlrr_connection *connection,
                                     spdlrr_subscriber **result, spdlrr_error *error);
void spdlrr_client_free(spdlrr_client *self);
void spdlrr_subscriber_free(spdlrr_subscriber *self);

/* Returns once all the points are on disk. With a `seq` from 0, sending the same again adds
 * nothing, so the client does that after a broken connection; -1 is none. `source` and `ids`
 * (count) may be NULL. */
spdlrr_status spdlrr_client_send(spdlrr_client *self, const spdlrr_points *points,
                                 const char *source, int64_t seq, int64_t *ids,
                                 spdlrr_error *error);
/* Any request: a frame, a JPEG, points with labels and times, or an op such as {"op": "status"}.
 * An error in the reply is the call's own. */
spdlrr_status spdlrr_client_request(spdlrr_client *self, const spdlrr_message *request,
                                    spdlrr_message **result, spdlrr_error *error);

/* The next codes, epoch or snapshot; NULL if none came within `seconds`, which may be INFINITY. */
spdlrr_status spdlrr_subscriber_next(spdlrr_subscriber *self, double seconds,
                                     spdlrr_message **result, spdlrr_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
