#ifndef CLI_QUERY_COMMANDS_H
#define CLI_QUERY_COMMANDS_H

#include "cli/core/command.h"

extern const command status_command, get_command, similar_command, export_command;

/* The result of status, run or solve, for people. */
void status_print(const json_t *result);

#endif
