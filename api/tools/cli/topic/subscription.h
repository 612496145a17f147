/* The samples of every writer on a topic, present or to come, whatever its QoS and type.
 *
 * Writers that are alike share a reader that was made to suit them. Readers hand each sample over
 * at once, and what the command cannot keep up with is dropped and reported, so that a stalled
 * terminal never holds up a writer. For the main thread. */
#pragma once

#include "api/tools/cli/base/output.h"
#include "api/tools/cli/topic/type_choice.h"
#include "engine/discovery/peer_name.h"

#define CLI_SUBSCRIPTION_OPTIONS                                                          \
    {"best-effort", CLI_FLAG, NULL, "ask no writer for repairs, or for earlier samples"}, \
        CLI_PARTITION_FILTER, CLI_IDL_OPTIONS

/* A writer. It lasts as long as the subscription. */
struct cli_source {
    char guid[sizeof "01234567:01234567:01234567:01234567"]; /* as the log has it */
    struct bora_name name, program;                          /* see engine/discovery/peer_name.h */
    json_t *partitions; /* as cli_describe_partitions() has them */
    char *where;        /* and as cli_name_partitions() does */
    bora_time seen_at;
    bool old_objects;
    bool present;
    const struct bora_model_type *type; /* NULL if it is not known */
    void *state;                        /* the command's own; it goes to free() */
};

struct cli_arrival {
    struct cli_source *source;
    bora_sample_info info;
    size_t size;          /* of the payload or, without data, of the key; that may be 0 */
    const uint8_t *bytes; /* until the next call */
};

enum cli_interest {
    CLI_TIMING,  /* in new samples, without their bytes */
    CLI_CONTENT, /* in samples, those kept for late joiners too, and in the ends of instances */
};

struct cli_subscription;

/* Subscribes to the first operand. Without --partition it keeps to one partition, unless the output
 * is `labelled` with each writer's. Returns 0, or an exit status after a message. */
int cli_subscribe(const struct cli_arguments *arguments, enum cli_interest interest, bool labelled,
                  struct cli_subscription **subscription);

/* False once `deadline` has passed and all before it has been given, or once it is over. It flushes
 * stdout before it sleeps. */
bool cli_next_arrival(struct cli_subscription *subscription, bora_time deadline,
                      struct cli_arrival *arrival);

/* The writer after `source` among all that it has followed, or the first for NULL; NULL past the
 * last. */
struct cli_source *cli_next_source(struct cli_subscription *subscription,
                                   struct cli_source *source);

/* Whether the command should stop. */
bool cli_subscription_is_over(const struct cli_subscription *subscription);

/* Returns the exit status. */
int cli_unsubscribe(struct cli_subscription *subscription);
