/* A contact sheet of a decomposition of pictures. */
#ifndef CLI_LATENT_SHEET_H
#define CLI_LATENT_SHEET_H

#include "solver/latent/decompose.h"

/* A PNG with a column for each of up to 16 evenly spaced samples, and the rows input, principal,
 * salient (unless L is zero) and errors. The last two are signed: mid-grey is zero. */
spdlrr_status sheet_save(const char *path, const latent_input *input, const decomposition *parts,
                         size_t width, spdlrr_error *error);

#endif
