#include "cli/query/commands.h"

const command *const query_commands[] = {&status_command, &get_command, &similar_command,
                                         &export_command, NULL};
