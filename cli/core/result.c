#include "cli/core/result.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

json_t *result_text(const char *text) {
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

json_t *result_number(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

char *text_printable(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *safe = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(safe, g_unichar_iscntrl(character) ? ' ' : character);
    }
    return g_string_free(safe, false);
}

/* A value on one line, for g_free(). */
static char *value_text(const json_t *value) {
    if (json_is_string(value))
        return text_printable(json_string_value(value));
    if (json_is_integer(value))
        return g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_real(value)) {
        double number = json_real_value(value);
        /* Times since 1970 keep their seconds. */
        return g_strdup_printf(fabs(number) >= 1e6 && fabs(number) < 1e12 ? "%.0f" : "%.6g",
                               number);
    }
    if (json_is_boolean(value))
        return g_strdup(json_is_true(value) ? "yes" : "no");
    GString *text = g_string_new(NULL);
    for (size_t k = 0; k < json_array_size(value); k++) {
        g_autofree char *item = value_text(json_array_get(value, k));
        g_string_append_printf(text, "%s%s", k ? " " : "", item);
    }
    const char *key;
    json_t *member;
    json_object_foreach((json_t *)value, key, member) {
        g_autofree char *name = text_printable(key), *item = value_text(member);
        g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", name, item);
    }
    if (text->len == 0)
        g_string_append_c(text, '-');
    return g_string_free(text, false);
}

/* The cells of a table row by row, with a header if its rows are objects. */
static GPtrArray *table_cells(const json_t *rows, size_t columns) {
    GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
    json_t *first = json_array_get(rows, 0), *member;
    const char *key;
    json_object_foreach(first, key, member) {
        g_ptr_array_add(cells, text_printable(key));
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        json_object_foreach(first, key, member) {
            g_ptr_array_add(cells, value_text(json_object_get(row, key)));
        }
        for (size_t j = 0; json_is_array(first) && j < columns; j++)
            g_ptr_array_add(cells, value_text(json_array_get(row, j)));
    }
    return cells;
}

void result_print_table(const json_t *rows) {
    const json_t *first = json_array_get(rows, 0);
    size_t columns = json_object_size(first) + json_array_size(first);
    if (columns == 0)
        return;
    g_autoptr(GPtrArray) cells = table_cells(rows, columns);
    g_autoptr(GArray) room = g_array_new(false, true, sizeof(glong));
    glong *widths = (glong *)g_array_set_size(room, columns)->data;
    for (size_t k = 0; k < cells->len; k++)
        widths[k % columns] = MAX(widths[k % columns], g_utf8_strlen(cells->pdata[k], -1));
    for (size_t k = 0; k < cells->len; k++) {
        int padding = (int)(widths[k % columns] - g_utf8_strlen(cells->pdata[k], -1));
        printf("  %*s%s%s", padding, "", (char *)cells->pdata[k], (k + 1) % columns ? "" : "\n");
    }
}

void result_print(const json_t *result) {
    const char *key;
    json_t *value;
    int width = 0;
    json_object_foreach((json_t *)result, key, value) {
        width = MAX(width, (int)strlen(key));
    }
    json_object_foreach((json_t *)result, key, value) {
        g_autofree char *name = g_strdelimit(text_printable(key), "_", ' ');
        const json_t *first = json_array_get(value, 0);
        if (json_is_object(first) || json_is_array(first)) {
            puts(name);
            result_print_table(value);
        } else {
            g_autofree char *text = value_text(value);
            printf("%-*s  %s\n", width, name, text);
        }
    }
}

void result_print_json(const json_t *result) {
    json_dumpf(result, stdout, 0);
    putchar('\n');
    fflush(stdout);
}
