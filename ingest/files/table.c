#include "ingest/files/table.h"

#include <csv.h>
#include <stdint.h>
#include <string.h>

#include "ingest/files/number.h"
#include "solver/base/pages.h"

enum {
    SAMPLE_SIZE = 1 << 14,
    LEAST_PIECE = 1 << 16,
    MAX_TABLE_SIZE = INT32_MAX,
};

/* Of one piece of the text. Its cells and their text go to the table from the piece's own offset
 * on: every cell but the last is followed by a byte of no cell, so pieces cannot meet. */
typedef struct parse {
    _Alignas(64) table *grid;
    const char *bytes;
    size_t start, end;
    GArray *rows;
    table_row row; /* the one being read */
    size_t line, next_cell, next_byte;
    bool quotes;       /* without them no cell spans lines */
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
    for (const char *at = text; state->quotes && (at = memchr(at, '\n', text + size - at)); at++)
        state->line++;
    for (size_t space; (space = space_at(text, size)); size -= space)
        text += space;
    while (size > 0 && (g_ascii_isspace(text[size - 1]) ||
                        (size > 1 && memcmp(text + size - 2, "\u00a0", 2) == 0)))
        size -= g_ascii_isspace(text[size - 1]) ? 1 : 2;
    if (size == 0 && grid->delimiter == ' ')
        return;
    grid->cells[state->next_cell++] = (uint32_t)state->next_byte;
    *(char *)mempcpy(grid->text + state->next_byte, text, size) = '\0';
    state->next_byte += size + 1;
    if (size > 0)
        state->row.width = state->next_cell - state->row.first;
}

/* numpy.savetxt writes a header as a comment, and a row may be named "#3", so a comment is a row
 * of a single cell, or one whose cells are words between spaces. */
static bool is_comment(const table *grid, const table_row *row) {
    const char *first = grid->text + grid->cells[row->first];
    return (*first == '#' || *first == '%') && (row->width == 1 || grid->delimiter == ' ');
}

static void on_row(int terminator, void *listener) {
    parse *state = listener;
    table *grid = state->grid;
    state->row.cells = state->next_cell - state->row.first;
    if (state->row.width > 0 && !is_comment(grid, &state->row))
        g_array_append_val(state->rows, state->row);
    state->line += terminator == '\r' || !state->after_return;
    state->after_return = terminator == '\r';
    state->row = (table_row){.line = state->line, .first = state->next_cell};
}

static spdlrr_status split_piece(void *pieces, size_t index, size_t worker, spdlrr_error *error) {
    (void)worker;
    parse *state = (parse *)pieces + index;
    size_t size = state->end - state->start;
    state->line = 1;
    state->next_cell = state->next_byte = state->start;
    state->row = (table_row){.line = 1, .first = state->start};
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, state->grid->delimiter);
    csv_set_blk_size(&parser, size / 16 + 128);
    bool whole =
        csv_parse(&parser, state->bytes + state->start, size, on_cell, on_row, state) == size;
    csv_set_opts(&parser, CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI);
    bool closed = csv_fini(&parser, on_cell, on_row, state) == 0;
    csv_free(&parser);
    if (!whole)
        return FAIL_MEMORY(error);
    if (!closed)
        return FAIL(error, SPDLRR_INVALID, "line %zu opens a quote that is never closed",
                    state->row.line);
    return SPDLRR_OK;
}

/* Where there are no quotes, any line end is a place to cut. Returns the number of pieces. */
static size_t cut_pieces(table *grid, const char *bytes, size_t size, size_t most, parse *pieces) {
    bool quotes = memchr(bytes, '"', size);
    size_t least = quotes ? size : size_max(size_groups(size, most), LEAST_PIECE), count = 0,
           start = 0;
    do {
        size_t from = size_min(start + least, size);
        const char *line_end = memchr(bytes + from, '\n', size - from);
        size_t end = line_end ? (size_t)(line_end + 1 - bytes) : size;
        pieces[count++] = (parse){grid,
                                  bytes,
                                  start,
                                  end,
                                  g_array_new(false, false, sizeof(table_row)),
                                  .quotes = quotes};
        start = end;
    } while (start < size);
    return count;
}

static void join_pieces(table *grid, parse *pieces, size_t count) {
    for (size_t k = 0, lines = 0; k < count; lines += pieces[k++].line - 1) {
        g_autoptr(GArray) rows = pieces[k].rows;
        for (size_t i = 0; i < rows->len; i++)
            g_array_index(rows, table_row, i).line += lines;
        g_array_append_vals(grid->row_list, rows->data, rows->len);
        grid->cell_count += pieces[k].next_cell - pieces[k].start;
    }
    grid->height = grid->row_list->len;
    grid->rows = (const table_row *)grid->row_list->data;
}

static spdlrr_status split(const char *bytes, size_t size, char delimiter, pool *helpers,
                           table **result, spdlrr_error *error) {
    AUTO(table) table *grid = NEW(table, 1, 1);
    if (!grid)
        return FAIL_MEMORY(error);
    grid->delimiter = delimiter;
    grid->row_list = g_array_new(false, false, sizeof(table_row));
    /* Pages that are not reached cost nothing. */
    grid->text = pages_scratch(size + 1);
    grid->cells = pages_scratch((size + 1) * sizeof *grid->cells);
    size_t most = helpers ? pool_size(helpers) : 1;
    AUTO_FREE parse *pieces = NEW(parse, 1, most);
    if (!grid->text || !grid->cells || !pieces)
        return FAIL_MEMORY(error);
    size_t count = cut_pieces(grid, bytes, size, most, pieces);
    spdlrr_status status = count > 1 ? pool_run(helpers, count, split_piece, pieces, error)
                                     : split_piece(pieces, 0, 0, error);
    join_pieces(grid, pieces, count);
    if (status == SPDLRR_OK)
        *result = TAKE(grid);
    return status;
}

/* The characters that `delimiter` sets apart as numbers; if `strict`, in rows of numbers alone. */
static size_t number_yield(const char *bytes, size_t size, char delimiter, bool strict) {
    AUTO(table) table *grid = NULL;
    if (split(bytes, size, delimiter, NULL, &grid, NULL) != SPDLRR_OK)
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

spdlrr_status table_parse(const char *bytes, size_t size, char delimiter, pool *helpers,
                          table **result, spdlrr_error *error) {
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
    return split(bytes + mark, size - mark, delimiter, helpers, result, error);
}

void table_free(table *grid) {
    g_array_unref(grid->row_list);
    free(grid->cells);
    free(grid->text);
    free(grid);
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
