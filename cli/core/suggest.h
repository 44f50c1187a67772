/* "Did you mean": the known word that is nearest to a mistyped one. */
#ifndef CLI_CORE_SUGGEST_H
#define CLI_CORE_SUGGEST_H

#include <stddef.h>

typedef struct suggestion {
    const char *typed;
    const char *word; /* NULL until one is near enough */
    size_t distance;
} suggestion;

void suggestion_offer(suggestion *best, const char *word);

#endif
