#include "ingest/files/number_table.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "ingest/files/content.h"
#include "ingest/files/entry_names.h"
#include "ingest/files/number.h"

#define BOOKKEEPING_NAMES                                                                          \
    "  id ids index idx unnamed0 no nr row name point matrix sample samples trial epoch subject "  \
    "session source frame time times timestamp seconds date sampleid trialid subjectid matrixid "

enum {
    NONE = -1,
    SURVEY_ROWS = 64,
    SHARE_NUMBERS = 1 << 14, /* that a helper takes at a time */
};

/* Where the numbers are. */
typedef struct block {
    const table *grid;
    size_t width;      /* of a full row */
    size_t first, end; /* its rows */
    ptrdiff_t header;  /* the row that names the columns, or NONE */
    ptrdiff_t labels;  /* the column of labels, or NONE */
    bool *numeric;     /* width: the columns to read */
    char mark;
} block;

static void block_clear(block *place) {
    free(place->numeric);
}

static size_t numbers_in_row(const table *grid, size_t row) {
    size_t count = 0;
    for (size_t j = 0; j < grid->rows[row].width; j++)
        count += text_is_number(table_cell(grid, row, j));
    return count;
}

/* Takes the width and the columns of numbers from the last rows that are rich in numbers. */
static spdlrr_status survey(block *place, spdlrr_error *error) {
    const table *grid = place->grid;
    size_t start = grid->height - size_min(grid->height, SURVEY_ROWS), most = 0, rich = 0;
    size_t counts[SURVEY_ROWS] = {0};
    for (size_t i = start; i < grid->height; i++)
        most = size_max(most, counts[i - start] = numbers_in_row(grid, i));
    if (most == 0)
        return FAIL(error, SPDLRR_INVALID, "it holds no numbers");
    for (size_t i = start; i < grid->height; i++)
        if (2 * counts[i - start] > most)
            place->width = size_max(place->width, grid->rows[i].width);
    AUTO_FREE size_t *votes = NEW(size_t, place->width, 1);
    place->numeric = NEW(bool, place->width, 1);
    if (!votes || !place->numeric)
        return FAIL_MEMORY(error);
    for (size_t i = start; i < grid->height; i++) {
        if (2 * counts[i - start] <= most)
            continue;
        rich++;
        for (size_t j = 0; j < place->width; j++)
            votes[j] += text_is_number(table_cell(grid, i, j));
    }
    for (size_t j = 0; j < place->width; j++)
        place->numeric[j] = 2 * votes[j] >= rich;
    return SPDLRR_OK;
}

/* What R, databases and spreadsheets write where a number is lacking: NA, NULL, #DIV/0!. */
static bool marks_missing(const char *cell) {
    static const char *const marks[] = {"NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", NULL};
    return g_strv_contains(marks, cell) || (*cell == '#' && g_str_has_suffix(cell, "!"));
}

/* A row of data has a number in half of the columns of numbers or more, even if some are bad. */
static bool is_data(const block *place, size_t row) {
    size_t columns = 0, numbers = 0;
    for (size_t j = 0; j < place->width; j++) {
        const char *cell = table_cell(place->grid, row, j);
        columns += place->numeric[j];
        numbers += place->numeric[j] && (text_is_number(cell) || marks_missing(cell));
    }
    return numbers > 0 && 2 * numbers >= columns;
}

/* An id beside empty cells, below a header, is a point that lacks its numbers, not a title. */
static bool is_bare_id(const block *place, size_t row) {
    const table *grid = place->grid;
    return row > 0 && grid->rows[row - 1].width == place->width &&
           grid->rows[row].cells == place->width && grid->rows[row].width < place->width &&
           text_is_number(table_cell(grid, row, 0));
}

/* pandas names columns 0, 1, 2..., and people 1, 2, 3... */
static bool is_counting_header(const block *place, size_t row) {
    const table *grid = place->grid;
    guint64 start = 0, count = 0, value;
    bool fractions = false;
    for (size_t j = 0; j < place->width; j++) {
        const char *cell = table_cell(grid, row, j);
        if (!text_is_number(cell))
            continue;
        if (!g_ascii_string_to_unsigned(cell, 10, 0, G_MAXUINT32, &value, NULL))
            return false;
        start = count == 0 ? value : start;
        if (start > 1 || value != start + count++)
            return false;
        fractions |= strpbrk(table_cell(grid, row + 1, j), ".,") != NULL;
    }
    bool corner = !*table_cell(grid, row, 0) && *table_cell(grid, row + 1, 0);
    return corner || (start == 0 ? count >= 3 || fractions : count >= 3 && fractions);
}

/* R leaves out the name of its column of row names. */
static const char *column_name(const block *place, size_t column) {
    const table *grid = place->grid;
    size_t header = place->header;
    bool shifted = grid->rows[header].width + 1 == place->width && *table_cell(grid, header, 0) &&
                   place->numeric[place->width - 1];
    return shifted && column == 0 ? "" : table_cell(grid, header, column - shifted);
}

/* A sum of SPD matrices is one too, so a row of totals must be known by its name. A last row that
 * begins with a number is no note, but data that was cut short. */
static bool is_footer(const block *place, size_t row) {
    const char *first = table_cell(place->grid, row, 0);
    return name_is_among(first, TOTAL_NAMES) ||
           (!is_data(place, row) && !text_is_number(first) &&
            place->grid->rows[row].width < size_max(place->width, 2));
}

static void find_rows(block *place) {
    const table *grid = place->grid;
    while (place->first < grid->height && !is_data(place, place->first) &&
           !is_bare_id(place, place->first))
        place->first++;
    if (place->first + 1 < grid->height && is_counting_header(place, place->first))
        place->first++;
    place->end = grid->height;
    while (place->end > place->first && is_footer(place, place->end - 1))
        place->end--;
    /* Of the full rows above the data, the first has the names, and others may have units. */
    for (size_t i = place->first; i-- > 0 && grid->rows[i].width + 1 >= place->width;) {
        if (grid->rows[i].width > place->width || (grid->rows[i].width == 1 && place->width > 1))
            break;
        place->header = (ptrdiff_t)i;
    }
}

static bool column_repeats(const block *place, size_t column) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = place->first; i < place->end; i++) {
        const char *cell = table_cell(place->grid, i, column);
        if (*cell && !g_hash_table_add(seen, (char *)cell))
            return true;
    }
    return false;
}

static spdlrr_status find_columns(block *place, const char *label_column, spdlrr_error *error) {
    AUTO_FREE bool *dropped = NEW(bool, place->width, 1);
    if (!dropped)
        return FAIL_MEMORY(error);
    for (size_t j = 0; j < place->width; j++) {
        if (place->header == NONE) {
            if (!label_column && !place->numeric[j] && column_repeats(place, j))
                place->labels = (ptrdiff_t)j;
            continue;
        }
        const char *name = column_name(place, j);
        bool labels = name_is_among(name, LABEL_NAMES);
        if (label_column ? g_ascii_strcasecmp(name, label_column) == 0
                         : labels && place->labels == NONE)
            place->labels = (ptrdiff_t)j;
        dropped[j] = labels || place->labels == (ptrdiff_t)j ||
                     (name_is_among(name, BOOKKEEPING_NAMES) && (*name || j == 0));
    }
    for (size_t j = 0; j < place->width; j++)
        place->numeric[j] &= !dropped[j];
    if (label_column && place->labels == NONE)
        return FAIL(error, SPDLRR_INVALID, "it has no column named '%s'", label_column);
    return SPDLRR_OK;
}

/* The first number that can be read in only one way settles the decimal mark. */
static spdlrr_status find_mark(block *place, spdlrr_error *error) {
    const char *doubtful = NULL;
    bool points = false;
    for (size_t i = place->first; i < place->end; i++) {
        for (size_t j = 0; j < place->width; j++) {
            const char *cell = place->numeric[j] ? table_cell(place->grid, i, j) : "";
            if (!strpbrk(cell, ".,") || !text_is_number(cell))
                continue;
            place->mark = number_mark(cell);
            if (place->mark)
                return SPDLRR_OK;
            points |= strchr(cell, '.') != NULL;
            doubtful = strchr(cell, ',') ? cell : doubtful;
        }
    }
    if (doubtful && (points || place->grid->delimiter != ';'))
        return FAIL(error, SPDLRR_INVALID,
                    "the comma in '%s' may mark decimals or thousands: save the numbers with a "
                    "decimal point and no grouping",
                    doubtful);
    place->mark = doubtful ? ',' : '.';
    return SPDLRR_OK;
}

static bool repeats_header(const block *place, size_t row) {
    for (size_t j = 0; place->header != NONE && j < place->width; j++)
        if (strcmp(table_cell(place->grid, row, j), table_cell(place->grid, place->header, j)) != 0)
            return false;
    return place->header != NONE && numbers_in_row(place->grid, row) == 0;
}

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

/* Where each column of numbers goes in a row: in order, unless the header says otherwise. */
static row_layout order_columns(const block *place, size_t *places) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t j = 0; j < place->width; j++) {
        if (!place->numeric[j])
            continue;
        places[names->len] = names->len;
        g_ptr_array_add(names, place->header == NONE ? "" : (char *)column_name(place, j));
    }
    return entry_names_place((const char *const *)names->pdata, names->len, places);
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
        if (!repeats_header(place, i))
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
    return place->labels == NONE ? SPDLRR_OK : read_labels(&job, arrays, error);
}

spdlrr_status number_table_read(const table *grid, const input_settings *settings,
                                GPtrArray *arrays, spdlrr_error *error) {
    __attribute__((cleanup(block_clear))) block place = {grid, .header = NONE, .labels = NONE};
    TRY(survey(&place, error));
    find_rows(&place);
    TRY(find_columns(&place, settings->label_variable, error));
    TRY(find_mark(&place, error));
    return read_block(&place, settings->helpers, arrays, error);
}
