#include "ingest/files/number_table.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "ingest/files/content.h"
#include "ingest/files/entry_names.h"
#include "ingest/files/number.h"
#include "ingest/files/table_block.h"

enum {
    SHARE_NUMBERS = 1 << 14, /* that a helper takes at a time */
};

/* Gathers the most digits and the most decimals of any number. */
static void note_finest(written_number *finest, const written_number *number) {
    finest->digits = MAX(finest->digits, number->digits);
    finest->decimals = MAX(finest->decimals, number->decimals);
}

static spdlrr_status read_row(const block *place, size_t row, const size_t *places, double *values,
                              written_number *finest, spdlrr_error *error) {
    const table_row *entry = &place->grid->rows[row];
    for (size_t j = 0; j < size_max(place->width, entry->width); j++) {
        const char *cell = table_cell(place->grid, row, j);
        if (j >= place->width ? text_is_number(cell) : place->numeric[j] && j >= entry->width)
            return FAIL(error, SPDLRR_INVALID, "line %zu has %zu cells, but others have %zu",
                        entry->line, entry->width, place->width);
        if (j >= place->width || !place->numeric[j])
            continue;
        written_number number;
        if (!number_parse(cell, place->mark, &number)) {
            const char *cause =
                text_is_number(cell) ? "has another decimal mark than the rest" : "is not a number";
            return FAIL(error, SPDLRR_INVALID, "line %zu, column %zu: '%.40s' %s", entry->line,
                        j + 1, cell, cause);
        }
        values[*places++] = number.value;
        note_finest(finest, &number);
    }
    return SPDLRR_OK;
}

/* Whole numbers, and numbers of a digit or two, were typed and not rounded, so they are exact.
 * Nine digits or fewer may be all that a float32 has to give. */
static void set_precision(ndarray *numbers, const written_number *finest) {
    if (finest->decimals == 0 || finest->digits < 3)
        return;
    numbers->precision = finest->digits <= 9 ? FLT_EPSILON : DBL_EPSILON;
    numbers->rounding = (text_rounding){pow(10, 1 - finest->digits), pow(10, -finest->decimals)};
}

/* Whether `column` names the first rows as the header names the columns, in any order. */
static bool place_by_row_names(const block *place, size_t column, const GPtrArray *names,
                               size_t *places) {
    size_t count = names->len;
    if (count < 2 || place->end - place->first < count)
        return false;
    g_autoptr(GHashTable) rows = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(size_t));
    for (size_t i = 0; i < count; i++)
        g_hash_table_insert(rows, (char *)table_cell(place->grid, place->first + i, column),
                            &places[i]);
    for (size_t k = 0; k < count; k++) {
        const size_t *row = g_hash_table_lookup(rows, names->pdata[k]);
        if (!row)
            return false;
        size_t index = row - places;
        g_array_append_val(found, index);
        g_hash_table_remove(rows, names->pdata[k]);
    }
    memcpy(places, found->data, count * sizeof *places);
    return true;
}

/* Where each column of numbers goes in a row: in order, unless names say otherwise. */
static row_layout order_columns(const block *place, size_t *places) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    size_t last_rank = 0, next = 0;
    for (size_t j = 0; j < place->width; j++) {
        last_rank = size_max(last_rank, place->ranks[j]);
        if (place->numeric[j])
            g_ptr_array_add(names, (char *)block_column_name(place, j));
    }
    for (size_t rank = 0; rank <= last_rank; rank++)
        for (size_t j = 0, k = 0; j < place->width; k += place->numeric[j++])
            if (place->numeric[j] && place->ranks[j] == rank)
                places[k] = next++;
    for (size_t j = 0; place->header != NONE && j < place->width; j++)
        if (!place->numeric[j] && !text_is_number(table_cell(place->grid, place->first, j)) &&
            *table_cell(place->grid, place->first, j) &&
            place_by_row_names(place, j, names, places))
            return LAYOUT_MATRIX;
    return entry_names_place((const char *const *)names->pdata, names->len, places);
}

static column_names hash_names(const block *place, const size_t *places) {
    column_names names = {0};
    for (size_t j = 0; place->header != NONE && j < place->width; j++) {
        if (!place->numeric[j])
            continue;
        const char *name = block_column_name(place, j);
        names.set += XXH3_64bits(name, strlen(name));
        names.order += XXH3_64bits_withSeed(name, strlen(name), *places++);
    }
    return names;
}

typedef struct conversion {
    const block *place;
    const size_t *rows, *places;
    size_t height, width, share;
    double *values;
    written_number *finest; /* of each share */
} conversion;

static spdlrr_status convert_share(void *shared, size_t item, size_t worker, spdlrr_error *error) {
    (void)worker;
    const conversion *job = shared;
    written_number finest = {.decimals = INT_MIN};
    for (size_t i = item * job->share; i < size_min((item + 1) * job->share, job->height); i++)
        TRY(read_row(job->place, job->rows[i], job->places, job->values + i * job->width, &finest,
                     error));
    job->finest[item] = finest;
    return SPDLRR_OK;
}

static spdlrr_status convert(conversion job, pool *helpers, ndarray *numbers, spdlrr_error *error) {
    job.share = size_groups(SHARE_NUMBERS, job.width);
    size_t shares = size_groups(job.height, job.share);
    AUTO_FREE size_t *places = NEW(size_t, job.width, 1);
    AUTO_FREE written_number *finest = NEW(written_number, shares, 1);
    if (!places || !finest)
        return FAIL_MEMORY(error);
    numbers->layout = order_columns(job.place, places);
    numbers->names = hash_names(job.place, places);
    job.places = places;
    job.finest = finest;
    bool done = try_together(helpers, shares, convert_share, &job);
    for (size_t k = 0; k < shares; k++) {
        if (!done)
            TRY(convert_share(&job, k, 0, error));
        note_finest(finest, &finest[k]);
    }
    set_precision(numbers, finest);
    return SPDLRR_OK;
}

/* See epoch_rows in ndarray.h. */
static size_t count_epoch_rows(const conversion *job) {
    const block *place = job->place;
    size_t length = 0;
    for (size_t i = 1, start = 0; place->epochs != NONE && i <= job->height; i++) {
        if (i < job->height &&
            g_str_equal(table_cell(place->grid, job->rows[i], place->epochs),
                        table_cell(place->grid, job->rows[start], place->epochs)))
            continue;
        if (length && length != i - start)
            return SIZE_MAX;
        length = i - start;
        start = i;
    }
    return length > 1 ? length : 0;
}

static spdlrr_status read_labels(const conversion *job, GPtrArray *arrays, spdlrr_error *error) {
    g_autoptr(GStrvBuilder) labels = g_strv_builder_new();
    for (size_t i = 0; i < job->height; i++) {
        const char *label;
        TRY(table_text(job->place->grid, job->rows[i], job->place->labels, &label, error));
        g_strv_builder_add(labels, label);
    }
    g_ptr_array_add(arrays, ndarray_of_strings("labels", g_strv_builder_end(labels)));
    return SPDLRR_OK;
}

static spdlrr_status read_block(const block *place, pool *helpers, GPtrArray *arrays,
                                spdlrr_error *error) {
    AUTO_FREE size_t *rows = NEW(size_t, place->end - place->first, 1);
    if (!rows)
        return FAIL_MEMORY(error);
    conversion job = {.place = place, .rows = rows};
    for (size_t j = 0; j < place->width; j++)
        job.width += place->numeric[j];
    for (size_t i = place->first; i < place->end; i++)
        if (!block_repeats_header(place, i))
            rows[job.height++] = i;
    if (job.height == 0 || job.width == 0)
        return FAIL(error, SPDLRR_INVALID, "it holds no numbers beside ids and labels");
    if (job.height * job.width > 2 * place->grid->cell_count)
        return FAIL(error, SPDLRR_INVALID, "its rows differ in length, up to %zu", place->width);
    ndarray *numbers;
    TRY(ndarray_of_doubles("the table", 2, (size_t[]){job.height, job.width}, &numbers, &job.values,
                           error));
    g_ptr_array_add(arrays, numbers);
    TRY(convert(job, helpers, numbers, error));
    numbers->epoch_rows = count_epoch_rows(&job);
    return place->labels == NONE ? SPDLRR_OK : read_labels(&job, arrays, error);
}

spdlrr_status number_table_read(const table *grid, const input_settings *settings,
                                GPtrArray *arrays, spdlrr_error *error) {
    __attribute__((cleanup(block_clear))) block place;
    TRY(block_find(grid, settings, &place, error));
    return read_block(&place, settings->helpers, arrays, error);
}
