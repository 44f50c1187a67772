/* The labels that the user knows: those of the --labels file, or else those the points came with.
 */
#ifndef CLI_TASKS_KNOWN_H
#define CLI_TASKS_KNOWN_H

#include "cli/core/command.h"

extern const option known_options[];

/* Sets `classes` (count) to each point's class or -1, and `names` to the classes' names, for
 * g_strfreev(). `ids` (NULL: from 0) are the points', and no point has an id from `end` on. */
spdlrr_status known_labels(const invocation *call, const int64_t *ids, const char *const *given,
                           size_t count, int64_t end, int *classes, char ***names,
                           spdlrr_error *error);

#endif
