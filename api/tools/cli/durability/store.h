/* The file that keeps PERSISTENT samples. Changes gather in memory, and a commit makes them all
 * durable at once, so that many samples share one sync. For the main thread. */
#pragma once

#include "api/tools/cli/store/profile.h"

#include <bora/durability.h>

#define CLI_STORE_VERSION 1
#define CLI_REMEMBERED_WRITERS 4096 /* that have gone */

struct cli_store;

/* How far a writer's samples have been stored. A restarted service is sent them again. */
struct cli_progress {
    bora_guid writer;
    uint64_t sequence;
    bora_timestamp source_time; /* the latest of any */
};

struct cli_row {
    int64_t id; /* rises in the order of storing */
    bora_timestamp stored_at;
    bora_stored_sample sample;
};

/* Opens the store in a directory, and makes both if need be. It is locked until it is closed. NULL
 * after a message if it is in use, damaged or of a later format, and it is then left as it was. */
struct cli_store *cli_store_open(const char *directory);

/* Drops what has not been committed. NULL is ignored. */
void cli_store_close(struct cli_store *store);

struct cli_store_visitor {
    /* It takes the profile, and returns what `on_sample` is given for its samples. */
    void *(*on_profile)(void *context, int64_t id, struct cli_profile *profile);
    void (*on_sample)(void *owner, const struct cli_row *row);
    void (*on_progress)(void *context, const struct cli_progress *progress);
    void *context;
};

/* Goes through the whole store, oldest first. Call it once, before anything is added. False after a
 * message if something is damaged. */
bool cli_store_load(struct cli_store *store, const struct cli_store_visitor *visitor);

/* These take effect at the next commit. Those that add return an id, which is never 0. A profile
 * must last until then, and the rest is copied. */
int64_t cli_store_add_profile(struct cli_store *store, const struct cli_profile *profile);
int64_t cli_store_add_sample(struct cli_store *store, int64_t profile,
                             const bora_stored_sample *sample, bora_timestamp now);
void cli_store_remove_sample(struct cli_store *store, int64_t id);
void cli_store_note_progress(struct cli_store *store, const struct cli_progress *progress);

/* NULL once all is on the disk. Otherwise the cause, which lasts until the next call; the file is
 * as it was, and the changes are kept for that call. */
const char *cli_store_commit(struct cli_store *store);
