#ifndef CLI_STREAM_COMMANDS_H
#define CLI_STREAM_COMMANDS_H

#include "cli/core/command.h"

extern const command run_command, serve_command, feed_command, watch_command, solve_command,
    forget_command, backup_command, keygen_command;

#endif
