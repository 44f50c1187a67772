#include "ingest/files/layout.h"

#include <math.h>
#include <string.h>

#include "ingest/files/array_file.h"
#include "solver/geometry/spd.h"

enum {
    MAX_READINGS = 4 * LAYOUT_LOWER_CORRELATION,
    ENOUGH_REFUSALS = 32,
};

/* Coarser text would have well-conditioned matrices taken for singular. */
static const double coarsest_precision = 1e-3;

/* Numbers that all lie below this are covariances or signals in small units, such as EEG in volts,
 * however valid as correlations. */
static const double least_correlation = 1e-2;

typedef struct reading {
    row_layout layout;
    size_t skipped; /* leading columns */
    bool labelled;  /* by the last column */
    size_t d, count;
    size_t tried, valid, symmetric;
} reading;

/* spd_admit allows for d errors that add up. Those of rounding to decimals are independent, so
 * they add up to sqrt d, and allowing for more would lift real eigenvalues. */
double matrix_precision(const ndarray *array, size_t d, const double *matrix) {
    double spacing = array->rounding.relative;
    for (size_t i = 0; spacing > 0 && i < d; i++)
        if (matrix[i * d + i] > 0)
            spacing = fmax(spacing, array->rounding.absolute / matrix[i * d + i]);
    return fmax(array->precision, fmin(spacing, coarsest_precision) / sqrt((double)d));
}

static bool is_correlation(row_layout layout) {
    return layout == LAYOUT_UPPER_CORRELATION || layout == LAYOUT_LOWER_CORRELATION;
}

static bool has_both_triangles(row_layout layout) {
    return layout == LAYOUT_MATRIX || layout == LAYOUT_FULL;
}

/* The d at which the layout has `length` numbers in a row, or 0. */
static size_t dimension_for(row_layout layout, size_t length) {
    if (layout == LAYOUT_MATRIX)
        return length;
    size_t d = (size_t)sqrt((layout == LAYOUT_FULL ? 1 : 2) * (double)length);
    if (length == 0 || (layout == LAYOUT_FULL ? d * d : spd_packed_size(d)) != length)
        return 0;
    return d + is_correlation(layout);
}

/* `row` is scratch space for one row. */
static void read_matrix(const ndarray *rows, const reading *way, size_t index, double *row,
                        double *matrix) {
    size_t d = way->d;
    const double *next = row + way->skipped;
    if (way->layout == LAYOUT_MATRIX) {
        for (size_t i = 0; i < d; i++) {
            ndarray_read_slice(rows, index * d + i, row);
            memcpy(matrix + i * d, next, d * sizeof *matrix);
        }
        return;
    }
    ndarray_read_slice(rows, index, row);
    if (way->layout == LAYOUT_FULL) {
        memcpy(matrix, next, d * d * sizeof *matrix);
        return;
    }
    bool upper = way->layout == LAYOUT_UPPER || way->layout == LAYOUT_UPPER_CORRELATION;
    for (size_t i = 0; i < d; i++)
        for (size_t j = upper ? i : 0; j < (upper ? d : i + 1); j++)
            matrix[i * d + j] = matrix[j * d + i] =
                i == j && is_correlation(way->layout) ? 1 : *next++;
}

static spdlrr_status judge(const ndarray *rows, reading *way, spdlrr_error *error) {
    AUTO_FREE double *row = NEW(double, 1, rows->shape[1]), *matrix = NEW(double, way->d, way->d);
    if (!row || !matrix)
        return FAIL_MEMORY(error);
    for (; way->tried < way->count; way->tried++) {
        size_t refused = way->tried - size_max(way->valid, way->symmetric);
        if ((refused > ENOUGH_REFUSALS && 2 * refused > way->tried) ||
            way->symmetric > ENOUGH_REFUSALS + way->tried / 2)
            break;
        read_matrix(rows, way, way->tried, row, matrix);
        /* At the coarsest precision, so that a full matrix with a slight fault is known as one. */
        way->symmetric += has_both_triangles(way->layout) && way->d > 1 &&
                          spd_is_symmetric(way->d, matrix, coarsest_precision);
        double precision = matrix_precision(rows, way->d, matrix);
        way->valid += spd_admit(way->d, 1, matrix, precision, 0, NULL, NULL) == SPDLRR_OK;
    }
    return SPDLRR_OK;
}

static bool column_is_whole(const ndarray *rows, size_t column) {
    for (size_t i = 0; i < rows->shape[0]; i++) {
        double value;
        ndarray_read_run(rows, i, column, 0, 1, &value);
        if (value != floor(value))
            return false;
    }
    return true;
}

/* It rises, or it is whole numbers beside fractions. */
static bool may_begin_with_id(const ndarray *rows) {
    return first_column_trend(rows) != TREND_NONE ||
           (rows->shape[1] > 2 && column_is_whole(rows, 0) &&
            !(column_is_whole(rows, 1) && column_is_whole(rows, 2)));
}

/* It is whole numbers beside fractions, and they differ, but each comes twice on average. */
static bool may_end_with_labels(const ndarray *rows) {
    size_t last = rows->shape[1] - 1;
    if (last < 3 || !column_is_whole(rows, last) || column_is_whole(rows, last - 1))
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_double_hash, g_double_equal, g_free, NULL);
    for (size_t i = 0; i < rows->shape[0]; i++) {
        double *value = g_new(double, 1);
        ndarray_read_run(rows, i, last, 0, 1, value);
        g_hash_table_add(seen, value);
    }
    size_t classes = g_hash_table_size(seen);
    return classes > 1 && 2 * classes <= rows->shape[0];
}

static bool may_be_correlations(const ndarray *rows, const reading *way) {
    for (size_t i = 0; i < rows->shape[0]; i++) {
        for (size_t j = way->skipped; j < rows->shape[1] - way->labelled; j++) {
            double value;
            ndarray_read_run(rows, i, j, 0, 1, &value);
            if (fabs(value) >= least_correlation)
                return true;
        }
    }
    return false;
}

/* Readings that give the same matrices as an earlier one are left out. */
static bool is_distinct(row_layout layout, size_t d) {
    switch (layout) {
    case LAYOUT_MATRIX:
    case LAYOUT_UPPER:
        return d > 1;
    case LAYOUT_LOWER:
    case LAYOUT_UPPER_CORRELATION:
        return d > 2;
    case LAYOUT_LOWER_CORRELATION:
        return d > 3;
    default:
        return true;
    }
}

/* The layouts that fit the columns which `way` leaves. */
static size_t list_layouts(const ndarray *rows, row_layout wanted, reading way, reading *ways) {
    size_t count = 0, height = rows->shape[0];
    way.layout = way.labelled ? LAYOUT_FULL : LAYOUT_MATRIX;
    for (; way.layout <= LAYOUT_LOWER_CORRELATION; way.layout++) {
        way.d = dimension_for(way.layout, rows->shape[1] - way.skipped - way.labelled);
        size_t rows_each = way.layout == LAYOUT_MATRIX ? way.d : 1;
        if (way.d == 0 || way.d > SPD_MAX_DIMENSION || height % rows_each != 0)
            continue;
        way.count = height / rows_each;
        bool likely = is_distinct(way.layout, way.d) &&
                      (!is_correlation(way.layout) || may_be_correlations(rows, &way));
        if (wanted == LAYOUT_AUTO ? likely : way.layout == wanted)
            ways[count++] = way;
    }
    return count;
}

static size_t list_readings(const ndarray *rows, row_layout wanted, reading *ways) {
    size_t count = 0, ids = may_begin_with_id(rows), labels = may_end_with_labels(rows);
    for (size_t labelled = 0; labelled <= labels; labelled++)
        for (size_t skipped = 0; skipped <= ids; skipped++)
            count += list_layouts(rows, wanted, (reading){.skipped = skipped, .labelled = labelled},
                                  ways + count);
    return count;
}

static double valid_share(const reading *way) {
    return (double)way->valid / (double)way->tried;
}

/* Small numbers always make valid correlations, so those do not win over triangles that are valid
 * but for a few. */
static bool rivals(const reading *best, const reading *other) {
    if (valid_share(other) <= 0.5)
        return false;
    if (is_correlation(best->layout) && !is_correlation(other->layout))
        return true;
    return valid_share(other) == 1;
}

static spdlrr_status refuse_ambiguity(const ndarray *rows, const reading *ways, size_t count,
                                      const reading *best, spdlrr_error *error) {
    g_auto(GStrv) names = g_strsplit(LAYOUT_NAMES, "|", -1);
    g_autoptr(GString) text = g_string_new(NULL);
    size_t listed = 0;
    for (const reading *way = ways; way < ways + count; way++)
        if (way == best || rivals(best, way))
            g_string_append_printf(text, "%s--layout %s (%zu x %zu%s%s)", listed++ ? " or " : "",
                                   names[way->layout], way->d, way->d,
                                   way->skipped ? ", after an id" : "",
                                   way->labelled ? ", before a label" : "");
    if (listed < 2)
        return SPDLRR_OK;
    return FAIL(error, SPDLRR_INVALID, "rows of %zu numbers have more than one reading: pass %s",
                rows->shape[1], text->str);
}

static spdlrr_status choose_reading(const ndarray *rows, row_layout wanted, reading *result,
                                    spdlrr_error *error) {
    reading ways[MAX_READINGS], *best = ways;
    size_t count = list_readings(rows, wanted, ways);
    for (size_t k = 0; k < count; k++) {
        TRY(judge(rows, &ways[k], error));
        if (2 * ways[k].symmetric > ways[k].tried) {
            *result = ways[k];
            return SPDLRR_OK;
        }
        if (valid_share(&ways[k]) > valid_share(best))
            best = &ways[k];
    }
    if (count == 0 || (!wanted && best->valid == 0 && best->tried > ENOUGH_REFUSALS))
        return FAIL(error, SPDLRR_INVALID,
                    "%zu rows of %zu numbers are not SPD matrices %s; for a signal, pass --window",
                    rows->shape[0], rows->shape[1],
                    wanted ? "in that layout" : "of up to 512 x 512, whole or as triangles");
    *result = *best;
    return refuse_ambiguity(rows, ways, count, best, error);
}

/* Another array of the same numbers, from column `first` on. */
static ndarray *view_of(const ndarray *rows, const char *name, size_t first) {
    ndarray *view = g_memdup2(rows, sizeof *rows);
    view->name = g_strdup(name);
    view->owner = g_bytes_ref(rows->owner);
    view->data += first * rows->stride[1];
    return view;
}

static ndarray *view_whole_matrices(const ndarray *rows, const reading *way) {
    ndarray *view = view_of(rows, rows->name, way->skipped);
    size_t down = rows->stride[0], across = rows->stride[1], d = way->d;
    bool full = way->layout == LAYOUT_FULL;
    view->rank = 3;
    memcpy(view->shape, (size_t[]){way->count, d, d}, sizeof view->shape);
    memcpy(view->stride, (size_t[]){full ? down : d * down, full ? d * across : down, across},
           sizeof view->stride);
    return view;
}

static spdlrr_status copy_triangles(const ndarray *rows, const reading *way, ndarray **result,
                                    spdlrr_error *error) {
    AUTO_FREE double *row = NEW(double, 1, rows->shape[1]);
    if (!row)
        return FAIL_MEMORY(error);
    double *matrices;
    TRY(ndarray_of_doubles(rows->name, 3, (size_t[]){way->count, way->d, way->d}, result, &matrices,
                           error));
    for (size_t k = 0; k < way->count; k++)
        read_matrix(rows, way, k, row, matrices + k * way->d * way->d);
    (*result)->precision = rows->precision;
    (*result)->rounding = rows->rounding;
    return SPDLRR_OK;
}

spdlrr_status layout_expand(const ndarray *rows, row_layout layout, GPtrArray *arrays,
                            ndarray **result, spdlrr_error *error) {
    reading way;
    TRY(choose_reading(rows, layout, &way, error));
    if (has_both_triangles(way.layout))
        *result = view_whole_matrices(rows, &way);
    else
        TRY(copy_triangles(rows, &way, result, error));
    g_ptr_array_add(arrays, *result);
    if (way.labelled) {
        ndarray *labels = view_of(rows, "the labels in the last column", rows->shape[1] - 1);
        labels->shape[1] = 1;
        g_ptr_array_add(arrays, labels);
    }
    return SPDLRR_OK;
}
