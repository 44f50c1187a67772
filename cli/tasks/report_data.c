/* Arrays with a number per point are base64 of the machine's bytes, which the script reads as typed
 * arrays. Everything else is of bounded size. */
#include "cli/tasks/report_data.h"

#include <math.h>

#include "cli/core/result.h"
#include "solver/base/ids.h"
#include "solver/tasks/features.h"
#include "solver/tasks/outliers.h"
#include "solver/tasks/vectors.h"
#include "store/settings.h"

enum {
    AXES = 3,
    HEAT_MAP_ATOMS = 400,
    CLUSTER_PICTURES = 6,
    OUTLIERS = 8,
    SOLVES = 120,
};

static json_t *encoded(const void *bytes, size_t size) {
    g_autofree char *text = g_base64_encode(bytes, size);
    return json_string_nocheck(text);
}

static json_t *encoded_floats(const double *values, size_t count, size_t stride) {
    g_autoptr(GArray) floats = g_array_new(false, false, sizeof(float));
    for (size_t i = 0; i < count; i++)
        g_array_append_vals(floats, &(float){(float)values[i * stride]}, 1);
    return encoded(floats->data, count * sizeof(float));
}

/* The sources' names, and each point's position among them. */
static spdlrr_status add_sources(const stored_points *points, json_t *data, spdlrr_error *error) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    AUTO_FREE uint32_t *positions = NEW(uint32_t, 1, points->count);
    if (!positions)
        return FAIL_MEMORY(error);
    json_t *names = json_array();
    for (size_t i = 0; i < points->count; i++) {
        const uint32_t *first = g_hash_table_lookup(seen, points->sources[i]);
        positions[i] = first ? *first : (uint32_t)json_array_size(names);
        if (!first) {
            g_hash_table_insert(seen, (void *)points->sources[i], &positions[i]);
            json_array_append_new(names, result_text(points->sources[i]));
        }
    }
    json_object_set_new(data, "sourceNames", names);
    json_object_set_new(data, "sources", encoded(positions, points->count * sizeof *positions));
    return SPDLRR_OK;
}

static void add_points(const subject *task, json_t *data) {
    const stored_points *points = task->points;
    size_t count = points->count;
    json_object_set_new(data, "ids", encoded(points->ids, count * sizeof *points->ids));
    json_object_set_new(data, "frames", encoded(points->frames, count * sizeof *points->frames));
    json_object_set_new(data, "times", encoded(points->times, count * sizeof *points->times));
    json_object_set_new(data, "labels", encoded(task->labels, count * sizeof *task->labels));
    json_object_set_new(data, "scores", encoded_floats(task->scores, count, 1));
}

static spdlrr_status add_embedding(const subject *task, json_t *data, spdlrr_error *error) {
    size_t count = task->points->count, rank = task->fitted->rank;
    AUTO_FREE feature_map *map = NULL;
    AUTO_FREE double *features = NULL;
    TRY(features_map(task->fitted, task->call->threads, 0, &map, error));
    TRY(features_of_points(task->fitted, map, task->call->threads, task->points->matrices,
                           task->codes, count, &features, error));
    json_t *axes = json_array();
    for (size_t axis = 0; axis < size_min(rank, AXES); axis++)
        json_array_append_new(axes, encoded_floats(features + axis, count, rank));
    json_object_set_new(data, "axes", axes);
    return SPDLRR_OK;
}

/* W between a sample of the selected points that are atoms, and which points those are. */
static spdlrr_status add_heat_map(const subject *task, json_t *data, spdlrr_error *error) {
    const model *fitted = task->fitted;
    AUTO_FREE uint32_t *points = NEW(uint32_t, 1, fitted->atoms);
    if (!points)
        return FAIL_MEMORY(error);
    size_t found = 0;
    for (size_t i = 0; i < task->points->count; i++)
        if (model_find(fitted, task->points->ids[i]) < fitted->atoms)
            points[found++] = (uint32_t)i;
    size_t count = size_min(found, HEAT_MAP_ATOMS);
    AUTO_FREE uint32_t *atoms = vectors_sample(found, count, 0);
    if (!atoms)
        return FAIL_MEMORY(error);
    for (size_t k = 0; k < count; k++) {
        points[k] = points[atoms[k]];
        atoms[k] = (uint32_t)model_find(fitted, task->points->ids[points[k]]);
    }
    AUTO_FREE double *w = features_representation(fitted, atoms, count);
    if (!w)
        return FAIL_MEMORY(error);
    json_object_set_new(data, "heatPoints", encoded(points, count * sizeof *points));
    json_object_set_new(data, "heat", encoded_floats(w, count * count, 1));
    return SPDLRR_OK;
}

/* Adds the thumbnail that is nearest to point `index` to `pictures`, under the position of the
 * point that it shows. Returns that in `shown`, or SIZE_MAX if the selection has no such picture.
 */
static spdlrr_status add_picture(const subject *task, size_t index, json_t *pictures, size_t *shown,
                                 spdlrr_error *error) {
    const stored_points *points = task->points;
    AUTO_FREE void *bytes = NULL;
    size_t size = 0;
    int64_t id = 0;
    *shown = SIZE_MAX;
    TRY(store_thumbnail(task->source, points->ids[index], &bytes, &size, &id, error));
    size_t place = ids_find((id_list){points->ids, points->count}, id);
    if (!bytes || place == points->count)
        return SPDLRR_OK;
    *shown = place;
    g_autofree char *key = g_strdup_printf("%zu", *shown);
    json_object_set_new(pictures, key, encoded(bytes, size));
    return SPDLRR_OK;
}

/* Appends {point, picture} to `list`. */
static spdlrr_status add_example(const subject *task, size_t index, json_t *pictures, json_t *list,
                                 spdlrr_error *error) {
    size_t shown = 0;
    TRY(add_picture(task, index, pictures, &shown, error));
    json_array_append_new(
        list, json_pack("{sI so}", "point", (json_int_t)index, "picture",
                        shown == SIZE_MAX ? json_null() : json_integer((json_int_t)shown)));
    return SPDLRR_OK;
}

/* Each cluster gets examples from the middles of equal stretches of its points. */
static spdlrr_status add_clusters(const subject *task, const labeller *clustering, json_t *pictures,
                                  json_t *data, spdlrr_error *error) {
    json_t *clusters = subject_count_labels(task, clustering);
    json_object_set_new(data, "clusters", clusters);
    size_t seen[CLASSIFY_MAX_CLASSES] = {0};
    for (size_t c = 0; c < json_array_size(clusters); c++)
        json_object_set_new(json_array_get(clusters, c), "examples", json_array());
    for (size_t i = 0; i < task->points->count; i++) {
        json_t *cluster = json_array_get(clusters, (size_t)task->labels[i]);
        json_t *examples = json_object_get(cluster, "examples");
        size_t size = (size_t)json_integer_value(json_object_get(cluster, "points"));
        size_t wanted = size_min(size, CLUSTER_PICTURES);
        if (seen[task->labels[i]]++ == (2 * json_array_size(examples) + 1) * size / (2 * wanted))
            TRY(add_example(task, i, pictures, examples, error));
    }
    return SPDLRR_OK;
}

/* Whether point `index` is within half a second of one of the `count` points `listed`. */
static bool is_same_moment(const stored_points *points, size_t index, const size_t *listed,
                           size_t count) {
    for (size_t k = 0; k < count; k++)
        if (points->sources[listed[k]] == points->sources[index] &&
            points->frames[listed[k]] != points->frames[index] &&
            fabs(points->times[listed[k]] - points->times[index]) < 0.5)
            return true;
    return false;
}

/* One odd moment of a video would otherwise fill the list with its frames. */
static spdlrr_status add_outliers(const subject *task, json_t *pictures, json_t *data,
                                  spdlrr_error *error) {
    size_t count = task->points->count;
    AUTO_FREE size_t *order = NULL;
    TRY(outliers_rank(task->scores, count, &order, error));
    json_t *worst = json_array();
    json_object_set_new(data, "outliers", worst);
    json_object_set_new(data, "medianScore", result_number(task->scores[order[count / 2]]));
    size_t listed[OUTLIERS], found = 0;
    for (size_t k = 0; k < count && found < OUTLIERS; k++)
        if (!is_same_moment(task->points, order[k], listed, found)) {
            listed[found++] = order[k];
            TRY(add_example(task, order[k], pictures, worst, error));
        }
    return SPDLRR_OK;
}

static json_t *describe_solve(const epoch_record *record) {
    return json_pack("{sI sI sI so so so sb sI sf}", "epoch", (json_int_t)record->epoch, "atoms",
                     (json_int_t)record->atoms, "rank", (json_int_t)record->rank, "lambda",
                     result_number(record->lambda), "objective",
                     result_number(record->info.objective), "gap", result_number(record->info.gap),
                     "converged", record->info.converged, "passes", (json_int_t)record->info.passes,
                     "seconds", record->info.seconds);
}

static spdlrr_status add_solves(const subject *task, json_t *data, spdlrr_error *error) {
    const model *fitted = task->fitted;
    AUTO_FREE epoch_record *records = NULL;
    size_t count = 0;
    store_settings settings;
    TRY(store_history(task->source, &records, &count, error));
    TRY(store_get_settings(task->source, &settings, error));
    json_t *solves = json_array();
    for (size_t k = count - size_min(count, SOLVES); k < count; k++)
        if (records[k].epoch < task->epoch)
            json_array_append_new(solves, describe_solve(&records[k]));
    epoch_record current = {.epoch = task->epoch,
                            .atoms = fitted->atoms,
                            .rank = fitted->rank,
                            .lambda = fitted->lambda,
                            .info = fitted->info};
    json_array_append_new(solves, describe_solve(&current));
    g_autofree char *name = g_path_get_basename(store_path(task->source));
    json_object_update_new(data,
                           json_pack("{so so sI so sI sf}", "solves", solves, "store",
                                     result_text(name), "dimension", (json_int_t)fitted->dimension,
                                     "descriptor", result_text(settings.descriptor), "block",
                                     (json_int_t)settings.block, "tolerance", settings.tolerance));
    return SPDLRR_OK;
}

spdlrr_status report_data_fill(const subject *task, const labeller *clustering, json_t *data,
                               spdlrr_error *error) {
    json_t *pictures = json_object();
    json_object_set_new(data, "pictures", pictures);
    add_points(task, data);
    TRY(add_sources(task->points, data, error));
    TRY(add_embedding(task, data, error));
    TRY(add_heat_map(task, data, error));
    TRY(add_clusters(task, clustering, pictures, data, error));
    TRY(add_outliers(task, pictures, data, error));
    return add_solves(task, data, error);
}
