#include "ingest/files/array_file.h"

#include <math.h>
#include <string.h>

#include "ingest/files/mat.h"
#include "ingest/files/npy.h"
#include "ingest/files/number_table.h"

enum {
    LONGEST_LISTING = 300,
    SURELY_A_CLOCK = 100,
};

array_file *array_file_new(content_kind kind, const input_settings *settings) {
    array_file *file = NEW(array_file, 1, 1);
    if (!file)
        return NULL;
    file->kind = kind;
    file->settings = settings;
    file->arrays = g_ptr_array_new_with_free_func((GDestroyNotify)ndarray_free);
    return file;
}

static spdlrr_status read_table(GBytes *bytes, array_file *file, spdlrr_error *error) {
    AUTO(table) table *grid = NULL;
    TRY(table_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0,
                    file->settings->helpers, &grid, error));
    return number_table_read(grid, file->settings, file->arrays, error);
}

spdlrr_status array_file_parse(content_kind kind, GBytes *bytes, const char *path,
                               const input_settings *settings, array_file **result,
                               spdlrr_error *error) {
    AUTO(array_file) array_file *file = array_file_new(kind, settings);
    if (!file)
        return FAIL_MEMORY(error);
    if (kind == CONTENT_NPY)
        TRY(npy_read("the array", bytes, file->arrays, error));
    else if (kind == CONTENT_NPZ)
        TRY(npz_read(bytes, file->arrays, error));
    else if (kind == CONTENT_MAT)
        TRY(mat_read(path, bytes, file->arrays, error));
    else
        TRY(read_table(bytes, file, error));
    if (file->arrays->len == 0)
        return FAIL(error, SPDLRR_INVALID, "it holds no arrays");
    *result = TAKE(file);
    return SPDLRR_OK;
}

spdlrr_status array_file_read(content *source, array_file **result, spdlrr_error *error) {
    if (source->kind == CONTENT_MAT && !source->regular)
        return FAIL(error, SPDLRR_INVALID, "a .mat file cannot be read from a pipe: give its name");
    g_autoptr(GBytes) bytes = NULL;
    TRY(content_load(source, &bytes, error));
    const char *path = g_str_equal(source->path, "-") ? "/dev/stdin" : source->path;
    return array_file_parse(source->kind, bytes, path, source->settings, result, error);
}

void array_file_free(array_file *file) {
    g_ptr_array_unref(file->arrays);
    free(file);
}

/* For g_free(). */
static char *listing(const GPtrArray *arrays) {
    GString *text = g_string_new(NULL);
    for (size_t k = 0; k < arrays->len; k++) {
        g_string_append(text, k ? ", " : "");
        if (text->len > LONGEST_LISTING) {
            g_string_append_printf(text, "and %zu more", arrays->len - k);
            break;
        }
        ndarray_describe(arrays->pdata[k], text);
    }
    return g_string_free(text, false);
}

/* Keeps the arrays with the highest score so far, if that is above 0. */
static void offer(GPtrArray *best, int *highest, ndarray *array, int score) {
    if (score > *highest) {
        g_ptr_array_set_size(best, 0);
        *highest = score;
    }
    if (score == *highest && score > 0)
        g_ptr_array_add(best, array);
}

static const char *last_field(const ndarray *array) {
    const char *dot = strrchr(array->name, '.');
    return dot ? dot + 1 : array->name;
}

static spdlrr_status check_readable(const ndarray *array, spdlrr_error *error) {
    return array->problem ? FAIL(error, SPDLRR_INVALID, "%s %s", array->name, array->problem)
                          : SPDLRR_OK;
}

spdlrr_status array_file_find(const array_file *file, const char *name, ndarray **result,
                              spdlrr_error *error) {
    g_autoptr(GPtrArray) best = g_ptr_array_new();
    int highest = 0;
    for (size_t k = 0; k < file->arrays->len; k++) {
        ndarray *array = file->arrays->pdata[k];
        offer(best, &highest, array,
              g_str_equal(array->name, name) ? 2 : g_str_equal(last_field(array), name));
    }
    if (best->len != 1) {
        g_autofree char *names = listing(best->len ? best : file->arrays);
        return FAIL(error, SPDLRR_INVALID, "it has %s array named '%s': there are %s",
                    best->len ? "more than one" : "no", name, names);
    }
    *result = best->pdata[0];
    return check_readable(*result, error);
}

static bool has_names(const array_file *file) {
    return file->kind == CONTENT_NPZ || file->kind == CONTENT_MAT;
}

static spdlrr_status choose_fittest(const array_file *file, array_fitness *fitness,
                                    const char *wanted, ndarray **result, spdlrr_error *error) {
    g_autoptr(GPtrArray) best = g_ptr_array_new();
    int highest = 0;
    for (size_t k = 0; k < file->arrays->len; k++) {
        ndarray *array = file->arrays->pdata[k];
        offer(best, &highest, array, ndarray_has_numbers(array) ? fitness(array) : 0);
    }
    g_autofree char *names = listing(best->len ? best : file->arrays);
    if (best->len == 0)
        return FAIL(error, SPDLRR_INVALID, "it holds no %s, only %s", wanted, names);
    if (best->len > 1)
        return FAIL(error, SPDLRR_INVALID,
                    "several arrays could be the %s; choose one with --variable: %s", wanted,
                    names);
    *result = best->pdata[0];
    return SPDLRR_OK;
}

spdlrr_status array_file_choose(const array_file *file, array_fitness *fitness, const char *wanted,
                                ndarray **result, spdlrr_error *error) {
    *result = file->arrays->pdata[0];
    if (has_names(file) && file->settings->variable)
        TRY(array_file_find(file, file->settings->variable, result, error));
    else if (has_names(file) && file->arrays->len > 1)
        TRY(choose_fittest(file, fitness, wanted, result, error));
    TRY(check_readable(*result, error));
    if (!ndarray_has_numbers(*result))
        return FAIL(error, SPDLRR_INVALID, "%s holds text, not %s", (*result)->name, wanted);
    return SPDLRR_OK;
}

/* Labels are known by their name. Of several, those whose name is most like the data's win, so
 * that train.covs gets train.labels and X_test gets y_test. */
static int label_score(const ndarray *array, const ndarray *data) {
    const char *field = last_field(array), *a = array->name, *b = data->name;
    bool exact = name_is_among(field, LABEL_NAMES "y ");
    if (!exact && !strcasestr(field, "label") && g_ascii_strncasecmp(field, "y_", 2) != 0 &&
        !name_is_among(field, " ytrain ytest "))
        return 0;
    size_t a_length = strlen(a), b_length = strlen(b), front = 0, back = 0;
    while (a[front] && a[front] == b[front])
        front++;
    while (back < size_min(a_length, b_length) && a[a_length - 1 - back] == b[b_length - 1 - back])
        back++;
    /* A letter or two in common, such as a plural's, is chance. */
    size_t shared = (front > 2 || memchr(a, '.', front) ? front : 0) + (back > 2 ? back : 0);
    return 1 + 4 * (int)shared + exact + name_is_among(field, " label labels ");
}

/* EEGLAB and FieldTrip call the names of the channels labels, and there may be as many epochs. */
static bool names_channels(const ndarray *array, const ndarray *data) {
    size_t count = ndarray_size(array);
    if (ndarray_has_numbers(array) || count != data->shape[1] || count < 3)
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t k = 0; k < count; k++) {
        char *text = ndarray_text(array, k);
        if (!text || !g_hash_table_add(seen, text))
            return false;
    }
    return true;
}

spdlrr_status array_file_labels(const array_file *file, const ndarray *data, size_t count,
                                const ndarray **result, spdlrr_error *error) {
    *result = NULL;
    if (file->settings->labels != LABELS_AUTO)
        return SPDLRR_OK;
    if (has_names(file) && file->settings->label_variable) {
        ndarray *named;
        TRY(array_file_find(file, file->settings->label_variable, &named, error));
        if (!ndarray_is_vector(named) || ndarray_size(named) != count)
            return FAIL(error, SPDLRR_INVALID, "%s is not a list of %zu labels", named->name,
                        count);
        *result = named;
        return SPDLRR_OK;
    }
    g_autoptr(GPtrArray) best = g_ptr_array_new();
    int highest = 0;
    for (size_t k = 0; k < file->arrays->len; k++) {
        ndarray *array = file->arrays->pdata[k];
        if (array != data && ndarray_is_vector(array) && ndarray_size(array) == count &&
            !(has_names(file) && names_channels(array, data)))
            offer(best, &highest, array, label_score(array, data));
    }
    if (best->len > 1) {
        g_autofree char *names = listing(best);
        return FAIL(error, SPDLRR_INVALID,
                    "several arrays could be the labels; choose one with --label-variable: %s",
                    names);
    }
    *result = best->len ? best->pdata[0] : NULL;
    return SPDLRR_OK;
}

const ndarray *array_file_lost_labels(const array_file *file, const ndarray *data) {
    for (size_t k = 0; file->settings->labels == LABELS_AUTO && k < file->arrays->len; k++) {
        const ndarray *array = file->arrays->pdata[k];
        if (array->problem && label_score(array, data) > 0)
            return array;
    }
    return NULL;
}

column_trend first_column_trend(const ndarray *rows) {
    size_t count = rows->shape[0];
    if (count < 3 || rows->shape[1] < 2)
        return TREND_NONE;
    double first, last, value, before = -INFINITY;
    ndarray_read_run(rows, 0, 0, 0, 1, &first);
    ndarray_read_run(rows, count - 1, 0, 0, 1, &last);
    double step = (last - first) / (double)(count - 1);
    bool even = true;
    for (size_t i = 0; i < count; i++, before = value) {
        ndarray_read_run(rows, i, 0, 0, 1, &value);
        if (!(value > before))
            return TREND_NONE;
        even &= fabs(value - first - (double)i * step) < 1e-6 * step;
    }
    if (even)
        return step == 1 && first == floor(first) ? TREND_COUNTING : TREND_EVEN;
    return count >= SURELY_A_CLOCK ? TREND_RISING : TREND_NONE;
}

void drop_first_column(ndarray *rows) {
    rows->data += rows->stride[1];
    rows->shape[1]--;
}
