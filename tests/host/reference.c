/* Copies the configuration page, writing its table of settings anew. Usage: reference PAGE */
#include "api/dcps/settings/key_table.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HEADING "| Key | Variable | Values | Default | Meaning |\n"

static void print_table(void)
{
    fputs(HEADING "|---|---|---|---|---|\n", stdout);
    for (size_t i = 0; i < BORA_KEY_COUNT; i++) {
        const struct bora_setting_key *key = &bora_setting_keys[i];
        char variable[BORA_VARIABLE_SIZE];
        bora_setting_variable(key, variable);
        printf("| `%s` | `%s` | %s | %s | %s |\n", key->name, variable, key->values, key->fallback,
               key->meaning);
    }
}

int main(int argc, char **argv)
{
    FILE *page = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (!page)
        errx(EXIT_FAILURE, "name the page");
    bool found = false, inside = false;
    for (char line[1024]; fgets(line, sizeof line, page);) {
        if (!strcmp(line, HEADING)) {
            print_table();
            found = inside = true;
        }
        if (!(inside &= *line == '|'))
            fputs(line, stdout);
    }
    fclose(page);
    return found ? EXIT_SUCCESS : EXIT_FAILURE;
}
