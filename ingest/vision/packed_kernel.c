/* A pixel takes a lane of 32 bits, and its channels are summed there in 16 bits, down a band and
 * then over `fold` neighbours. The sums stay in registers until they are floats. */
#include "ingest/vision/lanes.h"
#include "ingest/vision/load_kernel.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

enum {
    MAX_FOLD = 4,
    OVERREAD = 4,
};

typedef uint16_t vshort __attribute__((vector_size(SIMD_BYTES), may_alias));
typedef uint32_t vword __attribute__((vector_size(SIMD_BYTES), may_alias));

/* The four bytes from each of a vector of pixels on. It may read OVERREAD bytes on either side. */
SIMD_INLINE vshort load_pixels(const uint8_t *at, size_t step) {
    vint pixels;
    if (step == 4) {
        memcpy(&pixels, at, sizeof pixels);
        return (vshort)pixels;
    }
#ifdef __AVX2__
    const __m128i spread = _mm_setr_epi8(0, 1, 2, 3, 3, 4, 5, 6, 6, 7, 8, 9, 9, 10, 11, 12);
#endif
#if defined __AVX512F__
    __m512i words = _mm512_maskz_loadu_epi32(0xfff, at);
    __m512i quads = _mm512_permutexvar_epi32(_mm512_cvtepu8_epi32(spread), words);
    return (vshort)_mm512_shuffle_epi8(quads, _mm512_broadcast_i32x4(spread));
#elif defined __AVX2__
    __m256i quads = _mm256_loadu_si256((const __m256i *)(at - 4));
    return (vshort)_mm256_shuffle_epi8(
        quads, _mm256_setr_m128i(_mm_add_epi8(spread, _mm_set1_epi8(4)), spread));
#else
    int32_t words[4];
    for (size_t lane = 0; lane < 4; lane++)
        memcpy(&words[lane], at + lane * step, sizeof *words);
    return (vshort)(vint){words[0], words[1], words[2], words[3]};
#endif
}

/* Sums of 16-bit words, which wrap, and of their high bytes, which give back those of the low. */
typedef struct word_sums {
    vshort words, high;
} word_sums;

SIMD_INLINE vshort add_neighbours(vshort a, vshort b) {
    vshort even = (vshort)lanes_alternate((vfloat)a, (vfloat)b, 0);
    vshort odd = (vshort)lanes_alternate((vfloat)a, (vfloat)b, 1);
    return (vshort)lanes_in_order((vfloat)(even + odd));
}

/* Copies the last `count` pixels of a line, and repeats its end as halving `fold` times would. */
static void pad_line(const uint8_t *line, size_t step, size_t count, size_t fold, uint8_t *padded) {
    memcpy(padded, line, (count - 1) * step + 3);
    for (size_t unit = 1; unit < fold; unit *= 2)
        if (count & unit) {
            memcpy(padded + count * step, padded + (count - unit) * step, unit * step);
            count += unit;
        }
}

SIMD_INLINE void add_line(const uint8_t *line, size_t step, size_t fold, ptrdiff_t ahead,
                          word_sums *sums) {
    UNROLL for (size_t k = 0; k < fold * FLOAT_LANES * step; k += CACHE_LINE) {
        band_prefetch(line + k, ahead);
    }
    UNROLL for (size_t k = 0; k < fold; k++) {
        vshort pixels = load_pixels(line + k * FLOAT_LANES * step, step);
        sums[k].words += pixels;
        sums[k].high += pixels >> 8;
    }
}

SIMD_INLINE void store_means(word_sums *sums, size_t fold, float *const *rows, size_t x) {
    UNROLL for (size_t count = fold / 2; count > 0; count /= 2) {
        UNROLL for (size_t k = 0; k < count; k++) {
            sums[k] = (word_sums){add_neighbours(sums[2 * k].words, sums[2 * k + 1].words),
                                  add_neighbours(sums[2 * k].high, sums[2 * k + 1].high)};
        }
    }
    vword low = (vword)(sums->words - (sums->high << 8)), high = (vword)sums->high;
    vword bytes[] = {low & UINT16_MAX, high & UINT16_MAX, low >> 16, high >> 16};
    UNROLL for (size_t k = 0; k < 3; k++) {
        vint sum = (vint)bytes[__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? k : 3 - k];
        vfloat_store(rows[k] + x, __builtin_convertvector(sum, vfloat) / (float)fold);
    }
}

/* The vector of means from pixel x on, through a copy of each line. */
SIMD_INLINE void load_edge(const uint8_t *line, ptrdiff_t stride, size_t height, size_t step,
                           size_t fold, size_t x, size_t width, float *const *rows) {
    word_sums sums[MAX_FOLD] = {0};
    uint8_t padded[MAX_FOLD * FLOAT_LANES * BAND_MAX_STEP + 2 * OVERREAD] = {0};
    for (size_t y = 0; y < height; y++) {
        pad_line(line + (ptrdiff_t)y * stride + x * step, step,
                 size_min(fold * FLOAT_LANES, width - x), fold, padded + OVERREAD);
        add_line(padded + OVERREAD, step, fold, 0, sums);
    }
    store_means(sums, fold, rows, x / fold);
}

SIMD_INLINE void load_folded(const band *from, const channel *lead, size_t step, size_t fold,
                             float *const *rows) {
    const uint8_t *top = lead->data + (ptrdiff_t)from->top * lead->stride;
    size_t width = lead->width, height = from->height, run = fold * FLOAT_LANES, x = 0;
    ptrdiff_t stride = lead->stride, ahead = (ptrdiff_t)height * stride;
    float *to[] = {rows[0], rows[1], rows[2]};
    /* A vector may run over into the lines on both sides of the band, if there are enough. */
    size_t spare = size_min(from->top, lead->height - from->top - height) * (size_t)labs(stride);
    bool roomy = spare >= run * step + OVERREAD;
    size_t end = width % fold ? width / run * run : width;
    if (!roomy) {
        end = (width - size_min(width, 2)) / run * run;
        load_edge(top, stride, height, step, fold, 0, width, to);
        x = run;
    }
    for (; x < end; x += run) {
        word_sums sums[MAX_FOLD] = {0};
        add_line(top + x * step, step, fold, ahead, sums);
        for (size_t y = 1; y < height; y++)
            add_line(top + x * step + (ptrdiff_t)y * stride, step, fold, ahead, sums);
        store_means(sums, fold, to, x / fold);
    }
    for (; x < width; x += run)
        load_edge(top, stride, height, step, fold, x, width, to);
}

SIMD_INLINE void load_stepped(const band *from, const channel *lead, size_t step, size_t fold,
                              float *const *rows) {
    if (fold == 1)
        load_folded(from, lead, step, 1, rows);
    else if (fold == 2)
        load_folded(from, lead, step, 2, rows);
    else
        load_folded(from, lead, step, 4, rows);
}

/* Whether `next` has the byte after each one of `first`. */
static bool follows(const channel *first, const channel *next) {
    return next->data == first->data + 1 && next->step == first->step &&
           next->stride == first->stride;
}

static size_t load_packed(const band *from, size_t halvings, float *const *rows) {
    const channel *all = from->channels;
    if (from->count < 3 || all->step < 3 || !band_is_dense_bytes(from))
        return 0;
    size_t first = follows(&all[0], &all[1]) ? 0 : 2;
    if (!follows(&all[first], &all[1]) || !follows(&all[1], &all[2 - first]))
        return 0;
    size_t fold = size_min((size_t)1 << halvings, MAX_FOLD);
    while (fold > 1 && fold * from->height > BAND_MAX_BYTES)
        fold /= 2;
    float *ordered[] = {rows[first], rows[1], rows[2 - first]};
    if (all->step == 3)
        load_stepped(from, &all[first], 3, fold, ordered);
    else
        load_stepped(from, &all[first], 4, fold, ordered);
    return size_groups(all->width, fold);
}

const packed_kernel SIMD_NAME(packed_kernel) = {load_packed};
