/* What the user sees on stderr while a command works. Any thread may call these. */
#ifndef CLI_CORE_PROGRESS_H
#define CLI_CORE_PROGRESS_H

#include <stddef.h>

#include "solver/lrr/model.h"

/* Draws the one progress line if stderr is a terminal, at most ten times a second. With a `total`
 * it is a bar with the time left; with 0 it counts. */
void progress_show(const char *activity, size_t done, size_t total);

/* The same line for a solve; fits solve_settings.progress, and ignores its listener. */
void progress_solve(void *listener, const solve_info *so_far);

/* Removes the line. main does so before it prints the result. */
void progress_clear(void);

/* A line "spdlrr: ..." that stays, on a terminal or not. */
void notice(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
