#include "api/tools/cli/base/command.h"
#include "api/tools/cli/base/output.h"
#include "engine/base/util.h"

#include <bora/participant.h>

#include <ctype.h>
#include <getopt.h>

/* What getopt_long() returns for the first option that has no letter. */
#define FIRST_LONG_CODE 256

struct cli_given {
    const struct cli_option *option; /* NULL ends the list */
    const char *value;
};

static const struct cli_option common_options[] = {
    {"json", CLI_FLAG, NULL, "print JSON"},
    {"port", CLI_TEXT, "SPEC",
     "the wire, such as udp:eth0 (default: BORA_PORT, the configuration file, or this host only)"},
    {"domain", CLI_INTEGER, "N", "the DDS domain (default: 0)", 0, BORA_MAX_DOMAIN, 'd'},
    {"help", CLI_FLAG, NULL, "show the help", .letter = 'h', .repeatable = true},
};

const struct cli_option *cli_option_at(const struct cli_command *command, size_t index)
{
    for (const struct cli_option *option = command->options; option && option->name; option++)
        if (index-- == 0)
            return option;
    index += !command->lists;
    return index < BORA_LENGTH(common_options) ? &common_options[index] : NULL;
}

const char *cli_value(const struct cli_arguments *arguments, const char *name, size_t index)
{
    for (const struct cli_given *given = arguments->given; given->option; given++)
        if (strcmp(given->option->name, name) == 0 && index-- == 0)
            return given->value;
    return NULL;
}

const char **cli_values(const struct cli_arguments *arguments, const char *name, size_t *count)
{
    for (*count = 0; cli_value(arguments, name, *count);)
        ++*count;
    const char **values = cli_need(calloc(*count + 1, sizeof *values));
    for (size_t i = 0; i < *count; i++)
        values[i] = cli_value(arguments, name, i);
    return values;
}

bool cli_flag(const struct cli_arguments *arguments, const char *name)
{
    return cli_value(arguments, name, 0) != NULL;
}

double cli_number(const struct cli_arguments *arguments, const char *name, double fallback)
{
    const char *value = cli_value(arguments, name, 0);
    return value ? strtod(value, NULL) : fallback;
}

bora_duration cli_duration(const struct cli_arguments *arguments, const char *name,
                           bora_duration fallback)
{
    return cli_flag(arguments, name) ? (bora_duration)(cli_number(arguments, name, 0) * 1e9)
                                     : fallback;
}

/* Names can also be written as bora ls prints them, as in TRANSIENT_LOCAL. */
static bool is_spelling_of(const char *choice, const char *value)
{
    for (; *choice && *choice == (*value == '_' ? '-' : tolower((unsigned char)*value)); choice++)
        value++;
    return !*choice && !*value;
}

/* The index of the final NULL if it is none of them. */
static unsigned find_choice(const struct cli_option *option, const char *value)
{
    unsigned index = 0;
    while (option->choices[index] && !is_spelling_of(option->choices[index], value))
        index++;
    return index;
}

unsigned cli_choice(const struct cli_arguments *arguments, const char *name, unsigned fallback)
{
    for (const struct cli_given *given = arguments->given; given->option; given++)
        if (strcmp(given->option->name, name) == 0)
            return find_choice(given->option, given->value);
    return fallback;
}

static bool check_choice(const struct cli_option *option, const char *value)
{
    if (option->choices[find_choice(option, value)])
        return true;
    CLI_AUTO char *list = NULL;
    for (size_t i = 0; option->choices[i]; i++)
        cli_append_choice(&list, i, option->choices[i]);
    return !cli_fail("--%s must be one of %s, not '%s'", option->name, list, value);
}

static bool check_value(const struct cli_option *option, const char *value)
{
    if (option->value == CLI_FLAG || option->value == CLI_NAME)
        return true;
    if (option->choices)
        return check_choice(option, value);
    if (option->value != CLI_INTEGER && option->value != CLI_REAL)
        return *value || !cli_fail("--%s needs a value", option->name);
    char *end;
    double number = strtod(value, &end);
    bool whole = option->value == CLI_INTEGER;
    if (end != value && !*end && number >= option->least && number <= option->most &&
        !(whole && value[strspn(value, "0123456789")]))
        return true;
    return !cli_fail("--%s must be a %snumber from %.15g to %.15g, not '%s'", option->name,
                     whole ? "whole " : "", option->least, option->most, value);
}

static int code_of(const struct cli_command *command, size_t index)
{
    char letter = cli_option_at(command, index)->letter;
    return letter ? letter : FIRST_LONG_CODE + (int)index;
}

static const struct cli_option *option_with(const struct cli_command *command, int code)
{
    size_t index = 0;
    while (cli_option_at(command, index) && code_of(command, index) != code)
        index++;
    return cli_option_at(command, index);
}

/* `code` is what getopt_long() has just returned. */
static bool note_option(struct cli_arguments *arguments, int code, char **argv,
                        struct cli_given *given)
{
    bool mistaken = code == '?' || code == ':';
    const struct cli_option *option = option_with(arguments->command, mistaken ? optopt : code);
    if (!option && optopt)
        return !cli_fail("unknown option '-%c'", optopt);
    if (!option)
        return !cli_fail("unknown option '%s'", argv[optind - 1]);
    if (mistaken)
        return !cli_fail("--%s %s value", option->name, code == ':' ? "needs a" : "takes no");
    if (!option->repeatable && cli_flag(arguments, option->name))
        return !cli_fail("--%s is given twice", option->name);
    *given = (struct cli_given){option, option->value == CLI_FLAG ? "" : optarg};
    return check_value(option, given->value);
}

static bool read_options(struct cli_arguments *arguments, int argc, char **argv)
{
    const struct cli_command *command = arguments->command;
    size_t count = 0;
    while (cli_option_at(command, count))
        count++;
    struct option *longs = cli_need(calloc(count + 1, sizeof *longs));
    char *letters = cli_need(calloc(2 * count + 2, 1)), *letter = letters;
    *letter++ = ':';
    for (size_t i = 0; i < count; i++) {
        const struct cli_option *option = cli_option_at(command, i);
        longs[i] =
            (struct option){option->name, option->value != CLI_FLAG, NULL, code_of(command, i)};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && option->value != CLI_FLAG)
            *letter++ = ':';
    }
    bool valid = true;
    size_t given = 0;
    for (int code; valid && (code = getopt_long(argc, argv, letters, longs, NULL)) != -1; given++) {
        arguments->given =
            cli_need(reallocarray(arguments->given, given + 2, sizeof(struct cli_given)));
        arguments->given[given + 1] = (struct cli_given){0};
        valid = note_option(arguments, code, argv, &arguments->given[given]);
    }
    free(letters);
    free(longs);
    return valid;
}

bool cli_parse(const struct cli_command *command, int argc, char **argv,
               struct cli_arguments *arguments)
{
    *arguments = (struct cli_arguments){.command = command,
                                        .given = cli_need(calloc(1, sizeof(struct cli_given)))};
    if (!read_options(arguments, argc, argv))
        return false;
    arguments->operands = argv + optind;
    arguments->port = cli_value(arguments, "port", 0);
    arguments->partitions = cli_values(arguments, "partition", &(size_t){0});
    arguments->expected = cli_values(arguments, "expect", &(size_t){0});
    arguments->domain = (uint32_t)cli_number(arguments, "domain", 0);
    arguments->json = cli_flag(arguments, "json");
    unsigned count = (unsigned)(argc - optind);
    if (cli_flag(arguments, "help"))
        return true;
    for (unsigned i = 0; i < count; i++)
        if (!*arguments->operands[i])
            return !cli_fail("an argument is empty");
    unsigned most = command->operands != NULL, optional = 0;
    for (const char *at = command->operands; at && *at; at++) {
        most += *at == ' ';
        optional += *at == '[';
    }
    if (count < most - optional)
        return !cli_fail("expected %s", command->operands);
    if (count > most && !(most && strstr(command->operands, "...")))
        return !cli_fail("unexpected argument '%s'", arguments->operands[most]);
    return true;
}

void cli_arguments_free(struct cli_arguments *arguments)
{
    free(arguments->partitions);
    free(arguments->expected);
    free(arguments->given);
}
