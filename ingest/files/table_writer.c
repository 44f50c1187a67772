#include "ingest/files/table_writer.h"

#include <csv.h>
#include <math.h>
#include <string.h>

#include "ingest/files/content.h"
#include "ingest/files/output.h"
#include "ingest/files/table.h"

struct table_writer {
    output *file;
    char delimiter;
    size_t columns, column;
};

spdlrr_status table_writer_open(const char *path, const char *const *columns, table_writer **result,
                                spdlrr_error *error) {
    content_kind promised = content_kind_of_name(path);
    if ((promised != CONTENT_TABLE && promised != CONTENT_OTHER) ||
        path_has_extension(path, " gz bz2 xz zst zip xls xlsx parquet json "))
        return FAIL(error, SPDLRR_INVALID, "cannot write %s: a table's name ends in .csv or .tsv",
                    path);
    AUTO(table_writer) table_writer *writer = NEW(table_writer, 1, 1);
    if (!writer)
        return FAIL_MEMORY(error);
    writer->delimiter = path_has_extension(path, " tsv ") ? '\t' : ',';
    writer->columns = g_strv_length((char **)columns);
    TRY(output_open(path, &writer->file, error));
    for (; *columns; columns++)
        table_put_text(writer, *columns);
    *result = TAKE(writer);
    return SPDLRR_OK;
}

static void end_cell(table_writer *writer) {
    writer->column = writer->column + 1 < writer->columns ? writer->column + 1 : 0;
    putc_unlocked(writer->column ? writer->delimiter : '\n', output_stream(writer->file));
}

void table_put_text(table_writer *writer, const char *text) {
    FILE *out = output_stream(writer->file);
    g_autofree char *guarded = text && text_is_formula(text) ? g_strconcat("'", text, NULL) : NULL;
    const char *cell = guarded ? guarded : text ? text : "";
    /* Quoted at a semicolon too, where some spreadsheets would start a cell. */
    if (strpbrk(cell, ",;\t\"\r\n"))
        csv_fwrite(out, cell, strlen(cell));
    else
        fputs_unlocked(cell, out);
    end_cell(writer);
}

void table_put_integer(table_writer *writer, int64_t number) {
    /* printf would take most of the time of a table of ids. */
    char text[sizeof "-9223372036854775808"], *end = text + sizeof text, *at = end;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--at = '-';
    fwrite_unlocked(at, 1, end - at, output_stream(writer->file));
    end_cell(writer);
}

void table_put_number(table_writer *writer, double number) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (!isnan(number))
        fputs_unlocked(g_ascii_formatd(text, sizeof text, "%.15g", number),
                       output_stream(writer->file));
    end_cell(writer);
}

spdlrr_status table_writer_commit(table_writer *writer, spdlrr_error *error) {
    return output_commit(writer->file, error);
}

void table_writer_free(table_writer *writer) {
    if (writer->file)
        output_free(writer->file);
    free(writer);
}
