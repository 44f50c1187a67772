#include "cli/core/command.h"

const command *const latent_commands[] = {NULL};
