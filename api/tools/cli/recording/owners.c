#include "api/tools/cli/recording/owners.h"

#include "api/tools/cli/base/output.h"
#include "engine/history/payload.h"

struct owner {
    struct bora_trie_node node; /* by key hash */
    struct bora_key writer;
};

static void remove_owner(struct bora_trie_node **slot)
{
    struct owner *owner = BORA_CONTAINER(*slot, struct owner, node);
    bora_trie_remove(slot);
    free(owner);
}

struct bora_key cli_owners_update(struct bora_trie *owners, const struct cli_event *event,
                                  struct bora_key writer)
{
    struct bora_key instance;
    memcpy(&instance, event->key_hash, sizeof instance);
    struct bora_trie_node **slot = bora_trie_slot(owners, instance);
    if (*slot && event->kind == CLI_EVENT_UNREGISTERED)
        remove_owner(slot);
    if (event->kind != CLI_EVENT_DATA)
        return writer;
    if (!*slot) {
        struct owner *first = cli_need(malloc(sizeof *first));
        *first = (struct owner){.node.key = instance, .writer = writer};
        bora_trie_put(slot, &first->node);
    }
    struct owner *owner = BORA_CONTAINER(*slot, struct owner, node);
    struct bora_key former = owner->writer;
    owner->writer = writer;
    return former;
}

void cli_owners_free(struct bora_trie *owners)
{
    while (owners->root)
        remove_owner(&owners->root);
}

struct cli_event cli_unregistration_for(const bora_type *type, const struct cli_event *sample)
{
    const struct bora_payload_functions functions = {.interpreter = type->interpreter};
    struct cli_event event = {CLI_EVENT_UNREGISTERED, .timestamp = sample->timestamp,
                              .source_time = BORA_TIMESTAMP_NONE};
    memcpy(event.key_hash, sample->key_hash, sizeof event.key_hash);
    if (bora_extracts_keys(&functions)) {
        event.size = bora_extract_key(&functions, sample->bytes, sample->size, NULL, 0);
        uint8_t *key = cli_need(malloc(event.size + 1));
        bora_extract_key(&functions, sample->bytes, sample->size, key, event.size);
        event.bytes = key;
    }
    return event;
}
