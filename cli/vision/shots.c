#include "solver/shots/shots.h"

#include <math.h>

#include "cli/core/progress.h"
#include "cli/core/result.h"
#include "cli/tasks/subject.h"
#include "cli/vision/commands.h"
#include "ingest/files/table_writer.h"

enum {
    BATCH = 4096,
};

/* Times past this are dates, not positions in a file. */
#define FIRST_DATE 1e9

static const option options[] = {
    {"output", OPTION_OUTPUT, "FILE.csv", .help = "also write the shots as a table", .letter = 'o'},
    {"sensitivity", OPTION_POSITIVE, "X", .help = "2 finds changes half as large (default: 1)",
     .most = 10},
    {0},
};

/* The frames of one source, or the stills of one folder, in order of arrival. */
typedef struct reel {
    const stored_points *points;
    const char *folder; /* NULL for a source */
    size_t count;
    size_t *firsts;   /* each frame's first point, as an index into `points` */
    double *matrices; /* each frame's, or the mean of its blocks' */
} reel;

static bool starts_frame(const stored_points *points, const size_t *indices, size_t k) {
    return k == 0 || points->frames[indices[k]] != points->frames[indices[k - 1]] ||
           points->sources[indices[k]] != points->sources[indices[k - 1]];
}

/* Those of input files are in memory, and a store's are read a batch at a time. */
static spdlrr_status fetch_matrices(store *source, const stored_points *points,
                                    const size_t *indices, size_t count, double *batch,
                                    spdlrr_error *error) {
    size_t size = points->dimension * points->dimension;
    int64_t ids[BATCH];
    for (size_t k = 0; k < count; k++) {
        ids[k] = points->ids[indices[k]];
        if (!source)
            memcpy(batch + k * size, points->matrices + indices[k] * size, size * sizeof *batch);
    }
    return source ? store_matrices(source, ids, count, batch, error) : SPDLRR_OK;
}

static spdlrr_status load_reel(store *source, const GArray *members, reel *film,
                               spdlrr_error *error) {
    const stored_points *points = film->points;
    const size_t *indices = (const size_t *)members->data;
    size_t size = points->dimension * points->dimension, blocks = 0;
    AUTO_FREE double *batch = NEW(double, size_min(BATCH, members->len), size);
    if (!batch)
        return FAIL_MEMORY(error);
    for (size_t first = 0; first < members->len; first += BATCH) {
        size_t count = size_min(BATCH, members->len - first);
        TRY(fetch_matrices(source, points, indices + first, count, batch, error));
        for (size_t k = 0; k < count; k++) {
            if (starts_frame(points, indices, first + k)) {
                film->firsts[film->count++] = indices[first + k];
                blocks = 0;
            }
            double *mean = film->matrices + (film->count - 1) * size;
            blocks++;
            for (size_t entry = 0; entry < size; entry++)
                mean[entry] += (batch[k * size + entry] - mean[entry]) / blocks;
        }
    }
    return SPDLRR_OK;
}

/* 0 if unknown. A live source's times may be those of arrival, which say nothing of its motion. */
static double frame_rate(const reel *film) {
    const double *times = film->points->times;
    double start = times[film->firsts[0]], end = times[film->firsts[film->count - 1]];
    return end > start && end < FIRST_DATE ? (film->count - 1) / (end - start) : 0;
}

static json_t *time_code(double seconds) {
    if (!(seconds >= 0 && seconds < 100 * FIRST_DATE))
        return json_null();
    long long whole = llround(seconds * 1000) / 1000;
    int thousandths = (int)(llround(seconds * 1000) % 1000);
    if (seconds < FIRST_DATE)
        return json_sprintf("%02lld:%02lld:%02lld.%03d", whole / 3600, whole / 60 % 60, whole % 60,
                            thousandths);
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(whole);
    g_autofree char *text = g_date_time_format(date, "%FT%T");
    return json_sprintf("%s.%03dZ", text, thousandths);
}

static json_int_t frame_number(const reel *film, size_t index) {
    return film->folder ? (json_int_t)index : film->points->frames[film->firsts[index]];
}

static json_t *describe_span(const reel *film, size_t first, size_t last) {
    const stored_points *points = film->points;
    size_t from = film->firsts[first], to = film->firsts[last];
    return json_pack("{so sI sI so so so}", "source",
                     result_text(film->folder ? film->folder : points->sources[from]), "first",
                     frame_number(film, first), "last", frame_number(film, last), "time",
                     result_number(points->times[from]), "start", time_code(points->times[from]),
                     "end", time_code(points->times[to]));
}

static void describe(const reel *film, const shot_list *found, json_t *result) {
    for (size_t k = 0; k < found->count; k++) {
        const char *entry = "start";
        if (k > 0) {
            shot_boundary span = found->boundaries[k - 1];
            json_t *boundary = describe_span(film, span.first, span.last);
            entry = span.first == span.last ? "cut" : "gradual";
            json_object_set_new(boundary, "kind", json_string(entry));
            json_array_append_new(json_object_get(result, "boundaries"), boundary);
        }
        json_t *row = describe_span(film, found->shots[k].first, found->shots[k].last);
        size_t key = film->firsts[found->shots[k].key];
        json_object_set_new(row, "begins_with", json_string(entry));
        json_object_set_new(row, "key_frame",
                            json_integer(frame_number(film, found->shots[k].key)));
        json_object_set_new(row, "key_id", json_integer(film->points->ids[key]));
        json_array_append_new(json_object_get(result, "shots"), row);
    }
}

static spdlrr_status cut_source(invocation *call, store *source, const stored_points *points,
                                const GArray *members, spdlrr_error *error) {
    size_t count = 0, d = points->dimension;
    for (size_t k = 0; k < members->len; k++)
        count += starts_frame(points, (const size_t *)members->data, k);
    AUTO_FREE size_t *firsts = NEW(size_t, 1, count);
    AUTO_FREE double *matrices = NEW(double, count, d *d);
    if (!firsts || !matrices)
        return FAIL_MEMORY(error);
    const char *first = points->sources[g_array_index(members, size_t, 0)];
    bool stills = first != points->sources[g_array_index(members, size_t, members->len - 1)];
    g_autofree char *folder = stills ? g_path_get_dirname(first) : NULL;
    reel film = {points, folder, 0, firsts, matrices};
    TRY(load_reel(source, members, &film, error));
    AUTO(shot_list) shot_list *found = NULL;
    TRY(shots_find(call->threads, d, matrices, count, frame_rate(&film),
                   option_number(call, "sensitivity", 1), &found, error));
    describe(&film, found, call->result);
    return SPDLRR_OK;
}

/* For each source, in order of first appearance, an array of its points' indices. */
static GPtrArray *group_by_source(const stored_points *points) {
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    for (size_t index = 0; index < points->count; index++) {
        GArray *members = g_hash_table_lookup(known, points->sources[index]);
        if (!members) {
            members = g_array_new(false, false, sizeof index);
            g_hash_table_insert(known, (gpointer)points->sources[index], members);
            g_ptr_array_add(groups, members);
        }
        g_array_append_val(members, index);
    }
    return groups;
}

/* A video that was saved as a file per frame is one film: joins the sources that are a single frame
 * without a time, folder by folder. */
static GPtrArray *join_stills(const stored_points *points, const GPtrArray *groups) {
    GPtrArray *films = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t k = 0; k < groups->len; k++) {
        GArray *members = groups->pdata[k];
        size_t last = g_array_index(members, size_t, members->len - 1);
        bool still = points->frames[last] == 0 && isnan(points->times[last]);
        g_autofree char *folder = g_path_get_dirname(points->sources[last]);
        GArray *film = still ? g_hash_table_lookup(folders, folder) : NULL;
        if (film)
            g_array_append_vals(film, members->data, members->len);
        else
            g_ptr_array_add(films, g_array_ref(members));
        if (still && !film)
            g_hash_table_insert(folders, TAKE(folder), members);
    }
    return films;
}

static spdlrr_status save_table(const char *path, const json_t *shots, spdlrr_error *error) {
    static const char *const columns[] = {"source", "first",       "last",      "time",   "start",
                                          "end",    "begins_with", "key_frame", "key_id", NULL};
    AUTO(table_writer) table_writer *table = NULL;
    TRY(table_writer_open(path, columns, &table, error));
    for (size_t row = 0; row < json_array_size(shots); row++)
        for (const char *const *column = columns; *column; column++) {
            const json_t *cell = json_object_get(json_array_get(shots, row), *column);
            if (json_is_integer(cell))
                table_put_integer(table, json_integer_value(cell));
            else if (json_is_real(cell))
                table_put_number(table, json_real_value(cell));
            else
                table_put_text(table, json_string_value(cell));
        }
    return table_writer_commit(table, error);
}

static spdlrr_status run_shots(invocation *call, spdlrr_error *error) {
    AUTO(subject) subject *task = NULL;
    TRY(subject_open(call, false, &task, error));
    const stored_points *points = task->points;
    g_autoptr(GPtrArray) sources = group_by_source(points);
    g_autoptr(GPtrArray) groups = join_stills(points, sources);
    json_object_set_new(call->result, "boundaries", json_array());
    json_object_set_new(call->result, "shots", json_array());
    spdlrr_status status = SPDLRR_OK;
    for (size_t k = 0; status == SPDLRR_OK && k < groups->len; k++) {
        progress_show("finding shots", k, groups->len);
        status = cut_source(call, task->source, points, groups->pdata[k], error);
    }
    if (status == SPDLRR_OK && option_given(call, "output"))
        status = save_table(option_text(call, "output", NULL),
                            json_object_get(call->result, "shots"), error);
    if (status != SPDLRR_OK)
        json_object_clear(call->result);
    return status;
}

static void print_shots(const json_t *result) {
    json_t *rows = json_deep_copy(json_object_get(result, "shots"));
    for (size_t k = 0; k < json_array_size(rows); k++)
        json_object_del(json_array_get(rows, k), "time");
    result_print_table(rows);
    json_decref(rows);
}

const command shots_command = {
    .name = "shots",
    .summary = "find cuts and gradual transitions, and a key frame per shot",
    .usage = "STORE|INPUT...",
    .details = "Each source is treated on its own, and the images of a folder as one. Frames "
               "between one shot's last and the next "
               "one's first belong to a gradual transition.",
    .example = "spdlrr shots film.mp4\nspdlrr shots film.db -o shots.csv",
    .least_arguments = 1,
    .most_arguments = SIZE_MAX,
    .options = {options, selection_options, descriptor_options, input_options},
    .run = run_shots,
    .print = print_shots,
};
