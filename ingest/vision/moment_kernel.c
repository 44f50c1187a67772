/* A tile is one vector wide and runs down a patch. Its pixels become features in the first-level
 * cache, which are multiplied out in steps that each fit the registers.
 *
 * The coordinates take no products. Down a tile x is constant and y rises evenly, so the running
 * sum s of a feature, and the running sum of s, give both. Sums pass through three levels (tile,
 * span, and the caller's doubles), so that none in single precision has many terms. */
#include "ingest/vision/moment_kernel.h"

#include "ingest/vision/lanes.h"
#include "ingest/vision/layout.h"

enum {
    SPAN = 128 * FLOAT_LANES, /* pixels */
    MAX_SAMPLED = MAX_FEATURES - 1,
    MAX_STEPS = 5,
};

typedef struct range {
    size_t first, end;
} range;

/* The products of features `rows` and `columns` within the triangle, and the sums of `totals`. */
typedef struct step {
    range rows, columns, totals;
} step;

typedef struct running {
    vfloat products[MAX_SAMPLED][MAX_SAMPLED], totals[MAX_SAMPLED], ramps[MAX_SAMPLED];
} running;

typedef struct tile {
    vfloat *features; /* height x sampled_count */
    const patch *region;
    size_t left;
    vfloat inside; /* 1 in the lanes that lie within the patch, else 0 */
    vfloat x;
    float y_end, y_step; /* y_end is that of the row below */
} tile;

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

SIMD_INLINE void compute_features(descriptor_kind kind, const patch *region, ptrdiff_t at,
                                  vfloat *features) {
    const float *luma = region->planes[0] + at;
    vfloat centre = vfloat_load(luma), left = vfloat_load(luma - 1), right = vfloat_load(luma + 1);
    vfloat above = vfloat_load(luma - region->pitch), below = vfloat_load(luma + region->pitch);
    vfloat slopes[4] = {0.5F * (right - left), 0.5F * (below - above), left + right - 2 * centre,
                        above + below - 2 * centre};
    *features++ = centre - region->shifts[0];
    if (has_color(kind)) {
        *features++ = vfloat_load(region->planes[1] + at) - region->shifts[1];
        *features++ = vfloat_load(region->planes[2] + at) - region->shifts[2];
    }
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

SIMD_INLINE size_t entry(size_t row, size_t column) {
    return row * (row + 1) / 2 + column;
}

/* The features that come from pixels. */
SIMD_INLINE size_t sampled_count(descriptor_kind kind) {
    return feature_count(kind) - (has_color(kind) ? 3 : 1);
}

/* The first step is taken while the features are computed, so it has fewer registers to spare. */
SIMD_INLINE step choose_step(descriptor_kind kind, size_t index) {
    /* For 16 and for 32 registers, and for 5, 7 and 9 features. */
    static const step steps[2][3][MAX_STEPS] = {
        {
            {{{0, 3}, {0, 3}, {0, 1}}, {{3, 5}, {0, 5}, {1, 5}}},
            {{{0, 3}, {0, 3}, {0}},
             {{3, 7}, {0, 3}, {0}},
             {{3, 7}, {3, 4}, {0, 4}},
             {{4, 7}, {4, 7}, {4, 7}}},
            {{{0, 3}, {0, 3}, {0, 1}},
             {{3, 7}, {0, 3}, {0}},
             {{3, 7}, {3, 7}, {5, 6}},
             {{7, 9}, {0, 4}, {1, 5}},
             {{7, 9}, {4, 9}, {6, 9}}},
        },
        {
            {{{0, 5}, {0, 5}, {0, 5}}},
            {{{0, 5}, {0, 5}, {0, 2}}, {{5, 7}, {0, 7}, {2, 7}}},
            {{{0, 6}, {0, 6}, {0}}, {{6, 8}, {0, 8}, {0, 5}}, {{8, 9}, {0, 9}, {5, 9}}},
        },
    };
    return steps[SIMD_REGISTERS >= 32][(sampled_count(kind) - 5) / 2][index];
}

#define EACH(k, within) UNROLL for (size_t k = (within).first; (k) < (within).end; (k)++)

SIMD_INLINE void add_pixels(descriptor_kind kind, step part, const vfloat *features,
                            running *sums) {
    EACH(j, part.columns) {
        EACH(i, part.rows) {
            if (j <= i)
                sums->products[i][j] += features[i] * features[j];
        }
    }
    EACH(i, part.totals) {
        sums->totals[i] += features[i];
        if (has_color(kind))
            sums->ramps[i] += sums->totals[i];
    }
}

SIMD_INLINE void flush(descriptor_kind kind, step part, const tile *column, const running *sums,
                       vfloat *restrict products) {
    size_t count = sampled_count(kind);
    EACH(j, part.columns) {
        EACH(i, part.rows) {
            if (j <= i)
                products[entry(i, j)] += column->inside * sums->products[i][j];
        }
    }
    EACH(i, part.totals) {
        vfloat total = column->inside * sums->totals[i], ramp = column->inside * sums->ramps[i];
        products[entry(feature_count(kind) - 1, i)] += total;
        if (has_color(kind)) {
            products[entry(count, i)] += column->x * total;
            products[entry(count + 1, i)] += column->y_end * total - column->y_step * ramp;
        }
    }
}

SIMD_INLINE void take_step(descriptor_kind kind, size_t index, const tile *column,
                           vfloat *restrict products) {
    const patch region = *column->region;
    step part = choose_step(kind, index);
    size_t count = sampled_count(kind), at = column->left;
    vfloat *features = column->features, *end = features + region.height * count;
    running sums = {0};
    do {
        if (index == 0)
            compute_features(kind, &region, at, features);
        add_pixels(kind, part, features, &sums);
        at += region.pitch;
    } while ((features += count) < end);
    flush(kind, part, column, &sums, products);
}

SIMD_INLINE void take_step_of(descriptor_kind kind, size_t index, const tile *column,
                              vfloat *products) {
    if (index == 0)
        take_step(kind, 0, column, products);
    else if (index == 1)
        take_step(kind, 1, column, products);
    else if (index == 2)
        take_step(kind, 2, column, products);
    else if (index == 3)
        take_step(kind, 3, column, products);
    else
        take_step(kind, 4, column, products);
}

/* Inlined, the steps would share registers with one another, and their sums spill to memory. */
static __attribute__((noinline)) void take_any_step(descriptor_kind kind, size_t index,
                                                    const tile *column, vfloat *products) {
    if (kind == DESCRIPTOR_TEXTURE)
        take_step_of(DESCRIPTOR_TEXTURE, index, column, products);
    else if (kind == DESCRIPTOR_COLOR)
        take_step_of(DESCRIPTOR_COLOR, index, column, products);
    else if (kind == DESCRIPTOR_FACE)
        take_step_of(DESCRIPTOR_FACE, index, column, products);
    else
        take_step_of(DESCRIPTOR_RICH, index, column, products);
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
    size_t count = feature_count(kind);
    vfloat features[PATCH_MAX_ROWS * MAX_SAMPLED], lanes = {0};
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        lanes[lane] = lane;
    tile column = {features, &region, .y_end = region.y_first + region.height * region.y_step,
                   .y_step = region.y_step};
    for (size_t left = 0; left < region.width;) {
        vfloat products[MAX_PRODUCTS];
        UNROLL for (size_t k = 0; k < entry(count, 0); k++) {
            products[k] = (vfloat){0};
        }
        for (size_t end = size_min(left + SPAN, region.width); left < end; left += FLOAT_LANES) {
            column.left = left;
            column.inside =
                choose(lanes + (float)left < (float)region.width, 1 - (vfloat){0}, (vfloat){0});
            column.x = (lanes + (float)left) * region.x_step - 0.5F;
            UNROLL for (size_t index = 0; index < MAX_STEPS; index++) {
                if (choose_step(kind, index).rows.end > 0)
                    take_any_step(kind, index, &column, products);
            }
        }
        UNROLL for (size_t i = 0; i < count; i++) {
            UNROLL for (size_t j = 0; j <= i; j++) {
                if (j < sampled_count(kind))
                    sums[entry(i, j)] += sum_lanes(products[entry(i, j)]);
            }
        }
    }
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
