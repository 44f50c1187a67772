#include <png.h>
#include <string.h>

#include "ingest/vision/codecs.h"
#include "ingest/vision/image.h"
#include "ingest/vision/palette.h"

/* libpng leaves by longjmp, so whatever must be freed lives here, outside the jumping function. */
typedef struct decoding {
    png_structp png;
    png_infop info;
    const uint8_t *bytes;
    size_t left;
    raw_pixels raw;
    uint8_t *samples;
} decoding;

static void on_error(png_structp png, png_const_charp cause) {
    error_format(png_get_error_ptr(png), "the PNG is damaged: %s", cause);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp cause) {
    (void)png, (void)cause;
}

static void on_read(png_structp png, png_bytep to, size_t count) {
    decoding *job = png_get_io_ptr(png);
    if (count > job->left)
        png_error(png, "it ends early");
    memcpy(to, job->bytes, count);
    job->bytes += count;
    job->left -= count;
}

/* Samples are taken as stored: the simplified API would apply gamma, and differently by depth. */
static spdlrr_status read_samples(decoding *job, size_t max_pixels, spdlrr_error *error) {
    png_structp png = job->png;
    if (setjmp(png_jmpbuf(png)))
        return SPDLRR_INVALID;
    png_set_read_fn(png, job, on_read);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
    png_read_info(png, job->info);
    raw_pixels *raw = &job->raw;
    raw->width = png_get_image_width(png, job->info);
    raw->height = png_get_image_height(png, job->info);
    TRY(layout_check_size(raw->width, raw->height, max_pixels, error));

    png_set_expand(png);
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, job->info);
    raw->channels = png_get_channels(png, job->info);
    raw->stride = png_get_rowbytes(png, job->info);
    raw->type = png_get_bit_depth(png, job->info) == 16 ? SAMPLE_UINT16 : SAMPLE_UINT8;
    raw->data = job->samples = calloc(raw->height, raw->stride);
    if (!job->samples)
        return FAIL_MEMORY(error);
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < raw->height; y++)
            png_read_row(png, job->samples + y * raw->stride, NULL);
    png_read_end(png, job->info);
    return SPDLRR_OK;
}

static spdlrr_status make_frame(decoding *job, frame **result, spdlrr_error *error) {
    static const char header[6] = "Exif";
    orientation turn = ORIENTATION_UPRIGHT;
    png_uint_32 size = 0;
    png_bytep exif = NULL;
    if (png_get_eXIf_1(job->png, job->info, &size, &exif)) {
        AUTO_FREE uint8_t *block = NEW(uint8_t, 1, sizeof header + size);
        if (!block)
            return FAIL_MEMORY(error);
        memcpy(mempcpy(block, header, sizeof header), exif, size);
        turn = read_orientation(block, sizeof header + size);
    }
    layout pixels = layout_of_raw(&job->raw);
    return frame_new(&pixels, turn, free, TAKE(job->samples), result, error);
}

spdlrr_status decode_png(const uint8_t *bytes, size_t size, size_t max_pixels, frame **result,
                         spdlrr_error *error) {
    decoding job = {.bytes = bytes, .left = size};
    job.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    job.info = png_create_info_struct(job.png);
    spdlrr_status status = job.info ? read_samples(&job, max_pixels, error) : FAIL_MEMORY(error);
    if (status == SPDLRR_OK)
        status = make_frame(&job, result, error);
    png_destroy_read_struct(&job.png, &job.info, NULL);
    free(job.samples);
    return status;
}

static spdlrr_status encode(png_image image, const uint8_t *pixels, const void *palette,
                            void **bytes, size_t *size, spdlrr_error *error) {
    image.version = PNG_IMAGE_VERSION;
    image.flags = PNG_IMAGE_FLAG_FAST;
    png_alloc_size_t length = PNG_IMAGE_PNG_SIZE_MAX(image);
    AUTO_FREE void *encoded = NEW(uint8_t, 1, length);
    if (!encoded)
        return FAIL_MEMORY(error);
    if (!png_image_write_to_memory(&image, encoded, &length, 0, pixels, 0, palette))
        return FAIL(error, SPDLRR_INVALID, "cannot encode a PNG: %s", image.message);
    *bytes = TAKE(encoded);
    *size = length;
    return SPDLRR_OK;
}

spdlrr_status image_encode_png(const uint8_t *pixels, size_t width, size_t height, size_t channels,
                               void **bytes, size_t *size, spdlrr_error *error) {
    png_image image = {.width = width, .height = height};
    image.format = channels == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB;
    return encode(image, pixels, NULL, bytes, size, error);
}

spdlrr_status image_encode_labels(const uint8_t *labels, size_t width, size_t height, size_t count,
                                  void **bytes, size_t *size, spdlrr_error *error) {
    uint8_t palette[PALETTE_SIZE][3];
    palette_fill(palette);
    png_image image = {.width = width, .height = height, .format = PNG_FORMAT_RGB_COLORMAP};
    /* With a smaller palette libpng packs the indices, which not every reader undoes. */
    image.colormap_entries = size_max(count, 17);
    return encode(image, labels, palette, bytes, size, error);
}
