#include "ingest/files/matio_calls.h"

#include <string.h>
#include <unistd.h>

#include "ingest/files/matio_library.h"
#include "ingest/files/unpacked.h"

enum {
    TAG_SIZE = 8,
    OBJECTS_OFFSET = 116, /* in the header: where the data of objects lie */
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

/* A number of a version 5 file, to or from the machine's byte order. */
static uint32_t reorder(const uint8_t *file, uint32_t number) {
    return file[MAT_HEADER_SIZE - 2] == 'I' ? GUINT32_FROM_LE(number) : GUINT32_FROM_BE(number);
}

/* What stands before each variable. */
typedef struct tag {
    uint32_t type, length;
} tag;

static tag tag_at(const uint8_t *file, size_t at) {
    tag raw;
    memcpy(&raw, file + at, sizeof raw);
    return (tag){reorder(file, raw.type), reorder(file, raw.length)};
}

bool mat5_is_cut_short(GBytes *bytes) {
    size_t size, at = MAT_HEADER_SIZE;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    while (at + TAG_SIZE <= size)
        at += TAG_SIZE + (size_t)tag_at(data, at).length;
    return at > size;
}

static bool append_variable(unpacked *copy, const uint8_t *file, size_t at) {
    tag outer = tag_at(file, at);
    size_t start = copy->size;
    if (outer.type != MAT_T_COMPRESSED)
        return unpacked_append(copy, PACKING_NONE, file + at, TAG_SIZE + (size_t)outer.length,
                               NULL) == SPDLRR_OK;
    return unpacked_append(copy, PACKING_ZLIB, file + at + TAG_SIZE, outer.length, NULL) ==
               SPDLRR_OK &&
           copy->size >= start + TAG_SIZE &&
           tag_at(copy->data, start).length == copy->size - start - TAG_SIZE;
}

/* A version 5 file with its variables unpacked, which libdeflate does in a third of matio's time.
 * -1 if the first is not compressed or anything is amiss: matio is then the judge. */
static int unpack_variables(GBytes *bytes) {
    size_t size;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    AUTO(unpacked) unpacked *copy = NULL;
    if (size < MAT_HEADER_SIZE + TAG_SIZE ||
        tag_at(data, MAT_HEADER_SIZE).type != MAT_T_COMPRESSED || mat5_is_cut_short(bytes) ||
        unpacked_new(size, &copy, NULL) != SPDLRR_OK)
        return -1;
    unpacked_append(copy, PACKING_NONE, data, MAT_HEADER_SIZE, NULL);
    memset(copy->data + OBJECTS_OFFSET, 0, sizeof(uint64_t));
    for (size_t at = MAT_HEADER_SIZE; at + TAG_SIZE <= size;
         at += TAG_SIZE + (size_t)tag_at(data, at).length)
        if (!append_variable(copy, data, at))
            return -1;
    int descriptor = -1;
    unpacked_open(copy, &descriptor, NULL);
    return descriptor;
}

static mat_t *open_version_5(const matio *library, const char *path, GBytes *bytes) {
    int descriptor = unpack_variables(bytes);
    if (descriptor < 0)
        return library->Mat_Open(path, MAT_ACC_RDONLY);
    g_autofree char *name = g_strdup_printf("/proc/self/fd/%d", descriptor);
    mat_t *file = library->Mat_Open(name, MAT_ACC_RDONLY);
    close(descriptor);
    return file ? file : library->Mat_Open(path, MAT_ACC_RDONLY);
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
    if (size < MAT_HEADER_SIZE || memcmp(data, "MATLAB 7.3", 10) != 0)
        return open_version_5(library, path, bytes);
    if (!next_padding_mark(data, data + size))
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
