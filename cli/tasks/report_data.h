/* All that the report's script (page/report.js) draws. */
#ifndef CLI_TASKS_REPORT_DATA_H
#define CLI_TASKS_REPORT_DATA_H

#include "cli/tasks/subject.h"

/* Fills the object `data`. The subject has codes and scores, and the clustering's labels. */
spdlrr_status report_data_fill(const subject *task, const labeller *clustering, json_t *data,
                               spdlrr_error *error);

#endif
