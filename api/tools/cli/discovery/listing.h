/* The forms that bora ls prints, each made from what it would print as JSON. */
#pragma once

#include <jansson.h>

void cli_print_tree(const json_t *listing);
void cli_print_graph(const json_t *listing);
void cli_print_event(const json_t *event);
