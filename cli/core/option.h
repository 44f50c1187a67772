/* Options. One table serves parsing, validation, --help, the man page and completion.
 *
 *     static const option options[] = {
 *         {"dictionary", OPTION_COUNT, "N", .help = "the most atoms", .word = "all", .least = 1},
 *         {"keep", OPTION_CHOICE, "spread|recent|mixed", .help = "which points become atoms"},
 *         {"output", OPTION_OUTPUT, "FILE", .help = "the table", .letter = 'o', .required = true},
 *         {0},
 *     };
 *
 * Naming .help tells the compiler that the fields after it are left out on purpose.
 */
#ifndef CLI_CORE_OPTION_H
#define CLI_CORE_OPTION_H

#include <stdbool.h>
#include <stddef.h>

#include "solver/base/error.h"

typedef enum option_kind {
    OPTION_FLAG,     /* takes no value */
    OPTION_TEXT,     /* any text */
    OPTION_PATH,     /* a file that the command reads, or a store */
    OPTION_OUTPUT,   /* a file that it writes: refused if it is an argument or an OPTION_PATH */
    OPTION_CHOICE,   /* one of the words of `value`, which has | between them */
    OPTION_COUNT,    /* a whole number, from 0 */
    OPTION_NUMBER,   /* a finite number, from 0 */
    OPTION_POSITIVE, /* a finite number above 0 */
    OPTION_SIZE,     /* bytes: 4096, 8M, 1.5GiB */
    OPTION_AGE,      /* seconds: 90s, 15min, 12h, 7d, 2w */
} option_kind;

typedef struct option {
    const char *name;
    option_kind kind;
    const char *value; /* what --help calls the value */
    const char *help;  /* ends with "(default: ...)" where there is one */
    char letter;
    const char *word;   /* taken in place of a number, such as "all" or "auto" */
    double least, most; /* bounds of a number; a `most` of 0 sets none */
    bool required;
} option;

/* Checks `text` against the option. `number` gets its number, or the index of its choice. */
spdlrr_status option_parse(const option *entry, const char *text, double *number,
                           spdlrr_error *error);

/* The same rules for text that is no option's, such as an id. False if it does not fit. */
bool parse_count(const char *text, size_t *count);
bool parse_size(const char *text, double *bytes);
bool parse_age(const char *text, double *seconds);

#endif
