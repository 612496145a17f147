/* Files that appear together or not at all. Each is written under a temporary name, and renamed
 * once all have been. Failures are reported on stderr. */
#pragma once

#include <stdbool.h>

struct bora_output;

/* Adds a file to a list that starts as NULL, and makes the directories that it needs. */
bool bora_output_add(struct bora_output **outputs, const char *path, const char *text);

/* Gives the files their names, or else removes them and the directories made for them. Frees the
 * list. Returns whether all are in place. */
bool bora_output_finish(struct bora_output *outputs, bool keep);
