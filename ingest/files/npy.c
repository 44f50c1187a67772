/* A .npy file is "\x93NUMPY", two bytes of version, the header's length, a header such as
 *
 *     {'descr': '<f8', 'fortran_order': False, 'shape': (200, 16, 16), }
 *
 * and then the values. */
#include "ingest/files/npy.h"

#include <string.h>

enum {
    MAGIC_SIZE = 6,
    MAX_AXES = 64,
    ALIGNMENT = 64,
};

static const char magic[] = "\x93NUMPY";
static const char own_order = G_BYTE_ORDER == G_LITTLE_ENDIAN ? '<' : '>';

/* Where the value of `key` begins, or an empty string. */
static const char *header_value(const char *header, const char *key) {
    const char *at = strstr(header, key);
    if (!at)
        return "";
    at += strlen(key);
    return at + strspn(at, "'\": ");
}

static bool parse_shape(const char *text, size_t *rank, size_t *shape) {
    if (*text++ != '(')
        return false;
    for (*rank = 0;; ++*rank) {
        text += strspn(text, " ,L");
        if (*text == ')')
            return true;
        if (*rank == MAX_AXES || !g_ascii_isdigit(*text))
            return false;
        shape[*rank] = g_ascii_strtoull(text, (char **)&text, 10);
    }
}

/* NULL if arrays of this type can be read, and otherwise why not. */
static const char *type_problem(char kind, size_t size) {
    switch (kind) {
    case 'f':
        return size == 4 || size == 8 ? NULL : "holds floats other than float32 or float64";
    case 'b':
    case 'i':
    case 'u':
        return size == 1 || size == 2 || size == 4 || size == 8 ? NULL : "has an unknown type";
    case 'S':
    case 'U':
        return size > 0 && size < 1 << 20 ? NULL : "has an unknown type";
    case 'O':
        return "holds pickled Python objects: save it as an array of floats or of str";
    case 'c':
        return "holds complex numbers";
    default:
        return "holds neither numbers nor text";
    }
}

static spdlrr_status parse_header(const char *name, const char *header, GBytes *bytes,
                                  size_t offset, GPtrArray *arrays, spdlrr_error *error) {
    const char *type = header_value(header, "descr"),
               *order = header_value(header, "fortran_order");
    size_t rank, shape[MAX_AXES];
    if (strlen(type) < 2 || (*order != 'T' && *order != 'F') ||
        !parse_shape(header_value(header, "shape"), &rank, shape))
        return FAIL(error, SPDLRR_INVALID, "its .npy header is damaged");
    char kind = strchr("<>|=", type[0]) ? type[1] : '?';
    size_t size = g_ascii_strtoull(type + 2, NULL, 10);
    ndarray *array = ndarray_new(name, kind == 'b' ? ELEMENT_UNSIGNED : (element_kind)kind,
                                 kind == 'U' ? 4 * size : size);
    g_ptr_array_add(arrays, array);
    array->problem = type_problem(kind, size);
    if (array->problem)
        return SPDLRR_OK;
    array->swapped = strchr("<>", type[0]) && type[0] != own_order;
    return ndarray_attach(array, rank, shape, *order == 'T', bytes, offset, error);
}

spdlrr_status npy_read(const char *name, GBytes *bytes, GPtrArray *arrays, spdlrr_error *error) {
    size_t size;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    if (size < MAGIC_SIZE + 6 || memcmp(data, magic, MAGIC_SIZE) != 0)
        return FAIL(error, SPDLRR_INVALID, "it is not a .npy file, as numpy.save writes them");
    unsigned version = data[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return FAIL(error, SPDLRR_INVALID, "version %u of the .npy format is unknown", version);
    size_t start = MAGIC_SIZE + 2, length = 0;
    for (size_t k = 0; k < (version == 1 ? 2 : 4); k++)
        length |= (size_t)data[start++] << 8 * k;
    if (length > size - start)
        return FAIL(error, SPDLRR_INVALID, "it is cut short, within its header");
    g_autofree char *header = g_strndup((const char *)data + start, length);
    return parse_header(name, header, bytes, start + length, arrays, error);
}

GString *npy_header(const named_array *array) {
    GString *header = g_string_new(magic);
    g_string_append_len(header, "\1\0\0\0", 4);
    size_t start = header->len;
    g_string_append_printf(header, "{'descr': '%c%c8', 'fortran_order': False, 'shape': (",
                           own_order, array->integers ? 'i' : 'f');
    for (size_t k = 0; k < array->rank; k++)
        g_string_append_printf(header, "%zu, ", array->shape[k]);
    g_string_append(header, "), }");
    while ((header->len + 1) % ALIGNMENT != 0)
        g_string_append_c(header, ' ');
    g_string_append_c(header, '\n');
    uint16_t length = GUINT16_TO_LE(header->len - start);
    memcpy(header->str + start - sizeof length, &length, sizeof length);
    return header;
}
