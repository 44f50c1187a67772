#include "ingest/files/mat.h"
#include "ingest/files/matio_calls.h"

enum {
    MAX_DEPTH = 16,
};

static size_t element_count(const matvar_t *variable) {
    size_t count = variable->dims && variable->data;
    for (int k = 0; count && k < variable->rank; k++)
        if (__builtin_mul_overflow(count, variable->dims[k], &count))
            return 0;
    return count;
}

/* The characters of a character array, column by column, for g_free(); NULL if they are broken. */
static gunichar2 *characters_of(const matvar_t *variable) {
    size_t count = element_count(variable);
    if (count == 0)
        return g_utf8_to_utf16("", 0, NULL, NULL, NULL);
    if (variable->data_size == 2 && variable->nbytes == 2 * count)
        return g_memdup2(variable->data, variable->nbytes);
    glong length = 0;
    g_autofree gunichar2 *units =
        g_utf8_to_utf16(variable->data, (glong)variable->nbytes, NULL, &length, NULL);
    return (size_t)length == count ? TAKE(units) : NULL;
}

/* Adds to `texts` the first `wanted` rows of a character array. */
static bool read_rows(const matvar_t *variable, size_t wanted, GStrvBuilder *texts) {
    size_t count = element_count(variable), rows = count ? variable->dims[0] : 1;
    g_autofree gunichar2 *units = characters_of(variable);
    AUTO_FREE gunichar2 *row = units ? NEW(gunichar2, count / rows + 1, 1) : NULL;
    for (size_t i = 0; row && i < wanted; i++) {
        for (size_t k = 0; k < count / rows; k++)
            row[k] = units[i + k * rows];
        g_autofree char *text = g_utf16_to_utf8(row, -1, NULL, NULL, NULL);
        if (!text)
            return false;
        g_strv_builder_add(texts, text);
    }
    return row != NULL;
}

/* The rows of one character array, or else one row from each of several. */
static ndarray *text_array(const char *name, matvar_t *const *entries, size_t count) {
    size_t rows = count == 1 ? size_min(entries[0]->dims[0], entries[0]->nbytes) : 1;
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
    for (size_t k = 0; k < count; k++) {
        if (!read_rows(entries[k], rows, texts)) {
            ndarray *unread = ndarray_new(name, ELEMENT_STRING, 0);
            unread->problem = "holds text that did not decode";
            return unread;
        }
    }
    return ndarray_of_strings(name, g_strv_builder_end(texts));
}

static bool is_numeric(const matvar_t *variable) {
    return variable->class_type >= MAT_C_DOUBLE && variable->class_type <= MAT_C_UINT64;
}

/* A view of the variable's numbers, or with `take` an array that takes them over. */
static ndarray *numeric_array(const char *name, matvar_t *variable, bool take) {
    static const struct {
        element_kind kind;
        size_t size;
    } types[] = {
        [MAT_C_DOUBLE] = {ELEMENT_FLOAT, 8}, [MAT_C_SINGLE] = {ELEMENT_FLOAT, 4},
        [MAT_C_INT8] = {ELEMENT_SIGNED, 1},  [MAT_C_UINT8] = {ELEMENT_UNSIGNED, 1},
        [MAT_C_INT16] = {ELEMENT_SIGNED, 2}, [MAT_C_UINT16] = {ELEMENT_UNSIGNED, 2},
        [MAT_C_INT32] = {ELEMENT_SIGNED, 4}, [MAT_C_UINT32] = {ELEMENT_UNSIGNED, 4},
        [MAT_C_INT64] = {ELEMENT_SIGNED, 8}, [MAT_C_UINT64] = {ELEMENT_UNSIGNED, 8},
    };
    size_t type = is_numeric(variable) ? variable->class_type : MAT_C_DOUBLE;
    ndarray *array = ndarray_new(name, types[type].kind, types[type].size);
    array->counted_last = true;
    array->problem = "is a kind of object that cannot be read: save text with cellstr";
    if (variable->class_type == MAT_C_SPARSE) {
        array->problem = "is sparse: save full() of it";
    } else if (variable->isComplex) {
        array->problem = "holds complex numbers";
    } else if (is_numeric(variable) && element_count(variable) == 0) {
        array->problem = "is empty";
    } else if (is_numeric(variable)) {
        g_autoptr(GBytes) owner = g_bytes_new_with_free_func(variable->data, variable->nbytes,
                                                             take ? free : NULL, variable->data);
        variable->mem_conserve |= take;
        ndarray_attach(array, variable->rank, variable->dims, true, owner, 0, NULL);
    }
    return array;
}

/* Numeric entries of two axes each, as one array. */
static spdlrr_status stack_matrices(const char *name, matvar_t *const *entries, size_t count,
                                    ndarray **result, spdlrr_error *error) {
    size_t shape[] = {count, entries[0]->dims[0], entries[0]->dims[1]};
    for (size_t k = 0; k < count; k++) {
        AUTO(ndarray) ndarray *entry = numeric_array(name, entries[k], false);
        if (!entry->problem && (entry->shape[0] != shape[1] || entry->shape[1] != shape[2]))
            entry->problem = "has entries of different sizes";
        if (entry->problem) {
            *result = TAKE(entry);
            return SPDLRR_OK;
        }
    }
    double *values;
    TRY(ndarray_of_doubles(name, 3, shape, result, &values, error));
    for (size_t k = 0; k < count; k++) {
        AUTO(ndarray) ndarray *entry = numeric_array(name, entries[k], false);
        ndarray_permute(entry, 2, 0);
        ndarray_read_slice(entry, 0, values + k * shape[1] * shape[2]);
        (*result)->precision = MAX((*result)->precision, entry->precision);
    }
    return SPDLRR_OK;
}

typedef struct walk {
    const matio *library;
    GPtrArray *arrays;
    size_t depth;
    spdlrr_error *error;
} walk;

static spdlrr_status add_variable(walk *state, const char *name, matvar_t *variable);

/* The cells of a cell array, or one field of each struct of a struct array. */
static spdlrr_status add_entries(walk *state, const char *name, matvar_t *const *entries,
                                 size_t count) {
    size_t texts = 0, matrices = 0;
    for (size_t k = 0; k < count; k++) {
        if (count == 1 && entries[k] && entries[k]->class_type == MAT_C_OPAQUE)
            break;
        if (!entries[k] || !entries[k]->dims)
            return SPDLRR_OK;
        texts += entries[k]->class_type == MAT_C_CHAR;
        matrices += is_numeric(entries[k]) && entries[k]->rank == 2;
    }
    if (count == 1)
        return add_variable(state, name, entries[0]);
    ndarray *array = NULL;
    if (count > 0 && texts == count)
        array = text_array(name, entries, count);
    else if (count > 0 && matrices == count)
        TRY(stack_matrices(name, entries, count, &array, state->error));
    if (array)
        g_ptr_array_add(state->arrays, array);
    for (size_t k = 0; !array && k < count; k++) {
        g_autofree char *entry_name = g_strdup_printf("%s{%zu}", name, k + 1);
        TRY(add_variable(state, entry_name, entries[k]));
    }
    return SPDLRR_OK;
}

static spdlrr_status add_fields(walk *state, const char *name, matvar_t *variable) {
    size_t fields = state->library->Mat_VarGetNumberOfFields(variable);
    char *const *names = state->library->Mat_VarGetStructFieldnames(variable);
    size_t count = fields && names ? variable->nbytes / sizeof(matvar_t *) / fields : 0;
    AUTO_FREE matvar_t **entries = NEW(matvar_t *, count, 1);
    if (!entries)
        return FAIL_MEMORY(state->error);
    for (size_t field = 0; count > 0 && field < fields; field++) {
        for (size_t k = 0; k < count; k++)
            entries[k] = ((matvar_t **)variable->data)[k * fields + field];
        g_autofree char *field_name = g_strconcat(name, ".", names[field], NULL);
        TRY(add_entries(state, field_name, entries, count));
    }
    return SPDLRR_OK;
}

static spdlrr_status add_variable(walk *state, const char *name, matvar_t *variable) {
    spdlrr_status status = SPDLRR_OK;
    bool opens = ++state->depth < MAX_DEPTH && element_count(variable) > 0;
    if (opens && variable->class_type == MAT_C_STRUCT)
        status = add_fields(state, name, variable);
    else if (opens && variable->class_type == MAT_C_CELL)
        status = add_entries(state, name, variable->data, variable->nbytes / sizeof(matvar_t *));
    else if (opens && variable->class_type == MAT_C_CHAR)
        g_ptr_array_add(state->arrays, text_array(name, &variable, 1));
    else
        g_ptr_array_add(state->arrays, numeric_array(name, variable, true));
    state->depth--;
    return status;
}

spdlrr_status mat_read(const char *path, GBytes *bytes, GPtrArray *arrays, spdlrr_error *error) {
    AUTO_MATIO matio library;
    TRY(matio_take(&library, error));
    mat_t *file = matio_open(&library, path, bytes);
    if (!file)
        return FAIL(error, SPDLRR_INVALID,
                    "it is cut short, or is not a MATLAB file; in Octave, save with -v7");
    bool sound = library.Mat_GetVersion(file) != MAT_FT_MAT5 || !mat5_is_cut_short(bytes);
    walk state = {&library, arrays, .error = error};
    spdlrr_status status = SPDLRR_OK;
    for (matvar_t *variable;
         sound && status == SPDLRR_OK && (variable = library.Mat_VarReadNext(file));) {
        sound = !matio_complained();
        /* matio loses the name of a string or a categorical, which is how labels often come. */
        const char *name =
            variable->class_type == MAT_C_OPAQUE ? "what may be labels" : variable->name;
        if (sound && name && *name)
            status = add_variable(&state, name, variable);
        library.Mat_VarFree(variable);
    }
    library.Mat_Close(file);
    if (!sound || matio_complained())
        return FAIL(error, SPDLRR_INVALID, "it is cut short or damaged");
    return status;
}
