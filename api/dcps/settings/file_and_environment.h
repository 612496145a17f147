/* Gathers settings from the configuration file and the BORA_* variables. */
#pragma once

#include "api/dcps/settings/key_table.h"

#define BORA_SETTING_SIZE 4096 /* room for 64 IPv6 peers, each with a zone */

struct bora_setting_sources {
    char texts[BORA_KEY_COUNT][BORA_SETTING_SIZE]; /* empty if not given */
    unsigned lines[BORA_KEY_COUNT];  /* in the file; 0 if the text is not from there */
    bool is_default[BORA_KEY_COUNT]; /* the text is from `default_settings` */
    char path[256];                  /* the file's, fit to show */
    char warning[160];               /* to log once the engine is open, or empty */
};

/* Fills in the options that are not set, a variable winning over the file. They may then point into
 * `sources`. Every value is checked, even one that loses. */
int bora_apply_file_and_environment(bora_engine_options *options,
                                    struct bora_setting_sources *sources);

/* Whether an option that is text came from `default_settings`. */
bool bora_is_default_setting(const struct bora_setting_sources *sources, const char *option);

/* Puts the file and line, or the variable, that gave a key its value in front of the thread's
 * error. `key` may be NULL. Returns `result`. */
int bora_name_setting_source(const struct bora_setting_sources *sources, const char *key,
                             int result);
