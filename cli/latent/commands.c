#include "cli/core/command.h"

extern const command decompose_command, project_command;

const command *const latent_commands[] = {&decompose_command, &project_command, NULL};
