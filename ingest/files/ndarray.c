#include "ingest/files/ndarray.h"

#include <float.h>
#include <math.h>
#include <string.h>

ndarray *ndarray_new(const char *name, element_kind kind, size_t item_size) {
    ndarray *array = g_new(ndarray, 1);
    *array = (ndarray){
        .name = g_utf8_make_valid(name, -1),
        .problem = "holds neither numbers nor text",
        .shape = {1, 1, 1},
        .kind = kind,
        .item_size = item_size,
        .precision = kind == ELEMENT_FLOAT && item_size == 4 ? FLT_EPSILON : DBL_EPSILON,
    };
    return array;
}

void ndarray_free(ndarray *array) {
    g_free(array->name);
    g_bytes_unref(array->owner);
    g_free(array);
}

spdlrr_status ndarray_attach(ndarray *array, size_t rank, const size_t *shape, bool column_major,
                             GBytes *owner, size_t offset, spdlrr_error *error) {
    /* Networks take epochs as n x 1 x channels x samples, so surplus axes of length 1 go. */
    size_t kept = 0, lengths[NDARRAY_MAX_RANK];
    for (size_t k = 0; k < rank; k++) {
        if (shape[k] == 1 && kept + rank - k > NDARRAY_MAX_RANK)
            continue;
        if (kept == NDARRAY_MAX_RANK) {
            array->problem =
                "has more than 3 axes: reshape it to n x d x d, or save pictures as images";
            return SPDLRR_OK;
        }
        lengths[kept++] = shape[k];
    }
    rank = kept;
    shape = lengths;
    size_t bytes = array->item_size, held;
    for (size_t k = 0; k < rank; k++) {
        size_t axis = column_major ? k : rank - 1 - k;
        array->shape[axis] = shape[axis];
        array->stride[axis] = bytes;
        if (__builtin_mul_overflow(bytes, shape[axis], &bytes))
            return FAIL(error, SPDLRR_INVALID, "it is damaged: the array's shape is impossible");
    }
    const uint8_t *data = g_bytes_get_data(owner, &held);
    if (bytes > held - offset)
        return FAIL(error, SPDLRR_INVALID, "it is cut short: the array has %zu of its %zu bytes",
                    held - offset, bytes);
    array->rank = rank;
    array->owner = g_bytes_ref(owner);
    array->data = bytes ? data + offset : NULL;
    array->problem = bytes ? NULL : "is empty";
    return SPDLRR_OK;
}

spdlrr_status ndarray_of_doubles(const char *name, size_t rank, const size_t *shape,
                                 ndarray **result, double **values, spdlrr_error *error) {
    size_t inner = 1;
    for (size_t k = 1; k < rank; k++)
        inner *= shape[k];
    *values = NEW(double, shape[0], inner);
    if (!*values)
        return FAIL_MEMORY(error);
    g_autoptr(GBytes) owner =
        g_bytes_new_with_free_func(*values, shape[0] * inner * sizeof(double), free, *values);
    *result = ndarray_new(name, ELEMENT_FLOAT, sizeof(double));
    ndarray_attach(*result, rank, shape, false, owner, 0, NULL);
    return SPDLRR_OK;
}

ndarray *ndarray_of_strings(const char *name, char **texts) {
    size_t count = g_strv_length(texts);
    g_autoptr(GBytes) owner =
        g_bytes_new_with_free_func(texts, count * sizeof *texts, (GDestroyNotify)g_strfreev, texts);
    ndarray *array = ndarray_new(name, ELEMENT_STRING, sizeof *texts);
    ndarray_attach(array, 1, &count, false, owner, 0, NULL);
    return array;
}

void ndarray_permute(ndarray *array, size_t first, size_t second) {
    const size_t order[] = {first, second, 3 - first - second};
    ndarray before = *array;
    for (size_t k = 0; k < NDARRAY_MAX_RANK; k++) {
        array->shape[k] = before.shape[order[k]];
        array->stride[k] = before.stride[order[k]];
    }
}

size_t ndarray_size(const ndarray *array) {
    return array->shape[0] * array->shape[1] * array->shape[2];
}

bool ndarray_has_numbers(const ndarray *array) {
    return !array->problem && strchr("fiu", (int)array->kind);
}

bool ndarray_is_vector(const ndarray *array) {
    const size_t *shape = array->shape;
    return !array->problem && (shape[0] > 1) + (shape[1] > 1) + (shape[2] > 1) <= 1;
}

/* The `size` bytes at `at` as an unsigned number. */
static inline uint64_t read_bits(const uint8_t *at, size_t size, bool swapped) {
    uint64_t bits;
    uint32_t half;
    uint16_t quarter;
    switch (size) {
    case 8:
        memcpy(&bits, at, size);
        return swapped ? __builtin_bswap64(bits) : bits;
    case 4:
        memcpy(&half, at, size);
        return swapped ? __builtin_bswap32(half) : half;
    case 2:
        memcpy(&quarter, at, size);
        return swapped ? __builtin_bswap16(quarter) : quarter;
    default:
        return *at;
    }
}

static inline int64_t extend_sign(uint64_t bits, size_t size) {
    uint64_t sign = (uint64_t)1 << (8 * size - 1);
    return (int64_t)((bits ^ sign) - sign);
}

static inline double read_number(const ndarray *array, const uint8_t *at) {
    uint64_t bits = read_bits(at, array->item_size, array->swapped);
    if (array->kind == ELEMENT_UNSIGNED)
        return (double)bits;
    if (array->kind == ELEMENT_SIGNED)
        return (double)extend_sign(bits, array->item_size);
    union {
        uint64_t bits;
        double value;
    } wide = {bits};
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    return array->item_size == 8 ? wide.value : narrow.value;
}

void ndarray_read_run(const ndarray *array, size_t i, size_t j, size_t first, size_t count,
                      double *values) {
    const size_t stride[] = {array->stride[0], array->stride[1], array->stride[2]};
    const uint8_t *at = array->data + i * stride[0] + j * stride[1] + first * stride[2];
    if (array->kind == ELEMENT_FLOAT && array->item_size == 8 && !array->swapped) {
        for (size_t k = 0; k < count; k++)
            memcpy(values + k, at + k * stride[2], sizeof *values);
        return;
    }
    for (size_t k = 0; k < count; k++)
        values[k] = read_number(array, at + k * stride[2]);
}

void ndarray_read_slice(const ndarray *array, size_t i, double *values) {
    for (size_t j = 0; j < array->shape[1]; j++)
        ndarray_read_run(array, i, j, 0, array->shape[2], values + j * array->shape[2]);
}

static char *number_text(const ndarray *array, const uint8_t *at) {
    uint64_t bits = read_bits(at, array->item_size, array->swapped);
    if (array->kind == ELEMENT_UNSIGNED)
        return g_strdup_printf("%" G_GUINT64_FORMAT, bits);
    if (array->kind == ELEMENT_SIGNED)
        return g_strdup_printf("%" G_GINT64_FORMAT, extend_sign(bits, array->item_size));
    double number = read_number(array, at);
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    const char *format = array->item_size == 4 && number != floor(number) ? "%.7g" : "%.15g";
    return isnan(number) ? NULL : g_strdup(g_ascii_formatd(text, sizeof text, format, number));
}

static char *utf32_text(const ndarray *array, const uint8_t *at) {
    GString *text = g_string_new(NULL);
    for (size_t k = 0; k < array->item_size; k += 4) {
        gunichar character = (gunichar)read_bits(at + k, 4, array->swapped);
        if (character == 0)
            break;
        g_string_append_unichar(text, g_unichar_validate(character) ? character : 0xfffd);
    }
    return g_string_free(text, false);
}

char *ndarray_text(const ndarray *array, size_t index) {
    size_t axis = array->shape[0] > 1 ? 0 : array->shape[1] > 1 ? 1 : 2;
    const uint8_t *at = array->data + index * array->stride[axis];
    if (ndarray_has_numbers(array))
        return number_text(array, at);
    g_autofree char *text = NULL;
    if (array->kind == ELEMENT_UTF32)
        text = utf32_text(array, at);
    else if (array->kind == ELEMENT_BYTES)
        text = g_strndup((const char *)at, array->item_size);
    else
        text = g_strdup(((char *const *)array->data)[index]);
    return *g_strstrip(text) ? g_utf8_make_valid(text, -1) : NULL;
}

void ndarray_describe(const ndarray *array, GString *text) {
    g_string_append(text, array->name);
    if (array->problem) {
        g_string_append_printf(text, " (which %s)", array->problem);
        return;
    }
    g_string_append_printf(text, " (%zu", array->shape[0]);
    for (size_t k = 1; k < array->rank; k++)
        g_string_append_printf(text, " x %zu", array->shape[k]);
    g_string_append_c(text, ')');
}
