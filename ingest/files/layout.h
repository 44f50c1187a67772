/* Rows of numbers to matrices: which of the layouts in settings.h they are in. */
#ifndef INGEST_FILES_LAYOUT_H
#define INGEST_FILES_LAYOUT_H

#include "ingest/files/ndarray.h"
#include "ingest/files/settings.h"

/* The precision of one of the array's matrices, for spd_admit. */
double matrix_precision(const ndarray *array, size_t d, const double *matrix);

/* `rows` (two axes) as n x d x d, not yet admitted, which `arrays` then owns. The first column may
 * be an id. The last may be labels, which are added to `arrays` too.
 *
 * Symmetry is no accident, so a reading that finds it wins. Otherwise the reading that gives valid
 * matrices does, and if several differ and do, the message names the flag that settles it. If none
 * does, the best is returned, so that its first bad matrix is refused by its index. */
spdlrr_status layout_expand(const ndarray *rows, row_layout layout, GPtrArray *arrays,
                            ndarray **result, spdlrr_error *error);

#endif
