#include "workers/answers.h"

#include <math.h>

#include "workers/preparer.h"
#include "workers/similar.h"

enum {
    SEARCH_TRIES = 4,
};

void epoch_model_clear(epoch_model *held) {
    if (held->fitted)
        model_release(TAKE(held->fitted));
}

json_t *json_number(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

static json_t *json_numbers(const double *numbers, size_t count) {
    json_t *list = json_array();
    for (size_t k = 0; k < count; k++)
        json_array_append_new(list, json_number(numbers[k]));
    return list;
}

json_t *point_to_json(const stored_points *points, size_t index) {
    return json_pack("{sI so? sI so so*}", "id", (json_int_t)points->ids[index], "source",
                     json_string(points->sources[index]), "frame",
                     (json_int_t)points->frames[index], "time", json_number(points->times[index]),
                     "label", json_string(points->labels[index]));
}

void record_to_json(const epoch_record *record, json_t *object) {
    double none = record->atoms > 0 ? 0 : NAN;
    json_object_update_new(
        object,
        json_pack("{sI sI so sI so so sb sI}", "atoms", (json_int_t)record->atoms, "epoch",
                  (json_int_t)record->epoch, "lambda", json_number(record->lambda + none), "rank",
                  (json_int_t)record->rank, "objective", json_number(record->info.objective + none),
                  "gap", json_number(record->info.gap + none), "converged", record->info.converged,
                  "passes", (json_int_t)record->info.passes));
}

spdlrr_status selection_from_json(const json_t *header, selection *chosen, spdlrr_error *error) {
    *chosen = selection_all();
    TRY(field_text(header, "source", &chosen->source, error));
    TRY(field_number(header, "since", &chosen->since, error));
    return field_number(header, "until", &chosen->until, error);
}

void selection_to_json(const selection *chosen, json_t *header) {
    json_object_update_new(header, json_pack("{so* so* so*}", "source", json_string(chosen->source),
                                             "since", json_real(chosen->since), "until",
                                             json_real(chosen->until)));
}

spdlrr_status answer_status(store *source, const epoch_record *record, int64_t covered,
                            json_t *reply, spdlrr_error *error) {
    store_counts counts;
    store_settings settings;
    TRY(store_count(source, &counts, error));
    TRY(store_get_settings(source, &settings, error));
    json_object_update_new(reply, json_pack("{sI sI}", "points", (json_int_t)counts.points,
                                            "dimension", (json_int_t)settings.dimension));
    record_to_json(record, reply);
    double age = record->atoms > 0 ? 1e-6 * (double)g_get_real_time() - record->time : NAN;
    int64_t backlog = CLAMP(counts.next_id - covered, 0, counts.points);
    json_object_update_new(
        reply,
        json_pack("{sI sI so* so sI sI sI so}", "repaired", (json_int_t)counts.repaired, "rejected",
                  (json_int_t)counts.rejected, "descriptor",
                  settings.descriptor[0] ? json_string(settings.descriptor) : NULL, "model_age",
                  json_number(age), "backlog", (json_int_t)backlog, "store_bytes",
                  (json_int_t)counts.bytes, "free_bytes", (json_int_t)store_free_space(source),
                  "settings", settings_to_json(&settings)));
    return SPDLRR_OK;
}

static spdlrr_status add_code(const epoch_model *current, pool *threads, const stored_points *point,
                              json_t *reply, spdlrr_error *error) {
    const model *fitted = current->fitted;
    AUTO_FREE double *code = NEW(double, 1, fitted->rank);
    if (!code)
        return FAIL_MEMORY(error);
    double score;
    TRY(codes_compute(fitted, threads, point->ids, point->matrices, 1, code, &score, error));
    json_object_update_new(
        reply, json_pack("{sI sb so so}", "epoch", (json_int_t)current->record.epoch, "atom",
                         model_find(fitted, point->ids[0]) < fitted->atoms, "score",
                         json_number(score), "code", json_numbers(code, fitted->rank)));
    return SPDLRR_OK;
}

static spdlrr_status requested_point(store *source, const json_t *header, stored_points **point,
                                     spdlrr_error *error) {
    int64_t id = -1;
    TRY(field_count(header, "id", &id, error));
    if (id < 0)
        return FAIL(error, SPDLRR_INVALID, "the request needs an \"id\"");
    return store_read_one(source, id, point, error);
}

spdlrr_status answer_get(store *source, const epoch_model *current, pool *threads,
                         const message *request, json_t *reply, spdlrr_error *error) {
    AUTO(stored_points) stored_points *point = NULL;
    TRY(requested_point(source, request->header, &point, error));
    json_object_update_new(reply, point_to_json(point, 0));
    if (current->fitted)
        TRY(add_code(current, threads, point, reply, error));
    json_t *matrix = json_array();
    for (size_t row = 0, d = point->dimension; row < d; row++)
        json_array_append_new(matrix, json_numbers(point->matrices + row * d, d));
    json_object_set_new(reply, "matrix", matrix);
    return SPDLRR_OK;
}

static spdlrr_status query_point(store *source, const message *request, int64_t *id,
                                 double **matrix, spdlrr_error *error) {
    if (request->size > 0) {
        AUTO(preparer) preparer *tools = NULL;
        *id = -1;
        TRY(preparer_new(&tools, error));
        return preparer_point(tools, source, request, matrix, error);
    }
    AUTO(stored_points) stored_points *point = NULL;
    TRY(requested_point(source, request->header, &point, error));
    *id = point->ids[0];
    *matrix = TAKE(point->matrices);
    return SPDLRR_OK;
}

static spdlrr_status search(store *source, const epoch_model *current, pool *threads,
                            const similar_query *query, json_t *reply, spdlrr_error *error) {
    AUTO_FREE match *matches = NULL;
    size_t count;
    TRY(similar_find(source, current->fitted, current->record.epoch, threads, query, &matches,
                     &count, error));
    json_auto_t *rows = json_array();
    json_auto_t *ids = json_array();
    for (size_t k = 0; k < count; k++) {
        AUTO(stored_points) stored_points *point = NULL;
        TRY(store_read_one(source, matches[k].id, &point, error));
        json_t *row = point_to_json(point, 0);
        json_object_set_new(row, "distance", json_number(matches[k].distance));
        json_array_append_new(rows, row);
        json_array_append_new(ids, json_integer(matches[k].id));
    }
    json_object_update_new(reply,
                           json_pack("{sI sO sO}", "epoch", (json_int_t)current->record.epoch,
                                     "ids", ids, "matches", rows));
    return SPDLRR_OK;
}

spdlrr_status answer_similar(store *source, const epoch_model *current, pool *threads,
                             const message *request, json_t *reply, spdlrr_error *error) {
    similar_query query;
    int64_t wanted = 10;
    AUTO_FREE double *matrix = NULL;
    TRY(field_count(request->header, "k", &wanted, error));
    TRY(selection_from_json(request->header, &query.among, error));
    TRY(query_point(source, request, &query.id, &matrix, error));
    if (!current->fitted)
        return FAIL(error, SPDLRR_BUSY,
                    "there is no model yet; wait for the server, or run 'spdlrr solve'");
    query.matrix = matrix;
    query.count = (size_t)wanted;
    /* A point can be forgotten between being shortlisted and being read, as under --retain. */
    spdlrr_status status = SPDLRR_INVALID;
    for (int tries = 0; tries < SEARCH_TRIES && status == SPDLRR_INVALID; tries++)
        status = search(source, current, threads, &query, reply, error);
    return status;
}

/* "settings", and beside it the shorthands "lambda" and "tol". */
static spdlrr_status apply_solve_settings(learner *solver, const json_t *header,
                                          spdlrr_error *error) {
    json_auto_t *changes = json_pack("{sO* sO*}", "lambda", json_object_get(header, "lambda"),
                                     "tolerance", json_object_get(header, "tol"));
    if (g_strcmp0(json_string_value(json_object_get(changes, "lambda")), "auto") == 0)
        json_object_set_new(changes, "lambda", json_real(0));
    json_t *settings = json_object_get(header, "settings");
    if (settings && json_object_update(changes, settings) != 0)
        return FAIL(error, SPDLRR_INVALID, "\"settings\" must be an object");
    return json_object_size(changes) ? learner_configure(solver, changes, error) : SPDLRR_OK;
}

spdlrr_status answer_solve(store *target, learner *solver, bool settled, const message *request,
                           json_t *reply, spdlrr_error *error) {
    const json_t *header = request->header;
    const char *method = "factored";
    TRY(field_text(header, "method", &method, error));
    solve_request wish = {
        .force = !json_is_false(json_object_get(header, "force")),
        .cold = json_is_true(json_object_get(header, "cold")),
        .svt = strcmp(method, "svt") == 0,
    };
    if (!wish.svt && strcmp(method, "factored") != 0)
        return FAIL(error, SPDLRR_INVALID, "\"method\" must be factored or svt");
    TRY(apply_solve_settings(solver, header, error));
    learner_tally before = learner_count(solver);
    TRY((settled ? learner_settle : learner_update)(solver, &wish, error));
    TRY(learner_save(solver, error));
    if (!learner_model(solver))
        return FAIL(error, SPDLRR_INVALID, "%s has no points to solve on", store_path(target));
    learner_tally after = learner_count(solver);
    epoch_record record = learner_record(solver);
    TRY(answer_status(target, &record, learner_covered(solver), reply, error));
    json_object_update_new(
        reply, json_pack("{sI sI sI}", "logs_computed", (json_int_t)(after.logs - before.logs),
                         "grams_computed", (json_int_t)(after.gram_entries - before.gram_entries),
                         "points_coded", (json_int_t)(after.codes - before.codes)));
    return SPDLRR_OK;
}

/* An entry of "ids": an id, or [first, last]. */
static bool read_id_range(json_t *entry, selection *chosen) {
    json_int_t first = json_integer_value(entry), last = first;
    if (!json_is_integer(entry) && json_unpack(entry, "[II!]", &first, &last) != 0)
        return false;
    chosen->first = first;
    chosen->end = last < INT64_MAX ? last + 1 : last;
    return first >= 0 && last >= first;
}

static spdlrr_status read_forget_rule(const json_t *header, forget_rule *rule,
                                      spdlrr_error *error) {
    const json_t *ids = json_object_get(header, "ids");
    double age = NAN;
    TRY(selection_from_json(header, &rule->chosen, error));
    TRY(field_number(header, "older_than", &age, error));
    rule->arrived_before = isnan(age) ? INFINITY : 1e-6 * (double)g_get_real_time() - age;
    if (!ids && !rule->chosen.source && isinf(rule->chosen.since) && isinf(rule->chosen.until) &&
        isnan(age))
        return FAIL(error, SPDLRR_INVALID, "say what to forget: ids, a source, a time or an age");
    bool valid = !ids || json_is_array(ids);
    selection range;
    for (size_t k = 0; k < json_array_size(ids); k++)
        valid &= read_id_range(json_array_get(ids, k), &range);
    return valid ? SPDLRR_OK
                 : FAIL(error, SPDLRR_INVALID, "\"ids\" must list ids or [first, last] pairs");
}

spdlrr_status answer_forget(store *target, learner *solver, const message *request, json_t *reply,
                            spdlrr_error *error) {
    const json_t *ids = json_object_get(request->header, "ids");
    forget_rule rule = {0};
    forgotten outcome = {0};
    TRY(read_forget_rule(request->header, &rule, error));
    for (size_t k = 0; k < (ids ? json_array_size(ids) : 1); k++) {
        if (ids)
            read_id_range(json_array_get(ids, k), &rule.chosen);
        TRY(learner_forget(solver, &rule, &outcome, error));
    }
    if (outcome.points > 0)
        store_wipe_log(target);
    TRY(learner_update(solver, &(solve_request){0}, error));
    TRY(learner_save(solver, error));
    store_counts counts;
    TRY(store_count(target, &counts, error));
    json_object_update_new(reply,
                           json_pack("{sI sI sI sb}", "forgotten", (json_int_t)outcome.points,
                                     "points", (json_int_t)counts.points, "epoch",
                                     (json_int_t)learner_record(solver).epoch, "labellers_removed",
                                     outcome.labellers));
    return SPDLRR_OK;
}

spdlrr_status answer_label(store *target, const message *request, json_t *reply,
                           spdlrr_error *error) {
    json_auto_t *pairs =
        request->payload ? json_loadb(request->payload, request->size, 0, NULL) : NULL;
    size_t count = json_array_size(pairs);
    AUTO_FREE int64_t *ids = NEW(int64_t, 1, count);
    AUTO_FREE const char **labels = NEW(const char *, 1, count);
    if (!ids || !labels)
        return FAIL_MEMORY(error);
    bool valid = json_is_array(pairs);
    for (size_t k = 0; valid && k < count; k++) {
        json_int_t id = 0;
        json_t *label = NULL;
        valid = json_unpack(json_array_get(pairs, k), "[Io!]", &id, &label) == 0 &&
                (json_is_null(label) || json_is_string(label));
        ids[k] = id;
        labels[k] = json_string_value(label);
    }
    if (!valid)
        return FAIL(error, SPDLRR_INVALID,
                    "the payload must be a JSON list of [id, label or null]");
    TRY(store_set_labels(target, ids, labels, count, error));
    json_object_set_new(reply, "labelled", json_integer((json_int_t)count));
    return SPDLRR_OK;
}
