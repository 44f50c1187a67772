#include "ingest/vision/palette.h"

#include <math.h>
#include <stdbool.h>

#include "solver/base/memory.h"

void palette_fill(uint8_t palette[PALETTE_SIZE][3]) {
    const double golden_angle = M_PI * (3 - sqrt(5));
    static const double lightness[] = {130, 160, 100};
    for (size_t label = 0; label < PALETTE_SIZE; label++)
        for (size_t k = 0; k < 3; k++)
            palette[label][k] = (uint8_t)(lightness[label % 3] +
                                          94 * cos(3.7 + label * golden_angle - k * 2 * M_PI / 3));
}

void palette_overlay(const uint8_t *labels, size_t width, size_t height, uint8_t *rgb) {
    uint8_t palette[PALETTE_SIZE][3];
    palette_fill(palette);
    size_t line = 1 + size_max(width, height) / 1000;
    for (size_t y = 0; y < height; y++) {
        const uint8_t *row = labels + y * width;
        const uint8_t *below = labels + size_min(y + line, height - 1) * width;
        for (size_t x = 0; x < width; x++, rgb += 3) {
            bool border = row[x] != below[x] || row[x] != row[size_min(x + line, width - 1)];
            for (size_t k = 0; k < 3; k++)
                rgb[k] = border ? 255 : (5 * rgb[k] + 3 * palette[row[x]][k]) / 8;
        }
    }
}
