#include "ingest/files/matio_calls.h"

#include <string.h>
#include <unistd.h>

#include "ingest/files/matio_library.h"

enum {
    TAG_SIZE = 8,
};

/* HDF5 is not safe for threads, and matio tells of damage only through one global log function. */
static GMutex lock;
static bool complained;

static void note_complaint(int level, char *message) {
    /* Objects, which matio skips, may lie beside the matrices. */
    if (strstr(message, "support"))
        return;
    complained |= (level & (MATIO_LOG_LEVEL_ERROR | MATIO_LOG_LEVEL_CRITICAL)) != 0;
}

spdlrr_status matio_take(matio *library, spdlrr_error *error) {
    static const char *const names[] = {MATIO_FUNCTIONS(LAZY_NAME) NULL};
    g_mutex_lock(&lock);
    TRY(lazy_load(MATIO_LIBRARY, names, library, error));
    library->Mat_LogInitFunc("spdlrr", note_complaint);
    complained = false;
    return SPDLRR_OK;
}

void matio_release(matio *library) {
    (void)library;
    g_mutex_unlock(&lock);
}

bool matio_complained(void) {
    return complained;
}

bool mat5_is_cut_short(GBytes *bytes) {
    size_t size, at = MAT_HEADER_SIZE;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    while (at + TAG_SIZE <= size) {
        uint32_t length;
        memcpy(&length, data + at + 4, sizeof length);
        bool little = data[MAT_HEADER_SIZE - 2] == 'I';
        at += TAG_SIZE + (size_t)(little ? GUINT32_FROM_LE(length) : GUINT32_FROM_BE(length));
    }
    return at > size;
}

/* In a version 7.3 file each variable names its class in a string attribute. MATLAB marks that
 * string as ended by a zero and h5py as padded with zeros, and of the latter matio 1.5.23 loses the
 * last letter. This finds the next such mark: the low half of the byte after the attribute's type.
 */
static const uint8_t *next_padding_mark(const uint8_t *at, const uint8_t *end) {
    static const char attribute[] = "MATLAB_class\0\0\0\0\x13";
    while ((at = memmem(at, end - at, attribute, sizeof attribute - 1))) {
        at += sizeof attribute - 1;
        if (at < end && (*at & 0xf) == 1)
            return at;
    }
    return NULL;
}

static bool write_as_matlab_would(FILE *copy, const uint8_t *at, const uint8_t *end) {
    for (const uint8_t *mark; (mark = next_padding_mark(at, end)); at = mark + 1) {
        fwrite(at, 1, mark - at, copy);
        putc(*mark & 0xf0, copy);
    }
    fwrite(at, 1, end - at, copy);
    return fflush(copy) == 0 && !ferror(copy);
}

mat_t *matio_open(const matio *library, const char *path, GBytes *bytes) {
    size_t size;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    if (size < MAT_HEADER_SIZE || memcmp(data, "MATLAB 7.3", 10) != 0 ||
        !next_padding_mark(data, data + size))
        return library->Mat_Open(path, MAT_ACC_RDONLY);
    g_autofree char *name = NULL;
    FILE *copy = fdopen(g_file_open_tmp("spdlrr-XXXXXX.mat", &name, NULL), "w");
    if (!copy)
        return NULL;
    bool written = write_as_matlab_would(copy, data, data + size);
    mat_t *file = written ? library->Mat_Open(name, MAT_ACC_RDONLY) : NULL;
    unlink(name);
    fclose(copy);
    return file;
}
