#include "api/cli/command.h"

extern const struct cli_command cli_help;

const struct cli_command *const cli_commands[] = {
    &cli_help,
    NULL,
};
