/* The settings that can be given as text. One table serves the configuration file, the BORA_*
 * variables and the reference page. */
#pragma once

#include "pmd/port/ip6.h"

#include <bora/engine.h>
#include <stddef.h>

#define BORA_KEY_COUNT 20
#define BORA_VARIABLE_SIZE 40

struct bora_setting_key {
    const char *name;
    /* Sets the option from the text, unless it is set already. The option may then point into the
     * text. False if the text is bad; bora_last_error() may then say more than `values` does. */
    bool (*apply)(bora_engine_options *options, const char *text);
    const char *values;
    const char *fallback;
    const char *meaning;
    bool repeats; /* its lines in a file add up to one list */
};

/* In the order that they are applied. */
extern const struct bora_setting_key bora_setting_keys[BORA_KEY_COUNT];

void bora_setting_variable(const struct bora_setting_key *key, char name[BORA_VARIABLE_SIZE]);

/* The key whose name is the fewest edits away, in either case. */
const struct bora_setting_key *bora_nearest_setting(const char *name, unsigned *edits);

/* Reads a list of hosts into `peers`, which has room for the most that are allowed. Returns how
 * many, or -EINVAL with the thread's error set. With no table, an IPv6 host gets a handle that
 * stands for nothing. */
int bora_parse_peers(const char *text, struct bora_ip6_table *table, uint32_t *peers);

/* The worker of the first pattern in a topic_workers list that matches the topic, or else 0.
 * -EINVAL, with the thread's error set, if the list is bad; a NULL topic checks all of it. */
int bora_find_topic_worker(const char *text, unsigned worker_count, const char *topic);
