/* The readers of .npy, .npz, tables, live tables and label files. The first byte picks one. */
#include <sys/mman.h>
#include <unistd.h>

#include "ingest/files/labels.h"
#include "ingest/files/live_table.h"

enum {
    MOST_MATRICES = 64,
};

static void read_matrices(matrix_source *source) {
    AUTO_FREE double *matrix = NEW(double, source->dimension, source->dimension);
    for (size_t k = 0; matrix && k < size_min(source->count, MOST_MATRICES); k++) {
        matrix_source_get(source, k, 0, matrix, NULL, NULL);
        g_free(matrix_source_label(source, k));
    }
    matrix_source_free(source);
}

static void read_live(GBytes *bytes, const input_settings *settings) {
    content source = {"-", settings, CONTENT_TABLE, false, memfd_create("table", 0)};
    size_t size;
    const void *data = g_bytes_get_data(bytes, &size);
    if (pwrite(source.descriptor, data, size, 0) != (ssize_t)size)
        abort();
    live_table *stream = live_table_new(&source);
    matrix_source *piece;
    while (live_table_read(stream, &piece, NULL) == SPDLRR_OK && piece)
        read_matrices(piece);
    live_table_free(stream);
    close(source.descriptor);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const content_kind kinds[] = {CONTENT_NPY, CONTENT_NPZ, CONTENT_TABLE, CONTENT_TABLE};
    if (size < 2)
        return 0;
    content_kind kind = kinds[data[0] & 3];
    bool labels = data[0] & 4, live = (data[0] & 15) == 11;
    input_settings settings = {.window = data[0] & 8 ? 3 : 0,
                               .hop = data[0] >> 5,
                               .variable = data[0] & 16 ? "b,*" : NULL};
    g_autoptr(GBytes) bytes = g_bytes_new(data + 1, size - 1);
    label_file *known;
    array_file *file;
    matrix_source *source;
    if (live)
        read_live(bytes, &settings);
    else if (labels && label_file_parse(kind, bytes, NULL, &known, NULL) == SPDLRR_OK)
        label_file_free(known);
    else if (!labels && array_file_parse(kind, bytes, NULL, &settings, &file, NULL) == SPDLRR_OK &&
             matrix_source_new(file, &source, NULL) == SPDLRR_OK)
        read_matrices(source);
    return 0;
}
