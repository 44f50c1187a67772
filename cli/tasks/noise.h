/* Points from images with noise added, as in the paper's Figure 3. */
#ifndef CLI_TASKS_NOISE_H
#define CLI_TASKS_NOISE_H

#include "cli/tasks/subject.h"

/* Reads the subject's files again and overwrites its matrices. Each 8-bit sample gets Gaussian
 * noise of `deviation` and is clipped. */
spdlrr_status noise_reload(const subject *task, double deviation, spdlrr_error *error);

#endif
