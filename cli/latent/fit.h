/* The decomposition that both `decompose` and `project` begin with. */
#ifndef CLI_LATENT_FIT_H
#define CLI_LATENT_FIT_H

#include "cli/latent/source.h"
#include "solver/latent/decompose.h"

/* --errors, --lambda, --tol and rLRR's weights. */
extern const option fit_options[];

/* What those options say. */
spdlrr_status fit_settings(invocation *call, latent_model chosen, latent_settings *settings,
                           spdlrr_error *error);

/* Decomposes with progress shown, and describes the solve in the call's result. */
spdlrr_status fit_decompose(invocation *call, const source *from, const latent_settings *settings,
                            decomposition **result, spdlrr_error *error);

/* Instead, only the three parts of the samples, from a file that `decompose` wrote. */
spdlrr_status fit_load(invocation *call, const char *path, const source *from,
                       decomposition **result, spdlrr_error *error);

/* The command's status once it has written its files: a failure if the solve fell short. */
spdlrr_status fit_status(const decomposition *parts, spdlrr_error *error);

#endif
