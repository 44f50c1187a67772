#include "cli/core/command.h"

const command *const task_commands[] = {NULL};
