#include "cli/core/command.h"

const command *const stream_commands[] = {NULL};
