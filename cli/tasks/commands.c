#include "cli/core/command.h"

extern const command classify_command, cluster_command, outliers_command, report_command,
    evaluate_command;

const command *const task_commands[] = {
    &classify_command, &cluster_command,  &outliers_command,
    &report_command,   &evaluate_command, NULL,
};
