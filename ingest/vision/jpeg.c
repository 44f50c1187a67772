#include <string.h>
#include <turbojpeg.h>

#include "ingest/vision/codecs.h"
#include "ingest/vision/image.h"

enum {
    THUMBNAIL_QUALITY = 75,
};

typedef void turbo;
AUTO_DEFINE(turbo, tjDestroy)

/* Cameras often write harmless stray bytes, so of the warnings only missing pixels count. */
static spdlrr_status check_decoding(turbo *decoder, int outcome, spdlrr_error *error) {
    if (outcome == 0)
        return SPDLRR_OK;
    const char *cause = tjGetErrorStr2(decoder);
    if (tjGetErrorCode(decoder) == TJERR_WARNING && !strstr(cause, "remature end"))
        return SPDLRR_OK;
    return FAIL(error, SPDLRR_INVALID, "the JPEG is damaged: %s", cause);
}

/* JPEG holds inks inverted, so red, green and blue are the first three times the fourth. */
static void remove_inks(uint8_t *pixels, size_t count) {
    for (uint8_t *pixel = pixels; pixel < pixels + 4 * count; pixel += 4)
        for (size_t k = 0; k < 3; k++)
            pixel[k] = (pixel[k] * pixel[3] + 127) / 255;
}

spdlrr_status decode_jpeg(const uint8_t *bytes, size_t size, size_t max_pixels, frame **result,
                          spdlrr_error *error) {
    AUTO(turbo) turbo *decoder = tjInitDecompress();
    if (!decoder)
        return FAIL_MEMORY(error);
    int width = 0, height = 0, sampling = 0, space = 0;
    int outcome = tjDecompressHeader3(decoder, bytes, size, &width, &height, &sampling, &space);
    /* This call also fails on unusual subsampling, which decodes all the same. */
    if (width <= 0 || height <= 0) {
        TRY(check_decoding(decoder, outcome, error));
        return FAIL(error, SPDLRR_INVALID, "the JPEG is damaged: it holds no picture");
    }
    TRY(layout_check_size(width, height, max_pixels, error));

    int format = space == TJCS_GRAY                         ? TJPF_GRAY
                 : space == TJCS_CMYK || space == TJCS_YCCK ? TJPF_CMYK
                                                            : TJPF_RGB;
    raw_pixels raw = {.width = width, .height = height, .channels = tjPixelSize[format]};
    AUTO_FREE uint8_t *samples = NEW(uint8_t, raw.width * raw.height, raw.channels);
    if (!samples)
        return FAIL_MEMORY(error);
    outcome =
        tjDecompress2(decoder, bytes, size, samples, width, 0, height, format, TJFLAG_LIMITSCANS);
    TRY(check_decoding(decoder, outcome, error));
    if (format == TJPF_CMYK)
        remove_inks(samples, raw.width * raw.height);
    raw.data = samples;
    layout pixels = layout_of_raw(&raw);
    return frame_new(&pixels, read_orientation(bytes, size), free, TAKE(samples), result, error);
}

spdlrr_status image_thumbnail(const frame *picture, size_t side, void **bytes, size_t *size,
                              spdlrr_error *error) {
    size_t longer = size_max(frame_width(picture), frame_height(picture));
    side = size_min(side, longer);
    size_t width = size_max(1, (frame_width(picture) * side + longer / 2) / longer);
    size_t height = size_max(1, (frame_height(picture) * side + longer / 2) / longer);
    bool color = frame_has_color(picture);
    int sampling = color ? TJSAMP_420 : TJSAMP_GRAY;
    unsigned long length = tjBufSize(width, height, sampling);
    AUTO_FREE uint8_t *pixels = NEW(uint8_t, height, 3 * width);
    AUTO_FREE uint8_t *jpeg = NEW(uint8_t, 1, length);
    AUTO(turbo) turbo *encoder = tjInitCompress();
    if (!pixels || !jpeg || !encoder)
        return FAIL_MEMORY(error);
    TRY(frame_to_bytes(picture, width, height, color ? 3 : 1, pixels, error));
    if (tjCompress2(encoder, pixels, width, 0, height, color ? TJPF_RGB : TJPF_GRAY, &jpeg, &length,
                    sampling, THUMBNAIL_QUALITY, TJFLAG_NOREALLOC) != 0)
        return FAIL(error, SPDLRR_INVALID, "cannot encode a JPEG: %s", tjGetErrorStr2(encoder));
    *bytes = array_copy(jpeg, length);
    *size = length;
    return *bytes ? SPDLRR_OK : FAIL_MEMORY(error);
}
