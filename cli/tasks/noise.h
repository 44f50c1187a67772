/* Points from images with noise added, as in the paper's Figure 3. */
#ifndef CLI_TASKS_NOISE_H
#define CLI_TASKS_NOISE_H

#include "ingest/files/point_set.h"

/* Reads `list` again and overwrites the matrices of `points`, which came from it under the settled
 * `descriptor`. Each 8-bit sample gets Gaussian noise of `deviation` and is clipped. */
spdlrr_status noise_reload(const input_list *list, const descriptor_settings *descriptor,
                           pool *threads, double deviation, uint64_t seed, point_set *points,
                           spdlrr_error *error);

#endif
