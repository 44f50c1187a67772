#include "ingest/files/labels.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "ingest/files/array_file.h"
#include "ingest/files/natural.h"
#include "ingest/files/number.h"
#include "ingest/files/number_table.h"
#include "solver/base/ids.h"

#define ID_NAMES " id ids point pointid "

typedef struct known_label {
    int64_t id;
    char *label;
    size_t line;
} known_label;

/* Where the labels are. Without an id column, rows count the points. */
typedef struct columns {
    size_t first_row, id, label;
    bool has_id;
} columns;

static void known_clear(void *item) {
    g_free(((known_label *)item)->label);
}

/* The first column with one of the `best` names, or else with one of the `others`, or the row's
 * width. */
static size_t find_column(const table *grid, size_t row, const char *best, const char *others) {
    size_t width = grid->rows[row].width;
    size_t found = width;
    for (size_t j = 0; j < width; j++) {
        if (name_is_among(table_cell(grid, row, j), best))
            return j;
        if (found == width && name_is_among(table_cell(grid, row, j), others))
            found = j;
    }
    return found;
}

static size_t widest_row(const table *grid) {
    size_t widest = 0;
    for (size_t i = 0; i < grid->height; i++)
        widest = size_max(widest, grid->rows[i].width);
    return widest;
}

static bool find_header(const table *grid, columns *place) {
    for (size_t i = 0; i < grid->height; i++) {
        size_t width = grid->rows[i].width;
        *place = (columns){i + 1, find_column(grid, i, ID_NAMES, " index idx "),
                           .label = find_column(grid, i, " label ", LABEL_NAMES "cluster y ")};
        place->has_id = place->id < width;
        if (place->label < width && (place->has_id || (i == 0 && widest_row(grid) == 1)))
            return true;
    }
    return false;
}

/* Numbers within labels and notes can mislead the choice of a delimiter, so the header settles it.
 */
static spdlrr_status find_columns(GBytes *bytes, table **grid, columns *place,
                                  spdlrr_error *error) {
    size_t size;
    const char *text = g_bytes_get_data(bytes, &size);
    for (const char *delimiter = ",;\t"; *delimiter; delimiter++) {
        if (table_parse(text, size, *delimiter, NULL, grid, NULL) == SPDLRR_OK &&
            find_header(*grid, place))
            return SPDLRR_OK;
        g_clear_pointer(grid, table_free);
    }
    TRY(table_parse(text, size, 0, NULL, grid, error));
    if (find_header(*grid, place))
        return SPDLRR_OK;
    size_t widest = widest_row(*grid);
    *place = (columns){.label = widest == 2, .has_id = widest == 2};
    const char *corner = widest ? table_cell(*grid, 0, 0) : "";
    if (widest == 1 ? !name_is_among(corner, ID_NAMES) : widest == 2 && text_is_number(corner))
        return SPDLRR_OK;
    return FAIL(error, SPDLRR_INVALID, "it needs a header with the columns id and label");
}

/* A cell too many would cut a label short, or shift it out of its column. */
static spdlrr_status check_width(const table *grid, size_t row, const columns *place,
                                 spdlrr_error *error) {
    const table_row *entry = &grid->rows[row];
    size_t named = place->first_row ? grid->rows[place->first_row - 1].cells : SIZE_MAX;
    if (entry->width > named)
        return FAIL(error, SPDLRR_INVALID,
                    "line %zu has %zu cells, but the header %zu: name every column, and put text "
                    "that holds '%c' in double quotes",
                    entry->line, entry->width, named, grid->delimiter);
    return SPDLRR_OK;
}

/* Spreadsheets and pandas may write 12 as 12.0 or 12,0, and 1234 as 1,234 or 1.234. */
static spdlrr_status read_id(const table *grid, size_t row, size_t column, int64_t *id,
                             spdlrr_error *error) {
    const char *cell = table_cell(grid, row, column);
    size_t readings = 0;
    for (const char *mark = ".,"; *mark; mark++) {
        written_number number;
        if (number_parse(cell, *mark, &number) && number.value >= 0 && number.value < 0x1p53 &&
            number.value == floor(number.value) && (!readings || *id != (int64_t)number.value)) {
            *id = (int64_t)number.value;
            readings++;
        }
    }
    if (readings != 1)
        return FAIL(error, SPDLRR_INVALID, "line %zu: the id '%.40s' is not a plain whole number",
                    grid->rows[row].line, cell);
    return SPDLRR_OK;
}

/* A column of whole labels with gaps comes out of pandas as 1.0, 2.0. */
static char *tidy_label(const char *label) {
    size_t sign = *label == '-', digits = strspn(label + sign, "0123456789");
    bool whole = digits > 0 && g_str_equal(label + sign + digits, ".0");
    return whole ? g_strndup(label, sign + digits) : g_strdup(label);
}

static spdlrr_status parse_table(GBytes *bytes, GArray *rows, spdlrr_error *error) {
    AUTO(table) table *grid = NULL;
    columns place;
    TRY(find_columns(bytes, &grid, &place, error));
    size_t first_line = place.first_row ? grid->rows[place.first_row - 1].line + 1 : 1;
    for (size_t i = place.first_row; i < grid->height; i++) {
        const char *label;
        TRY(table_text(grid, i, place.label, &label, error));
        const char *id = table_cell(grid, i, place.id);
        bool note = grid->rows[i].width == 1 && !text_is_number(table_cell(grid, i, 0));
        if (!*label || (place.has_id && (note || name_is_among(id, ID_NAMES TOTAL_NAMES))))
            continue;
        TRY(check_width(grid, i, &place, error));
        known_label row = {(int64_t)(grid->rows[i].line - first_line), .line = grid->rows[i].line};
        if (place.has_id)
            TRY(read_id(grid, i, place.id, &row.id, error));
        row.label = tidy_label(label);
        g_array_append_val(rows, row);
    }
    return SPDLRR_OK;
}

static spdlrr_status parse_array(content_kind kind, GBytes *bytes, const char *path, GArray *rows,
                                 spdlrr_error *error) {
    static const input_settings settings = {0};
    AUTO(array_file) array_file *file = NULL;
    TRY(array_file_parse(kind, bytes, path, &settings, &file, error));
    ndarray *labels = file->arrays->pdata[0];
    TRY(array_file_find(file, file->arrays->len == 1 ? labels->name : "labels", &labels, error));
    if (!ndarray_is_vector(labels))
        return FAIL(error, SPDLRR_INVALID, "%s is not a list of labels", labels->name);
    for (size_t k = 0; k < ndarray_size(labels); k++) {
        known_label row = {(int64_t)k, .label = ndarray_text(labels, k)};
        if (row.label)
            g_array_append_val(rows, row);
    }
    return SPDLRR_OK;
}

static spdlrr_status collect(GArray *rows, label_file **result, spdlrr_error *error) {
    if (rows->len == 0)
        return FAIL(error, SPDLRR_INVALID, "it holds no labels");
    g_array_sort(rows, ids_compare);
    AUTO(label_file) label_file *known = NEW(label_file, 1, 1);
    if (!known)
        return FAIL_MEMORY(error);
    known->ids = g_new(int64_t, rows->len);
    known->labels = g_new0(char *, rows->len + 1);
    const known_label *row = (const known_label *)rows->data;
    for (size_t k = 0; k < rows->len; k++, row++) {
        if (k == 0 || row->id != row[-1].id) {
            known->ids[known->count] = row->id;
            known->labels[known->count++] = g_strdup(row->label);
        } else if (!g_str_equal(row->label, row[-1].label)) {
            return FAIL(error, SPDLRR_INVALID,
                        "lines %zu and %zu give id %" PRId64 " different labels", row[-1].line,
                        row->line, row->id);
        }
    }
    *result = TAKE(known);
    return SPDLRR_OK;
}

spdlrr_status label_file_parse(content_kind kind, GBytes *bytes, const char *path,
                               label_file **result, spdlrr_error *error) {
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(known_label));
    g_array_set_clear_func(rows, known_clear);
    if (kind == CONTENT_TABLE || kind == CONTENT_OTHER)
        TRY(parse_table(bytes, rows, error));
    else
        TRY(parse_array(kind, bytes, path, rows, error));
    return collect(rows, result, error);
}

static spdlrr_status read_file(const char *path, label_file **result, spdlrr_error *error) {
    static const input_settings settings = {0};
    AUTO(content) content *source = NULL;
    TRY(content_open(path, &settings, &source, error));
    g_autoptr(GBytes) bytes = NULL;
    TRY(content_load(source, &bytes, error));
    return label_file_parse(source->kind, bytes, path, result, error);
}

spdlrr_status label_file_read(const char *path, label_file **result, spdlrr_error *error) {
    return error_about(path, read_file(path, result, error), error);
}

void label_file_free(label_file *known) {
    g_free(known->ids);
    g_strfreev(known->labels);
    free(known);
}

const char *label_file_find(const label_file *known, int64_t id) {
    size_t place = ids_find((id_list){known->ids, known->count}, id);
    return place < known->count ? known->labels[place] : NULL;
}

char **labels_number(const char *const *labels, size_t count, int *classes) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *names = g_ptr_array_new();
    for (size_t k = 0; k < count; k++)
        if (labels[k] && g_hash_table_add(seen, (char *)labels[k]))
            g_ptr_array_add(names, g_strdup(labels[k]));
    g_ptr_array_sort(names, natural_compare);
    for (size_t k = 0; k < names->len; k++)
        g_hash_table_insert(seen, names->pdata[k], &names->pdata[k]);
    for (size_t k = 0; k < count; k++)
        classes[k] =
            labels[k] ? (int)((void **)g_hash_table_lookup(seen, labels[k]) - names->pdata) : -1;
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, false);
}

spdlrr_status labels_assign(const char *path, const label_targets *points, int *classes,
                            char ***names, spdlrr_error *error) {
    AUTO(label_file) label_file *file = NULL;
    if (path)
        TRY(label_file_read(path, &file, error));
    if (file && file->ids[file->count - 1] >= points->end)
        return FAIL(error, SPDLRR_INVALID,
                    "%s labels point %" PRId64 ", but the ids run from 0 to %" PRId64, path,
                    file->ids[file->count - 1], points->end - 1);
    AUTO_FREE const char **labels = NEW(const char *, 1, points->count);
    if (!labels)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < points->count; i++)
        labels[i] = file ? label_file_find(file, points->ids[i]) : points->labels[i];
    *names = labels_number(labels, points->count, classes);
    return SPDLRR_OK;
}
