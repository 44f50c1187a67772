#include "ingest/files/samples.h"

#include <math.h>

#include "ingest/files/matrix_source.h"

/* Matrices come first, so that a file of them is left to input.h. */
static int sample_fitness(const ndarray *array) {
    return ndarray_is_vector(array) ? 0 : array->rank == 3 ? 2 : 1;
}

static spdlrr_status read_values(const ndarray *array, double **result, spdlrr_error *error) {
    size_t length = array->shape[1] * array->shape[2];
    *result = NEW(double, array->shape[0], length);
    if (!*result)
        return FAIL_MEMORY(error);
    ndarray view = *array;
    if (array->rank < 3)
        ndarray_permute(&view, 0, 2);
    for (size_t i = 0; i < array->shape[0]; i++)
        ndarray_read_slice(&view, i, *result + i * length);
    return SPDLRR_OK;
}

static spdlrr_status read_samples(const char *path, const input_settings *settings,
                                  sample_set **result, spdlrr_error *error) {
    AUTO(content) content *source = NULL;
    TRY(content_open(path, settings, &source, error));
    /* A pipe can be read only once, so an array in one, which may be matrices, is left alone. */
    if (source->kind == CONTENT_OTHER || (!source->regular && source->kind != CONTENT_TABLE))
        return SPDLRR_OK;
    AUTO(array_file) array_file *file = NULL;
    TRY(array_file_read(source, &file, error));
    ndarray *array;
    TRY(array_file_choose(file, sample_fitness, "samples", &array, error));
    if (array->rank != 2)
        return SPDLRR_OK;
    if (file->kind == CONTENT_TABLE && first_column_trend(array) == TREND_COUNTING)
        drop_first_column(array);
    AUTO(sample_set) sample_set *samples = g_new(sample_set, 1);
    *samples =
        (sample_set){array->shape[0], array->shape[1], .labels = g_new0(char *, array->shape[0])};
    TRY(read_values(array, &samples->values, error));
    for (size_t k = 0; k < samples->count * samples->features; k++)
        if (!isfinite(samples->values[k]))
            return FAIL(error, SPDLRR_INVALID, "sample %zu has a NaN or an infinity",
                        k / samples->features);
    const ndarray *labels;
    TRY(array_file_labels(file, array, samples->count, &labels, error));
    for (size_t k = 0; labels && k < samples->count; k++)
        samples->labels[k] = ndarray_text(labels, k);
    *result = TAKE(samples);
    return SPDLRR_OK;
}

spdlrr_status sample_set_read(const char *path, const input_settings *settings, sample_set **result,
                              spdlrr_error *error) {
    *result = NULL;
    bool file = g_file_test(path, G_FILE_TEST_IS_REGULAR) || g_str_equal(path, "-");
    if (!file || settings->window || settings->layout)
        return SPDLRR_OK;
    return error_about(path, read_samples(path, settings, result, error), error);
}

void sample_set_free(sample_set *samples) {
    for (size_t k = 0; k < samples->count; k++)
        g_free(samples->labels[k]);
    g_free(samples->labels);
    free(samples->values);
    g_free(samples);
}

static spdlrr_status load_named(const char *path, const char *name, size_t shape[2],
                                double **values, spdlrr_error *error) {
    const input_settings settings = {.variable = name};
    AUTO(content) content *source = NULL;
    TRY(content_open(path, &settings, &source, error));
    if (source->kind != CONTENT_NPZ && source->kind != CONTENT_MAT)
        return FAIL(error, SPDLRR_INVALID, "it is not an .npz or .mat file");
    AUTO(array_file) array_file *file = NULL;
    TRY(array_file_read(source, &file, error));
    ndarray *array;
    TRY(array_file_choose(file, sample_fitness, "numbers", &array, error));
    if (array->rank == 3 && array->counted_last)
        ndarray_permute(array, 2, 0);
    shape[0] = array->shape[0];
    shape[1] = array->shape[1] * array->shape[2];
    return read_values(array, values, error);
}

spdlrr_status array_load(const char *path, const char *name, size_t shape[2], double **values,
                         spdlrr_error *error) {
    return error_about(path, load_named(path, name, shape, values, error), error);
}
