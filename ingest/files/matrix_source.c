#include "ingest/files/matrix_source.h"

#include <float.h>
#include <math.h>

#include "ingest/files/covariance.h"
#include "ingest/files/layout.h"
#include "solver/geometry/spd.h"

enum {
    SYMMETRY_SAMPLE = 16,
    USUAL_CHANNELS = 128,
};

/* How many of its first matrices are symmetric, when `axis` counts them; -1 if none is square. */
static int symmetric_along(const ndarray *array, size_t axis) {
    ndarray view = *array;
    ndarray_permute(&view, axis, axis == 0);
    size_t d = view.shape[1];
    if (d != view.shape[2])
        return -1;
    AUTO_FREE double *matrix = d <= SPD_MAX_DIMENSION ? NEW(double, d, d) : NULL;
    int count = 0;
    for (size_t k = 0; matrix && k < size_min(view.shape[0], SYMMETRY_SAMPLE); k++) {
        ndarray_read_slice(&view, k, matrix);
        count += spd_is_symmetric(d, matrix, fmax(array->precision, FLT_EPSILON));
    }
    return count;
}

/* Above 0 if the array has the shape of matrices, and higher if they are symmetric. */
static int matrix_fitness(const ndarray *array) {
    /* Single numbers beside the matrices are settings or labels. */
    if (ndarray_is_vector(array))
        return array->rank == 3;
    int symmetric = MAX(symmetric_along(array, 0), symmetric_along(array, 2));
    return symmetric > 0 ? 3 : symmetric == 0 ? 2 : 1;
}

/* Puts the axis that counts the matrices first. */
static spdlrr_status orient_matrices(ndarray *array, spdlrr_error *error) {
    int first = symmetric_along(array, 0), last = symmetric_along(array, 2);
    if (first < 0 && last < 0)
        return FAIL(error, SPDLRR_INVALID,
                    "%s is %zu x %zu x %zu, not n x d x d or d x d x n; for epochs of a signal, "
                    "pass --window all",
                    array->name, array->shape[0], array->shape[1], array->shape[2]);
    if (last > first || (last == first && array->counted_last))
        ndarray_permute(array, 2, 0);
    return SPDLRR_OK;
}

static spdlrr_status find_matrices(matrix_source *source, spdlrr_error *error) {
    const array_file *file = source->file;
    ndarray *chosen;
    TRY(array_file_choose(file, matrix_fitness, "matrices (a signal needs --window)", &chosen,
                          error));
    source->values = chosen;
    row_layout layout = file->settings->layout ? file->settings->layout : chosen->layout;
    bool rows = file->kind == CONTENT_TABLE || layout || chosen->shape[0] != chosen->shape[1];
    if (chosen->rank < 2)
        return FAIL(error, SPDLRR_INVALID, "%s is a list of %zu numbers, not n x d x d matrices",
                    chosen->name, chosen->shape[0]);
    if (chosen->rank == 2 && rows)
        TRY(layout_expand(chosen, layout, file->arrays, &source->values, error));
    else
        TRY(orient_matrices(chosen, error));
    source->count = source->values->shape[0];
    return array_file_labels(file, source->values, source->count, &source->labels, error);
}

static int signal_fitness(const ndarray *array) {
    /* FieldTrip keeps a row of times for each trial. */
    if (ndarray_is_vector(array) || (array->rank == 3 && array->shape[1] == 1))
        return 0;
    /* Beside a recording there are often small tables, of events or of positions. */
    return ndarray_size(array) >= 4096 ? 2 : 1;
}

/* Whether the file says, as EEGLAB's do, that the first axis holds the channels. */
static bool counts_channels_first(const array_file *file, const ndarray *array) {
    ndarray *stated;
    double count = 0;
    if (array_file_find(file, "nbchan", &stated, NULL) == SPDLRR_OK && ndarray_has_numbers(stated))
        ndarray_read_run(stated, 0, 0, 0, 1, &count);
    return count == (double)array->shape[0];
}

static spdlrr_status orient_epochs(const array_file *file, ndarray *array, spdlrr_error *error) {
    channel_axis axis = file->settings->channels;
    const size_t *shape = array->shape;
    if (axis == CHANNELS_FIRST || (axis == CHANNELS_AUTO && counts_channels_first(file, array)))
        ndarray_permute(array, 2, 0);
    else if (axis == CHANNELS_LAST)
        ndarray_permute(array, 0, 2);
    else if (axis == CHANNELS_AUTO &&
             (shape[1] > shape[2] ||
              (array->counted_last && shape[1] > size_max(shape[0], USUAL_CHANNELS))))
        return FAIL(error, SPDLRR_INVALID,
                    "%s is %zu x %zu x %zu, which may not be epochs x channels x samples: pass "
                    "--channels first, middle or last",
                    array->name, shape[0], shape[1], shape[2]);
    return SPDLRR_OK;
}

/* Cuts the one epoch of a table into those that its column of epochs tells. */
static spdlrr_status cut_epochs(const array_file *file, ndarray *array, spdlrr_error *error) {
    size_t length = array->epoch_rows;
    if (length == SIZE_MAX && file->settings->window == SIZE_MAX)
        return FAIL(error, SPDLRR_INVALID, "its epochs differ in length: save a file per epoch");
    if (length == 0 || length == SIZE_MAX)
        return SPDLRR_OK;
    array->shape[0] = array->shape[2] / length;
    array->stride[0] = length * array->stride[2];
    array->shape[2] = length;
    return SPDLRR_OK;
}

/* Turns the array into epochs x channels x samples. */
static spdlrr_status orient_signal(const array_file *file, ndarray *array, spdlrr_error *error) {
    if (array->rank == 3)
        return orient_epochs(file, array, error);
    channel_axis axis = file->settings->channels;
    bool table = file->kind == CONTENT_TABLE;
    /* In a table, a recording of fewer rows than columns is more likely short than on its side. */
    bool wide = array->shape[1] > size_max(array->shape[0], table ? SPD_MAX_DIMENSION : 0);
    bool first = axis == CHANNELS_FIRST || (axis == CHANNELS_AUTO && wide && !file->settled);
    bool whole_table = !first && table && !file->settled;
    if (whole_table && !file->settings->variable && first_column_trend(array) != TREND_NONE)
        drop_first_column(array);
    ndarray_permute(array, 2, first ? 0 : 1);
    return whole_table ? cut_epochs(file, array, error) : SPDLRR_OK;
}

static spdlrr_status find_signal(matrix_source *source, spdlrr_error *error) {
    const array_file *file = source->file;
    const input_settings *settings = file->settings;
    TRY(array_file_choose(file, signal_fitness, "signal", &source->values, error));
    TRY(orient_signal(file, source->values, error));
    const size_t *shape = source->values->shape;
    source->window = settings->window == SIZE_MAX ? shape[2] : settings->window;
    source->hop = settings->hop ? settings->hop : source->window;
    if (source->window > shape[2] || source->window < 2)
        return FAIL(error, SPDLRR_INVALID,
                    "%zu samples of %zu channels are too few for a window of %zu; --channels "
                    "says which axis holds the channels",
                    shape[2], shape[1], size_max(source->window, 2));
    source->epoch_windows = (shape[2] - source->window) / source->hop + 1;
    source->count = shape[0] * source->epoch_windows;
    source->scratch = NEW(double, shape[1] + 1, source->window + 1);
    if (!source->scratch)
        return FAIL_MEMORY(error);
    source->sample_labels = source->values->rank < 3;
    return array_file_labels(file, source->values,
                             shape[0] * (source->sample_labels ? shape[2] : 1), &source->labels,
                             error);
}

spdlrr_status matrix_source_new(array_file *file, matrix_source **result, spdlrr_error *error) {
    AUTO(matrix_source) matrix_source *source = NEW(matrix_source, 1, 1);
    if (!source) {
        array_file_free(file);
        return FAIL_MEMORY(error);
    }
    source->file = file;
    TRY((file->settings->window ? find_signal : find_matrices)(source, error));
    source->dimension = source->values->shape[1];
    if (source->dimension > SPD_MAX_DIMENSION)
        return FAIL(error, SPDLRR_LIMIT, "its matrices are %zu x %zu, and the limit is %d x %d",
                    source->dimension, source->dimension, SPD_MAX_DIMENSION, SPD_MAX_DIMENSION);
    *result = TAKE(source);
    return SPDLRR_OK;
}

void matrix_source_free(matrix_source *source) {
    array_file_free(source->file);
    free(source->scratch);
    free(source);
}

/* A window's first sample within its epoch. */
static size_t window_start(const matrix_source *source, size_t index) {
    return index % source->epoch_windows * source->hop;
}

static void read_window(matrix_source *source, size_t index) {
    for (size_t i = 0; i < source->dimension; i++)
        ndarray_read_run(source->values, index / source->epoch_windows, i,
                         window_start(source, index), source->window,
                         source->scratch + i * source->window);
}

static void window_covariance(matrix_source *source, size_t index, double *matrix) {
    const input_settings *settings = source->file->settings;
    size_t d = source->dimension, length = source->window;
    read_window(source, index);
    covariance_shrunk(d, length, source->scratch,
                      settings->fixed_shrinkage ? settings->shrinkage : -1,
                      source->scratch + d * length, matrix);
}

/* For a window whose covariance was refused. It is matrix `shown` of its input. */
static spdlrr_status check_samples(matrix_source *source, size_t index, size_t shown,
                                   spdlrr_error *error) {
    read_window(source, index);
    for (size_t k = 0; k < source->dimension * source->window; k++)
        if (!isfinite(source->scratch[k]))
            return FAIL(error, SPDLRR_INVALID,
                        "matrix %zu is not finite: sample %zu of its window is %s in channel %zu; "
                        "--skip-invalid leaves such windows out",
                        shown, k % source->window, isnan(source->scratch[k]) ? "NaN" : "infinite",
                        k / source->window);
    return SPDLRR_OK;
}

spdlrr_status matrix_source_get(matrix_source *source, size_t index, size_t first, double *matrix,
                                bool *repaired, spdlrr_error *error) {
    size_t d = source->dimension;
    double precision;
    if (source->window) {
        window_covariance(source, index, matrix);
        /* A signal's rounding enters its covariance squared, beside that of the sums. */
        double spacing = fmax(source->values->precision, source->values->rounding.relative);
        precision = fmax(pow(fmin(spacing, 1e-3), 2), DBL_EPSILON * sqrt((double)source->window));
    } else {
        ndarray_read_slice(source->values, index, matrix);
        precision = matrix_precision(source->values, d, matrix);
    }
    spdlrr_status status = spd_admit(d, 1, matrix, precision, first + index, repaired, error);
    if (status != SPDLRR_OK && source->window)
        TRY(check_samples(source, index, first + index, error));
    return status;
}

/* Whether no product of two samples can overflow, in which case every covariance is admitted. */
static bool signal_is_tame(matrix_source *source) {
    const size_t *shape = source->values->shape;
    size_t wild = 0;
    for (size_t epoch = 0; epoch < shape[0]; epoch++) {
        for (size_t start = 0; start < shape[2]; start += source->window) {
            size_t count = size_min(source->window, shape[2] - start);
            for (size_t i = 0; i < shape[1]; i++) {
                ndarray_read_run(source->values, epoch, i, start, count, source->scratch);
                for (size_t t = 0; t < count; t++)
                    wild += !(fabs(source->scratch[t]) < 1e100);
            }
        }
    }
    return wild == 0;
}

spdlrr_status matrix_source_check(matrix_source *source, double *matrix, spdlrr_error *error) {
    if (source->window && signal_is_tame(source))
        return SPDLRR_OK;
    for (size_t k = 0; k < source->count; k++) {
        TRY(check_interrupted(source->file->settings, error));
        TRY(matrix_source_get(source, k, 0, matrix, NULL, error));
    }
    return SPDLRR_OK;
}

char *matrix_source_label(const matrix_source *source, size_t index) {
    if (!source->labels)
        return NULL;
    if (!source->sample_labels)
        return ndarray_text(source->labels, source->window ? index / source->epoch_windows : index);
    size_t start =
        index / source->epoch_windows * source->values->shape[2] + window_start(source, index);
    g_autofree char *label = ndarray_text(source->labels, start);
    for (size_t t = 1; t < source->window; t++) {
        g_autofree char *other = ndarray_text(source->labels, start + t);
        if (g_strcmp0(label, other) != 0)
            return NULL;
    }
    return TAKE(label);
}
