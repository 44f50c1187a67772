/* A tile of pixels becomes features in the first-level cache, and is then multiplied out with as
 * many running sums as there are registers. With 32 of those, the first features go at once. Sums
 * pass through three levels (tile, patch, and the caller's doubles), so that none in single
 * precision has many terms. */
#include "ingest/vision/moment_kernel.h"

#include "ingest/vision/layout.h"
#include "solver/base/simd.h"

#define UNROLL _Pragma("GCC unroll 32")

enum {
    TILE = 32, /* vectors */
    MAX_RUNNING_SUMS = 24,
    FIRST_ROWS = SIMD_REGISTERS >= 32 ? 6 : 0, /* of the triangle, which need no tile */
};

typedef vfloat tile[TILE][MAX_FEATURES - 1];

SIMD_INLINE vfloat choose(vint mask, vfloat yes, vfloat no) {
    return (vfloat)((mask & (vint)yes) | (~mask & (vint)no));
}

SIMD_INLINE vfloat larger(vfloat a, vfloat b) {
    return choose(a > b, a, b);
}

SIMD_INLINE vfloat root(vfloat x) {
    vfloat result;
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        result[lane] = sqrtf(x[lane]);
    return result;
}

/* HSV's hue in turns. It is 0 where the colour is within half a grey level of grey. */
SIMD_INLINE vfloat hue(const patch *region, ptrdiff_t at) {
    vfloat blue = vfloat_load(region->planes[1] + at), red = vfloat_load(region->planes[2] + at);
    vfloat green = (float)(-LUMA_RED / LUMA_GREEN) * red - (float)(LUMA_BLUE / LUMA_GREEN) * blue;
    vfloat top = larger(red, larger(green, blue));
    vfloat spread = top + larger(-red, larger(-green, -blue));
    vfloat sixths = choose(top == red, green - blue,
                           choose(top == green, blue - red + 2 * spread, red - green + 4 * spread));
    return choose(spread > 0.5F / 255, sixths / (6 * spread), (vfloat){0});
}

SIMD_INLINE vfloat hue_slope(const patch *region, ptrdiff_t at) {
    ptrdiff_t pitch = region->pitch;
    vfloat turns = vfloat_abs(hue(region, at + pitch) - hue(region, at - pitch));
    return 0.5F * choose(turns > 0.5F, 1 - turns, turns);
}

/* |sin + cos| of the gradient's angle, which tends to 1 as the gradient sinks into rounding. */
SIMD_INLINE vfloat slant(vfloat dx, vfloat dy) {
    const float faint = 1e-4F;
    return (vfloat_abs(dx + dy) + faint) / (root(dx * dx + dy * dy) + faint);
}

SIMD_INLINE void compute_features(descriptor_kind kind, const patch *region, ptrdiff_t at, vfloat x,
                                  float y, vfloat *features) {
    const float *luma = region->planes[0] + at;
    vfloat centre = vfloat_load(luma), left = vfloat_load(luma - 1), right = vfloat_load(luma + 1);
    vfloat above = vfloat_load(luma - region->pitch), below = vfloat_load(luma + region->pitch);
    vfloat slopes[4] = {0.5F * (right - left), 0.5F * (below - above), left + right - 2 * centre,
                        above + below - 2 * centre};
    *features++ = centre - region->shifts[0];
    if (kind == DESCRIPTOR_COLOR || kind == DESCRIPTOR_FACE) {
        *features++ = vfloat_load(region->planes[1] + at) - region->shifts[1];
        *features++ = vfloat_load(region->planes[2] + at) - region->shifts[2];
        *features++ = x;
    }
    if (kind == DESCRIPTOR_COLOR)
        *features++ = y - (vfloat){0};
    if (kind == DESCRIPTOR_FACE) {
        *features++ = vfloat_abs(slopes[0]);
        *features++ = vfloat_abs(slopes[1]);
        *features++ = slant(slopes[0], slopes[1]);
        *features++ = hue_slope(region, at);
    } else if (kind == DESCRIPTOR_RICH) {
        UNROLL for (size_t k = 0; k < 4; k++) {
            features[k] = slopes[k];
            features[4 + k] = root(vfloat_abs(slopes[k]));
        }
    } else {
        UNROLL for (size_t k = 0; k < 4; k++) {
            *features++ = vfloat_abs(slopes[k]);
        }
    }
}

SIMD_INLINE size_t triangle(size_t rows) {
    return rows * (rows + 1) / 2;
}

/* Adds to rows `first` to `end` - 1 of the triangle. The last of `count` features is the 1, whose
 * product with itself is left out. */
SIMD_INLINE void multiply(const vfloat *features, size_t count, size_t first, size_t end,
                          vfloat *sums) {
    UNROLL for (size_t j = 0; j < end; j++) {
        UNROLL for (size_t i = first; i < end; i++) {
            size_t k = triangle(i) + j - triangle(first);
            if (j <= i && i < count - 1)
                sums[k] += features[i] * features[j];
            else if (j < i)
                sums[k] += features[j];
        }
    }
}

/* Moves the running sums of rows `first` to `end` - 1 to the products. */
SIMD_INLINE void flush(vfloat *sums, size_t first, size_t end, vfloat *products) {
    UNROLL for (size_t k = 0; k < triangle(end) - triangle(first); k++) {
        products[triangle(first) + k] += sums[k];
        sums[k] = (vfloat){0};
    }
}

/* Rows `first` to `end` - 1 of the triangle, as far as the kind has them. */
SIMD_INLINE void multiply_rows(tile features, size_t used, size_t count, size_t first, size_t end,
                               vfloat *products) {
    end = end < count ? end : count;
    if (first >= end)
        return;
    vfloat sums[MAX_RUNNING_SUMS] = {0};
    for (size_t t = 0; t < used; t++)
        multiply(features[t], count, first, end, sums);
    flush(sums, first, end, products);
}

SIMD_INLINE void finish_tile(tile features, size_t used, size_t count, vfloat *first_sums,
                             vfloat *products) {
    flush(first_sums, 0, FIRST_ROWS, products);
    if (SIMD_REGISTERS >= 32) {
        multiply_rows(features, used, count, 6, 8, products);
        multiply_rows(features, used, count, 8, 10, products);
        return;
    }
    multiply_rows(features, used, count, 0, 4, products);
    multiply_rows(features, used, count, 4, 6, products);
    UNROLL for (size_t row = 6; row < MAX_FEATURES; row++) {
        multiply_rows(features, used, count, row, row + 1, products);
    }
}

SIMD_INLINE float sum_lanes(vfloat x) {
    typedef float quad __attribute__((vector_size(16)));
    quad parts[FLOAT_LANES / 4], sum = {0};
    memcpy(parts, &x, sizeof x);
    UNROLL for (size_t k = 0; k < FLOAT_LANES / 4; k++) {
        sum += parts[k];
    }
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

SIMD_INLINE void accumulate_kind(descriptor_kind kind, patch region, double *sums) {
    size_t count = feature_count(kind), used = 0;
    tile kept;
    vfloat products[MAX_PRODUCTS], first_sums[MAX_RUNNING_SUMS] = {0}, lanes = {0};
    UNROLL for (size_t k = 0; k < triangle(count); k++) {
        products[k] = (vfloat){0};
    }
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        lanes[lane] = lane;
    for (size_t row = 0; row < region.height; row++) {
        float y = region.y_first + row * region.y_step;
        vfloat columns = lanes;
        for (size_t x = 0; x < region.width; x += FLOAT_LANES, columns += (float)FLOAT_LANES) {
            vfloat features[MAX_FEATURES - 1];
            compute_features(kind, &region, row * region.pitch + x, columns * region.x_step - 0.5F,
                             y, features);
            if (__builtin_expect(x + FLOAT_LANES > region.width, false)) {
                UNROLL for (size_t k = 0; k < count - 1; k++) {
                    features[k] = choose(columns < (float)region.width, features[k], (vfloat){0});
                }
            }
            multiply(features, count, 0, FIRST_ROWS, first_sums);
            UNROLL for (size_t k = 0; k < count - 1; k++) {
                kept[used][k] = features[k];
            }
            if (++used == TILE) {
                finish_tile(kept, used, count, first_sums, products);
                used = 0;
            }
        }
    }
    if (used)
        finish_tile(kept, used, count, first_sums, products);
    for (size_t k = 0; k < triangle(count) - 1; k++)
        sums[k] += sum_lanes(products[k]);
    sums[triangle(count) - 1] += (double)(region.width * region.height);
}

static void accumulate(descriptor_kind kind, const patch *region, double *sums) {
    if (kind == DESCRIPTOR_TEXTURE)
        accumulate_kind(DESCRIPTOR_TEXTURE, *region, sums);
    else if (kind == DESCRIPTOR_COLOR)
        accumulate_kind(DESCRIPTOR_COLOR, *region, sums);
    else if (kind == DESCRIPTOR_FACE)
        accumulate_kind(DESCRIPTOR_FACE, *region, sums);
    else
        accumulate_kind(DESCRIPTOR_RICH, *region, sums);
}

const moment_kernel SIMD_NAME(moment_kernel) = {accumulate};
