#include "ingest/files/unpacked.h"

#include <errno.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ingest/files/content.h"
#include "solver/base/pages.h"

spdlrr_status unpacked_new(size_t packed_size, unpacked **result, spdlrr_error *error) {
    AUTO(unpacked) unpacked *file = NEW(unpacked, 1, 1);
    if (!file)
        return FAIL_MEMORY(error);
    size_t limit = size_min(CONTENT_MAX_BYTES, pages_allowed() / 2);
    file->capacity = size_min(packed_size * DEFLATE_MOST_RATIO, limit);
    file->data = pages_new(file->capacity);
    file->inflater = libdeflate_alloc_decompressor();
    if (!file->data || !file->inflater)
        return FAIL_MEMORY(error);
    *result = TAKE(file);
    return SPDLRR_OK;
}

void unpacked_free(unpacked *file) {
    pages_free(file->data, file->capacity);
    libdeflate_free_decompressor(file->inflater);
    free(file);
}

static enum libdeflate_result unpack_stream(unpacked *file, packing form, const uint8_t *bytes,
                                            size_t size, size_t *read, size_t *written) {
    uint8_t *end = file->data + file->size;
    size_t room = file->capacity - file->size;
    if (form == PACKING_ZLIB)
        return libdeflate_zlib_decompress_ex(file->inflater, bytes, size, end, room, read, written);
    if (form == PACKING_GZIP)
        return libdeflate_gzip_decompress_ex(file->inflater, bytes, size, end, room, read, written);
    if (size > room)
        return LIBDEFLATE_INSUFFICIENT_SPACE;
    memcpy(end, bytes, size);
    *read = *written = size;
    return LIBDEFLATE_SUCCESS;
}

spdlrr_status unpacked_append(unpacked *file, packing form, const uint8_t *bytes, size_t size,
                              spdlrr_error *error) {
    /* A gzip file that was appended to has several streams. */
    for (size_t read, written; size > 0; bytes += read, size -= read, file->size += written) {
        enum libdeflate_result outcome = unpack_stream(file, form, bytes, size, &read, &written);
        if (outcome == LIBDEFLATE_INSUFFICIENT_SPACE)
            return FAIL(error, SPDLRR_LIMIT,
                        "it unpacks to more than %zu MiB: use a plain .npy file",
                        file->capacity >> 20);
        if (outcome != LIBDEFLATE_SUCCESS)
            return FAIL(error, SPDLRR_INVALID, "it is cut short or damaged");
    }
    return SPDLRR_OK;
}

spdlrr_status unpacked_open(const unpacked *file, int *descriptor, spdlrr_error *error) {
    int copy = memfd_create("unpacked", MFD_CLOEXEC);
    ssize_t count = copy;
    for (size_t done = 0; count >= 0 && done < file->size; done += count)
        count = write(copy, file->data + done, file->size - done);
    if (count >= 0) {
        *descriptor = copy;
        return SPDLRR_OK;
    }
    spdlrr_status status = FAIL(error, SPDLRR_IO, "cannot unpack it: %s", g_strerror(errno));
    if (copy >= 0)
        close(copy);
    return status;
}
