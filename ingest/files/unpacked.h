/* What compressed bytes unpack to, as a file in memory. */
#ifndef INGEST_FILES_UNPACKED_H
#define INGEST_FILES_UNPACKED_H

#include <stdbool.h>
#include <stdint.h>

#include "solver/base/error.h"
#include "solver/base/memory.h"

enum {
    DEFLATE_MOST_RATIO = 1100, /* deflate reaches 1,032 to 1 */
};

typedef enum packing {
    PACKING_NONE,
    PACKING_ZLIB,
    PACKING_GZIP,
} packing;

typedef struct unpacked {
    uint8_t *data;
    size_t size, capacity;
    struct libdeflate_decompressor *inflater;
} unpacked;

/* With room for all that `packed_size` bytes can hold, up to CONTENT_MAX_BYTES or half the memory.
 * Only the part that is written takes any. */
spdlrr_status unpacked_new(size_t packed_size, unpacked **result, spdlrr_error *error);
void unpacked_free(unpacked *file);
AUTO_DEFINE(unpacked, unpacked_free)

/* Appends what the bytes hold. Its checksum must be right. */
spdlrr_status unpacked_append(unpacked *file, packing form, const uint8_t *bytes, size_t size,
                              spdlrr_error *error);

/* A file of the bytes so far, which the caller closes. */
spdlrr_status unpacked_open(const unpacked *file, int *descriptor, spdlrr_error *error);

#endif
