/* bora help, and every command's --help. */
#include "api/tools/cli/base/command.h"
#include "api/tools/cli/base/output.h"

#include <string.h>

#define WIDTH 80
#define OPTION_COLUMN 24

/* Fills lines from `column`, where the cursor is, with the words of `text`. */
static void print_wrapped(const char *text, int column)
{
    int at = column;
    while (*text) {
        int length = (int)strcspn(text, " \n");
        if (at > column && at + 1 + length > WIDTH)
            at = printf("\n%*s", column, "") - 1;
        at += printf("%s%.*s", at > column ? " " : "", length, text);
        text += length;
        if (*text && *text++ == '\n')
            at = printf("\n\n%*s", column, "") - 2;
    }
    putchar('\n');
}

static void print_option(const struct cli_option *option)
{
    int at = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    at += printf("--%s", option->name);
    if (option->placeholder)
        at += printf(" %s", option->placeholder);
    if (at + 2 > OPTION_COLUMN)
        at = printf("\n") - 1;
    printf("%*s", OPTION_COLUMN - at, "");
    print_wrapped(option->help, OPTION_COLUMN);
}

void cli_print_help(const struct cli_command *command)
{
    cli_print(CLI_BOLD, "Usage:");
    printf(" bora %s [OPTION]...%s%s\n\n", command->name, command->operands ? " " : "",
           command->operands ? command->operands : "");
    print_wrapped(command->description, 0);
    putchar('\n');
    cli_print(CLI_BOLD, "Options:\n");
    for (size_t i = 0; cli_option_at(command, i); i++)
        print_option(cli_option_at(command, i));
    putchar('\n');
    cli_print(CLI_BOLD, "Examples:\n");
    for (const struct cli_example *example = command->examples; example->line; example++) {
        printf("  %s\n      ", example->line);
        print_wrapped(example->purpose, 6);
    }
}

void cli_print_overview(void)
{
    cli_print(CLI_BOLD, "Usage:");
    puts(" bora COMMAND [OPTION]...\n\n"
         "Shows what is in a DDS domain, and says why data is not flowing.\n");
    cli_print(CLI_BOLD, "Commands:\n");
    for (const struct cli_command *const *command = cli_commands; *command; command++)
        printf("  %-12s%s\n", (*command)->name, (*command)->summary);
    puts("\n'bora COMMAND --help' has its options and examples, 'bora --version' the version.");
}

static int run(const struct cli_arguments *arguments)
{
    if (!arguments->operands[0]) {
        cli_print_overview();
        return EXIT_SUCCESS;
    }
    const struct cli_command *command = cli_find_command(arguments->operands[0]);
    if (command)
        cli_print_help(command);
    return command ? EXIT_SUCCESS : CLI_EXIT_USAGE;
}

const struct cli_command cli_help = {
    .name = "help",
    .summary = "list the commands, or explain one",
    .description = "Lists the commands, or gives the options and examples of one.",
    .operands = "[COMMAND]",
    .examples =
        (const struct cli_example[]){{"bora help why", "The same as bora why --help."}, {0}},
    .run = run,
};
