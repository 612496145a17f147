/* Reads a recording, or a plain ROS 2 bag as if each topic had had one writer. A file may come from
 * anyone. For one thread at a time. */
#pragma once

#include "api/tools/cli/recording/event.h"
#include "api/tools/cli/store/profile.h"

struct cli_recorded_writer {
    struct cli_profile profile; /* as it first was */
    char *name;                 /* for people; empty in a plain bag */
};

struct cli_bag {
    char **paths;
    int64_t version; /* of Bora's tables, or 0 for a plain bag */
    struct cli_recorded_writer *writers;
    size_t writer_count;
};

/* False after a message. Either way, the bag goes to cli_bag_close(). */
bool cli_bag_open(struct cli_bag *bag, const char *path);
void cli_bag_close(struct cli_bag *bag);

/* Returns false to stop. The event's bytes last until then, and are NULL if they are damaged. */
typedef bool cli_event_visitor(const struct cli_event *event, void *context);

enum cli_bag_detail {
    CLI_WITH_PAYLOADS,
    CLI_SIZES_ONLY, /* payloads are not read, so their `bytes` mean nothing */
};

/* Visits the events in order of time. `chosen` has a flag for each writer, or is NULL for all.
 * False after a message. */
bool cli_bag_read(const struct cli_bag *bag, const bool *chosen, enum cli_bag_detail detail,
                  cli_event_visitor *visit, void *context);
