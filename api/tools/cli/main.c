/* bora: shows what is in a DDS domain, and says why data is not flowing. */
#include "api/tools/cli/base/command.h"
#include "api/tools/cli/base/output.h"
#include "api/tools/cli/base/stop.h"
#include "pmd/os/fd.h"

#include <fcntl.h>
#include <string.h>

static int run_command(const struct cli_command *command, int argc, char **argv)
{
    struct cli_arguments arguments;
    int status = EXIT_SUCCESS;
    cli_output_start(command->name);
    cli_catch_signals();
    if (!cli_parse(command, argc, argv, &arguments)) {
        fprintf(stderr, "'bora %s --help' has the options and examples.\n", command->name);
        status = CLI_EXIT_USAGE;
    } else if (cli_flag(&arguments, "help")) {
        cli_print_help(command);
    } else {
        status = command->run(&arguments);
    }
    cli_arguments_free(&arguments);
    return status;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2)
        return cli_misuse("expected a command; 'bora help' lists them");
    if (strcmp(argv[1], "--version") == 0) {
        puts("bora " BORA_VERSION);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        cli_print_overview();
        return EXIT_SUCCESS;
    }
    if (*argv[1] == '-')
        return cli_misuse("the command comes before its options; 'bora help' lists the commands");
    const struct cli_command *command = cli_find_command(argv[1]);
    return command ? run_command(command, argc - 1, argv + 1) : CLI_EXIT_USAGE;
}

/* Opens any standard stream that is closed, so that no later descriptor is mistaken for it. */
static void fill_standard_streams(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= STDERR_FILENO);
    bora_fd_close(fd);
}

int main(int argc, char **argv)
{
    fill_standard_streams();
    cli_output_start(NULL);
    return cli_output_finish(dispatch(argc, argv));
}
