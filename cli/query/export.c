#include <string.h>

#include "cli/core/progress.h"
#include "cli/core/result.h"
#include "cli/query/commands.h"
#include "cli/query/stores.h"
#include "ingest/files/array_writer.h"
#include "ingest/files/table_writer.h"
#include "solver/base/linalg.h"
#include "solver/geometry/tangent.h"
#include "store/caches.h"
#include "store/settings.h"

typedef struct exporter {
    invocation *call;
    const char *what, *path;
    store *source;
    int64_t ids[2]; /* I and J */
    model *fitted;
    int64_t epoch;
} exporter;

static void report_shape(const exporter *self, const named_array *array) {
    json_t *shape = json_array();
    for (size_t axis = 0; axis < array->rank; axis++)
        json_array_append_new(shape, json_integer((json_int_t)array->shape[axis]));
    json_object_set_new(self->call->result, "shape", shape);
}

static spdlrr_status save(const exporter *self, named_array array, spdlrr_error *error) {
    array.name = self->what;
    TRY(arrays_save(self->path, &array, 1, error));
    report_shape(self, &array);
    return SPDLRR_OK;
}

static spdlrr_status fill_embedding(const exporter *self, const int64_t *ids, size_t count,
                                    double *rows, spdlrr_error *error) {
    return store_codes(self->source, self->fitted, self->epoch, self->call->threads, ids, count,
                       rows, NULL, error);
}

static spdlrr_status fill_w(const exporter *self, const int64_t *ids, size_t count, double *rows,
                            spdlrr_error *error) {
    AUTO_FREE double *codes = NEW(double, count, self->fitted->rank);
    if (!codes)
        return FAIL_MEMORY(error);
    TRY(fill_embedding(self, ids, count, codes, error));
    return model_expand(self->fitted, codes, count, rows, error);
}

static spdlrr_status fill_descriptors(const exporter *self, const int64_t *ids, size_t count,
                                      double *rows, spdlrr_error *error) {
    return store_matrices(self->source, ids, count, rows, error);
}

typedef spdlrr_status row_filler(const exporter *self, const int64_t *ids, size_t count,
                                 double *rows, spdlrr_error *error);

/* A row for each selected point, of `columns` numbers or, if that is 0, a matrix. */
static spdlrr_status export_rows(const exporter *self, size_t columns, row_filler *fill,
                                 spdlrr_error *error) {
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    store_settings settings;
    TRY(stores_ids(self->call, self->source, ids, error));
    TRY(store_get_settings(self->source, &settings, error));
    size_t d = (size_t)settings.dimension, width = columns ? columns : d * d, total = ids->len;
    named_array layout = {self->what, columns ? 2 : 3, .shape = {total, columns ? columns : d, d}};
    size_t step = size_min(size_max(((size_t)1 << 18) / width, 16), total);
    AUTO(array_writer) array_writer *writer = NULL;
    AUTO_FREE double *rows = NEW(double, step, width);
    if (!rows)
        return FAIL_MEMORY(error);
    TRY(array_writer_open(self->path, &layout, &writer, error));
    for (size_t first = 0; first < total; first += step) {
        size_t count = size_min(step, total - first);
        progress_show("exporting", first, total);
        TRY(pool_check(self->call->threads, error));
        TRY(fill(self, &g_array_index(ids, int64_t, first), count, rows, error));
        TRY(array_writer_append(writer, rows, count, error));
    }
    TRY(array_writer_commit(writer, error));
    report_shape(self, &layout);
    return SPDLRR_OK;
}

static spdlrr_status export_w(const exporter *self, spdlrr_error *error) {
    return export_rows(self, self->fitted->atoms, fill_w, error);
}

static spdlrr_status export_embedding(const exporter *self, spdlrr_error *error) {
    return export_rows(self, self->fitted->rank, fill_embedding, error);
}

static spdlrr_status export_descriptors(const exporter *self, spdlrr_error *error) {
    return export_rows(self, 0, fill_descriptors, error);
}

static spdlrr_status export_atoms(const exporter *self, spdlrr_error *error) {
    return save(self, (named_array){NULL, 1, {self->fitted->atoms}, self->fitted->ids, true},
                error);
}

static spdlrr_status export_points(const exporter *self, spdlrr_error *error) {
    static const char *const COLUMNS[] = {"id", "source", "frame", "time", "label", NULL};
    AUTO(stored_points) stored_points *points = NULL;
    AUTO(table_writer) table_writer *table = NULL;
    TRY(stores_read(self->call, self->source, false, &points, error));
    TRY(table_writer_open(self->path, COLUMNS, &table, error));
    for (size_t k = 0; k < points->count; k++) {
        table_put_integer(table, points->ids[k]);
        table_put_text(table, points->sources[k]);
        table_put_integer(table, points->frames[k]);
        table_put_number(table, points->times[k]);
        table_put_text(table, points->labels[k]);
    }
    report_shape(self,
                 &(named_array){NULL, 2, .shape = {points->count, G_N_ELEMENTS(COLUMNS) - 1}});
    return table_writer_commit(table, error);
}

static spdlrr_status export_log(const exporter *self, spdlrr_error *error) {
    AUTO(stored_points) stored_points *base = NULL, *point = NULL;
    TRY(store_read_one(self->source, self->ids[0], &base, error));
    TRY(store_read_one(self->source, self->ids[1], &point, error));
    size_t d = base->dimension;
    AUTO_FREE double *logarithm = NEW(double, d, d);
    if (!logarithm)
        return FAIL_MEMORY(error);
    if (self->ids[0] != self->ids[1])
        TRY(spd_log(d, base->matrices, point->matrices, logarithm, error));
    return save(self, (named_array){NULL, 2, {d, d}, .values = logarithm}, error);
}

static spdlrr_status compute_gram(const exporter *self, double *gram, spdlrr_error *error) {
    size_t n = self->fitted->atoms, d = self->fitted->dimension, m = spd_packed_size(d);
    AUTO(stored_points) stored_points *base = NULL;
    AUTO_FREE double *logs = NEW(double, n, m);
    if (!logs)
        return FAIL_MEMORY(error);
    TRY(store_read_one(self->source, self->ids[0], &base, error));
    TRY(tangent_vectors(self->call->threads, d, base->matrices, self->fitted->matrices, n, logs,
                        error));
    linalg_multiply(PRODUCT_ABt, n, n, m, logs, logs, 0, gram);
    return SPDLRR_OK;
}

static spdlrr_status export_gram(const exporter *self, spdlrr_error *error) {
    size_t n = self->fitted->atoms, rows;
    AUTO_FREE float *triangle = NEW(float, 1, spd_packed_size(n));
    AUTO_FREE double *gram = NEW(double, n, n);
    if (!triangle || !gram)
        return FAIL_MEMORY(error);
    TRY(store_load_gram(self->source, self->ids[0], (id_list){self->fitted->ids, n}, triangle,
                        &rows, error));
    if (rows < n)
        TRY(compute_gram(self, gram, error));
    for (size_t j = 0; j < n && rows == n; j++)
        for (size_t k = 0; k <= j; k++)
            gram[j * n + k] = gram[k * n + j] = triangle[spd_packed_size(j) + k];
    json_object_set_new(self->call->result, "cached", json_boolean(rows == n));
    /* Only a hint for the cache, which a store that cannot be written goes without. */
    (void)session_ask_gram(store_path(self->source), self->ids[0], NULL);
    return save(self, (named_array){NULL, 2, {n, n}, .values = gram}, error);
}

typedef struct exportable {
    const char *name;
    spdlrr_status (*write)(const exporter *self, spdlrr_error *error);
    size_t ids;
    bool needs_model, selects;
} exportable;

static const exportable EXPORTS[] = {
    {"w", export_w, 0, true, true},
    {"embedding", export_embedding, 0, true, true},
    {"descriptors", export_descriptors, 0, false, true},
    {"points", export_points, 0, false, true},
    {"atoms", export_atoms, 0, true, false},
    {"log", export_log, 2, false, false},
    {"gram", export_gram, 1, true, false},
};

static spdlrr_status read_arguments(exporter *self, const exportable **kind, spdlrr_error *error) {
    invocation *call = self->call;
    for (size_t k = 0; k < G_N_ELEMENTS(EXPORTS); k++)
        if (g_ascii_strcasecmp(call->arguments[1], EXPORTS[k].name) == 0)
            *kind = &EXPORTS[k];
    if (!*kind)
        return USAGE(call, error, "there is nothing called '%s' to export", call->arguments[1]);
    self->what = (*kind)->name;
    if (call->argument_count != 2 + (*kind)->ids)
        return USAGE(call, error, "export %s takes %zu ids", self->what, (*kind)->ids);
    for (const option *entry = selection_options; entry->name && !(*kind)->selects; entry++)
        if (option_given(call, entry->name))
            return USAGE(call, error, "--%s does not apply to export %s", entry->name, self->what);
    for (size_t k = 0; k < (*kind)->ids; k++)
        TRY(stores_id(call, call->arguments[2 + k], &self->ids[k], error));
    if ((*kind)->write != export_points)
        return array_format_check(self->path, error);
    if (g_regex_match_simple("\\.(npy|npz|mat)$", self->path, G_REGEX_CASELESS, 0))
        return USAGE(call, error, "the points are a table: name a .csv or .tsv file");
    return SPDLRR_OK;
}

static spdlrr_status run(invocation *call, spdlrr_error *error) {
    exporter self = {call, .path = option_text(call, "output", NULL)};
    const exportable *kind = NULL;
    AUTO(store) store *source = NULL;
    AUTO(model) model *fitted = NULL;
    TRY(read_arguments(&self, &kind, error));
    TRY(session_read(call->arguments[0], &source, error));
    if (kind->needs_model)
        TRY(store_model(source, &fitted, &self.epoch, error));
    self.source = source;
    self.fitted = fitted;
    TRY(kind->write(&self, error));
    json_object_set_new(call->result, "output", result_text(self.path));
    if (fitted)
        json_object_set_new(call->result, "epoch", json_integer(self.epoch));
    return SPDLRR_OK;
}

static const option options[] = {
    {"output", OPTION_OUTPUT, "FILE", .help = "a .npy, .npz, .mat, .csv or .tsv file",
     .letter = 'o', .required = true},
    {0},
};

const command export_command = {
    .name = "export",
    .summary = "write W, the embedding, the points or a cache's entries to a file",
    .usage = "STORE w|embedding|descriptors|points|atoms|log I J|gram I -o FILE",
    .details =
        "w has a row per point and a column per atom, both in order of id. embedding has each "
        "point's code: a few numbers with the same inner products as the rows of w.\n"
        "descriptors are the points' matrices, points is a table of the same rows' ids, "
        "sources, frames, times and labels, and atoms lists the ids of w's columns.\n"
        "log I J is the logarithm of point J at point I, and gram I is Q_I over the atoms.",
    .example = "spdlrr export clip.db w -o w.npy\n"
               "spdlrr export cameras.db embedding --source door --since 2h -o door.csv",
    .least_arguments = 2,
    .most_arguments = 4,
    .options = {options, selection_options},
    .run = run,
};
