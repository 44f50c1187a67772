#include "ingest/files/point_set.h"

#include <string.h>

#include "ingest/files/content.h"
#include "solver/base/pages.h"

/* The points of one input. Inputs are read side by side, and joined in order. */
typedef struct part {
    size_t dimension, count, capacity, repaired, rejected;
    double *matrices;
    GPtrArray *labels;
    GArray *moments;
    char *warning;
} part;

typedef struct loading {
    const input_list *list;
    descriptor_settings *descriptor;
    pool *threads;
    void (*progress)(size_t done, size_t total);
    size_t first; /* the input that item 0 stands for */
    _Atomic size_t done;
    part *parts;
    describer *scratch[POOL_MAX_THREADS];
} loading;

/* Matrices are counted before they are read, so they need not move. */
static spdlrr_status reserve(part *points, input_info about, spdlrr_error *error) {
    if (about.dimension == 0 || about.count == 0)
        return SPDLRR_OK;
    points->capacity = about.count + 1;
    points->matrices =
        pages_scratch(points->capacity * about.dimension * about.dimension * sizeof(double));
    return points->matrices ? SPDLRR_OK : FAIL_MEMORY(error);
}

/* Room for `count` more points. */
static spdlrr_status extend(part *points, size_t d, size_t count, double **room,
                            spdlrr_error *error) {
    points->dimension = d;
    if (points->count + count >= points->capacity) {
        points->capacity = size_max(2 * points->capacity, points->count + count + 1);
        double *grown = reallocarray(points->matrices, points->capacity, d * d * sizeof *grown);
        if (!grown)
            return FAIL_MEMORY(error);
        points->matrices = grown;
    }
    *room = points->matrices + points->count * d * d;
    points->count += count;
    return SPDLRR_OK;
}

static spdlrr_status add_matrices(part *points, size_t d, const input_batch *batch,
                                  spdlrr_error *error) {
    double *room;
    TRY(extend(points, d, batch->count, &room, error));
    memcpy(room, batch->matrices, batch->count * d * d * sizeof *room);
    for (size_t k = 0; k < batch->count; k++) {
        points->repaired += batch->repaired[k];
        g_ptr_array_add(points->labels, g_strdup(batch->labels[k]));
    }
    return SPDLRR_OK;
}

static spdlrr_status add_frame(loading *job, size_t index, size_t worker, const input_batch *batch,
                               spdlrr_error *error) {
    if (index == 0)
        descriptor_settle(job->descriptor, batch->picture);
    descriptor_settings settings = *job->descriptor;
    descriptor_settle(&settings, batch->picture);
    if (!job->scratch[worker])
        TRY(describer_new(pool_isa(job->threads), &job->scratch[worker], error));
    part *points = &job->parts[index];
    size_t count = descriptor_count(&settings, batch->picture);
    double *room;
    TRY(extend(points, descriptor_dimension(settings.kind), count, &room, error));
    for (size_t k = 0; k < count; k++)
        g_ptr_array_add(points->labels, g_strdup(batch->labels[0]));
    return error_about(input_list_source(job->list, index),
                       describer_run(job->scratch[worker], &settings, batch->picture, room, error),
                       error);
}

/* For the points that `batch` has just given. The blocks of a frame share its moment. */
static void add_moments(part *points, const input_batch *batch, double rate) {
    for (size_t step = 0; points->moments->len < points->count; step += !batch->picture) {
        point_moment moment = {batch->index + step,
                               batch->seconds + (rate > 0 ? (double)step / rate : 0)};
        g_array_append_val(points->moments, moment);
    }
}

static spdlrr_status load_part(void *shared, size_t item, size_t worker, spdlrr_error *error) {
    loading *job = shared;
    size_t index = job->first + item;
    part *points = &job->parts[index];
    points->labels = g_ptr_array_new_with_free_func(g_free);
    points->moments = g_array_new(false, false, sizeof(point_moment));
    AUTO(input) input *reader = NULL;
    TRY(input_open_unchecked(job->list, index, job->threads, &reader, error));
    TRY(reserve(points, input_about(reader), error));
    for (input_batch batch;;) {
        TRY(pool_check(job->threads, error));
        TRY(input_read(reader, &batch, error));
        if (batch.count == 0)
            break;
        if (batch.picture)
            TRY(add_frame(job, index, worker, &batch, error));
        else
            TRY(add_matrices(points, input_about(reader).dimension, &batch, error));
        add_moments(points, &batch, input_about(reader).rate);
    }
    points->rejected = input_rejected(reader);
    points->warning = g_strdup(input_warning(reader));
    if (job->progress)
        job->progress(++job->done, input_list_size(job->list));
    return SPDLRR_OK;
}

static spdlrr_status join(const loading *job, point_set *set, spdlrr_error *error) {
    size_t inputs = input_list_size(job->list), total = 0, d = 0, warnings = 0;
    for (size_t k = 0; k < inputs; k++) {
        const part *points = &job->parts[k];
        if (points->count > 0 && total > 0 && points->dimension != d)
            return FAIL(error, SPDLRR_INVALID,
                        "%s gives %zu x %zu matrices, but the inputs before it %zu x %zu",
                        input_list_source(job->list, k), points->dimension, points->dimension, d,
                        d);
        d = points->count > 0 ? points->dimension : d;
        total += points->count;
    }
    if (total == 0)
        return FAIL(error, SPDLRR_INVALID, "the inputs hold no points");
    set->dimension = d;
    set->matrices = inputs == 1 ? TAKE(job->parts->matrices) : NEW(double, total, d *d);
    set->labels = NEW(char *, total, 1);
    set->inputs = NEW(size_t, total, 1);
    set->moments = NEW(point_moment, total, 1);
    set->warnings = g_new0(char *, inputs + 1);
    if (!set->matrices || !set->labels || !set->inputs || !set->moments)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < inputs; k++) {
        part *points = &job->parts[k];
        if (points->matrices)
            memcpy(set->matrices + set->count * d * d, points->matrices,
                   points->count * d * d * sizeof(double));
        for (size_t j = 0; j < points->count; j++, set->count++) {
            set->labels[set->count] = TAKE(points->labels->pdata[j]);
            set->inputs[set->count] = k;
            set->moments[set->count] = g_array_index(points->moments, point_moment, j);
        }
        set->repaired += points->repaired;
        set->rejected += points->rejected;
        if (points->warning)
            set->warnings[warnings++] = TAKE(points->warning);
    }
    return SPDLRR_OK;
}

/* The first input goes alone, since it settles the descriptor. */
static spdlrr_status load_all(loading *job, point_set *set, spdlrr_error *error) {
    size_t inputs = input_list_size(job->list);
    TRY(pool_run(job->threads, size_min(inputs, 1), load_part, job, error));
    job->first = size_min(inputs, 1);
    TRY(pool_run(job->threads, inputs - job->first, load_part, job, error));
    return join(job, set, error);
}

spdlrr_status point_set_load(const input_list *list, descriptor_settings *descriptor, pool *threads,
                             void (*progress)(size_t done, size_t total), point_set **result,
                             spdlrr_error *error) {
    g_autofree part *parts = g_new0(part, input_list_size(list));
    loading job = {list, descriptor, threads, progress, .parts = parts};
    AUTO(point_set) point_set *set = g_new0(point_set, 1);
    spdlrr_status status = load_all(&job, set, error);
    for (size_t k = 0; k < input_list_size(list); k++) {
        free(parts[k].matrices);
        g_clear_pointer(&parts[k].labels, g_ptr_array_unref);
        g_clear_pointer(&parts[k].moments, g_array_unref);
        g_free(parts[k].warning);
    }
    for (size_t k = 0; k < POOL_MAX_THREADS; k++)
        g_clear_pointer(&job.scratch[k], describer_free);
    if (status == SPDLRR_OK)
        *result = TAKE(set);
    return status;
}

void point_set_free(point_set *points) {
    for (size_t k = 0; k < points->count; k++)
        g_free(points->labels[k]);
    free(points->matrices);
    free(points->labels);
    free(points->inputs);
    free(points->moments);
    g_strfreev(points->warnings);
    g_free(points);
}
