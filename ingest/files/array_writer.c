#include "ingest/files/array_writer.h"

#include <inttypes.h>
#include <string.h>

#include "ingest/files/content.h"
#include "ingest/files/mat.h"
#include "ingest/files/npy.h"
#include "ingest/files/output.h"

struct array_writer {
    content_kind format;
    char delimiter;
    named_array layout;
    size_t rows, row_size, written;
    output *file;
    char *held; /* the values, for a format that is written at once */
};

size_t named_array_size(const named_array *array) {
    size_t size = 1;
    for (size_t k = 0; k < array->rank; k++)
        size *= array->shape[k];
    return size;
}

static content_kind format_of(const char *path) {
    return g_str_equal(path, "/dev/stdout") ? CONTENT_TABLE : content_kind_of_name(path);
}

static bool is_archive(content_kind format) {
    return format == CONTENT_NPZ || format == CONTENT_MAT;
}

spdlrr_status array_format_check(const char *path, spdlrr_error *error) {
    if (format_of(path) == CONTENT_OTHER)
        return FAIL(error, SPDLRR_INVALID,
                    "cannot write %s: end its name in .npy, .npz, .mat, .csv or .tsv", path);
    return SPDLRR_OK;
}

static spdlrr_status commit_archive(output *file, content_kind format, const named_array *arrays,
                                    size_t count, spdlrr_error *error) {
    TRY((format == CONTENT_NPZ ? npz_write : mat_write)(output_stream(file), arrays, count, error));
    return output_commit(file, error);
}

spdlrr_status array_writer_open(const char *path, const named_array *layout, array_writer **result,
                                spdlrr_error *error) {
    TRY(array_format_check(path, error));
    AUTO(array_writer) array_writer *writer = NEW(array_writer, 1, 1);
    if (!writer)
        return FAIL_MEMORY(error);
    writer->format = format_of(path);
    writer->delimiter = path_has_extension(path, " tsv txt ") ? '\t' : ',';
    writer->layout = *layout;
    writer->layout.name = g_strdup(layout->name);
    writer->rows = layout->rank > 0 ? layout->shape[0] : 1;
    writer->row_size = writer->rows ? named_array_size(layout) / writer->rows : 0;
    if (writer->format == CONTENT_MAT)
        TRY(mat_check_size(layout, error));
    if (is_archive(writer->format)) {
        writer->held = array_new(writer->rows, writer->row_size, sizeof(double));
        if (!writer->held)
            return FAIL_MEMORY(error);
    }
    TRY(output_open(path, &writer->file, error));
    if (writer->format == CONTENT_NPY) {
        g_autoptr(GString) header = npy_header(layout);
        fwrite(header->str, 1, header->len, output_stream(writer->file));
    }
    *result = TAKE(writer);
    return SPDLRR_OK;
}

/* With 17 digits every double reads back as it was. */
static void write_lines(const array_writer *writer, const void *values, size_t count) {
    FILE *out = output_stream(writer->file);
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (size_t k = 0; k < count; k++) {
        if (writer->layout.integers)
            fprintf(out, "%" PRId64, ((const int64_t *)values)[k]);
        else
            fputs_unlocked(g_ascii_formatd(text, sizeof text, "%.17g", ((const double *)values)[k]),
                           out);
        putc_unlocked((k + 1) % writer->row_size ? writer->delimiter : '\n', out);
    }
}

spdlrr_status array_writer_append(array_writer *writer, const void *values, size_t rows,
                                  spdlrr_error *error) {
    if (rows > writer->rows - writer->written)
        return FAIL(error, SPDLRR_INVALID, "the array has only %zu rows", writer->rows);
    size_t count = rows * writer->row_size, before = writer->written * writer->row_size;
    writer->written += rows;
    if (count == 0)
        return SPDLRR_OK;
    if (writer->held)
        memcpy(writer->held + before * sizeof(double), values, count * sizeof(double));
    else if (writer->format == CONTENT_NPY)
        fwrite(values, sizeof(double), count, output_stream(writer->file));
    else
        write_lines(writer, values, count);
    return output_check(writer->file, error);
}

spdlrr_status array_writer_commit(array_writer *writer, spdlrr_error *error) {
    if (writer->written != writer->rows)
        return FAIL(error, SPDLRR_INVALID, "only %zu of the array's %zu rows were written",
                    writer->written, writer->rows);
    if (!writer->held)
        return output_commit(writer->file, error);
    writer->layout.values = writer->held;
    return commit_archive(writer->file, writer->format, &writer->layout, 1, error);
}

void array_writer_free(array_writer *writer) {
    if (writer->file)
        output_free(writer->file);
    free(writer->held);
    g_free((char *)writer->layout.name);
    free(writer);
}

spdlrr_status arrays_save(const char *path, const named_array *arrays, size_t count,
                          spdlrr_error *error) {
    if (is_archive(format_of(path))) {
        AUTO(output) output *file = NULL;
        TRY(output_open(path, &file, error));
        return commit_archive(file, format_of(path), arrays, count, error);
    }
    AUTO(array_writer) array_writer *writer = NULL;
    TRY(array_writer_open(path, arrays, &writer, error));
    TRY(array_writer_append(writer, arrays->values, writer->rows, error));
    return array_writer_commit(writer, error);
}
