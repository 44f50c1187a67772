/* Results on stdout. A command builds one JSON object, which is shown as it is or as text. */
#ifndef CLI_CORE_RESULT_H
#define CLI_CORE_RESULT_H

#include <jansson.h>

/* For people: a line per key, and a table for a list of objects or of lists. */
void result_print(const json_t *result);

/* Objects under a header of their keys, or lists, as aligned columns. */
void result_print_table(const json_t *rows);

/* One line of JSON, flushed. */
void result_print_json(const json_t *result);

/* jansson refuses text that is not UTF-8, as a path may be, and numbers that are not finite.
 * These give replacement characters and null. */
json_t *result_text(const char *text);
json_t *result_number(double number);

/* Users' text with nothing left in it that would steer a terminal, for g_free(). */
char *text_printable(const char *text);

#endif
