#include "cli/stream/commands.h"

const command *const stream_commands[] = {&run_command,    &serve_command,  &feed_command,
                                          &watch_command,  &solve_command,  &forget_command,
                                          &backup_command, &keygen_command, NULL};
