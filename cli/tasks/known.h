/* The labels that the user knows: those of the --labels file, or else those the points came with.
 */
#ifndef CLI_TASKS_KNOWN_H
#define CLI_TASKS_KNOWN_H

#include "cli/tasks/subject.h"

extern const option known_options[];

/* Sets `classes` to each point's class or -1, and `names` to the classes' names, for g_strfreev().
 */
spdlrr_status known_labels(const subject *task, int *classes, char ***names, spdlrr_error *error);

#endif
