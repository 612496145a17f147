/* A writer that suits the readers of a topic, and that sees its samples delivered. For the main
 * thread. Calls that return false have said why, unless the command should stop. */
#pragma once

#include "api/tools/cli/topic/json_change.h"
#include "api/tools/cli/topic/type_choice.h"

struct cli_publication {
    /* Set by the user, with the rest zeroed. */
    const struct cli_domain *domain;
    const struct cli_idl *idl;
    const struct cli_arguments *arguments; /* the topic, --partition and CLI_OFFER_OPTIONS */
    bora_duration timeout;                 /* for a reader to appear, and for it to acknowledge */

    /* Set by choosing the type. The user may change the representation before opening. */
    struct cli_type type;
    bora_representation representation;

    char *topic_name;
    bora_topic *topic;
    bora_writer *writer;
    bora_qos qos;
};

/* Listens first. Without --idl, it waits for an endpoint to learn the type from. */
bool cli_publication_choose_type(struct cli_publication *publication);

/* Makes the writer, and waits until what it writes next will reach the readers. One that latches
 * needs no reader. */
bool cli_publication_open(struct cli_publication *publication);

bool cli_publication_write(struct cli_publication *publication, const struct cli_change *change);

/* Waits until every reliable reader has acknowledged all that was written. */
bool cli_publication_finish(struct cli_publication *publication);

/* Once the domain is closed. */
void cli_publication_free(struct cli_publication *publication);
