#include "cli/core/suggest.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "solver/base/memory.h"

enum {
    LONGEST_WORD = 31,
};

/* The insertions, deletions, replacements and swaps of neighbours that turn a into b. */
static size_t edit_distance(const char *a, size_t rows, const char *b, size_t columns) {
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = size_min(size_min(cost[i - 1][j], cost[i][j - 1]) + 1,
                                  cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = size_min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

void suggestion_offer(suggestion *best, const char *word) {
    size_t typed = strlen(best->typed), known = strlen(word);
    if (typed > LONGEST_WORD || known > LONGEST_WORD)
        return;
    bool begins = typed >= 3 && g_str_has_prefix(word, best->typed);
    size_t distance = begins ? 1 : edit_distance(best->typed, typed, word, known);
    if (distance <= (known + 1) / 3 && (!best->word || distance < best->distance)) {
        best->word = word;
        best->distance = distance;
    }
}
