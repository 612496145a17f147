/* Which writer last gave each instance of an exclusive topic a sample. One thread at a time. */
#pragma once

#include "api/tools/cli/recording/event.h"
#include "engine/base/trie.h"

/* Notes the writer of a sample or of an instance's end. Returns the instance's former writer, which
 * is `writer` itself unless a sample has changed that. `owners` starts with only its seed. */
struct bora_key cli_owners_update(struct bora_trie *owners, const struct cli_event *event,
                                  struct bora_key writer);

void cli_owners_free(struct bora_trie *owners);

/* The event by which a writer would give up the instance of this sample. Its bytes are for free().
 */
struct cli_event cli_unregistration_for(const bora_type *type, const struct cli_event *sample);
