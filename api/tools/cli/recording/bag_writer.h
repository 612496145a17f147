/* Writes a recording. A failure is left in `database.error`, and every later call then does
 * nothing. For one thread. */
#pragma once

#include "api/tools/cli/recording/event.h"
#include "api/tools/cli/store/database.h"
#include "api/tools/cli/store/profile.h"

struct cli_bag_writer {
    struct cli_database database;
    sqlite3_stmt *insert_message, *insert_event;
    int64_t *topic_ids; /* of each writer */
    size_t writers;
};

/* Unless `overwrite` is set, a file that exists is a failure. Either way, the bag goes to
 * cli_bag_writer_close(). */
bool cli_bag_writer_create(struct cli_bag_writer *bag, const char *path, bool overwrite);

/* Gives the writer the next number. `name` is for people. */
void cli_bag_add_writer(struct cli_bag_writer *bag, const char *name,
                        const struct cli_profile *profile);

void cli_bag_add_event(struct cli_bag_writer *bag, const struct cli_event *event);

/* What has been added now survives the end of this process, and with `sync` a loss of power. */
bool cli_bag_commit(struct cli_bag_writer *bag, bool sync);

/* Discards what has not been committed, and leaves a single file if it can. */
void cli_bag_writer_close(struct cli_bag_writer *bag);
