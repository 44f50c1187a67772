/* The shrinkage covariance of a window of a multichannel signal. */
#ifndef INGEST_FILES_COVARIANCE_H
#define INGEST_FILES_COVARIANCE_H

#include <stddef.h>

/* `window` (channels x samples) is destroyed, and `matrix` is channels x channels. A `shrinkage`
 * below 0 is estimated from the window. `scratch` has room for channels + samples numbers. */
void covariance_shrunk(size_t channels, size_t samples, double *window, double shrinkage,
                       double *scratch, double *matrix);

#endif
