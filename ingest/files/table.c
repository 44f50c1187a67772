#include "ingest/files/table.h"

#include <csv.h>
#include <stdint.h>
#include <string.h>

#include "ingest/files/number.h"

enum {
    SAMPLE_SIZE = 1 << 14,
    MAX_TABLE_SIZE = INT32_MAX,
};

typedef struct parse {
    table *grid;
    table_row row; /* the one being read */
    size_t line;
    bool after_return; /* the last row ended at a carriage return, and no cell has come since */
} parse;

/* Spreadsheets pad with no-break spaces too. */
static size_t space_at(const char *text, size_t size) {
    if (size >= 1 && g_ascii_isspace(*text))
        return 1;
    return size >= 2 && memcmp(text, "\u00a0", 2) == 0 ? 2 : 0;
}

static void on_cell(void *data, size_t size, void *listener) {
    parse *state = listener;
    table *grid = state->grid;
    const char *text = size ? data : "";
    state->after_return = false;
    for (const char *at = text; (at = memchr(at, '\n', text + size - at)); at++)
        state->line++;
    for (size_t space; (space = space_at(text, size)); size -= space)
        text += space;
    while (size > 0 && (g_ascii_isspace(text[size - 1]) ||
                        (size > 1 && memcmp(text + size - 2, "\u00a0", 2) == 0)))
        size -= g_ascii_isspace(text[size - 1]) ? 1 : 2;
    if (size == 0 && grid->delimiter == ' ')
        return;
    g_ptr_array_add(grid->cells,
                    size ? g_string_chunk_insert_len(grid->text, text, (gssize)size) : "");
    if (size > 0)
        state->row.width = grid->cells->len - state->row.first;
}

/* numpy.savetxt writes a header as a comment, and a row may be named "#3", so a comment is a row
 * of a single cell, or one whose cells are words between spaces. */
static bool is_comment(const table *grid, const table_row *row) {
    const char *first = grid->cells->pdata[row->first];
    return (*first == '#' || *first == '%') && (row->width == 1 || grid->delimiter == ' ');
}

static void on_row(int terminator, void *listener) {
    parse *state = listener;
    table *grid = state->grid;
    state->row.cells = grid->cells->len - state->row.first;
    if (state->row.width > 0 && !is_comment(grid, &state->row))
        g_array_append_val(grid->row_list, state->row);
    state->line += terminator == '\r' || !state->after_return;
    state->after_return = terminator == '\r';
    state->row = (table_row){.line = state->line, .first = grid->cells->len};
}

static spdlrr_status split(const char *bytes, size_t size, char delimiter, table **result,
                           spdlrr_error *error) {
    AUTO(table) table *grid = NEW(table, 1, 1);
    if (!grid)
        return FAIL_MEMORY(error);
    grid->delimiter = delimiter;
    grid->row_list = g_array_new(false, false, sizeof(table_row));
    grid->cells = g_ptr_array_new();
    grid->text = g_string_chunk_new(SAMPLE_SIZE);
    parse state = {.grid = grid, .row.line = 1, .line = 1};
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, delimiter);
    csv_set_blk_size(&parser, size / 16 + 128);
    bool whole = csv_parse(&parser, bytes, size, on_cell, on_row, &state) == size;
    csv_set_opts(&parser, CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI);
    bool closed = csv_fini(&parser, on_cell, on_row, &state) == 0;
    csv_free(&parser);
    if (!whole)
        return FAIL_MEMORY(error);
    if (!closed)
        return FAIL(error, SPDLRR_INVALID, "line %zu opens a quote that is never closed",
                    state.row.line);
    grid->height = grid->row_list->len;
    grid->rows = (const table_row *)grid->row_list->data;
    *result = TAKE(grid);
    return SPDLRR_OK;
}

/* The characters that `delimiter` sets apart as numbers; if `strict`, in rows of numbers alone. */
static size_t number_yield(const char *bytes, size_t size, char delimiter, bool strict) {
    AUTO(table) table *grid = NULL;
    if (split(bytes, size, delimiter, &grid, NULL) != SPDLRR_OK)
        return 0;
    size_t yield = 0;
    for (size_t i = 0; i < grid->height; i++) {
        size_t width = grid->rows[i].width, numbers = 0, characters = 0;
        for (size_t j = 0; j < width; j++) {
            bool number = text_is_number(table_cell(grid, i, j));
            numbers += number;
            characters += number ? strlen(table_cell(grid, i, j)) : 0;
        }
        yield += width > 1 && (!strict || numbers == width) ? characters : 0;
    }
    return yield;
}

/* Judged on the last lines, which are past any title and header. */
static char choose_delimiter(const char *bytes, size_t size) {
    size_t start = size > SAMPLE_SIZE ? size - SAMPLE_SIZE : 0, most = 0;
    const char *line_end = memrchr(bytes, '\n', start);
    start = line_end ? line_end + 1 - bytes : 0;
    char best = ',';
    for (const char *candidate = ",\t;| "; *candidate; candidate++) {
        if (!memchr(bytes + start, *candidate, size - start))
            continue;
        /* Spaces also stand within labels and titles. */
        bool strict = *candidate == ' ' && most > 0;
        size_t yield = number_yield(bytes + start, size - start, *candidate, strict);
        if (yield > most) {
            most = yield;
            best = *candidate;
        }
    }
    return best;
}

spdlrr_status table_parse(const char *bytes, size_t size, char delimiter, table **result,
                          spdlrr_error *error) {
    if (size > MAX_TABLE_SIZE)
        return FAIL(error, SPDLRR_LIMIT, "a table may have 2 GiB: use a .npy file");
    g_autofree char *converted = NULL;
    if (size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0)) {
        converted = g_convert(bytes, (gssize)size, "UTF-8", "UTF-16", NULL, &size, NULL);
        bytes = converted;
    }
    if (!bytes || memchr(bytes, '\0', size))
        return FAIL(error, SPDLRR_INVALID, "it is not text in UTF-8: save it as CSV UTF-8");
    size_t mark = size >= 3 && memcmp(bytes, "\ufeff", 3) == 0 ? 3 : 0;
    if (!delimiter)
        delimiter = choose_delimiter(bytes + mark, size - mark);
    return split(bytes + mark, size - mark, delimiter, result, error);
}

void table_free(table *grid) {
    g_array_unref(grid->row_list);
    g_ptr_array_unref(grid->cells);
    g_string_chunk_free(grid->text);
    free(grid);
}

const char *table_cell(const table *grid, size_t row, size_t column) {
    const table_row *entry = &grid->rows[row];
    return column < entry->width ? grid->cells->pdata[entry->first + column] : "";
}

bool text_is_formula(const char *text) {
    text += strspn(text, "' \t\r\n");
    return *text && strchr("=+-@", *text) && (!text_is_number(text) || g_ascii_isalpha(text[1]));
}

spdlrr_status table_text(const table *grid, size_t row, size_t column, const char **text,
                         spdlrr_error *error) {
    const char *cell = table_cell(grid, row, column);
    if (!g_utf8_validate(cell, -1, NULL))
        return FAIL(error, SPDLRR_INVALID, "line %zu is not in UTF-8: save the file as CSV UTF-8",
                    grid->rows[row].line);
    *text = cell + (*cell == '\'' && text_is_formula(cell));
    return SPDLRR_OK;
}

bool name_is_among(const char *name, const char *words) {
    g_autoptr(GString) word = g_string_new(" ");
    for (; *name && *name != '(' && *name != '['; name++)
        if (g_ascii_isalnum(*name) || (unsigned char)*name > 127)
            g_string_append_c(word, g_ascii_tolower(*name));
    return strstr(words, g_string_append_c(word, ' ')->str) != NULL;
}
