/* The commands that make or cut up pictures. */
#ifndef CLI_VISION_COMMANDS_H
#define CLI_VISION_COMMANDS_H

#include "cli/core/command.h"

extern const command segment_command, shots_command, demo_command;

#endif
