/* Which writers a subscription follows, of all that its operand could mean. For the main thread,
 * without the lock. */
#pragma once

#include "api/tools/cli/base/output.h"
#include "api/tools/cli/discovery/domain.h"

struct cli_scope {
    /* Set by the user, with the rest zeroed. */
    const struct cli_domain *domain;
    const char *operand;
    bool one_partition; /* unless the domain has a choice of them; otherwise it follows all */

    char *topic;    /* NULL until there has been a writer */
    bool ambiguous; /* no partition has all the writers, so none is followed; it has said so */
    bool has_partition;
    char partition[BORA_MAX_PARTITION_BYTES];
    json_t *mentioned; /* what it has said that it leaves out */
};

/* Whether to follow a writer, and if so the partition to meet it in. The first writer settles the
 * scope, which can take CLI_LISTEN_TIME. What is left out unasked is mentioned on stderr. */
bool cli_scope_admits(struct cli_scope *scope, const char *topic,
                      const struct bora_endpoint_qos *qos,
                      char partition[BORA_MAX_PARTITION_BYTES]);

void cli_scope_free(struct cli_scope *scope);
