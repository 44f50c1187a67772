#include "cli/core/command.h"

const command *const vision_commands[] = {NULL};
