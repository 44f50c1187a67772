/* The manual, in each of its forms, from the commands' own tables. Lists end with NULL. */
#ifndef CLI_CORE_HELP_H
#define CLI_CORE_HELP_H

#include <stdio.h>

#include "cli/core/command.h"

void help_overview(FILE *out, const command *const *commands);
void help_command(const command *entry);
void help_man_page(const command *const *commands);
void help_completion(const command *const *commands);

#endif
