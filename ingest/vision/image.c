#include "ingest/vision/image.h"

#include <libexif/exif-data.h>
#include <limits.h>
#include <string.h>

#include "ingest/vision/codecs.h"

static bool is_jpeg(const void *bytes, size_t size) {
    return size >= 3 && memcmp(bytes, "\xff\xd8\xff", 3) == 0;
}

static bool is_png(const void *bytes, size_t size) {
    return size >= 8 && memcmp(bytes, "\x89PNG\r\n\x1a\n", 8) == 0;
}

bool image_recognised(const void *bytes, size_t size) {
    return is_jpeg(bytes, size) || is_png(bytes, size);
}

spdlrr_status image_decode(const void *bytes, size_t size, size_t max_pixels, frame **result,
                           spdlrr_error *error) {
    if (is_jpeg(bytes, size))
        return decode_jpeg(bytes, size, max_pixels, result, error);
    if (is_png(bytes, size))
        return decode_png(bytes, size, max_pixels, result, error);
    return FAIL(error, SPDLRR_INVALID, "the image is neither a JPEG nor a PNG");
}

orientation read_orientation(const uint8_t *bytes, size_t size) {
    ExifData *exif = exif_data_new();
    if (!exif)
        return ORIENTATION_UPRIGHT;
    exif_data_unset_option(exif, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif_data_load_data(exif, bytes, size_min(size, INT_MAX));
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    orientation turn = ORIENTATION_UPRIGHT;
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= sizeof(ExifShort))
        turn = exif_get_short(entry->data, exif_data_get_byte_order(exif));
    exif_data_unref(exif);
    return turn;
}
