/* The colours of labels, and labels drawn over a picture. */
#ifndef INGEST_VISION_PALETTE_H
#define INGEST_VISION_PALETTE_H

#include <stddef.h>
#include <stdint.h>

enum {
    PALETTE_SIZE = 256,
};

/* An RGB colour per label. Neighbouring numbers get far-apart hues. */
void palette_fill(uint8_t palette[PALETTE_SIZE][3]);

/* Tints height x width x 3 bytes by their labels, and draws the borders between labels. */
void palette_overlay(const uint8_t *labels, size_t width, size_t height, uint8_t *rgb);

#endif
