/* Libraries that are opened on first use. Debian's FFmpeg and HDF5 pull in over a hundred others,
 * and loading them at start-up would take longer than most commands run.
 *
 *     #define FUNCTIONS(X) X(Mat_Open) X(Mat_Close)
 *     typedef struct { FUNCTIONS(LAZY_POINTER) } matio;
 *     static const char *const names[] = {FUNCTIONS(LAZY_NAME) NULL};
 *     TRY(lazy_load("libmatio.so.11", names, &table, error));
 */
#ifndef INGEST_LAZY_H
#define INGEST_LAZY_H

#include "solver/base/error.h"

#define LAZY_POINTER(function) __typeof__(function) *(function);
#define LAZY_NAME(function) #function,

/* Fills `table`, a struct with one pointer per name, from `library` and those that it needs.
 * The library stays loaded. Any thread may call this. */
spdlrr_status lazy_load(const char *library, const char *const *names, void *table,
                        spdlrr_error *error);

#endif
