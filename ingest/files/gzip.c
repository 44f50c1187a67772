#include "ingest/files/gzip.h"

#include <errno.h>
#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ingest/files/content.h"
#include "solver/base/pages.h"

/* A file that was appended to has several streams. */
static spdlrr_status inflate_streams(struct libdeflate_decompressor *inflater, GBytes *packed,
                                     char *data, size_t room, size_t *size, spdlrr_error *error) {
    size_t left;
    const char *next = g_bytes_get_data(packed, &left);
    for (size_t read, written; left > 0; next += read, left -= read, *size += written) {
        enum libdeflate_result outcome = libdeflate_gzip_decompress_ex(
            inflater, next, left, data + *size, room - *size, &read, &written);
        if (outcome == LIBDEFLATE_INSUFFICIENT_SPACE)
            return FAIL(error, SPDLRR_LIMIT,
                        "it unpacks to more than %zu MiB: use a plain .npy file", room >> 20);
        if (outcome != LIBDEFLATE_SUCCESS)
            return FAIL(error, SPDLRR_INVALID, "it is cut short or damaged");
    }
    return SPDLRR_OK;
}

static spdlrr_status to_file(const char *data, size_t size, int *descriptor, spdlrr_error *error) {
    int copy = memfd_create("unpacked", MFD_CLOEXEC);
    ssize_t count = copy;
    for (size_t done = 0; count >= 0 && done < size; done += count)
        count = write(copy, data + done, size - done);
    if (count >= 0) {
        *descriptor = copy;
        return SPDLRR_OK;
    }
    spdlrr_status status = FAIL(error, SPDLRR_IO, "cannot unpack it: %s", g_strerror(errno));
    if (copy >= 0)
        close(copy);
    return status;
}

spdlrr_status gzip_unpack(GBytes *packed, int *descriptor, spdlrr_error *error) {
    size_t limit = size_min(CONTENT_MAX_BYTES, pages_allowed() / 2), size = 0;
    size_t room = size_min(g_bytes_get_size(packed) * DEFLATE_MOST_RATIO, limit);
    char *data = pages_new(room); /* only the part that is written takes any memory */
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    spdlrr_status status = data && inflater
                               ? inflate_streams(inflater, packed, data, room, &size, error)
                               : FAIL_MEMORY(error);
    if (status == SPDLRR_OK)
        status = to_file(data, size, descriptor, error);
    libdeflate_free_decompressor(inflater);
    pages_free(data, room);
    return status;
}
