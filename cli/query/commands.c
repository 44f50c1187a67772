#include "cli/core/command.h"

const command *const query_commands[] = {NULL};
