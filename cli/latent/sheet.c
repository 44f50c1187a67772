#include "cli/latent/sheet.h"

#include <math.h>
#include <string.h>

#include "ingest/files/output.h"
#include "ingest/vision/image.h"

enum {
    SHEET_COLUMNS = 16,
    SHEET_MARGIN = 2,
    TILE_SIDE = 96, /* small pictures are enlarged towards this */
};

typedef struct sheet {
    size_t width, height, zoom; /* of a picture, and the pixels that each of its own becomes */
    size_t columns, stride;
    uint8_t *pixels;
} sheet;

/* The values that are shown as black and as white. */
typedef struct levels {
    double black, white;
} levels;

static levels full_range(const double *picture, size_t size) {
    levels range = {0, 0};
    for (size_t k = 0; k < size; k++)
        range = (levels){fmin(range.black, picture[k]), fmax(range.white, picture[k])};
    return range;
}

static levels around_zero(double reach) {
    return (levels){-reach, reach};
}

static size_t tile_start(const sheet *page, size_t index, size_t side) {
    return SHEET_MARGIN + index * (side * page->zoom + SHEET_MARGIN);
}

static void draw_tile(const sheet *page, size_t row, size_t column, const double *picture,
                      levels range) {
    uint8_t *corner = page->pixels + tile_start(page, row, page->height) * page->stride +
                      tile_start(page, column, page->width);
    for (size_t y = 0; y < page->height * page->zoom; y++)
        for (size_t x = 0; x < page->width * page->zoom; x++) {
            double value = picture[y / page->zoom * page->width + x / page->zoom];
            double level = range.white > range.black
                               ? (value - range.black) / (range.white - range.black)
                               : 0.5;
            corner[y * page->stride + x] = (uint8_t)lround(255 * fmin(fmax(level, 0), 1));
        }
}

spdlrr_status sheet_save(const char *path, const latent_input *input, const decomposition *parts,
                         size_t width, spdlrr_error *error) {
    size_t size = input->length, rows = parts->l.rank > 0 ? 4 : 3;
    sheet page = {width, size / width, .columns = size_min(input->count, SHEET_COLUMNS)};
    page.zoom = size_max(1, TILE_SIDE / size_max(page.width, page.height));
    page.stride = tile_start(&page, page.columns, page.width);
    size_t height = tile_start(&page, rows, page.height);
    AUTO_FREE uint8_t *pixels = page.pixels = NEW(uint8_t, height, page.stride);
    if (!pixels)
        return FAIL_MEMORY(error);
    memset(pixels, UINT8_MAX, height * page.stride);

    for (size_t column = 0; column < page.columns; column++) {
        size_t start = column * input->count / page.columns * size;
        levels range = full_range(input->vectors + start, size);
        levels signed_range = around_zero((range.white - range.black) / 4);
        draw_tile(&page, 0, column, input->vectors + start, range);
        draw_tile(&page, 1, column, parts->principal + start, range);
        if (parts->l.rank > 0)
            draw_tile(&page, 2, column, parts->salient + start, signed_range);
        draw_tile(&page, rows - 1, column, parts->errors + start, signed_range);
    }
    AUTO_FREE void *bytes = NULL;
    size_t length = 0;
    TRY(image_encode_png(pixels, page.stride, height, 1, &bytes, &length, error));
    return output_save(path, bytes, length, error);
}
