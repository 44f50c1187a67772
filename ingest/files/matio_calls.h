/* matio, loaded on first use and held by one thread at a time, and what it leaves undone. */
#ifndef INGEST_FILES_MATIO_CALLS_H
#define INGEST_FILES_MATIO_CALLS_H

#include <glib.h>
#include <matio.h>
#include <stdbool.h>

#include "ingest/lazy.h"

enum {
    MAT_HEADER_SIZE = 128,
};

/* clang-format off */
#define MATIO_FUNCTIONS(X)                                                                               \
    X(Mat_LogInitFunc) X(Mat_Open) X(Mat_CreateVer) X(Mat_Close) X(Mat_GetVersion)                 \
    X(Mat_VarReadNext) X(Mat_VarCreate) X(Mat_VarWrite) X(Mat_VarFree)                             \
    X(Mat_VarGetNumberOfFields) X(Mat_VarGetStructFieldnames)
/* clang-format on */

typedef struct matio {
    MATIO_FUNCTIONS(LAZY_POINTER)
} matio;

/* Takes the library, even if it fails: declare `library` with AUTO_MATIO. */
spdlrr_status matio_take(matio *library, spdlrr_error *error);
void matio_release(matio *library);
#define AUTO_MATIO __attribute__((cleanup(matio_release)))

/* Whether it has met damage since it was taken. */
bool matio_complained(void);

/* matio can return a variable whose end is missing, so the lengths in version 5's tags are added
 * up and held against the file's. */
bool mat5_is_cut_short(GBytes *bytes);

/* Opens the file at `path`, whose bytes are given too, for reading. NULL if it does not open. */
mat_t *matio_open(const matio *library, const char *path, GBytes *bytes);

#endif
