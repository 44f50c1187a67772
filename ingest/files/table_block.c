#include "ingest/files/table_block.h"

#include <string.h>

#include "ingest/files/number.h"
#include "ingest/files/number_table.h"

#define EPOCH_NAMES " epoch epochid trial trialid "
#define BOOKKEEPING_NAMES                                                                          \
    "  id ids index idx unnamed0 no nr row name point matrix sample samples subject session "      \
    "source "                                                                                      \
    "frame time times timestamp timestamps timems seconds date datetime sampleid sampleindex "     \
    "counter "                                                                                     \
    "subjectid matrixid marker marker0 markers markerchannel trigger stim sti014 "                 \
    "event" EPOCH_NAMES

enum {
    SURVEY_ROWS = 64,
};

void block_clear(block *place) {
    free(place->numeric);
    free(place->ranks);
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
    place->ranks = NEW(size_t, place->width, 1);
    if (!votes || !place->numeric || !place->ranks)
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

/* R leaves out the name of its column of row names, and numpy.savetxt begins a header with "# ". */
const char *block_column_name(const block *place, size_t column) {
    const table *grid = place->grid;
    if (place->header == NONE)
        return "";
    size_t header = place->header;
    bool shifted = grid->rows[header].width + 1 == place->width && *table_cell(grid, header, 0) &&
                   place->numeric[place->width - 1];
    const char *name = shifted && column == 0 ? "" : table_cell(grid, header, column - shifted);
    return column == 0 && g_str_has_prefix(name, "# ") ? name + 2 : name;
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
        const char *name = block_column_name(place, j);
        bool labels = name_is_among(name, LABEL_NAMES);
        if (label_column
                ? g_ascii_strcasecmp(name, label_column) == 0
                : labels && (place->labels == NONE || name_is_among(name, " label labels ")))
            place->labels = (ptrdiff_t)j;
        if (place->epochs == NONE && name_is_among(name, EPOCH_NAMES))
            place->epochs = (ptrdiff_t)j;
        dropped[j] = labels || place->labels == (ptrdiff_t)j ||
                     (name_is_among(name, BOOKKEEPING_NAMES) && (*name || j == 0));
    }
    for (size_t j = 0; j < place->width; j++)
        place->numeric[j] &= !dropped[j];
    if (label_column && place->labels == NONE)
        return FAIL(error, SPDLRR_INVALID, "it has no column named '%s'", label_column);
    return SPDLRR_OK;
}

/* Takes the columns that match a list such as "C3,Cz,C4" or "EXG*", and no others. */
static spdlrr_status choose_columns(block *place, const char *list, spdlrr_error *error) {
    g_auto(GStrv) patterns = g_strsplit(list, ",", -1);
    for (size_t k = 0; patterns[k]; k++) {
        g_autoptr(GPatternSpec) pattern = g_pattern_spec_new(g_strstrip(patterns[k]));
        bool found = false;
        for (size_t j = 0; place->header != NONE && j < place->width; j++) {
            if (!g_pattern_spec_match_string(pattern, block_column_name(place, j)))
                continue;
            found = true;
            place->ranks[j] = place->ranks[j] ? place->ranks[j] : k + 1;
        }
        if (!found)
            return FAIL(error, SPDLRR_INVALID, "it has no column named '%s'", patterns[k]);
    }
    for (size_t j = 0; j < place->width; j++)
        place->numeric[j] = place->ranks[j] > 0;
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

bool block_repeats_header(const block *place, size_t row) {
    for (size_t j = 0; place->header != NONE && j < place->width; j++)
        if (strcmp(table_cell(place->grid, row, j), table_cell(place->grid, place->header, j)) != 0)
            return false;
    return place->header != NONE && numbers_in_row(place->grid, row) == 0;
}

spdlrr_status block_find(const table *grid, const input_settings *settings, block *place,
                         spdlrr_error *error) {
    *place = (block){grid, .header = NONE, .labels = NONE, .epochs = NONE};
    TRY(survey(place, error));
    find_rows(place);
    TRY(find_columns(place, settings->label_variable, error));
    if (settings->variable)
        TRY(choose_columns(place, settings->variable, error));
    return find_mark(place, error);
}
