/* The commands of the bora program. Each describes itself as data, from which come its parsing, its
 * help, its manual page and its completion. */
#pragma once

#include <bora/base.h>

enum cli_value {
    CLI_FLAG, /* takes none */
    CLI_TEXT,
    CLI_NAME,    /* text that may be empty */
    CLI_INTEGER, /* these two lie between `least` and `most` */
    CLI_REAL,
};

struct cli_option {
    const char *name; /* without its dashes */
    enum cli_value value;
    const char *placeholder; /* for the value, such as "FILE" */
    const char *help;        /* a phrase, with the default if there is one */
    double least, most;
    char letter;                /* its short form, or 0 */
    bool repeatable;            /* otherwise giving it twice is an error */
    const char *const *choices; /* for text: all that it may be, and NULL */
};

#define CLI_CHOICES(...)             \
    .choices = (const char *const[]) \
    {                                \
        __VA_ARGS__, NULL            \
    }

struct cli_example {
    const char *line; /* as typed */
    const char *purpose;
};

struct cli_arguments;

struct cli_command {
    const char *name;
    const char *summary;                /* a phrase */
    const char *description;            /* sentences; a newline starts a paragraph */
    const char *operands;               /* a word for each, as in "FILE [TOPIC]..."; or NULL */
    bool lists;                         /* it takes --json */
    const struct cli_option *options;   /* its own; ends with a zeroed one, or is NULL */
    const struct cli_example *examples; /* ends with a zeroed one */
    /* Returns the exit status. */
    int (*run)(const struct cli_arguments *arguments);
};

/* In the order of the help; ends with NULL. */
extern const struct cli_command *const cli_commands[];

/* A command's own options and then the common ones, by index; NULL past the last. */
const struct cli_option *cli_option_at(const struct cli_command *command, size_t index);

struct cli_arguments {
    const struct cli_command *command;
    char *const *operands;   /* ends with NULL */
    const char *port;        /* NULL unless given */
    const char **partitions; /* these two are the values of --partition and --expect, and NULL */
    const char **expected;
    uint32_t domain;
    bool json;
    struct cli_given *given; /* for the calls below */
};

/* `argv[0]` is the command's name. False after a message that names the mistake. Either way, the
 * result goes to cli_arguments_free(). */
bool cli_parse(const struct cli_command *command, int argc, char **argv,
               struct cli_arguments *arguments);
void cli_arguments_free(struct cli_arguments *arguments);

/* Options by name. Values have been checked already, so none of these fails. */
bool cli_flag(const struct cli_arguments *arguments, const char *name);
double cli_number(const struct cli_arguments *arguments, const char *name, double fallback);

/* The index of its value among its choices. */
unsigned cli_choice(const struct cli_arguments *arguments, const char *name, unsigned fallback);

/* One that is given in seconds. */
bora_duration cli_duration(const struct cli_arguments *arguments, const char *name,
                           bora_duration fallback);

/* The value that it was given the `index`th time, or NULL. */
const char *cli_value(const struct cli_arguments *arguments, const char *name, size_t index);

/* All of those, in an array for free() that ends with NULL. */
const char **cli_values(const struct cli_arguments *arguments, const char *name, size_t *count);

/* NULL after a message. */
const struct cli_command *cli_find_command(const char *name);

/* To stdout. */
void cli_print_overview(void);
void cli_print_help(const struct cli_command *command);
