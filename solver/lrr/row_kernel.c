/* See row_kernel.h. Products with the logarithms are in single precision, which is what they are
 * stored in. The small systems are in double: their condition is about 1 / (relative lambda). */
#include "solver/lrr/row_kernel.h"

#include "solver/base/simd.h"

/* The register blocks of the two products. */
enum {
    STRIP = 3,
    PANEL = SIMD_REGISTERS / 4,
    GRAM_BLOCK = SIMD_REGISTERS == 32 ? 4 : 3,
};

/* Cache lines to ask for, spread evenly over a product so that memory works while it computes. */
typedef struct lookahead {
    const char *next;
    size_t step;
} lookahead;

SIMD_INLINE void multiply_block(size_t rows, size_t columns, const lane_product *product,
                                const float *vectors, const float *scalars, float *out,
                                lookahead *ahead) {
    vfloat sums[STRIP][PANEL];
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            sums[i][j] = (vfloat){0};
    const char *next = ahead->next;
    size_t step = ahead->step;
    for (size_t block = 0; block < product->blocks; block++, vectors += product->block_step)
#pragma GCC unroll 1
        for (size_t t = 0; t < LANES; t++, scalars += product->scalar_step, next += step) {
            __builtin_prefetch(next, 0, 3);
            __builtin_prefetch(next + step / 2, 0, 3);
            vfloat loaded[STRIP];
            for (size_t i = 0; i < rows; i++)
                loaded[i] = vfloat_load(vectors + i * product->row_step + t * LANES);
            for (size_t j = 0; j < columns; j++)
                for (size_t i = 0; i < rows; i++)
                    sums[i][j] += loaded[i] * scalars[j * product->column_step];
        }
    ahead->next = next;
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++) {
            float *to = out + (i * product->columns + j) * LANES;
            vfloat_store(to, vfloat_load(to) + sums[i][j]);
        }
}

#define BLOCK(rows, columns)                                                                       \
    case (rows) + STRIP *(columns):                                                                \
        if ((columns) <= PANEL)                                                                    \
            multiply_block(rows, columns, product, vectors, scalars, out, ahead);                  \
        break;
#define BLOCKS(columns) BLOCK(1, columns) BLOCK(2, columns) BLOCK(3, columns)

static void multiply_any_block(size_t rows, size_t columns, const lane_product *product,
                               const float *vectors, const float *scalars, float *out,
                               lookahead *ahead) {
    switch (rows + STRIP * columns) {
        BLOCKS(1) BLOCKS(2) BLOCKS(3) BLOCKS(4) BLOCKS(5) BLOCKS(6) BLOCKS(7) BLOCKS(8)
    }
}

static void multiply(const lane_product *product) {
    size_t panels = size_groups(product->columns, PANEL);
    lookahead ahead = {(const char *)product->vectors, 0};
    if (product->streaming) {
        size_t steps = size_groups(product->rows, STRIP) * panels * LANES * LANES / FLOAT_LANES;
        ahead.next = (const char *)(product->vectors + product->blocks * product->block_step);
        ahead.step = size_groups(product->block_step * sizeof(float), steps);
    }
    for (size_t i = 0; i < product->rows; i += STRIP)
        for (size_t panel = 0, j = 0; panel < panels; panel++) {
            size_t columns = size_groups(product->columns - j, panels - panel);
            for (size_t lane = 0; lane < LANES; lane += FLOAT_LANES)
                multiply_any_block(size_min(STRIP, product->rows - i), columns, product,
                                   product->vectors + i * product->row_step + lane,
                                   product->scalars + j * product->column_step,
                                   product->out + (i * product->columns + j) * LANES + lane,
                                   &ahead);
            j += columns;
        }
}

/* Adds one block of scale P'P, from `depth` rows of P that are stored by columns. */
SIMD_INLINE void gram_block(size_t k, size_t depth, const vdouble *columns, size_t top, size_t left,
                            double scale, double *gram) {
    vdouble sums[GRAM_BLOCK][GRAM_BLOCK] = {0};
    for (size_t t = 0; t < depth; t++)
        for (size_t i = 0; i < GRAM_BLOCK; i++)
            for (size_t j = 0; j < GRAM_BLOCK; j++)
                sums[i][j] +=
                    columns[(top + i) * GRAM_STRIDE + t] * columns[(left + j) * GRAM_STRIDE + t];
#pragma GCC unroll 4
    for (size_t i = 0; i < GRAM_BLOCK; i++)
#pragma GCC unroll 4
        for (size_t j = 0; j < GRAM_BLOCK; j++)
            if (top + i < k && left + j <= top + i) {
                double *to = gram + (spd_packed_size(top + i) + left + j) * LANES;
                vdouble_store(to, vdouble_load(to) + scale * sums[i][j]);
            }
}

static void gram(size_t m, size_t k, const float *p, double scale, double *result, void *scratch) {
    vdouble *columns = scratch;
    memset(result, 0, spd_packed_size(k) * LANES * sizeof *result);
    memset(columns + k * GRAM_STRIDE, 0, sizeof *columns * GRAM_BLOCK * GRAM_STRIDE);
    for (size_t first = 0; first < m; first += GRAM_DEPTH)
        for (size_t lane = 0; lane < LANES; lane += DOUBLE_LANES) {
            size_t depth = size_min(GRAM_DEPTH, m - first);
            for (size_t t = 0; t < depth; t++)
                for (size_t j = 0; j < k; j++)
                    columns[j * GRAM_STRIDE + t] =
                        vdouble_widen(p + ((first + t) * k + j) * LANES + lane);
            for (size_t top = 0; top < k; top += GRAM_BLOCK)
                for (size_t left = 0; left <= top; left += GRAM_BLOCK)
                    gram_block(k, depth, columns, top, left, scale, result + lane);
        }
}

/* Rows `top` to top + count - 1 of the Cholesky factor of H + R, with reciprocals on its diagonal.
 * Several rows at once hide the latency of each sum. */
SIMD_INLINE void factorise_rows(const row_problem *problem, size_t lane, size_t top, size_t count,
                                vdouble *factor) {
    for (size_t j = 0; j < top + count; j++) {
        const vdouble *pivot_row = factor + spd_packed_size(j);
        vdouble sums[4] = {0};
        for (size_t t = 0; t < j; t++)
            for (size_t i = 0; i < count; i++)
                sums[i] += factor[spd_packed_size(top + i) + t] * pivot_row[t];
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            size_t at = spd_packed_size(top + i) + j;
            if (top + i < j)
                continue;
            vdouble rest =
                vdouble_load(problem->gram + at * LANES + lane) + problem->precision[at] - sums[i];
            if (top + i == j)
                factor[at] = 1 / vdouble_sqrt(rest);
            else
                factor[at] = rest * pivot_row[j];
        }
    }
}

static void solve_vector(const row_problem *problem, size_t lane, vdouble *factor) {
    size_t k = problem->k, top = 0;
    vdouble *w = factor + spd_packed_size(k), *g = w + k, total = {0};
    for (; top < k % 4; top++)
        factorise_rows(problem, lane, top, 1, factor);
    for (; top < k; top += 4)
        factorise_rows(problem, lane, top, 4, factor);

    for (size_t i = 0; i < k; i++) {
        vdouble sum = vdouble_load(problem->sums + i * LANES + lane);
        for (size_t j = 0; j < i; j++)
            sum -= factor[spd_packed_size(i) + j] * w[j];
        w[i] = sum * factor[spd_packed_size(i) + i];
        total += w[i] * w[i];
    }
    vdouble y = 1 / total;
    for (size_t i = k; i-- > 0;) {
        vdouble solved = w[i] * factor[spd_packed_size(i) + i];
        for (size_t j = 0; j < i; j++)
            w[j] -= factor[spd_packed_size(i) + j] * solved;
        w[i] = solved * y;
    }

    for (size_t i = 0; i < k; i++) {
        const double *h = problem->gram + spd_packed_size(i) * LANES + lane;
        vdouble sum = y * vdouble_load(problem->sums + i * LANES + lane);
        for (size_t j = 0; j < i; j++) {
            vdouble entry = vdouble_load(h + j * LANES);
            sum -= entry * w[j];
            g[j] -= entry * w[i];
        }
        g[i] = sum - vdouble_load(h + i * LANES) * w[i];
    }
    vdouble_store(problem->y + lane, y);
    for (size_t i = 0; i < k; i++) {
        vdouble_store(problem->w + i * LANES + lane, w[i]);
        vdouble_store(problem->g + i * LANES + lane, g[i]);
    }
}

static void solve(const row_problem *problem, void *scratch) {
    for (size_t lane = 0; lane < LANES; lane += DOUBLE_LANES)
        solve_vector(problem, lane, scratch);
}

static void residual(size_t m, size_t k, const float *p, const double *w, double scale, float *z) {
    for (size_t t = 0; t < m; t++)
        for (size_t lane = 0; lane < LANES; lane += DOUBLE_LANES) {
            vdouble sum = {0};
            for (size_t j = 0; j < k; j++)
                sum += vdouble_widen(p + (t * k + j) * LANES + lane) *
                       vdouble_load(w + j * LANES + lane);
            vdouble_narrow(z + t * LANES + lane, scale * sum);
        }
}

enum {
    TILE_VECTORS = TILE_ENTRY / FLOAT_LANES,
    GROUP_VECTORS = LANES / FLOAT_LANES,
};

/* Backwards, since the last tiles are the likeliest to be in cache from the product before. */
static void dual(size_t m, size_t blocks, const float *tiles, const float *z, const float *y,
                 float *result) {
    for (size_t block = blocks; block-- > 0;) {
        vfloat sums[TILE_VECTORS] = {0};
        for (size_t t = m; t-- > 0;)
            for (size_t v = TILE_VECTORS; v-- > 0;)
                sums[v] += vfloat_load(tiles + (block * m + t) * TILE_ENTRY + v * FLOAT_LANES) *
                           vfloat_load(z + t * LANES + v % GROUP_VECTORS * FLOAT_LANES);
        for (size_t v = 0; v < TILE_VECTORS; v++)
            vfloat_store(result + block * TILE_ENTRY + v * FLOAT_LANES,
                         vfloat_load(y + v % GROUP_VECTORS * FLOAT_LANES) - sums[v]);
    }
}

static void squares(size_t m, const float *tile, float *result) {
    vfloat sums[TILE_VECTORS] = {0};
    for (size_t t = 0; t < m; t++, tile += TILE_ENTRY)
        for (size_t v = 0; v < TILE_VECTORS; v++)
            sums[v] += vfloat_load(tile + v * FLOAT_LANES) * vfloat_load(tile + v * FLOAT_LANES);
    memcpy(result, sums, sizeof sums);
}

const row_kernel SIMD_NAME(row_kernel) = {multiply, gram, solve, residual, dual, squares};
