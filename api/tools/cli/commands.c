/* Every command that there is. */
#include "api/tools/cli/base/command.h"
#include "api/tools/cli/base/output.h"

#include <string.h>

extern const struct cli_command cli_ls;
extern const struct cli_command cli_why;
extern const struct cli_command cli_echo;
extern const struct cli_command cli_pub;
extern const struct cli_command cli_hz;
extern const struct cli_command cli_type;
extern const struct cli_command cli_recorder;
extern const struct cli_command cli_play;
extern const struct cli_command cli_info;
extern const struct cli_command cli_durability;
extern const struct cli_command cli_top;
extern const struct cli_command cli_capture;
extern const struct cli_command cli_doctor;
extern const struct cli_command cli_serve;
extern const struct cli_command cli_help;

const struct cli_command *const cli_commands[] = {
    &cli_ls,   &cli_why,  &cli_echo,       &cli_pub, &cli_hz,      &cli_type,   &cli_recorder,
    &cli_play, &cli_info, &cli_durability, &cli_top, &cli_capture, &cli_doctor, &cli_serve,
    &cli_help, NULL,
};

const struct cli_command *cli_find_command(const char *name)
{
    for (const struct cli_command *const *command = cli_commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    cli_fail("there is no command '%s'; 'bora help' lists them", name);
    return NULL;
}
