#include "cli/vision/commands.h"

const command *const vision_commands[] = {&segment_command, &shots_command, &demo_command, NULL};
