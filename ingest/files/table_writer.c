#include "ingest/files/table_writer.h"

#include <csv.h>
#include <inttypes.h>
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
    if (promised != CONTENT_TABLE && promised != CONTENT_OTHER)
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
    writer->column = (writer->column + 1) % writer->columns;
    putc(writer->column ? writer->delimiter : '\n', output_stream(writer->file));
}

void table_put_text(table_writer *writer, const char *text) {
    FILE *out = output_stream(writer->file);
    g_autofree char *guarded = g_strconcat(text && text_is_formula(text) ? "'" : "", text, NULL);
    /* Quoted at a semicolon too, where some spreadsheets would start a cell. */
    if (strpbrk(guarded, ",;\t\"\r\n"))
        csv_fwrite(out, guarded, strlen(guarded));
    else
        fputs(guarded, out);
    end_cell(writer);
}

void table_put_integer(table_writer *writer, int64_t number) {
    fprintf(output_stream(writer->file), "%" PRId64, number);
    end_cell(writer);
}

void table_put_number(table_writer *writer, double number) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (!isnan(number))
        fputs(g_ascii_formatd(text, sizeof text, "%.15g", number), output_stream(writer->file));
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
