/* Numbers as people and spreadsheets write them: 1.5e-3, 0,25, 1.234,5, 1 234.5, NaN. */
#ifndef INGEST_FILES_NUMBER_H
#define INGEST_FILES_NUMBER_H

#include <stdbool.h>

typedef struct written_number {
    double value;
    int digits;   /* significant ones */
    int decimals; /* the place of the last digit: 2 for 0.25 and for 2.5e-1 */
} written_number;

/* `mark` is the decimal mark, '.' or ','. The other one may group thousands. */
bool number_parse(const char *text, char mark, written_number *number);

/* Whether it is a number under either mark. */
bool text_is_number(const char *text);

/* The only decimal mark under which `text` is a number; 0 if both fit, as in 1,234, or neither. */
char number_mark(const char *text);

#endif
