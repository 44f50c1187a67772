/* Each piece is read as a table of its own: the stream's title and header, and then the lines
 * from the next window's first sample on. */
#include "ingest/files/live_table.h"

#include <string.h>

#include "ingest/files/number_table.h"

struct live_table {
    content *source;
    GString *text; /* the heading, the lines not yet used up, and maybe part of a line */
    char delimiter;
    size_t surplus; /* samples still to pass over, where the hop is longer than the window */
    bool begun, ended;
    bool counted; /* the first column is a clock, as the first piece showed */
};

bool live_table_suits(const content *source) {
    const input_settings *settings = source->settings;
    return source->kind == CONTENT_TABLE && !source->regular && settings->window > 0 &&
           settings->window != SIZE_MAX && settings->channels != CHANNELS_FIRST;
}

live_table *live_table_new(content *source) {
    live_table *stream = g_new(live_table, 1);
    *stream = (live_table){.source = source, .text = g_string_new(NULL)};
    return stream;
}

void live_table_free(live_table *stream) {
    g_string_free(stream->text, true);
    g_free(stream);
}

/* Where line `line`, from 1, begins; or the end of the text. */
static size_t line_offset(const GString *text, size_t line) {
    const char *at = text->str, *end = text->str + text->len;
    for (; line > 1 && at < end; line--) {
        const char *line_end = memchr(at, '\n', end - at);
        at = line_end ? line_end + 1 : end;
    }
    return at - text->str;
}

/* Reads until `lines` lines are whole or the stream ends. `length` gets that of the whole lines,
 * which then all end alike, so that they are counted here as the table counts them. */
static spdlrr_status await_lines(live_table *stream, size_t lines, size_t *length,
                                 spdlrr_error *error) {
    GString *text = stream->text;
    for (size_t seen = 0, at = 0;;) {
        for (; at < text->len; at++) {
            if (text->str[at] == '\n' || text->str[at] == '\r') {
                text->str[at] = '\n';
                seen++;
                *length = at + 1;
            }
        }
        if (seen >= lines || stream->ended)
            break;
        TRY(content_read_more(stream->source, text, error));
        stream->ended = text->len == at;
    }
    *length = stream->ended ? text->len : *length;
    return SPDLRR_OK;
}

/* Cuts out the first `used` of the table's last `samples` rows. */
static void use_up(live_table *stream, const table *grid, size_t samples, size_t used) {
    size_t first = grid->height - samples;
    stream->surplus = used > samples ? used - samples : 0;
    size_t end_line =
        used < samples ? grid->rows[first + used].line : grid->rows[grid->height - 1].line + 1;
    size_t start = line_offset(stream->text, grid->rows[first].line);
    g_string_erase(stream->text, (gssize)start,
                   (gssize)(line_offset(stream->text, end_line) - start));
}

/* Makes the piece from `file`, whose samples are enough for a window. */
static spdlrr_status make_piece(live_table *stream, const table *grid, array_file *file,
                                matrix_source **result, spdlrr_error *error) {
    ndarray *numbers = file->arrays->pdata[0];
    size_t samples = numbers->shape[0];
    if (!stream->begun)
        stream->counted = !file->settings->variable && first_column_trend(numbers) >= TREND_EVEN;
    if (stream->counted && numbers->shape[1] > 1)
        drop_first_column(numbers);
    for (size_t k = 0; k < file->arrays->len; k++) {
        ndarray *array = file->arrays->pdata[k];
        array->data += stream->surplus * array->stride[0];
        array->shape[0] -= stream->surplus;
    }
    TRY(matrix_source_new(file, result, error));
    use_up(stream, grid, samples, stream->surplus + (*result)->count * (*result)->hop);
    stream->begun = true;
    stream->delimiter = grid->delimiter;
    return SPDLRR_OK;
}

spdlrr_status live_table_read(live_table *stream, matrix_source **result, spdlrr_error *error) {
    const input_settings *settings = stream->source->settings;
    size_t wanted = stream->surplus + settings->window, lines = wanted, length = 0;
    for (*result = NULL;;) {
        TRY(await_lines(stream, lines, &length, error));
        AUTO(table) table *grid = NULL;
        TRY(table_parse(stream->text->str, length, stream->delimiter, NULL, &grid, error));
        AUTO(array_file) array_file *file = array_file_new(CONTENT_TABLE, settings);
        if (!file)
            return FAIL_MEMORY(error);
        file->settled = true;
        spdlrr_status status = number_table_read(grid, settings, file->arrays, error);
        /* A heading alone has no numbers yet, which is no fault. */
        if (status != SPDLRR_OK && (file->arrays->len > 0 || (stream->ended && !stream->begun)))
            return status;
        size_t samples = file->arrays->len ? ((ndarray *)file->arrays->pdata[0])->shape[0] : 0;
        if (samples >= wanted || (stream->ended && !stream->begun))
            return make_piece(stream, grid, TAKE(file), result, error);
        if (stream->ended)
            return SPDLRR_OK;
        if (samples == 0 && grid->height > wanted + 64)
            return status;
        lines = wanted - samples;
        for (size_t k = 0; k < length; k++)
            lines += stream->text->str[k] == '\n';
    }
}
