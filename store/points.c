#include "store/points.h"

#include <inttypes.h>
#include <math.h>

#include "solver/geometry/spd.h"
#include "store/database.h"
#include "store/settings.h"

/* The ids that one transaction covers. */
static const int64_t SCAN_IDS = 1 << 15;

/* The condition for a selection, whose parameters are SELECTION_VALUES. */
#define SELECTED                                                                                   \
    " p.id >= ?1 AND p.id < ?2 AND (?3 IS NULL OR p.source = (SELECT id FROM sources WHERE name "  \
    "= ?3))"                                                                                       \
    " AND (?4 OR p.time BETWEEN ?5 AND ?6) "
#define SELECTION_VALUES(chosen, end)                                                              \
    SQL_INTEGER((chosen)->first), SQL_INTEGER(end), SQL_TEXT((chosen)->source),                    \
        SQL_INTEGER(at_any_time(chosen)), SQL_REAL((chosen)->since), SQL_REAL((chosen)->until)

selection selection_all(void) {
    return (selection){.since = -INFINITY, .until = INFINITY, .end = INT64_MAX};
}

static bool at_any_time(const selection *chosen) {
    return chosen->since == -INFINITY && chosen->until == INFINITY;
}

void stored_points_free(stored_points *points) {
    if (!points)
        return;
    free(points->ids);
    free(points->sources);
    free(points->frames);
    free(points->times);
    free(points->labels);
    free(points->matrices);
    g_string_chunk_free(points->text);
    free(points);
}

static bool resize(void *array, size_t count, size_t item_size) {
    void *larger = reallocarray(*(void **)array, count, item_size);
    if (larger)
        *(void **)array = larger;
    return larger != NULL;
}

static bool make_room(stored_points *points, size_t room, bool with_matrices) {
    size_t matrix = size_max(points->dimension * points->dimension, 1) * sizeof(double);
    return resize(&points->ids, room, sizeof(int64_t)) &&
           resize(&points->sources, room, sizeof(char *)) &&
           resize(&points->frames, room, sizeof(int64_t)) &&
           resize(&points->times, room, sizeof(double)) &&
           resize(&points->labels, room, sizeof(char *)) &&
           (!with_matrices || resize(&points->matrices, room, matrix));
}

static spdlrr_status read_matrix(const query *rows, int column, int64_t id, size_t d,
                                 double *matrix, spdlrr_error *error) {
    size_t size;
    const char *triangle = query_blob(rows, column, &size);
    if (size != spd_packed_size(d) * sizeof(double))
        return FAIL(error, SPDLRR_IO, "%s: point %" PRId64 " is damaged", rows->owner->path, id);
    for (size_t i = 0; i < d; i++) {
        memcpy(matrix + i * d, triangle + spd_packed_size(i) * sizeof(double),
               (i + 1) * sizeof(double));
        for (size_t j = 0; j < i; j++)
            matrix[j * d + i] = matrix[i * d + j];
    }
    return SPDLRR_OK;
}

/* `previous` spares a look-up, since neighbours mostly share their text. */
static const char *keep_text(stored_points *points, const char *text, const char *previous) {
    if (!text || g_strcmp0(text, previous) == 0)
        return text ? previous : NULL;
    return g_string_chunk_insert_const(points->text, text);
}

static spdlrr_status add_row(stored_points *points, const query *rows, spdlrr_error *error) {
    size_t k = points->count++, d = points->dimension;
    points->ids[k] = query_integer(rows, 0);
    points->sources[k] = keep_text(points, query_text(rows, 1), k ? points->sources[k - 1] : NULL);
    points->frames[k] = query_integer(rows, 2);
    points->times[k] = query_real(rows, 3);
    points->labels[k] = keep_text(points, query_text(rows, 4), k ? points->labels[k - 1] : NULL);
    if (!points->matrices)
        return SPDLRR_OK;
    return read_matrix(rows, 5, points->ids[k], d, points->matrices + k * d * d, error);
}

/* Narrows the selection's ids to those in use, and gives the end of the next stretch to scan. */
static spdlrr_status next_stretch(store *self, selection *chosen, int64_t *end,
                                  spdlrr_error *error) {
    int64_t next_id = 0, first = chosen->end;
    TRY(FETCH(self, &next_id, error, "SELECT next_id FROM counters"));
    TRY(FETCH(self, &first, error, "SELECT min(id) FROM point_keys WHERE id >= ?",
              SQL_INTEGER(chosen->first)));
    chosen->end = MIN(chosen->end, next_id);
    chosen->first = MIN(first, chosen->end);
    *end = MIN(chosen->first + SCAN_IDS, chosen->end);
    return SPDLRR_OK;
}

static spdlrr_status read_stretch(store *self, selection *rest, size_t limit, size_t *room,
                                  stored_points *points, spdlrr_error *error) {
    TRANSACTION(reading, self, TRANSACTION_READ, error);
    int64_t end;
    TRY(next_stretch(self, rest, &end, error));
    QUERY(rows, self,
          "SELECT p.id, s.name, frame, time, label, CASE WHEN ?7 THEN matrix END "
          "FROM point_data AS p CROSS JOIN sources AS s ON s.id = p.source WHERE" SELECTED
          "ORDER BY p.id",
          SELECTION_VALUES(rest, end), SQL_INTEGER(points->matrices != NULL));
    while (points->count < limit && query_next(&rows)) {
        if (points->count == *room) {
            *room = size_min(2 * *room, limit);
            if (!make_room(points, *room, points->matrices != NULL))
                return FAIL_MEMORY(error);
        }
        TRY(add_row(points, &rows, error));
    }
    rest->first = end;
    return query_status(&rows, error);
}

static spdlrr_status read_dimension(store *self, size_t *dimension, spdlrr_error *error) {
    store_settings settings;
    TRY(store_get_settings(self, &settings, error));
    *dimension = (size_t)settings.dimension;
    return SPDLRR_OK;
}

spdlrr_status store_read(store *self, const selection *chosen, size_t limit, bool with_matrices,
                         stored_points **result, spdlrr_error *error) {
    AUTO(stored_points) stored_points *points = NEW(stored_points, 1, 1);
    if (!points)
        return FAIL_MEMORY(error);
    points->text = g_string_chunk_new(256);
    selection rest = *chosen;
    int64_t end;
    /* The points are bounded first: until there is one, the dimension may still change. */
    TRY(next_stretch(self, &rest, &end, error));
    TRY(read_dimension(self, &points->dimension, error));
    size_t room = 1;
    if (!make_room(points, room, with_matrices))
        return FAIL_MEMORY(error);
    while (points->count < limit && rest.first < rest.end)
        TRY(read_stretch(self, &rest, limit, &room, points, error));
    *result = TAKE(points);
    return SPDLRR_OK;
}

static spdlrr_status no_such_point(const store *self, int64_t id, spdlrr_error *error) {
    return FAIL(error, SPDLRR_INVALID, "%s has no point %" PRId64, self->path, id);
}

spdlrr_status store_read_one(store *self, int64_t id, stored_points **result, spdlrr_error *error) {
    selection one = selection_all();
    one.first = id;
    one.end = id < INT64_MAX ? id + 1 : id;
    AUTO(stored_points) stored_points *point = NULL;
    TRY(store_read(self, &one, 1, true, &point, error));
    if (point->count == 0)
        return no_such_point(self, id, error);
    *result = TAKE(point);
    return SPDLRR_OK;
}

spdlrr_status store_matrices(store *self, const int64_t *ids, size_t count, double *matrices,
                             spdlrr_error *error) {
    TRANSACTION(reading, self, TRANSACTION_READ, error);
    size_t d;
    TRY(read_dimension(self, &d, error));
    QUERY(rows, self, "SELECT id, matrix FROM point_data WHERE id >= ?1 ORDER BY id");
    for (size_t k = 0; k < count; k++) {
        if (!query_seek(&rows, ids[k])) {
            TRY(query_status(&rows, error));
            return no_such_point(self, ids[k], error);
        }
        TRY(read_matrix(&rows, 1, ids[k], d, matrices + k * d * d, error));
    }
    return SPDLRR_OK;
}

spdlrr_status store_check_source(store *self, const char *name, spdlrr_error *error) {
    int64_t found = 0;
    TRY(FETCH(self, &found, error, "SELECT 1 FROM sources WHERE name = ?", SQL_TEXT(name)));
    if (found)
        return SPDLRR_OK;
    QUERY(row, self,
          "SELECT ifnull(group_concat(quote(name), ', '), 'none'), (SELECT count(*) FROM sources) "
          "> count(*) "
          "FROM (SELECT name FROM sources ORDER BY instr(name, ?) = 0, id LIMIT 3)",
          SQL_TEXT(name));
    if (!query_next(&row))
        return query_status(&row, error);
    return FAIL(error, SPDLRR_INVALID, "no point of %s matches the source '%s'; it has %s%s",
                self->path, name, query_text(&row, 0), query_integer(&row, 1) ? " and more" : "");
}

spdlrr_status store_has_all(store *self, const int64_t *ids, size_t count, bool *found,
                            spdlrr_error *error) {
    TRANSACTION(reading, self, TRANSACTION_READ, error);
    int64_t present = 1;
    for (size_t k = 0; k < count && present; k++)
        TRY(FETCH(self, &present, error, "SELECT count(*) FROM point_keys WHERE id = ?",
                  SQL_INTEGER(ids[k])));
    *found = present;
    return SPDLRR_OK;
}

static bool selects_by_id_alone(const selection *chosen) {
    return !chosen->source && at_any_time(chosen);
}

static query begin_ids(store *self, const selection *chosen, int64_t end) {
    if (selects_by_id_alone(chosen))
        return query_begin(
            self, SQL_LIST("SELECT id FROM point_keys WHERE id >= ? AND id < ? ORDER BY id",
                           SQL_INTEGER(chosen->first), SQL_INTEGER(end), {0}));
    return query_begin(self, SQL_LIST("SELECT id FROM point_data AS p WHERE" SELECTED "ORDER BY id",
                                      SELECTION_VALUES(chosen, end), {0}));
}

/* Unless points were forgotten from the middle, a range of ids need not be read. */
static spdlrr_status find_unbroken(store *self, selection *range, bool *unbroken,
                                   spdlrr_error *error) {
    QUERY(row, self,
          "SELECT next_id - points, next_id FROM counters "
          "WHERE next_id - points = (SELECT min(id) FROM point_keys)");
    *unbroken = query_next(&row);
    if (*unbroken) {
        range->first = MAX(range->first, query_integer(&row, 0));
        range->end = MIN(range->end, query_integer(&row, 1));
    }
    return query_status(&row, error);
}

spdlrr_status store_each_id(store *self, const selection *chosen,
                            void (*visit)(void *visitor, int64_t id), void *visitor,
                            spdlrr_error *error) {
    selection rest = *chosen;
    bool unbroken = false;
    if (selects_by_id_alone(chosen))
        TRY(find_unbroken(self, &rest, &unbroken, error));
    while (unbroken && rest.first < rest.end)
        visit(visitor, rest.first++);
    while (rest.first < rest.end) {
        int64_t stop;
        TRY(next_stretch(self, &rest, &stop, error));
        __attribute__((cleanup(query_end))) query rows = begin_ids(self, &rest, stop);
        while (query_next(&rows))
            visit(visitor, query_integer(&rows, 0));
        TRY(query_status(&rows, error));
        rest.first = stop;
    }
    return SPDLRR_OK;
}

static query begin_keys(store *self, const selection *chosen, int64_t end) {
    if (selects_by_id_alone(chosen))
        return query_begin(
            self, SQL_LIST("SELECT id, key FROM point_keys WHERE id >= ? AND id < ? ORDER BY id",
                           SQL_INTEGER(chosen->first), SQL_INTEGER(end), {0}));
    return query_begin(self, SQL_LIST("SELECT p.id, key FROM point_data AS p CROSS JOIN point_keys "
                                      "USING (id) WHERE" SELECTED "ORDER BY p.id",
                                      SELECTION_VALUES(chosen, end), {0}));
}

spdlrr_status store_keys(store *self, selection *chosen, size_t dimension, size_t limit,
                         int64_t *ids, float *keys, size_t *count, spdlrr_error *error) {
    TRANSACTION(reading, self, TRANSACTION_READ, error);
    size_t m = spd_packed_size(dimension), size;
    int64_t end;
    TRY(next_stretch(self, chosen, &end, error));
    __attribute__((cleanup(query_end))) query rows = begin_keys(self, chosen, end);
    for (*count = 0; *count < limit && query_next(&rows); ++*count) {
        ids[*count] = query_integer(&rows, 0);
        const void *key = query_blob(&rows, 1, &size);
        if (size != m * sizeof(float))
            return database_check(self, SQLITE_CORRUPT, error);
        memcpy(keys + *count * m, key, size);
    }
    chosen->first = *count == limit ? ids[limit - 1] + 1 : end;
    return query_status(&rows, error);
}

spdlrr_status store_thumbnail(store *self, int64_t id, void **bytes, size_t *size, int64_t *shown,
                              spdlrr_error *error) {
    QUERY(row, self,
          "WITH own AS (SELECT source, frame FROM point_data WHERE id = ?1) "
          "SELECT t.id, image FROM thumbnails AS t JOIN point_data AS p USING (id), own "
          "WHERE t.id IN ((SELECT max(id) FROM thumbnails WHERE id <= ?1 "
          "                AND source = (SELECT source FROM own)),"
          "               (SELECT min(id) FROM thumbnails WHERE id > ?1 "
          "                AND source = (SELECT source FROM own))) "
          "ORDER BY abs(p.frame - own.frame), t.id LIMIT 1",
          SQL_INTEGER(id));
    *bytes = NULL;
    *size = 0;
    if (!query_next(&row))
        return query_status(&row, error);
    if (shown)
        *shown = query_integer(&row, 0);
    const void *image = query_blob(&row, 1, size);
    *bytes = array_copy(image, *size);
    return *bytes ? SPDLRR_OK : FAIL_MEMORY(error);
}

spdlrr_status store_set_labels(store *self, const int64_t *ids, const char *const *labels,
                               size_t count, spdlrr_error *error) {
    TRANSACTION(change, self, TRANSACTION_DURABLE, error);
    for (size_t k = 0; k < count; k++) {
        TRY(EXECUTE(self, error, "UPDATE point_data SET label = ? WHERE id = ?",
                    SQL_TEXT(labels[k]), SQL_INTEGER(ids[k])));
        if (sqlite3_changes(self->connection) == 0)
            return no_such_point(self, ids[k], error);
    }
    return transaction_commit(&change, error);
}
