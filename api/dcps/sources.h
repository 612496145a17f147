/* Gathers settings from the configuration file and the BORA_* variables. */
#pragma once

#include "api/dcps/keys.h"

#define BORA_SETTING_SIZE 1280 /* the longest list of peers */

struct bora_sources {
    char texts[BORA_KEY_COUNT][BORA_SETTING_SIZE]; /* empty if not given */
    char warning[160];                             /* of a misspelt variable, or empty */
};

/* Fills in the options that are not set, a variable winning over the file. They may then point into
 * `sources`. Every value is checked, even one that loses. */
int bora_apply_sources(bora_engine_options *options, struct bora_sources *sources);
